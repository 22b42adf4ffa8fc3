#include "timing/assumptions.hpp"
#include "timing/loop_run.hpp"

#include <algorithm>

// The flow of control. Blocks run in reverse postorder, so all paths to a block have come and are joined
// before it runs, as a warp's lanes are.

namespace kb::timing {

namespace {

/// The steps that a run may take for each instruction, and besides. Past them loops end sooner, which keeps
/// the time linear in the code.
constexpr std::size_t k_steps_a_site = 24;
constexpr std::size_t k_spare_steps = 20'000;

/// One call of a function.
struct Frame {
  Index number = 0;
  const sass::Function& function;
  const FunctionOutline& outline;
  std::vector<std::optional<Path>> waiting; ///< For each block.
  std::optional<Path> returned;
};

/// Where one side of a branch leads.
struct Way {
  Index block = k_none; ///< None for an exit or a return.
  bool returns = false;
};

class Walker {
public:
  Walker(const Outline& outline, const Setting& setting, std::int64_t number, bool sees_all)
      : m_outline(outline), m_stepper(outline, setting, number), m_sees_all(sees_all),
        m_was_run(outline.instructions.size()), m_depths(outline.functions.size()) {}

  Trace run() {
    Warp& warp = m_stepper.warp;
    run_function(0, {warp.fresh_registers(), with_probes(warp.threads())});
    for (Touch& touch : m_stepper.trace.touches) {
      m_stepper.traffic.settle_shape(touch.outcome);
    }
    m_stepper.trace.roles = warp.roles;
    return std::move(m_stepper.trace);
  }

private:
  int most_passes() const {
    const std::size_t budget = k_spare_steps + k_steps_a_site * m_outline.instructions.size();
    const std::size_t taken = m_stepper.trace.steps.size();
    return taken < budget ? assumed::k_most_real_passes : taken < 2 * budget ? 2 : 0;
  }

  void join(std::optional<Path>& waiting, Path path) {
    if (!waiting) {
      waiting = std::move(path);
      return;
    }
    if (path.weight > waiting->weight || (path.weight == waiting->weight && waiting->is_cold)) {
      std::swap(*waiting, path);
    }
    if (is_faint(path.weight)) {
      return;
    }
    if ((waiting->lanes & path.lanes) != 0) {
      waiting->weight = std::min(waiting->weight + path.weight, 1.0);
      waiting->lanes |= path.lanes;
      return;
    }
    Registers& kept = waiting->registers;
    for (std::size_t place = 0; place < kept.values.size(); ++place) {
      kept.values[place] =
          m_stepper.warp.blend(waiting->lanes, kept.values[place], path.registers.values[place]);
    }
    for (std::size_t place = 0; place < kept.predicates.size(); ++place) {
      Mask& holds = kept.predicates[place].holds;
      holds = (holds & ~path.lanes) | (path.registers.predicates[place].holds & path.lanes);
    }
    waiting->lanes |= path.lanes;
  }

  bool is_unseen(const Frame& frame, const Way& way) const {
    if (way.block == k_none) {
      return way.returns;
    }
    return m_sees_all && !m_was_run[frame.outline.first_site + frame.function.flow.blocks[way.block].first];
  }

  void send(Frame& frame, const Way& way, Path path) {
    if (is_faint(path.weight) && !is_unseen(frame, way)) {
      return;
    }
    if (way.block != k_none) {
      join(frame.waiting[way.block], std::move(path));
    } else if (way.returns) {
      join(frame.returned, std::move(path));
    }
  }

  std::optional<Path> run_function(Index number, Path path) {
    const sass::Function& function = m_outline.code.functions[number];
    Frame frame = {number, function, m_outline.functions[number],
                   std::vector<std::optional<Path>>(function.flow.blocks.size())};
    path.is_cold |= frame.outline.fails[0];
    path.weight *= frame.outline.fails[0] ? k_faint : 1;
    frame.waiting[0] = std::move(path);
    m_depths[number] += 1;
    run_steps(frame, k_none, nullptr);
    m_depths[number] -= 1;
    return std::move(frame.returned);
  }

