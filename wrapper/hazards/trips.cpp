#include "hazards/trips.hpp"

#include "hazards/cost.hpp"

#include <algorithm>
#include <cmath>

namespace kb::hazards {
namespace {

using sass::Carried;

// The passes of the source that loops are taken to make. The first is large, because work that is done once
// beside a loop should not look heavy; an inner loop is mostly shorter.
constexpr double k_outer_passes = 512;
constexpr double k_inner_passes = 128;
constexpr double k_grid_stride_passes = 64;
constexpr double k_block_stride_passes = 16;
constexpr double k_uncounted_passes = 64;
constexpr double k_halving_passes = 7;
constexpr double k_retry_passes = 3;
constexpr double k_fewest_passes = 8;  ///< However large the step.
constexpr double k_most_passes = 4096; ///< So that one loop of a known length does not hide all the others.

constexpr Index k_longest_spin = 24; ///< In instructions.
constexpr std::uint32_t k_most_unrolled = 32;
constexpr std::uint32_t k_usual_unrolling = 4;
constexpr double k_usual_tile = 16;

// Where lanes make different numbers of passes, the share that is in each.
constexpr double k_staying_by_lane = 0.5;
constexpr double k_staying_by_data = 0.7;

/// A comparison that ends a loop.
struct ExitTest {
  const Carried* counter = nullptr;
  Value bound;
};

std::uint32_t magnitude(std::uint32_t number) {
  return std::min(number, 0 - number);
}

/// The comparison behind the branch that ends the block, or k_none.
Index comparison_at_end(const TracedFunction& traced, Index block) {
  const Index last = traced.flow().blocks[block].end - 1;
  Value condition = traced.condition_of(last).value;
  if (traced.is_made_by(condition, Operation::isetp) && traced.instruction(condition.producer).extended) {
    condition = traced.inputs(condition.producer).sources[3];
  }
  return traced.is_made_by(condition, Operation::isetp) ? condition.producer : k_none;
}

std::optional<ExitTest> counter_test_at_end(const TracedFunction& traced, Index loop, Index block) {
  const Index test = comparison_at_end(traced, block);
  if (test == k_none) {
    return std::nullopt;
  }
  const auto& sources = traced.inputs(test).sources;
  for (const Carried& carried : traced.lanes.carried[loop]) {
    for (const std::size_t side : {0, 1}) {
      const std::uint32_t base = sources[side].base;
      if (carried.step() != 0 && (sass::are_near(base, carried.at_top.base) || base == carried.next.base)) {
        return ExitTest{&carried, sources[1 - side]};
      }
    }
  }
  return std::nullopt;
}

bool can_leave(const TracedFunction& traced, Index loop, Index block) {
  const sass::Block& from = traced.flow().blocks[block];
  const auto is_outside = [&](Index next) { return !traced.flow().holds(loop, next); };
  return std::ranges::any_of(from.successors, is_outside) ||
         traced.instruction(from.end - 1).operation == Operation::exit;
}

bool steps_by_launch(const Carried& carried) {
  const auto is_multiple = [&](std::uint32_t size) {
    const int shift = std::countr_zero(carried.step()) - std::countr_zero(size);
    return carried.step() != 0 && shift >= 0 && size << shift == carried.step();
  };
  return is_multiple(sass::k_block_width) || is_multiple(sass::k_grid_threads);
}

std::optional<ExitTest> find_exit_test(const TracedFunction& traced, Index loop) {
  std::optional<ExitTest> test;
  const auto& blocks = traced.flow().loops[loop].blocks;
  for (auto block = blocks.rbegin(); block != blocks.rend() && !test; ++block) {
    if (traced.flow().blocks[*block].loop == loop && can_leave(traced, loop, *block)) {
      test = counter_test_at_end(traced, loop, *block);
    }
  }
  if (test && (test->counter->has_constant_step() || steps_by_launch(*test->counter))) {
    return test;
  }
  // The test may be of a sum of the counter and the bound, or may have been saved across a call.
  const Carried* slowest = nullptr;
  for (const Carried& carried : traced.lanes.carried[loop]) {
    if (carried.has_constant_step() && (!slowest || magnitude(carried.step()) < magnitude(slowest->step()))) {
      slowest = &carried;
    }
  }
  return slowest ? ExitTest{slowest, sass::unknown_value(0)} : test;
}

/// Whether the value is some low bits of a number, perhaps copied or negated.
bool is_remainder(const TracedFunction& traced, const Value& value, int copies = 2) {
  if (value.producer == k_none) {
    return false;
  }
  const auto& sources = traced.inputs(value.producer).sources;
  switch (traced.instruction(value.producer).operation) {
  case Operation::lop3: {
    const std::uint32_t mask = traced.mask_of(value).value_or(0);
    return value.pattern == 0 && mask < k_most_unrolled && mask % 2 == 1;
  }
  case Operation::mov:
  case Operation::iadd3:
  case Operation::imad:
    return copies > 0 && std::ranges::count_if(sources, &Value::is_constant) == 3 &&
           is_remainder(traced, *std::ranges::find_if_not(sources, &Value::is_constant), copies - 1);
  default:
    return false;
  }
}

double usual_passes_of(const TracedFunction& traced, Index loop) {
  if (std::ranges::any_of(traced.lanes.carried[loop], steps_by_launch)) {
    return k_grid_stride_passes;
  }
  return traced.flow().loops[loop].depth == 1 ? k_outer_passes : k_inner_passes;
}

/// The passes of a loop from a constant, or from a thread's index, to a constant.
std::optional<double> exact_passes(const ExitTest& test, double step) {
  const Value& start = test.counter->entering;
  const bool starts_at_thread =
      start.is_regular() && start.origins != 0 && (start.origins & ~sass::k_from_thread) == 0;
  if (!test.bound.is_constant() || !(start.exact || starts_at_thread)) {
    return std::nullopt;
  }
  const double distance = static_cast<std::int32_t>(test.bound.base - (start.exact ? start.base : 0));
  return std::clamp(std::ceil(std::abs(distance / step)), 1.0, k_most_passes);
}

double share_staying(const ExitTest& test) {
  const Value& start = test.counter->entering;
  if (magnitude(test.counter->step()) >= sass::k_warp_size || test.bound.kind == Value::Kind::unknown) {
    return 1;
  }
  if ((start.kind == Value::Kind::data || test.bound.kind == Value::Kind::data)) {
    return k_staying_by_data;
  }
  // An index of the block or the grid differs little between neighbours, beside its size.
  const Value& varying = start.pattern != 0 ? start : test.bound;
  const bool is_of_lane = (varying.origins & (sass::k_from_thread | sass::k_from_block)) == 0;
  const bool differ = start.is_regular() && test.bound.is_regular() && start.pattern != test.bound.pattern;
  return differ && is_of_lane && (start.pattern == 0 || test.bound.is_constant()) ? k_staying_by_lane : 1;
}

void count_by_constant(const TracedFunction& traced, const ExitTest& test, double usual_passes,
                       Trips& trips) {
  trips.kind = Trips::Kind::counted;
  trips.step = magnitude(test.counter->step());
  if (const auto passes = exact_passes(test, trips.step)) {
    trips.count = *passes;
  } else if (is_remainder(traced, test.counter->entering) || is_remainder(traced, test.bound)) {
    trips.count = 1;
  } else {
    trips.lanes_staying = share_staying(test);
    trips.count =
        std::max(usual_passes / trips.step, std::min(k_fewest_passes, usual_passes / k_most_unrolled));
    trips.count /= trips.lanes_staying;
  }
}

void count_by_stride(const TracedFunction& traced, const ExitTest& test, Trips& trips) {
  const Carried& counter = *test.counter;
  const Value next = traced.original_of(counter.next);
  if (counter.step() == counter.at_top.base || traced.is_made_by(next, Operation::shr)) {
    trips.kind = Trips::Kind::halving;
    trips.count = k_halving_passes;
    return;
  }
  trips.kind = Trips::Kind::strided;
  trips.count = k_grid_stride_passes;
  for (std::uint32_t unrolled = 1; unrolled <= k_most_unrolled; unrolled *= 2) {
    if (counter.step() == unrolled * sass::k_block_width) {
      const auto passes = exact_passes(test, unrolled * k_lanes * k_warps_a_block);
      trips.count = passes.value_or(std::max(k_block_stride_passes / unrolled, 1.0));
    } else if (counter.step() == unrolled * sass::k_grid_threads) {
      trips.count = k_grid_stride_passes / unrolled;
    }
  }
}

/// What a loop holds outside the loops inside it.
struct LoopContents {

