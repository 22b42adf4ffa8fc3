#pragma once

#include "explain/register_bands.hpp"
#include "explain/selected_kernel.hpp"
#include "tune/workbench.hpp"

namespace kb {

constexpr std::int64_t k_lowest_cap = 24; ///< ptxas raises a lower one.

/// The kernel's figures under one cap, with its callees'.
struct SweepPoint {
  CapAttribute attribute; ///< Its cap is zero for a compile that we gave none.
  Figure registers;
  Figure spill_stores;
  Figure spill_loads;
  Figure stack;
  std::optional<Occupancy> occupancy;
  std::string problem; ///< If not empty, there are no figures, or the link would refuse them.

  std::int64_t spills() const { return spill_stores.value_or(0) + spill_loads.value_or(0); }
  /// A stack that only one of the two knows is no difference.
  bool differs_from(const SweepPoint& other) const {
    return registers != other.registers || spills() != other.spills() ||
           (stack && other.stack && stack != other.stack);
  }
  std::int64_t blocks() const { return occupancy ? occupancy->blocks_per_sm : 0; }
};

struct SweepOptions {
  std::vector<std::int64_t> caps; ///< If empty, those at which the occupancy changes, and the budget's.
  bool quick = false;             ///< Compile the source only once: no confirmation, and no fast math.
  Progress progress;
};

struct Sweep {
  AssumedLaunch launch;
  SweepPoint built;                 ///< As the build has it.
  SweepPoint current;               ///< As a build would have it now.
  std::vector<SweepPoint> points;   ///< By rising cap.
  std::int64_t least_spills = 0;    ///< Those that no cap avoids.
  std::optional<std::size_t> best;  ///< The lowest point with no more than those.
  bool already_best = false;        ///< The best point gains nothing over the build.
  std::vector<SweepPoint> compiled; ///< The real compiles, in order.
  bool confirmed = false;           ///< The last of them is of the best point, and bears it out.
  std::optional<SweepPoint> fast_math;
  bool has_unseen_callees = false; ///< It calls into other files, and no link has measured them.
};

/// The caps worth trying, rising, each in the form that suits the kernel and the toolkit.
std::vector<CapAttribute> choose_caps(const KernelBuild& build, const Demand& demand,
                                      std::string_view toolkit, std::vector<std::int64_t> caps);

Sweep run_sweep(const KernelBuild& build, const AssumedLaunch& launch, Workbench& workbench,
                const SweepOptions& options);

} // namespace kb
