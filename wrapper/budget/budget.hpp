#pragma once

#include "baseline/policy.hpp"
#include "budget/condition.hpp"
#include "model/metric.hpp"
#include "model/pattern.hpp"
#include "sys/file.hpp"

namespace kb {

/// One key's value, and where it was set. An empty value lifts an inherited one.
template <class T>
struct Setting {
  std::optional<T> value;
  std::int64_t line = 0; ///< Zero if the key is not set.
  std::string reason;    ///< The reason of the rule that set it.
};

/// What a rule says of one cause.
enum class Stance : std::uint8_t { forbid, require, allow };

/// The keys of one rule; or, layered, all that applies to one kernel.
struct Policy {
  PerMetric<Setting<double>> limits;
  Setting<Extent> block_size;
  /// The template arguments, counted from one, whose product is the block size. It and block_size lift each
  /// other.
  Setting<std::vector<std::int64_t>> block_size_from_argument;
  Setting<std::int64_t> dynamic_shared_memory;
  Setting<Extent> grid_size;
  Setting<ArgumentValues> arguments;
  Setting<double> max_slowdown; ///< A share, for `compare`.
  Setting<Level> advisories;
  Setting<Level> severity;
  Setting<bool> ignore;
  std::map<std::string_view, Setting<Stance>> stances; ///< By cause.

  /// Takes over every key that `later` sets.
  void layer(const Policy& later);
  /// The threads in a block that the budget declares for the kernel, either way.
  Setting<std::int64_t> block_size_of(const Kernel& kernel) const;
  bool allows(std::string_view cause) const;
  /// Whether it forbids a hazard or requires an asset.
  bool has_stances() const;
  bool declares_launch() const;
};

/// A key of a rule that picks Triton kernels by an option that they were compiled with.
struct TritonOption {
  std::string_view key;
  std::int64_t TritonFacts::*field;
};

inline constexpr TritonOption k_triton_options[] = {{"num_warps", &TritonFacts::num_warps},
                                                    {"num_stages", &TritonFacts::num_stages},
                                                    {"num_ctas", &TritonFacts::num_ctas}};

/// A `[[kernel]]` table. Each list that is not empty must have an entry that fits.
struct Rule {
  std::int64_t line = 0;
  std::vector<Pattern> names;
  std::vector<std::string> symbols;
  std::vector<std::string> sources;
  std::vector<Condition> architectures;
  std::vector<Condition> toolkits;
  std::vector<Condition> triton_versions;
  std::vector<std::pair<const TritonOption*, std::vector<Condition>>> triton_options;
  Policy policy;

  /// Whether it has a key that picks kernels, other than `source`.
  bool picks_beyond_source() const;

  enum class Fit : std::uint8_t { no, yes, unknown };
  /// Whether the kernel is within the keys other than `name` and `symbol`; unknown if the input does not say.
  Fit scope_fit(const Kernel& kernel) const;
  bool covers_build(const Kernel& kernel) const;
};

struct Budget {
  fs::path path;
  Level unmeasured = Level::warn;
  bool check_debug_builds = false;
  Policy defaults;
  std::vector<Rule> rules;
  BaselinePolicy baseline;

  /// Whether a rule forbids a hazard or requires an asset.
  bool has_stances() const;
  /// Whether any key could fail a kernel without a baseline.
  bool has_limits() const;
  /// Whether judging may need the kernels' hazards.
  bool weighs_hazards() const { return baseline.strictest_hazard_level() != Level::allow || has_stances(); }
};

} // namespace kb
