#pragma once

#include "cli/options.hpp"
#include "compare/race.hpp"

namespace kb {

/// What the options and the budget say of timing a command. Call it before making any Guardian.
RaceOptions race_options(const Options& options);

/// An Error if an option that is only for timing comes without a command.
void refuse_timing_options(const Options& options);

} // namespace kb
