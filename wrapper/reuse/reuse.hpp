#pragma once

#include "reuse/toolchain_identity.hpp"
#include "store/record.hpp"

// A budget edit makes the build run the compile command again. If it can be proved that the compiler would
// see the same input, the object that is there, or the one that a violation held back, is checked again
// instead. The proof is the preprocessed text, with the command, the toolchain and the environment;
// OUTPUT.kernels.state holds their hashes. A stale object is the worst fault that we could have, so any doubt
// means a real compile.

namespace kb {

fs::path held_path(const fs::path& output);
fs::path state_path(const fs::path& output);

/// Whether the command has one source, one output and a depfile, so that its inputs can be known.
bool is_reusable(const Invocation& invocation);

/// What an output was made from.
struct Origin {
  std::int64_t started = 0; ///< When its compile began.
  std::string depfile;      ///< As the compiler wrote it.
  std::string fingerprint;  ///< See fingerprint.hpp.
  std::string text_digest;  ///< See preprocessed.hpp.
};

/// All of it but the text's digest, with the files as they are now.
Origin trace_origin(const Invocation& invocation, const ToolchainIdentity& toolchain, std::int64_t started,
                    std::string depfile);

/// Remembers it, unless it is in doubt.
void save_state(const Record& record, const Origin& origin);

struct Reusable {
  Record record;
  std::string depfile; ///< As the compiler wrote it.
};

/// The earlier result, if it was held back or is older than one of `policy_files`, and nothing that went into
/// it has changed.
std::optional<Reusable> find_reusable(const Invocation& invocation, const ToolchainIdentity& toolchain,
                                      const std::vector<fs::path>& policy_files);

} // namespace kb
