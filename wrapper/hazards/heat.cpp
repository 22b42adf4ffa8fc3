#include "hazards/heat.hpp"

#include "hazards/odds.hpp"
#include "hazards/routines.hpp"

#include <algorithm>

// One pass in reverse postorder hands each block's heat to its successors. A loop's header multiplies it, and
// the loop's exits share what entered the loop.

namespace kb::hazards {
namespace {

constexpr double k_optional_share =
    0.03;                             ///< Of runs, those that take an `if` with no `else` on data or a flag.
constexpr double k_rare_share = 0.11; ///< A side that habit gives less than this is optional too.
constexpr double k_optional_passes = 4; ///< The most for a loop in such code.
constexpr double k_split_by_data =
    0.8; ///< Of warps, those that take each side of an `if` on their lanes' data.
constexpr Index k_least_split_arm = 12; ///< In instructions. Shorter arms are the special cases of a routine.
constexpr Index k_longest_cut_off = 48; ///< In instructions.
constexpr double k_most_runs = 1e9;

/// A block and all that can only be reached through it.
struct Arm {
  Index size = 0;
  Index stores = 0; ///< To global memory.
  bool has_loop = false;
  bool has_float_loop = false; ///< One that a comparison of floats ends.
  bool has_routine = false;
  bool is_cold = false; ///< Its first block, or one that must follow, handles an error or an extreme number.
};

/// One way out of a block.
struct Way {
  double runs = 1;
  double lane_runs = 1;
  bool is_optional = false;
};

bool is_cold_instruction(const TracedFunction& traced, Index at) {
  const Instruction& instruction = traced.instruction(at);
  if (instruction.guarded()) {
    return false;
  }
  const sass::Call* call = instruction.operation == Operation::call ? call_at(traced.function, at) : nullptr;
  return instruction.operation == Operation::trap ||
         (call && (kind_of(*call) == Callee::report || kind_of(*call) == Callee::slow_path));
}

bool writes_global_memory(const Instruction& instruction) {
  const bool writes = instruction.operation == Operation::store ||
                      instruction.operation == Operation::atomic ||
                      instruction.operation == Operation::reduction;
  return writes && (instruction.memory.space == Space::global || instruction.memory.space == Space::generic);
}

class HeatFinder {
public:
  HeatFinder(const TracedFunction& traced, std::span<const Trips> trips)
      : m_traced(traced), m_flow(traced.flow()), m_trips(trips),
        m_meetings(sass::find_post_dominators(m_flow)), m_arms(m_flow.blocks.size()),
        m_heat(m_flow.blocks.size()), m_entering(trips.size()), m_exits(trips.size()) {}

  std::vector<Heat> find() {
    measure_arms();
    count_exits();
    m_heat.front() = {1, 1};
    for (const Index block : m_flow.order) {
      settle(block);
      hand_on(block);
    }
    return std::move(m_heat);
  }

private:
  void measure_arms() {
    for (auto block = m_flow.order.rbegin(); block != m_flow.order.rend(); ++block) {
      const sass::Block& own = m_flow.blocks[*block];
      Arm& arm = m_arms[*block];
      arm.size += own.end - own.first;
      arm.has_loop |= own.loop != k_none && m_flow.loops[own.loop].header == *block;
      arm.has_float_loop |= own.loop != k_none && tests_floats(*block) && leaves_loop(*block);
      for (Index at = own.first; at < own.end; ++at) {
        arm.stores += writes_global_memory(m_traced.instruction(at)) ? 1 : 0;
        arm.is_cold |= is_cold_instruction(m_traced, at);
        arm.has_routine |= is_remainder_routine(at);
      }
      if (own.dominator != k_none) {
        Arm& outer = m_arms[own.dominator];
        outer.size += arm.size;
        outer.stores += arm.stores;
        outer.has_loop |= arm.has_loop;
        outer.has_float_loop |= arm.has_float_loop;
        outer.has_routine |= arm.has_routine;
      }
    }
  }

  bool tests_floats(Index block) const {
    return m_traced.is_made_by(m_traced.condition_of(m_flow.blocks[block].end - 1).value, Operation::fsetp);
  }

  bool leaves_loop(Index block) const {
    return std::ranges::any_of(m_flow.blocks[block].successors,
                               [&](Index next) { return loop_left(block, next) != k_none; });
  }

  /// fmodf is the one routine whose usual path lies behind tests of its data.
  bool is_remainder_routine(Index at) const {
    const Routine* routine =
        m_traced.instruction(at).operation == Operation::isetp ? routine_marked_by(m_traced, at) : nullptr;
    return routine && routine->name.starts_with("fmodf");
  }

  /// The outermost loop that holds `from` but not `to`, or k_none.
  Index loop_left(Index from, Index to) const {
    Index left = k_none;
    for (Index loop = m_flow.blocks[from].loop; loop != k_none && !m_flow.holds(loop, to);
         loop = m_flow.loops[loop].parent) {
      left = loop;
    }
    return left;
  }

