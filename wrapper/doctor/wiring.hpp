#pragma once

#include "inputs/inputs.hpp"

namespace kb {

/// How to have the build that made `inputs` checked from now on, as lines of text. For inputs that are no
/// build, such as a library, it is to run `check` on `operands`. `names` are the inputs as they were given,
/// and `project` is the budget's folder.
std::string wiring_advice(const Inputs& inputs, const std::vector<std::string>& names,
                          const fs::path& project, std::string_view operands);

} // namespace kb
