#pragma once

#include "model/kernel.hpp"

namespace kb {

/// What the evidence says about where a kernel's local memory comes from.
struct LocalMemory {
  /// What is left of the stack once the causes below have had all that they could take.
  enum class Rest : std::uint8_t {
    none,
    array,           ///< An array indexed at run time, or a variable whose address escapes.
    array_or_printf, ///< The size of printf's arguments is not known.
    array_or_trig,   ///< The code is for an architecture whose instructions we do not read.
    array_or_spills, ///< The spills are not all known.
    debug,           ///< -G keeps variables there.
    unseen,          ///< A log does not show the code.
  };

  std::int64_t stack = 0;              ///< Bytes a thread, as far as they are known.
  std::int64_t own_spills = 0;         ///< Stores plus loads.
  std::vector<const Callee*> spilling; ///< Most bytes first; without the recursive ones.
  std::vector<const Callee*> recursive;
  std::vector<const Callee*> with_frames; ///< The rest of those that have a frame of their own.
  bool prints = false;
  bool slow_trig = false;
  Rest rest = Rest::none;
  std::int64_t rest_bytes = 0;

  bool has_true_spills() const { return own_spills > 0 || !spilling.empty(); }
};

/// The result points into `kernel`.
LocalMemory trace_local_memory(const Kernel& kernel);

} // namespace kb
