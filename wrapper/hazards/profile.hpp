#pragma once

#include "hazards/cost.hpp"
#include "hazards/footprint.hpp"
#include "hazards/trips.hpp"

#include <functional>

// A function as the causes see it: each instruction that runs, with how often and at what cost.

namespace kb::hazards {

/// What is known of one access to memory. Costs are for one run.
struct Access {
  /// Where global memory's data comes from.
  enum class Source : std::uint8_t {
    first_cache,  ///< All blocks, or all passes of a loop, want the same.
    second_cache, ///< A row or a column of blocks wants the same.
    memory,
  };

  /// How its lanes' addresses lie, together with those of the accesses next to it in memory.
  enum class Shape : std::uint8_t {
    unknown,
    dense,     ///< Side by side, or all the same.
    piecemeal, ///< Each lane takes one small record in several accesses.
    strided,
    pitched,   ///< A run-time distance apart.
    scattered, ///< By a hash or a wrap of each lane's data.
  };

  Source source = Source::memory;
  Shape shape = Shape::unknown;
  Footprint footprint;
  Cost cost;
  Cost ideal; ///< If its lanes lay side by side.

  bool is_invariant = false; ///< Each pass of its loop uses the same address.
  bool is_repeat = false;    ///< An access just before it did the same at the same address.
  double batch_bytes = 0;    ///< Of the first of some loads that are waited for together: theirs, for a lane.
};

struct Site {
  const Instruction* instruction = nullptr;
  const sass::Inputs* inputs = nullptr;
  Index at = 0;
  Index loop = k_none;
  double runs = 0;          ///< By a warp in one launch, with its guard true.
  double busy_lanes = 1;    ///< The share of the warp that takes part.
  bool is_optional = false; ///< Only unusual data or an option makes it run.
  bool is_cold = false; ///< It is there for errors, or for extreme numbers.
  Cost cost;                ///< Of all its runs.
  Access* access = nullptr; ///< Null unless it uses memory.

  bool is(Operation operation) const { return instruction->operation == operation; }
  bool is(Category category) const { return instruction->category == category; }
  bool is_in(Space space) const { return instruction->memory.space == space; }
  bool loads_or_stores() const { return is(Operation::load) || is(Operation::store); }
  bool is_atomic() const { return is(Operation::atomic) || is(Operation::reduction); }
  /// A generic address is mostly a global one.
  bool uses_global_memory() const { return access && (is_in(Space::global) || is_in(Space::generic)); }
};

/// Sites point into it, so it can be moved but not copied.
struct Profile {
  TracedFunction traced;
  Machine machine;
  Index function = 0; ///< Its place in the code.
  bool is_recursive = false;
  std::vector<Trips> trips;
  std::vector<Site> sites;    ///< In the order of the code.
  std::vector<Index> site_of; ///< For each instruction; k_none if it never runs.
  std::vector<Access> accesses;
  std::vector<std::reference_wrapper<const Site>> memory_sites; ///< Those that have an access.

  /// The site that wrote the value, or null.
  const Site* writer_of(const Value& value) const {
    const bool runs = value.producer != k_none && site_of[value.producer] != k_none;
    return runs ? &sites[site_of[value.producer]] : nullptr;
  }
  /// The branch that decides whether the site runs, or the site itself if its guard does; else null.
  const Site* branch_before(const Site& site) const;
  bool is_in_loop(const Site& site, Trips::Kind kind) const {
    return site.loop != k_none && trips[site.loop].kind == kind;
  }
};

/// Of a function that a warp enters `calls` times.
Profile make_profile(const sass::Code& code, Index function, double calls);

} // namespace kb::hazards
