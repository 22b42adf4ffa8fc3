#pragma once

#include "timing/traffic.hpp"
#include "timing/warp.hpp"

// What one warp did.

namespace kb::timing {

/// Code that the warp would not reach is still run once, this faintly, so that all of it is seen.
constexpr double k_faint = 1e-9;

inline bool is_faint(double weight) {
  return weight < 1e-6;
}

/// One run of an instruction, which may stand for many passes or for a part of one.
struct Step {
  Index site = 0;
  Index awaited = k_none; ///< The site whose result it waited for.
  float effect = 1;       ///< The share of its runs in which its guard holds.
  float size = 1;         ///< As in Instruction.
  float lanes = 1;        ///< The share of the warp that takes part.
  float wait = 0;         ///< In cycles.
  double runs = 0;
};

struct Touch {
  Index site = 0;
  double runs = 0;
  Outcome outcome;
};

/// Where one access to shared memory went.
struct SharedUse {
  Index site = 0;
  Mask lanes = 0;
  Addresses addresses;
};

/// What is noted of a site besides its costs.
struct Notes {
  Inputs inputs;
  Value address;
  std::uint64_t first_lane = 0; ///< Its address in the latest run.
  std::uint64_t last_lane = 0;
  std::uint64_t block_step = 0; ///< To the nearest other address that a neighbouring block has there.
  std::uint64_t lane_steps = 0; ///< The bits that are set in the distance from the first lane to any other.
  std::uint32_t last_pass = 0;
  float batch_bytes = 0;     ///< Of a load that was waited for: a lane's bytes that were then on their way.
  bool is_cold = true;       ///< It is there for errors, or for extreme numbers.
  bool is_optional = true;   ///< Only unusual data or an option makes it run.
  bool is_invariant = false; ///< Each pass of its loop uses the same address.
  bool is_repeat = false;    ///< An access just before it did the same at the same address.
};

struct LoopNotes {
  double passes = 1;
  std::uint32_t step = 0; ///< Of its counter, without the sign; zero if it has none.
  bool is_uneven = false; ///< Lanes leave it in different passes.
};

struct Trace {
  std::vector<Step> steps;
  std::vector<Touch> touches;
  std::vector<SharedUse> shared_uses; ///< The first of each site.
  std::vector<Notes> notes;           ///< For each site.
  std::vector<LoopNotes> loops;
  std::vector<bool> is_recursive; ///< For each function.
  ArgumentRoles roles;
  std::uint64_t shared_bytes = 0; ///< The highest address in shared memory that the block was seen to use.
  bool differs_by_warp = false;   ///< Another warp of the block would take another way.
  bool has_written = false;
};

/// Runs the `number`th warp of a block. With `sees_all`, also the code that it does not reach.
Trace run_warp(const Outline& outline, const Setting& setting, std::int64_t number, bool sees_all);

} // namespace kb::timing
