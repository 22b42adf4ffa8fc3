#pragma once

#include "binary/module_data.hpp"

namespace kb::binary {

/// A hash of what a kernel runs: its instructions, those of its callees, the data that they name, and what it
/// asks of a launch. It stays the same when only names of functions, source lines, paths or the places of
/// things in the cubin change. `origins` has the symbol of each function of `code`.
std::string digest_of(const sass::Code& code, const std::vector<const Function*>& origins,
                      const Functions& functions, ModuleData& data);

} // namespace kb::binary
