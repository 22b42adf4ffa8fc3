#pragma once

#include "store/record.hpp"

namespace kb {

/// What `init` made its budget from.
struct Adoption {
  std::vector<std::string> names;           ///< The inputs as they were given.
  std::string operands;                     ///< The same as shell words.
  fs::path project;                         ///< The budget's folder.
  const RecordedCommand* command = nullptr; ///< One of the build's compiles, if it ran through the wrapper.
  bool compiles_at_run_time = false;        ///< The kernels are from a cache of Triton's or CuPy's.
};

/// How to have those kernels checked from now on, as lines of text.
std::string wiring_advice(const Adoption& adoption);

} // namespace kb