  void count_exits() {
    for (const Index block : m_flow.order) {
      for (const Index next : m_flow.blocks[block].successors) {
        if (const Index left = loop_left(block, next); left != k_none && !is_error_exit(next)) {
          m_exits[left] += 1;
        }
      }
    }
  }

  bool is_error_exit(Index block) const { return m_arms[block].is_cold && m_arms[block].stores == 0; }

  /// Whether threads can leave the function at the block's end, outside any loop.
  bool may_stop_at(Index block) const {
    const Operation last = m_traced.instruction(m_flow.blocks[block].end - 1).operation;
    return (last == Operation::exit || last == Operation::ret) && m_flow.blocks[block].loop == k_none;
  }

  /// Bounds what came in, and multiplies it at the top of a loop.
  void settle(Index block) {
    Heat& heat = m_heat[block];
    if (const Index fork = m_flow.blocks[block].dominator; fork != k_none) {
      // A warp that took both sides of a branch runs what follows once.
      const Index left = loop_left(fork, block);
      const Heat& most = left == k_none ? m_heat[fork] : m_entering[left];
      const bool always_follows = m_meetings[fork] == block && !may_stop_at(fork);
      heat.runs = always_follows ? most.runs : std::min(heat.runs, most.runs);
      heat.lane_runs = always_follows ? most.lane_runs : std::min(heat.lane_runs, most.lane_runs);
      heat.is_optional = always_follows ? most.is_optional : heat.is_optional;
      heat.is_cold = always_follows ? most.is_cold : heat.is_cold;
    }
    const Index loop = m_flow.blocks[block].loop;
    if (loop != k_none && m_flow.loops[loop].header == block) {
      m_entering[loop] = heat;
      const Trips& trips = m_trips[loop];
      const double passes = heat.is_optional ? std::min(trips.count, k_optional_passes) : trips.count;
      const double growth = heat.runs * passes > k_most_runs ? 1 : passes;
      heat.runs *= growth;
      heat.lane_runs *= growth * trips.lanes_staying;
    }
  }

  void give(Index block, const Heat& from, const Way& way) {
    Heat& heat = m_heat[block];
    const bool is_optional = from.is_optional || way.is_optional;
    heat.is_optional = is_optional && (heat.runs == 0 || heat.is_optional);
    heat.is_cold = (from.is_cold || way.runs < 2 * k_almost_never) && (heat.runs == 0 || heat.is_cold);
    heat.runs += from.runs * way.runs;
    heat.lane_runs += from.lane_runs * way.lane_runs;
  }

  bool goes_back(Index from, Index to) const {
    const Index loop = m_flow.blocks[to].loop;
    return loop != k_none && m_flow.loops[loop].header == to && m_flow.holds(loop, from);
  }

  void hand_on(Index block) {
    const std::vector<Index>& successors = m_flow.blocks[block].successors;
    std::vector<Index>& onward = m_onward;
    onward.clear();
    for (const Index next : successors) {
      if (goes_back(block, next)) {
        continue;
      }
      if (const Index left = loop_left(block, next); left != k_none) {
        const double share = is_error_exit(next) ? k_almost_never : 1.0 / std::max<Index>(m_exits[left], 1);
        give(next, m_entering[left], {share, share});
      } else {
        onward.push_back(next);
      }
    }
    const Index last = m_flow.blocks[block].end - 1;
    const Instruction& end = m_traced.instruction(last);
    if (onward.size() == 1 && may_stop_at(block)) {
      give(onward[0], m_heat[block], ways_at(block, k_none, onward[0])[1]);
    } else if (onward.size() == 2 && end.operation != Operation::indirect_branch) {
      const auto ways = ways_at(block, onward[0], onward[1]);
      give(onward[0], m_heat[block], ways[0]);
      give(onward[1], m_heat[block], ways[1]);
    } else {
      const double share = 1.0 / static_cast<double>(std::max<std::size_t>(onward.size(), 1));
      const bool splits =
          end.operation == Operation::indirect_branch && m_traced.inputs(last).sources[0].varies();
      for (const Index next : onward) {
        give(next, m_heat[block], {splits ? k_split_by_data : share, share});
      }
    }
  }

  /// What lies only on that side of the block's branch. Nothing does where the side leaves or rejoins at
  /// once.
  Arm arm_of(Index block, Index side, Index other) const {
    if (side == k_none || side == m_meetings[block]) {
      return {};
    }
    // No meeting is known in or before a loop that is only left by guarded exits.
    const bool is_at_loop =
        m_flow.blocks[block].loop != k_none || (other != k_none && m_arms[other].has_loop);
    if (m_meetings[block] == k_none && is_at_loop && is_joined(side)) {
      return {};
    }
    const bool only_leaves =
        m_arms[side].size <= 2 && m_arms[side].stores == 0 && m_flow.blocks[side].successors.empty();
    return only_leaves && !m_arms[side].is_cold ? Arm() : m_arms[side];
  }

