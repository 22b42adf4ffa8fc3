#pragma once

#include "explain/selected_kernel.hpp"

namespace kb {

/// What limits a kernel's registers, as far as the input tells.
struct RegisterCap {
  enum class Source : std::uint8_t {
    unknown, ///< A log does not say.
    nothing,
    launch_bounds,
    maxnreg,
    flag,
    maxnreg_or_flag, ///< There is no command to look in.
  };

  Source source = Source::unknown;
  Figure registers;
  Figure blocks;                  ///< Launch bounds ask for at most so many; empty if they need name none.
  Figure flag;                    ///< The command's -maxrregcount, whether or not it had an effect.
  const Callee* set_by = nullptr; ///< The separately compiled callee whose count became the kernel's.
};

RegisterCap find_register_cap(const KernelBuild& build);

} // namespace kb