  void run_steps(Frame& frame, Index loop, LoopRun* run) {
    const sass::Flow& flow = frame.function.flow;
    for (const Index block :
         loop == k_none ? frame.outline.steps : m_outline.loops[frame.outline.first_loop + loop].steps) {
      Index inner = flow.blocks[block].loop;
      if (inner == loop) {
        if (std::optional<Path> path = std::exchange(frame.waiting[block], std::nullopt)) {
          run_block(frame, block, std::move(*path), run);
        }
        continue;
      }
      while (flow.loops[inner].parent != loop) {
        inner = flow.loops[inner].parent;
      }
      if (frame.waiting[block] || flow.loops[inner].irreducible) {
        run_loop(frame, inner);
      }
    }
  }

  void run_loop(Frame& frame, Index loop) {
    std::optional<Path>& top = frame.waiting[frame.function.flow.loops[loop].header];
    LoopRun run(m_outline, frame.outline.first_loop + loop, m_stepper, most_passes() == 0);
    do {
      run.begin_pass(top);
      run_steps(frame, loop, &run);
    } while (top && run.end_pass(*top, most_passes()));
    top.reset();
    run.end();
  }

  void run_block(Frame& frame, Index index, Path path, LoopRun* run) {
    const sass::Block& block = frame.function.flow.blocks[index];
    m_was_run[frame.outline.first_site + block.first] = true;
    m_stepper.begin_block();
    for (Index at = block.first; at < block.end; ++at) {
      m_stepper.step(frame.outline.first_site + at, path);
      if (frame.function.instructions[at].operation == Operation::call) {
        call(frame, at, path);
      }
    }
    const Instruction& last = frame.function.instructions[block.end - 1];
    const bool jumps = last.operation == Operation::branch;
    const bool ends = last.operation == Operation::exit || last.operation == Operation::ret ||
                      last.operation == Operation::trap;
    const Way next = {block.successors.empty() ? k_none : block.successors.back()};
    if (last.operation == Operation::indirect_branch && !block.successors.empty()) {
      branch_by_table(frame, block, path);
    } else if (last.conditional && (ends || (jumps && block.successors.size() > 1))) {
      const Way taken = {jumps ? block.successors.front() : k_none, last.operation == Operation::ret};
      branch(frame, index, {taken, next}, std::move(path), run);
    } else {
      send(frame, ends ? Way{.returns = last.operation == Operation::ret} : next, std::move(path));
    }
  }

  /// When the branch or call is taken.
  Predicate condition_of(const Instruction& instruction, Path& path) {
    Warp& warp = m_stepper.warp;
    warp.begin(path.registers, k_none, nullptr);
    Predicate condition = {.holds = k_everyone};
    bool has_predicate = false;
    for (const Operand& operand : {instruction.guard, instruction.sources[0], instruction.sources[1]}) {
      if (operand.kind == Operand::Kind::predicate || operand.kind == Operand::Kind::uniform_predicate) {
        Predicate part = warp.test(operand);
        part.holds &= condition.holds;
        part.origins |= condition.origins;
        part.comparison = part.comparison == k_none ? condition.comparison : part.comparison;
        condition = part;
        has_predicate = true;
      }
    }
    // What is left is a branch for warps that are not converged, and this one is.
    condition.holds = has_predicate || !instruction.conditional ? condition.holds : 0;
    return condition;
  }

  void call(Frame& frame, Index at, Path& path) {
    const Instruction& instruction = frame.function.instructions[at];
    const sass::Call* call = call_at(frame.function, at);
    const Predicate condition = condition_of(instruction, path);
    const Callee kind = call == nullptr ? Callee::pointer : kind_of(call->name);
    const bool is_unlikely = instruction.conditional && kind == Callee::report;
    if ((condition.holds & path.lanes & k_all_lanes) == 0 || is_unlikely) {
      m_stepper.trace.steps.back().effect = k_faint;
      m_stepper.trace.notes[frame.outline.first_site + at].is_optional = true;
      return;
    }
    if (call == nullptr || call->callee >= m_depths.size()) {
      return;
    }
    const Index callee = call->callee;
    const bool was_run = m_was_run[m_outline.functions[callee].first_site];
    m_stepper.trace.is_recursive[callee] = m_stepper.trace.is_recursive[callee] || m_depths[callee] > 0;
    const bool is_too_deep = m_depths[callee] >= assumed::k_deepest_recursion || m_calls >= k_deepest_calls;
    if (is_too_deep || (was_run && (is_faint(path.weight) || most_passes() == 0))) {
      return;
    }
    m_calls += 1;
    if (std::optional<Path> returned = run_function(callee, path)) {
      path.registers = std::move(returned->registers);
    }
    m_calls -= 1;
  }

