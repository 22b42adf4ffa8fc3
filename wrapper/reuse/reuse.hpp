#pragma once

#include "reuse/toolchain_identity.hpp"
#include "store/record.hpp"

// A budget edit makes the build run the compile command again. If nothing else has changed, the object that
// is there, or the one that a violation held back, is checked again instead. OUTPUT.kernels.state holds what
// that decision needs. A stale object is the worst fault that we could have, so any doubt means a real
// compile.

namespace kb {

fs::path held_path(const fs::path& output);
fs::path state_path(const fs::path& output);

/// Whether the command has one source, one output and a depfile, so that its inputs can be known.
bool is_reusable(const Invocation& invocation);

/// After a compile that began at `started`: remembers what its output was made from, unless that is in doubt.
void save_state(const Invocation& invocation, const ToolchainIdentity& toolchain, const Record& record,
                std::string_view depfile, std::int64_t started);

struct Reusable {
  Record record;
  std::string depfile; ///< As the compiler wrote it.
};

/// The earlier result, if it was held back or is older than one of `policy_files`, and nothing that went into
/// it has changed.
std::optional<Reusable> find_reusable(const Invocation& invocation, const ToolchainIdentity& toolchain,
                                      const std::vector<fs::path>& policy_files);

} // namespace kb
