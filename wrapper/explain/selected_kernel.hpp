#pragma once

#include "budget/verdict.hpp"
#include "inputs/inputs.hpp"

namespace kb {

/// A kernel as built for one architecture, with how it stands and how it was compiled.
struct KernelBuild {
  const Kernel* kernel = nullptr;
  const Assessment* assessment = nullptr;
  const SourceCommand* command = nullptr; ///< Null unless the input is a build directory or a record.
  std::vector<Advisory> advisories;       ///< Its own, then those of its file that name no kernel.
};

/// One kernel in all its builds: what `explain` and `tune` talk about.
struct SelectedKernel {
  std::vector<KernelBuild> builds;
  std::size_t worst = 0; ///< The build that most needs attention.
  std::vector<const Finding*> findings;
  std::string label;
  std::string pattern;       ///< Tells it from the other kernels, unless it has a namesake.
  bool has_namesake = false; ///< Another source has a kernel of the same name.

  const KernelBuild& focus() const { return builds[worst]; }
};

/// The kernels of `inputs`, those with violations first. They point into both arguments.
std::vector<SelectedKernel> group_by_kernel(const Inputs& inputs, const Verdict& verdict);

/// The build among `earlier` to compare with the focus of `selected`, which is one of `kernels`; null if the
/// kernel is new. It has the same name, or failing that is the only kernel on both sides.
const KernelBuild* find_counterpart(const SelectedKernel& selected,
                                    const std::vector<SelectedKernel>& kernels,
                                    const std::vector<SelectedKernel>& earlier);

/// The kernel's spill stores and loads with its callees', as far as they are known.
std::int64_t spill_total(const Kernel& kernel);

} // namespace kb
