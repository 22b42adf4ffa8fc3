#pragma once

#include "reuse/toolchain_identity.hpp"

namespace kb {

/// A hash of all that decides what a compile produces: its arguments with their options files, its directory
/// and environment, its toolchain, and the state of each of `inputs`. Empty if there is any doubt:
/// an input is missing or changed after `started`, or the arguments run a shell command.
std::string fingerprint(const Invocation& invocation, const ToolchainIdentity& toolchain,
                        const std::vector<std::string>& inputs, std::int64_t started);

/// Whether a file that is not among `inputs` may change the compile, such as a header that appeared after
/// `started` and would be found first, or a system header that -MMD left out.
bool unlisted_header_changed(const Invocation& invocation, const std::vector<std::string>& inputs,
                             std::int64_t started);

} // namespace kb
