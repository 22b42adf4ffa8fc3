#pragma once

#include "model/known_launches.hpp"
#include "store/record.hpp"
#include "sys/parallel.hpp"

namespace kb {

/// Decodes the machine code of the record's kernels that have no code facts yet, if the file that holds it is
/// still there. Decoding costs more than all other reading, so it is a step of its own. True if it added any.
bool add_code_facts(Record& record, const Progress& progress = {});

/// Decodes again those whose facts were made for another launch. True if it changed any.
bool fit_code_facts(Record& record, const KnownLaunches& launches);

/// Rewrites the paths of kernels that came straight from a line table as the record keeps its own.
void rebase_line_tables(Measurements& measurements, const Record& record);

} // namespace kb
