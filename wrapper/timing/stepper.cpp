#include "timing/stepper.hpp"

#include "timing/assumptions.hpp"

#include <algorithm>

namespace kb::timing {

namespace {

using Word = std::uint32_t;

constexpr std::size_t k_recent_accesses = 16;
constexpr std::uint64_t k_most_shared_bytes = 256 << 10;

bool has_index(const sass::Memory& memory) {
  return memory.base.kind != Operand::Kind::none || memory.uniform.kind != Operand::Kind::none;
}

bool is_control(Operation operation) {
  return operation >= Operation::branch || operation == Operation::nop;
}

} // namespace

Stepper::Stepper(const Outline& outline, const Setting& setting, std::int64_t number)
    : warp(outline, setting, number), traffic(setting, machine_for(outline.code.arch), outline.reads_block),
      m_outline(outline), m_rates(machine_for(outline.code.arch).rates) {
  trace.notes.resize(outline.instructions.size());
  trace.loops.resize(outline.loops.size());
  trace.is_recursive.resize(outline.functions.size());
  trace.steps.reserve(2 * outline.instructions.size());
}

void Stepper::begin_pass(bool follows_a_pass) {
  m_pass += 1;
  m_follows_a_pass = follows_a_pass;
}

void Stepper::step(Index site, Path& path) {
  const Instruction& instruction = *m_outline.instructions[site];
  warp.begin(path.registers, site, nullptr);
  Step step = {.site = site, .size = instruction.size, .runs = path.weight};
  step.lanes = static_cast<float>(std::popcount(path.lanes & k_all_lanes)) / k_lanes;
  Mask lanes = path.lanes;
  Predicate guard;
  if (instruction.guarded() && !is_control(instruction.operation)) {
    guard = warp.test(instruction.guard);
    warp.begin(path.registers, site, &guard);
    const bool is_open = guard.is_open() || (warp.setting().is_eager && (guard.origins & k_guessed) != 0);
    const bool holds = (lanes & guard.holds & k_all_lanes) != 0;
    step.effect = static_cast<float>(is_open ? assumed::k_open_odds : holds ? 1 : k_faint);
    lanes &= holds && !is_open ? guard.holds : lanes;
    trace.differs_by_warp |= instruction.memory.bytes != 0 && !is_open && (guard.origins & k_loaded) == 0 &&
                             has(guard.holds, 0) != has(guard.holds, k_far_warp);
  }
  Notes& notes = trace.notes[site];
  notes.is_cold &= path.is_cold || (guard.is_extreme && is_faint(step.effect));
  notes.is_optional &= path.weight * step.effect < 1;
  for (std::size_t place = 0; place < notes.inputs.size(); ++place) {
    notes.inputs[place] = warp.read(instruction.sources[place]);
  }
  const Inputs& inputs = notes.inputs;
  if (instruction.size == 0) {
    step.size = std::max(sass::products_of_descriptor(warp.read(instruction.sources[3], 1).bits), 1.0F);
  }

  const bool counts = !is_faint(path.weight);
  if (counts) {
    wait_before(instruction, step);
  }
  double latency = 0;
  if (instruction.memory.bytes != 0) {
    latency = access(instruction, step, lanes);
  } else if (!is_control(instruction.operation) && !run_integers(instruction, inputs, warp) &&
             !run_floats(instruction, inputs, warp) && !run_tests(instruction, inputs, site, lanes, warp)) {
    make_up_results(instruction, inputs, warp);
  }
  if (counts) {
    wait_after(instruction, step, latency);
  }
  trace.steps.push_back(step);
}

Request Stepper::request_of(const Instruction& instruction, Mask lanes) {
  const sass::Memory& memory = instruction.memory;
  const Value low = warp.read(memory.base);
  const Value high = warp.read(memory.base, 1);
  const Value uniform = warp.read(memory.uniform);
  const Value uniform_high = warp.read(memory.uniform, 1);
  warp.roles.high_halves |=
      (high.is(k_argument) ? high.arguments : 0) | (uniform_high.is(k_argument) ? uniform_high.arguments : 0);
  Request request = {.instruction = instruction, .lanes = lanes, .base = low, .pass = m_pass};
  request.base.origins |= uniform.origins;
  request.base.arguments |= uniform.arguments;
  request.base.buffers |= uniform.buffers;
  const bool is_wide = memory.base.count == 2 || memory.uniform.count == 2;
  const std::uint64_t range = is_wide ? ~std::uint64_t{0} : ~Word{0};
  const std::array parts = {&warp.words(low), &warp.words(high), &warp.words(uniform),
                            &warp.words(uniform_high)};
  for (std::size_t lane = 0; lane < k_width; ++lane) {
    const std::uint64_t upper = std::uint64_t{(*parts[1])[lane] + (*parts[3])[lane]} << 32;
    const std::uint64_t lower = std::uint64_t{(*parts[0])[lane]} * memory.scale + (*parts[2])[lane];
    request.addresses[lane] =
        (upper + lower + static_cast<std::uint64_t>(std::int64_t{memory.offset})) & range;
  }
  return request;
}

/// Returns the latency.
double Stepper::access(const Instruction& instruction, Step& step, Mask lanes) {
  const sass::Memory& memory = instruction.memory;
  Notes& notes = trace.notes[step.site];
  if (memory.space == Space::constant && !has_index(memory)) {
    const auto offset = static_cast<Word>(memory.offset);
    for (unsigned word = 0; word < instruction.results[0].count; ++word) {
      Value value = warp.constant(memory.bank, (offset & ~3U) + 4 * word);
      value.bits =
          memory.bytes < 4 ? value.bits >> 8 * (offset % 4) & ((1U << 8 * memory.bytes) - 1) : value.bits;
      warp.write(instruction.results[0], value, word);
    }
    return measured::k_constant_latency;
  }
  const Request request = request_of(instruction, lanes);
  notes.address = request.base;
  move_data(request, notes.inputs);
  const double runs = step.runs * step.effect;
  if (is_faint(runs)) {
    // It must leave no mark on the caches.
    trace.touches.push_back(
        {step.site, runs,
         Traffic(warp.setting(), machine_for(m_outline.code.arch), m_outline.reads_block).serve(request)});
    return 0;
  }
  note_access(request, step.site);
  const Outcome& outcome =
      trace.touches.emplace_back(Touch{step.site, runs, serve(request, step.site)}).outcome;
  if (outcome.latency > measured::k_l2_latency && instruction.operation == Operation::load) {
    m_bytes_in_flight += static_cast<float>(memory.bytes);
  }
  return outcome.latency;
}

/// As the setting's rewrite would have it.
Outcome Stepper::serve(const Request& request, Index site) {
  const auto& [layout, widths, swaps_axes] = warp.setting().rewrite;
  if (layout && request.instruction.memory.space == Space::shared && layout->holds(request.addresses[0])) {
    Request moved = request;
    moved.addresses = layout->applied_to(request.addresses);
    Outcome outcome = traffic.serve(moved);
    outcome.cost += integer_slots(layout->piece == 0 ? 0 : 1);
    return outcome;
  }
  const auto width = widths.find(site);
  if (width == widths.end()) {
    return traffic.serve(request);
  }
  if (width->second == 0) {
    return {.cost = slots(-1), .latency = std::max(m_widened_ready - m_clock, 0.0)};
  }
  Instruction wide = request.instruction;
  wide.memory.bytes = width->second;
  const Outcome outcome = traffic.serve({wide, request.addresses, request.lanes, request.base, request.pass});
  m_widened_ready = m_clock + outcome.latency;
  return outcome;
}

void Stepper::note_access(const Request& request, Index site) {
  Notes& notes = trace.notes[site];
  const Operation operation = request.instruction.operation;
  const Space space = request.instruction.memory.space;
  const Use use = {operation, space, request.base.buffers, request.addresses[0],
                   request.addresses[k_lanes - 1]};
  notes.is_repeat = std::ranges::count(m_recent, use) > 0;
  if (m_recent.size() == k_recent_accesses) {
    m_recent.erase(m_recent.begin());
  }
  m_recent.push_back(use);
  if (m_follows_a_pass && notes.last_pass + 1 == m_pass) {
    notes.is_invariant = notes.first_lane == use.first && notes.last_lane == use.last;
  }
  if (space == Space::shared && notes.last_pass == 0) {
    trace.shared_uses.push_back({site, request.lanes, request.addresses});
  }
  for (const std::uint64_t address : std::span(request.addresses).first<k_lanes>()) {
    notes.lane_steps |= address - use.first;
  }
  for (const Probe block : {k_next_x, k_next_y, k_next_z}) {
    const std::uint64_t step = request.addresses[block] - use.first;
    notes.block_step =
        notes.block_step == 0 || (step != 0 && step < notes.block_step) ? step : notes.block_step;
  }
  notes.first_lane = use.first;
  notes.last_lane = use.last;
  notes.last_pass = m_pass;

  const bool is_outside = space == Space::global || space == Space::generic || space == Space::texture;
  trace.has_written |= is_outside && operation != Operation::load && operation != Operation::copy;
  const std::uint64_t highest = std::max(use.last, request.addresses[k_far_warp]);
  if (space == Space::shared && highest < k_most_shared_bytes && request.base.arguments == 0 &&
      !request.base.is(k_loaded)) {
    trace.shared_bytes = std::max(trace.shared_bytes, highest);
  }
}

void Stepper::move_data(const Request& request, const Inputs& inputs) {
  const Instruction& instruction = request.instruction;
  const sass::Memory& memory = instruction.memory;
  const Addresses& at = request.addresses;
  const bool is_slot =
      memory.space == Space::local && memory.bytes >= 4 && at[0] == at[1] && at[0] == at[k_lanes - 1];
  for (unsigned word = 0; is_slot && instruction.operation == Operation::store && word < memory.bytes / 4U;
       ++word) {
    m_stack[at[0] + std::uint64_t{4} * word] = warp.read(instruction.sources[0], word);
  }
  if (instruction.operation == Operation::atomic && instruction.atomic == sass::Atomic::compare) {
    // It succeeds, and the attempts that would fail are in its cost. Shared memory answers with a flag.
    const Value flag = {.bits = 1, .origins = k_loaded};
    warp.write(instruction.results[0], memory.space == Space::shared ? flag : inputs[0]);
    warp.write(instruction.results[1], Predicate{.holds = k_everyone, .origins = k_loaded});
    return;
  }
  const Word range = memory.bytes < 4 ? (1U << 8 * memory.bytes) - 1 : ~Word{0};
  for (const Operand& result : instruction.results) {
    for (unsigned word = 0; result.kind == Operand::Kind::reg && word < result.count; ++word) {
      const auto slot = is_slot ? m_stack.find(at[0] + std::uint64_t{4} * word) : m_stack.end();
      if (slot != m_stack.end()) {
        warp.write(result, slot->second, word);
      } else if (memory.space == Space::constant && memory.bank == 0 && !request.base.varies()) {
        warp.write(result, warp.constant(0, static_cast<Word>(at[0]) + 4 * word), word);
      } else {
        Words data;
        const Word seed = 4 * word + request.base.buffers * 0x9e3779b9U;
        for (std::size_t lane = 0; lane < k_width; ++lane) {
          data[lane] = made_up(static_cast<Word>(at[lane]) + seed) & range;
        }
        Value value = {.origins =
                           static_cast<std::uint8_t>(memory.bytes < 4 ? k_loaded : k_loaded | k_unbounded)};
        warp.set_lanes(value, data);
        warp.write(result, value, word);
      }
    }
  }
}

void Stepper::wait_for(const Scoreboard& scoreboard, Step& step) {
  const double wait = scoreboard.ready - m_clock;
  if (wait <= 0) {
    return;
  }
  step.awaited = wait > step.wait ? scoreboard.site : step.awaited;
  step.wait += static_cast<float>(wait);
  m_clock = scoreboard.ready;
  if (wait > measured::k_l2_latency / 2) {
    trace.notes[scoreboard.site].batch_bytes = std::exchange(m_bytes_in_flight, 0);
  }
}

void Stepper::wait_before(const Instruction& instruction, Step& step) {
  for (unsigned awaited = instruction.schedule.awaits; awaited != 0; awaited &= awaited - 1) {
    wait_for(m_scoreboards[std::countr_zero(awaited)], step);
  }
  if (instruction.operation == Operation::await_copies && m_copy_groups.size() > instruction.shift) {
    wait_for(m_copy_groups[m_copy_groups.size() - 1 - instruction.shift], step);
  }
}

void Stepper::wait_after(const Instruction& instruction, Step& step, double latency) {
  double own = 0;
  if (instruction.operation == Operation::barrier) {
    m_recent.clear();
    own = measured::k_barrier_latency +
          measured::k_barrier_latency_a_warp * static_cast<double>(warp.setting().warps());
  } else if (instruction.operation == Operation::fence) {
    own = instruction.spans_blocks ? measured::k_fence_latency : measured::k_l1_latency;
  } else if (instruction.operation == Operation::sleep) {
    own = assumed::k_sleep;
  } else if (instruction.operation == Operation::copy) {
    m_open_copies = {std::max(m_open_copies.ready, m_clock + latency), step.site};
  } else if (instruction.operation == Operation::commit_copies) {
    m_copy_groups.push_back(m_open_copies);
  }
  if (own > 0 && !is_faint(step.effect)) {
    step.awaited = own > step.wait ? step.site : step.awaited;
    step.wait += static_cast<float>(own);
    m_clock += own;
  }
  if (instruction.schedule.announces < m_scoreboards.size() && !is_faint(step.effect)) {
    const double ready =
        m_clock + (instruction.memory.bytes != 0 ? latency : latency_on(instruction.pipe, m_rates));
    Scoreboard& scoreboard = m_scoreboards[instruction.schedule.announces];
    scoreboard = ready > scoreboard.ready ? Scoreboard{ready, step.site} : scoreboard;
  }
  m_clock += instruction.issue_cycles();
}

} // namespace kb::timing
