#pragma once

#include "reuse/toolchain_identity.hpp"

namespace kb {

/// A hash of what, beside the preprocessed text, decides what a compile produces: its arguments with their
/// options files, its directory and environment, its toolchain, and the state of each of `inputs`. Empty if
/// there is any doubt: an input is missing or changed after `started`, or the arguments run a shell command.
std::string fingerprint(const Invocation& invocation, const ToolchainIdentity& toolchain,
                        const std::vector<std::string>& inputs, std::int64_t started);

} // namespace kb
