#pragma once

#include "inputs/inputs.hpp"

// A record may come from anywhere, and nvcc hands its arguments to a shell and to the host compiler. So a
// recorded command is never run as it is: a new one is built from the options that are known to shape device
// code and to do nothing else.

namespace kb {

/// The harmless part of a recorded compile. Its paths are absolute, and it names no output.
struct Replay {
  fs::path source;
  Argv front_end;            ///< For the source only: macros, include paths, host options.
  Argv code_generation;      ///< For the source and for its PTX.
  std::string host_compiler; ///< As recorded: see trusted_host_compiler().
  std::string virtual_arch;  ///< "compute_80"
  bool relocatable = false;
  bool fast_math = false;
  Argv dropped; ///< What was left out although it might matter.
};

/// `local_source` stands in for a source that is not where it was compiled, and takes the include paths of
/// its project with it. An Error if the compile cannot be repeated, or a value would reach a shell as code.
Replay plan_replay(const SourceCommand& recorded, const fs::path& local_source, std::string_view arch);

} // namespace kb
