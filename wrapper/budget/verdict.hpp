#pragma once

#include "baseline/comparison.hpp"
#include "baseline/present.hpp"
#include "baseline/scopes.hpp"
#include "budget/budget.hpp"
#include "hazards/hazards.hpp"
#include "labels/labels.hpp"

namespace kb {

/// A note that has a source line of its own.
struct Remark {
  Location place;
  std::string text;
};

struct Finding {
  enum class Kind : std::uint8_t {
    budget,     ///< Over a limit.
    regression, ///< Worse than the baseline.
    ambiguous,  ///< Worse than a row of the baseline that it may be.
    launch,     ///< Cannot launch as the budget or the baseline says, or a profile shows another launch.
    advisory,
    hazard,    ///< A new or heavier hazard, a lost asset, or one that a rule forbids or requires.
    unmatched, ///< A pattern that matches no kernel.
    unmeasured,
    no_record,   ///< An object that was built without the wrapper.
    no_baseline, ///< A toolkit, architecture or variant with no rows.
    no_kernels,
    not_compared,
  };

  Kind kind = Kind::budget;
  bool is_error = true; ///< Else a warning.
  std::string message;  ///< One line, without a place.
  const Kernel* kernel = nullptr;
  Location place; ///< A path relative to the budget file, or none; line zero if unknown.
  std::string arch;
  const Metric* metric = nullptr;
  const hazards::Cause* cause = nullptr; ///< For a hazard, whose value and limit are weights.
  std::optional<Doubt> doubt;            ///< For one that speaks of all the kernels with that doubt.
  Amount value;
  Amount limit;               ///< For a regression, the baseline's figure.
  double slowdown = 0;        ///< What the model expects, for the hazard that it blames most.
  std::int64_t rule_line = 0; ///< The line of the budget file behind it, if there is one.
  std::string reason;         ///< That rule's.
  std::vector<std::string> notes;
  std::vector<Remark> remarks;
  bool excusable = false;    ///< A limit, a hazard or an advisory that a row in the baseline would let pass.
  bool stops_launch = false; ///< The kernel cannot launch, or no longer at some block size.
  bool has_namesake = false; ///< Another source has a kernel or a template of that name.

  /// In the list of all hazards: the place in that list of the construct that it is about, from 1.
  std::size_t construct = 0;
  bool rests_on_guess = false; ///< In that list.

  std::string label;     ///< Of its kernel, without the architecture.
  std::string pattern;   ///< What a suggested command calls its kernel.
  std::string predicate; ///< What the message says of its kernel: "uses 96 registers; the budget is 40".

  /// "budget", "no_record"
  std::string_view kind_name() const;
  /// The name of its metric or the key of its cause; empty if it has neither.
  std::string_view topic() const;
  /// Whether `baseline accept` ends it.
  bool is_acceptable() const;
  /// Whether it is a fault of the code or the budget, rather than a gap in what we know.
  bool is_violation() const { return is_error && kind < Kind::no_record; }
};

/// Growth that has no consequence yet. It adds up against the same row until it has.
struct Drift {
  const Kernel* kernel = nullptr;
  std::string text; ///< "registers 21 -> 23"
};

/// How one kernel stands.
struct Assessment {
  enum class Status : std::uint8_t { skipped, ignored, ok, excused, warning, violation };

  Status status = Status::ok;
  const Policy* policy = nullptr;
  std::optional<Usage> usage; ///< What holds for it of that in its row.
  /// One or more; see launches.hpp. The demand is that of the first.
  std::vector<KernelLaunch> launches;
  KernelLaunch usual_launch;            ///< The one of them that takes most time.
  std::optional<Demand> demand;         ///< Its block size is zero if nothing declares one.
  std::optional<Occupancy> occupancy;   ///< Known if the block size is.
  const BaselineRow* row = nullptr;     ///< The one that would record it, if there is a baseline.
  std::optional<Comparison> comparison; ///< The same.

  /// The row whose place it takes; null if there is none, or if it may as well be another.
  const BaselineRow* baseline() const {
    if (!comparison || !comparison->match.continues()) {
      return nullptr;
    }
    const auto* doubt = std::get_if<NotCompared>(&comparison->standing);
    return doubt != nullptr && doubt->reason == Doubt::ambiguous ? nullptr : comparison->match.row;
  }
  bool is_new() const { return comparison && std::holds_alternative<NewKernel>(comparison->standing); }
  std::string_view status_name() const;
};

/// How far a kernel is from one of its limits.
struct Headroom {
  const Metric* metric = nullptr;
  double amount = 0; ///< Negative past the limit.
  double used = 0;   ///< The share of the limit that is taken; above 1 past it.
};

/// The limit that the kernel is nearest to, or furthest past. A limit of zero that is kept does not count.
std::optional<Headroom> tightest_limit(const Kernel& kernel, const Assessment& assessment);

struct Summary {
  std::int64_t kernels = 0; ///< Those checked, each once however many architectures it has.
  std::int64_t architectures = 0;
  std::int64_t violations = 0;
  std::int64_t warnings = 0;
  std::int64_t unmeasured = 0;
  std::int64_t ignored = 0;
  std::int64_t debug_skipped = 0;
  std::int64_t lost_autotuning = 0;
  std::int64_t not_built = 0;
  std::int64_t estimated = 0;    ///< Kernels whose figures ptxas made from PTX.
  bool enforces_nothing = false; ///< There is a budget, but it has no limit and no baseline.
  bool has_baseline = false;     ///< The rest count rows of it: one for each kernel and architecture.
  std::int64_t excused = 0;
  std::int64_t improved = 0;
  std::int64_t drifted = 0;
  std::int64_t stale = 0;
  std::int64_t added = 0;
  std::int64_t moved = 0;
  std::int64_t not_compared = 0;

  /// "12 kernels, 2 architectures, 3 violations; baseline: 1 new". A count of zero is left out.
  std::string text() const;
};

enum class Outcome : std::uint8_t { passes, violation, could_not_tell };

/// It points into the measurements and the baseline that were judged.
struct Verdict {
  std::vector<Finding> findings;
  std::vector<Drift> drifts;
  std::vector<Assessment> assessments; ///< One for each entry of Measurements::kernels.
  std::vector<LeftOut> left_out;       ///< The input's, then the code with no figures that a rule ignores.
  Summary summary;
  Labels labels; ///< Of the kernels, and of the baseline rows that findings name.
  std::deque<Policy> policies;
  PresentRows present;
  BuildMatch build;

  Verdict() = default;
  Verdict(Verdict&&) noexcept = default;
  Verdict& operator=(Verdict&&) noexcept = default;

  Outcome outcome() const;
};

} // namespace kb