  static std::array<Way, 2> ways_for(double first_share, bool marks_optional) {
    const double second_share = 1 - first_share;
    return {Way{first_share, first_share, marks_optional && first_share < k_rare_share},
            Way{second_share, second_share, marks_optional && second_share < k_rare_share}};
  }

  /// Whether a loop skips some arithmetic where its lanes' data is past a threshold, as for bodies too far
  /// apart. Some lane of a warp mostly needs it. A test of the sign, or a store behind the test, looks for an
  /// error.
  bool is_cut_off(Index block, const Arm& arm) const {
    const Value& guard = m_traced.condition_of(m_flow.blocks[block].end - 1).value;
    if (m_flow.blocks[block].loop == k_none || !guard.varies() ||
        !m_traced.is_made_by(guard, Operation::fsetp)) {
      return false;
    }
    const Value& threshold = m_traced.inputs(guard.producer).sources[1];
    return !(threshold.is_constant() && threshold.base == 0) && !arm.has_loop && arm.stores == 0 &&
           arm.size <= k_longest_cut_off;
  }

  /// Whether another block leads there too, other than by a loop.
  bool is_joined(Index side) const {
    const auto comes_forward = [&](Index from) { return !goes_back(from, side); };
    return side == k_none || std::ranges::count_if(m_flow.blocks[side].predecessors, comes_forward) > 1;
  }

  /// The ways to `taken`, where the guard holds, and to `passed`.
  std::array<Way, 2> ways_at(Index block, Index taken, Index passed) const {
    const Index last = m_flow.blocks[block].end - 1;
    const std::array arms = {arm_of(block, taken, passed), arm_of(block, passed, taken)};
    const Odds odds = odds_of_guard(m_traced, last);
    const auto towards = [](bool first, double share) { return first ? share : 1 - share; };
    if (const std::array ends_badly = {is_side_for_errors(arms[0]), is_side_for_errors(arms[1])};
        ends_badly[0] != ends_badly[1]) {
      return ways_for(towards(ends_badly[0], k_almost_never), true);
    }
    if (odds.basis == Odds::Basis::threads) {
      return {Way{odds.some_pass, odds.share}, Way{odds.some_fail, 1 - odds.share}};
    }
    // A kernel exists to write its results, so the side that writes them all is taken.
    const Index all_stores = m_arms.front().stores;
    for (const std::size_t side : {0, 1}) {
      if ((all_stores > 0 && arms[side].stores == all_stores) ||
          (arms[side].has_routine && !arms[1 - side].has_routine)) {
        return ways_for(towards(side == 0, 1), false);
      }
    }
    if (odds.basis == Odds::Basis::habit) {
      return ways_for(odds.share, true);
    }
    if (odds.basis == Odds::Basis::order && arms[0].size != 0 && arms[1].size != 0 &&
        is_joined(taken) != is_joined(passed)) {
      // It skips ahead, past an unrolled loop to the one that finishes the count.
      return ways_for(towards(is_joined(passed), 1), false);
    }
    if (arms[0].size == 0 || arms[1].size == 0) {
      const Arm& arm = arms[arms[0].size == 0 ? 1 : 0];
      // The test in front of a loop is of the same kind as the one that ends it.
      const bool guards_loop = tests_floats(block) ? arm.has_float_loop : arm.has_loop;
      const bool is_bound = odds.basis == Odds::Basis::order || guards_loop;
      if (!is_bound && is_cut_off(block, arm)) {
        return ways_for(towards(arms[0].size != 0, k_split_by_data), false);
      }
      return ways_for(towards(arms[0].size != 0, is_bound ? 1 : k_optional_share), !is_bound);
    }
    const bool splits = m_traced.condition_of(last).value.varies() &&
                        std::min(arms[0].size, arms[1].size) >= k_least_split_arm;
    const Way half = {splits ? k_split_by_data : 0.5, 0.5};
    return {half, half};
  }

  /// The rest of a kernel, behind its bounds check, is no such side even if it starts with a printf.
  bool is_side_for_errors(const Arm& arm) const {
    return arm.is_cold && (arm.stores == 0 || arm.stores < m_arms.front().stores);
  }

  const TracedFunction& m_traced;
  const sass::Flow& m_flow;
  std::span<const Trips> m_trips;
  std::vector<Index> m_meetings; ///< Each block's post-dominator.
  std::vector<Arm> m_arms;
  std::vector<Heat> m_heat;
  std::vector<Heat> m_entering; ///< For each loop.
  std::vector<Index> m_exits;   ///< For each loop, how many edges leave it.
  std::vector<Index> m_onward;
};

} // namespace

std::vector<Heat> find_heat(const TracedFunction& traced, std::span<const Trips> trips) {
  return HeatFinder(traced, trips).find();
}

} // namespace kb::hazards