  void branch_by_table(Frame& frame, const sass::Block& block, const Path& path) {
    const Value target = m_stepper.trace.notes[frame.outline.first_site + block.end - 1].inputs[1];
    const auto count = static_cast<std::uint32_t>(block.successors.size());
    const bool parts = m_stepper.warp.differs_by_lane(target);
    for (std::uint32_t place = 0; place < count; ++place) {
      Mask lanes = 0;
      for (std::size_t lane = 0; lane < k_lanes; ++lane) {
        lanes |= Mask{m_stepper.warp.word(target, lane) / 2 % count == place} << lane;
      }
      Path part = path;
      const bool has_own_lanes = parts && (lanes & path.lanes) != 0;
      part.lanes = has_own_lanes ? with_probes(lanes & path.lanes) : path.lanes;
      part.weight *= has_own_lanes ? 1 : parts ? k_faint : 1.0 / count;
      send(frame, {block.successors[place]}, std::move(part));
    }
  }

  /// The ways are the one that is taken, then the next block.
  void branch(Frame& frame, Index block, const std::array<Way, 2>& ways, Path path, LoopRun* run) {
    const sass::Flow& flow = frame.function.flow;
    const Index at = flow.blocks[block].end - 1;
    const Instruction& instruction = frame.function.instructions[at];
    Predicate condition = condition_of(instruction, path);
    const bool is_in_doubt = (condition.origins & (k_guessed | k_loaded)) != 0;
    const auto is_failure = [&](const Way& way) {
      const std::vector<bool>& failures = is_in_doubt ? frame.outline.reports : frame.outline.fails;
      return way.block == k_none ? instruction.operation == Operation::trap : failures[way.block];
    };
    const auto leaves = [&](const Way& way) {
      return run != nullptr && (way.block == k_none || !flow.holds(flow.blocks[block].loop, way.block));
    };
    const Mask present = path.lanes & k_all_lanes;
    Mask taking = condition.holds & present;
    const bool is_eager = m_stepper.warp.setting().is_eager &&
                          (condition.origins & (k_guessed | k_loaded)) != 0 && !condition.is_extreme;
    bool is_open = false;
    if (is_failure(ways[0]) != is_failure(ways[1])) {
      taking = is_failure(ways[0]) ? 0 : present;
    } else if (leaves(ways[0]) != leaves(ways[1])) {
      condition.holds ^= leaves(ways[0]) ? 0 : k_everyone;
      const Mask leaving = run->leave(frame.outline.first_site + at, condition, path);
      taking = leaves(ways[0]) ? leaving : present & ~leaving;
    } else {
      is_open = (condition.is_open() || is_eager) && (taking == 0 || taking == present);
      m_stepper.trace.differs_by_warp |=
          (condition.origins & k_loaded) == 0 && has(condition.holds, 0) != has(condition.holds, k_far_warp);
    }
    // The way that is taken if any lane takes it is sent last, and gets the registers without a copy.
    const std::size_t main = taking != 0 ? 0 : 1;
    const Mask others = main == 0 ? present & ~taking : 0;
    const Way& other = ways[1 - main];
    if (others != 0 || is_open || is_unseen(frame, other)) {
      Path part = path;
      part.lanes = others != 0 ? with_probes(others) : path.lanes;
      part.weight *= others != 0 ? 1 : is_open ? assumed::k_open_odds : k_faint;
      part.is_cold |= is_faint(part.weight) && (condition.is_extreme || is_failure(other));
      send(frame, other, std::move(part));
    }
    path.lanes = with_probes(present & ~others);
    path.weight *= is_open ? 1 - assumed::k_open_odds : 1;
    send(frame, ways[main], std::move(path));
  }

  static constexpr int k_deepest_calls = 32;

  const Outline& m_outline;
  Stepper m_stepper;
  bool m_sees_all;
  std::vector<bool> m_was_run; ///< For the first site of each block.
  std::vector<int> m_depths;   ///< For each function, how many calls of it are under way.
  int m_calls = 0;
};

} // namespace

Trace run_warp(const Outline& outline, const Setting& setting, std::int64_t number, bool sees_all) {
  return Walker(outline, setting, number, sees_all).run();
}

} // namespace kb::timing
