#pragma once

#include "timing/trace.hpp"

// A kernel under one setting: each instruction, with how often an average warp runs it and at what cost.

namespace kb::timing {

/// What is known of one access to memory. Costs are for one run.
struct Access {
  Cost cost;
  Cost ideal; ///< If its lanes lay side by side.
  Shape shape = Shape::unknown;
  std::uint64_t stride = 0;
  bool is_common = false; ///< All blocks want the same.
};

struct Site : Notes {
  const Instruction* instruction = nullptr;
  Index function = 0;
  Index at = 0; ///< In that function.
  Index loop = k_none;
  double runs = 0;                ///< With its guard true.
  double busy_lanes = 1;          ///< The share of the warp that takes part.
  Cost cost;                      ///< Of all its runs, with the time that others wait for it.
  const Access* access = nullptr; ///< Null unless it uses memory.

  bool is(Operation operation) const { return instruction->operation == operation; }
  bool is(Category category) const { return instruction->category == category; }
  bool is_in(Space space) const { return instruction->memory.space == space; }
  bool loads_or_stores() const { return is(Operation::load) || is(Operation::store); }
  bool is_atomic() const { return instruction->is_atomic(); }
  bool converts_doubles() const {
    return instruction->from == sass::Type::f64 || instruction->to == sass::Type::f64;
  }
  /// A generic address is mostly a global one.
  bool uses_global_memory() const {
    return access != nullptr && (is_in(Space::global) || is_in(Space::generic));
  }
};

struct Loop : LoopNotes {
  const LoopOutline* outline = nullptr;
};

/// What a warp costs and does.
struct Totals {
  Cost cost;
  double bytes_in = 0; ///< Its share of what the grid reads, each byte counted once.
  double bytes_out = 0;
};

/// Sites point into it, so it can be moved but not copied.
struct Profile {
  Profile() = default;
  Profile(Profile&&) = default;
  Profile& operator=(Profile&&) = default;

  const Outline* outline = nullptr;
  const Rates* rates = nullptr;
  Setting setting;
  Totals totals;
  std::vector<Site> sites;    ///< Those that were seen, in the order of the code.
  std::vector<Index> site_of; ///< By the outline's numbers; k_none for the others.
  std::vector<Loop> loops;
  std::vector<bool> is_recursive; ///< For each function.
  std::deque<Access> accesses;
  std::vector<std::reference_wrapper<const Site>> memory_sites; ///< Those that have an access.
  std::vector<SharedUse> shared_uses;

  const sass::Function& function_of(const Site& site) const { return outline->code.functions[site.function]; }
  /// The outline's number for it.
  Index number_of(const Site& site) const { return outline->functions[site.function].first_site + site.at; }
  /// By the outline's number; null if it was not seen.
  const Site* find(Index number) const {
    return number == k_none || site_of[number] == k_none ? nullptr : &sites[site_of[number]];
  }
  const Site* site_at(Index function, Index at) const {
    return find(outline->functions[function].first_site + at);
  }
  /// The site that wrote the value, or null.
  const Site* writer_of(const Value& value) const { return find(value.producer); }
  /// Null unless one instruction, of that operation, wrote the value.
  const Site* writer_of(const Value& value, Operation operation) const;
  /// The branch that decides whether the site runs, or the site itself if its guard does; else null.
  const Site* branch_before(const Site& site) const;
  const sass::Call* call_of(const Site& site) const;
  /// Null outside loops.
  const Loop* loop_of(const Site& site) const { return site.loop == k_none ? nullptr : &loops[site.loop]; }
};

/// One warp's run, and the share of the block's warps that it stands for.
struct Sample {
  Trace trace;
  double share = 1;
};

Totals totals_of(const Outline& outline, const Setting& setting, std::span<const Sample> samples);
Profile profile_of(const Outline& outline, const Setting& setting, std::span<const Sample> samples);

} // namespace kb::timing
