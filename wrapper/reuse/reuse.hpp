#pragma once

#include "store/record.hpp"

// A budget edit makes the build run the compile command again. If it can be proved that the compiler would
// make the object that is there, and nothing beside it, that object is checked again instead. The proof is
// the preprocessed text, with the command, the toolchain and the environment; OUTPUT.kernels.state holds
// their hashes. A stale object is the worst fault that we could have, so any doubt means a real compile.

namespace kb {

fs::path state_path(const fs::path& output);

/// Why no output of this command can ever be reused; empty if one can.
std::string obstacle_to_reuse(const Invocation& invocation);

/// What an output was made from.
struct Origin {
  std::int64_t started = 0; ///< When its compile began.
  std::string depfile;      ///< As the compiler wrote it.
  std::string text_digest;  ///< See preprocessed.hpp.
};

/// Remembers it, unless it is in doubt.
void save_state(const Invocation& invocation, const Record& record, const Origin& origin);

struct Reusable {
  Record record;
  std::string depfile; ///< As the compiler wrote it.
};

/// The earlier result, if it is older than one of `policy_files` and nothing that went into it has changed.
/// Otherwise an Error that says why the command must run.
Reusable prove_reusable(const Invocation& invocation, const std::vector<fs::path>& policy_files);

} // namespace kb
