#pragma once

#include "compiler/invocation.hpp"

namespace kb {

/// A hash of what, beside the preprocessed text, decides what a compile produces: its arguments with their
/// options files, its directory and environment, its toolchain, and the state of each of `inputs`. Empty if
/// an input is missing, or a file has changed after `started`.
std::string fingerprint(const Invocation& invocation, const std::vector<std::string>& inputs,
                        std::int64_t started);

} // namespace kb
