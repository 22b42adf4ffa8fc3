#include "timing/loop_run.hpp"

#include "timing/assumptions.hpp"

#include <algorithm>

namespace kb::timing {

namespace {

/// After how many more steps the comparison of the gap with zero turns; empty if it never does.
std::optional<std::int64_t> steps_to_turn(sass::Comparison comparison, std::int64_t gap, std::int64_t step) {
  const bool holds = compare<std::int64_t>(comparison, gap, 0);
  const std::int64_t to_zero = std::max<std::int64_t>(-gap / step, 0);
  for (const std::int64_t count : {to_zero, to_zero + 1}) {
    if (compare<std::int64_t>(comparison, gap + count * step, 0) != holds) {
      return count;
    }
  }
  return std::nullopt;
}

} // namespace

LoopRun::LoopRun(const Outline& outline, Index number, Stepper& stepper, bool runs_once)
    : m_outline(outline), m_loop(outline.loops[number]), m_stepper(stepper),
      m_notes(stepper.trace.loops[number]), m_is_last_pass(runs_once || m_loop.polls || m_loop.retries) {}

void LoopRun::begin_pass(const std::optional<Path>& path) {
  m_stepper.begin_pass(m_pass > 0);
  m_pass += 1;
  m_passes_left.reset();
  if (path && m_pass > 1 && !m_is_last_pass) {
    m_values = path->registers.values;
  }
  m_lanes = path ? path->lanes : 0;
  m_first_step = m_stepper.trace.steps.size();
  m_first_touch = m_stepper.trace.touches.size();
  m_inflow = m_stepper.traffic.inflow();
}

/// Whether an addition made it, which is not a doubling.
bool LoopRun::is_stepped(const Value& value) const {
  if (value.producer == k_none) {
    return false;
  }
  const Instruction& maker = *m_outline.instructions[value.producer];
  switch (maker.operation) {
  case Operation::iadd3:
  case Operation::lea:
    return maker.sources[0] != maker.sources[1];
  case Operation::imad:
  case Operation::imad_wide:
    return maker.sources[2].kind != Operand::Kind::immediate || maker.sources[2].value != 0;
  default:
    return false;
  }
}

void LoopRun::count_passes(Index site, const Predicate& leaves, Mask staying) {
  const auto& [a, b, unused] = m_stepper.trace.notes[leaves.comparison].inputs;
  Words gaps;
  std::ranges::transform(m_stepper.warp.words(a), m_stepper.warp.words(b), gaps.begin(), std::minus());
  const auto exit = std::ranges::find(m_exits, site, &Exit::site);
  if (exit == m_exits.end()) {
    m_exits.push_back({site, gaps});
    return;
  }
  const Words earlier = std::exchange(exit->gaps, gaps);
  const auto step =
      static_cast<std::int32_t>(gaps[std::countr_zero(staying)] - earlier[std::countr_zero(staying)]);
  if (step == 0 || !(is_stepped(a) || is_stepped(b))) {
    return;
  }
  const double size = std::abs(static_cast<double>(step));
  double most = 0;
  double sum = 0;
  for (Mask rest = staying; rest != 0; rest &= rest - 1) {
    const auto gap = static_cast<std::int32_t>(gaps[std::countr_zero(rest)]);
    const std::optional<std::int64_t> steps =
        steps_to_turn(m_outline.instructions[leaves.comparison]->comparison, gap, step);
    const bool is_loaded = (leaves.origins & k_unbounded) != 0;
    if (!steps && !is_loaded) {
      return;
    }
    const double left = is_loaded ? std::max(assumed::k_loaded_count / std::min(size, 16.0) - m_pass, 1.0)
                                  : static_cast<double>(*steps);
    most = std::max(most, left);
    sum += left;
  }
  if (!m_passes_left || most < *m_passes_left) {
    m_passes_left = most;
    m_first_exit = site;
    m_lanes_staying = static_cast<float>(sum / (most * std::popcount(staying)));
    m_notes.step = static_cast<std::uint32_t>(size);
  }
}

Mask LoopRun::leave(Index site, const Predicate& leaves, const Path& path) {
  const Mask present = path.lanes & k_all_lanes;
  if (m_is_last_pass) {
    return m_first_exit == k_none || m_first_exit == site ? present : leaves.holds & present;
  }
  // A bound that was loaded is a made-up number, so the loop takes no notice of it.
  const Mask leaving = (leaves.origins & k_unbounded) != 0 ? 0 : leaves.holds & present;
  m_notes.is_uneven |= leaving != 0 && leaving != present;
  m_stepper.warp.roles.limits_a_loop |= (leaves.origins & k_guessed) != 0;
  if (leaves.comparison != k_none && leaving != present) {
    count_passes(site, leaves, present & ~leaving);
  }
  return leaving;
}

void LoopRun::skip_passes(Path& path, double count) {
  Trace& trace = m_stepper.trace;
  for (Step& step : std::span(trace.steps).subspan(m_first_step)) {
    step.runs *= 1 + count;
    step.lanes *= m_lanes_staying;
  }
  for (Touch& touch : std::span(trace.touches).subspan(m_first_touch)) {
    touch.runs *= 1 + count;
  }
  m_stepper.traffic.skip_inflow((m_stepper.traffic.inflow() - m_inflow) * count);
  const auto move_on = [times = static_cast<std::uint32_t>(count)](std::uint32_t now, std::uint32_t before) {
    return now + times * (now - before);
  };
  for (std::size_t place = 0; place < m_values.size(); ++place) {
    Value& value = path.registers.values[place];
    if (value.bits != m_values[place].bits && is_stepped(value) &&
        value.producer == m_values[place].producer) {
      const Value moved = m_stepper.warp.map(move_on, value, m_values[place]);
      value.bits = moved.bits;
      value.lanes = moved.lanes;
    }
  }
  m_skipped = count;
}

bool LoopRun::end_pass(Path& path, int most_passes) {
  if (m_is_last_pass || is_faint(path.weight)) {
    return false;
  }
  // While lanes are leaving, a pass does not stand for the later ones.
  const bool is_steady = path.lanes == m_lanes || m_pass >= most_passes;
  if (m_passes_left && is_steady) {
    skip_passes(path, *m_passes_left - 1);
    m_is_last_pass = true;
  } else if (m_pass >= most_passes) {
    m_first_exit = k_none;
    m_is_last_pass = true;
  }
  return true;
}

void LoopRun::end() {
  m_notes.passes = std::max(m_notes.passes, m_pass + m_skipped);
  m_notes.is_uneven |= m_lanes_staying < 1;
  m_stepper.begin_pass(false);
}

} // namespace kb::timing