  bool swaps = false;
  bool polls = false;
  bool votes = false;
  bool spills = false;
  bool loads = false;
  bool stages = false; ///< It writes shared memory.
};

/// On sm_75 a few votes at the end of a pass go round until the warp's lanes are together.
bool only_regroups(const Trips& trips, const LoopContents& contents) {
  constexpr Index k_longest_regrouping = 8;
  return contents.votes && !contents.loads && trips.size <= k_longest_regrouping;
}

std::vector<LoopContents> survey_loops(const TracedFunction& traced, std::vector<Trips>& all) {
  std::vector<LoopContents> contents(all.size());
  for (Index at = 0; at < traced.function.instructions.size(); ++at) {
    const Index loop = traced.flow().loop_of(at);
    if (loop == k_none) {
      continue;
    }
    const Instruction& instruction = traced.instruction(at);
    const bool is_atomic = instruction.operation == Operation::atomic;
    all[loop].size += 1;
    contents[loop].votes |= instruction.operation == Operation::vote;
    contents[loop].loads |=
        instruction.memory.space == Space::global && instruction.operation != Operation::store;
    contents[loop].stages |=
        instruction.operation == Operation::copy ||
        (instruction.memory.space == Space::shared && instruction.operation == Operation::store);
    contents[loop].spills |= instruction.memory.space == Space::local;
    contents[loop].swaps |= is_atomic && instruction.atomic == sass::Atomic::compare;
    contents[loop].polls |= is_atomic || instruction.memory.strong || is_named(instruction, "SYNCS") ||
                            is_named(instruction, "NANOSLEEP");
    all[loop].has_barrier |= instruction.category == Category::barrier && !is_named(instruction, "NANOSLEEP");
  }
  for (auto loop = static_cast<Index>(all.size()); loop-- > 0;) {
    if (const Index parent = traced.flow().loops[loop].parent; parent != k_none) {
      all[parent].has_barrier |= all[loop].has_barrier;
      all[parent].is_innermost &= only_regroups(all[loop], contents[loop]);
    }
  }
  return contents;
}

/// ptxas unrolls a loop again, and leaves the first copy behind it to finish the count.
bool finishes_count(const ExitTest& test, const std::optional<ExitTest>& before) {
  return before && before->counter->has_constant_step() && test.counter->reg == before->counter->reg &&
         before->counter->step() == k_usual_unrolling * test.counter->step() &&
         test.counter->entering.producer == k_none;
}

} // namespace

std::vector<Trips> find_trips(const TracedFunction& traced) {
  const auto& loops = traced.flow().loops;
  std::vector<Trips> all(loops.size());
  const std::vector<LoopContents> contents = survey_loops(traced, all);
  std::optional<ExitTest> before;
  for (const Index block : traced.flow().order) {
    const Index loop = traced.flow().blocks[block].loop;
    if (loop == k_none || loops[loop].header != block) {
      continue;
    }
    Trips& trips = all[loop];
    const auto test = find_exit_test(traced, loop);
    if (test && test->counter->has_constant_step()) {
      // A loop over tiles may count them or their elements, and should weigh the same either way.
      const bool counts_tiles = trips.has_barrier && contents[loop].loads && contents[loop].stages &&
                                magnitude(test->counter->step()) <= k_usual_unrolling;
      count_by_constant(traced, *test, usual_passes_of(traced, loop) / (counts_tiles ? k_usual_tile : 1),
                        trips);
      trips.count = finishes_count(*test, before) ? 1 : trips.count;
    } else if (contents[loop].swaps && trips.is_innermost) {
      trips.kind = Trips::Kind::retry;
      trips.count = k_retry_passes;
    } else if (test) {
      count_by_stride(traced, *test, trips);
    } else if (only_regroups(trips, contents[loop]) ||
               (contents[loop].polls && trips.size <= k_longest_spin && trips.is_innermost)) {
      trips.kind = Trips::Kind::spin;
    } else {
      // Where registers spill, the counter may be among them.
      trips.count = contents[loop].spills ? usual_passes_of(traced, loop) : k_uncounted_passes;
    }
    before = test;
  }
  return all;
}

} // namespace kb::hazards
