#include "timing/warp.hpp"

#include <algorithm>

namespace kb::timing {

namespace {

using Kind = Operand::Kind;

constexpr unsigned k_address_bank = 4; ///< It holds the addresses of __device__ variables.
constexpr std::int64_t k_far_blocks = 37;

std::size_t predicate_place(const Operand& operand) {
  return operand.value + (operand.kind == Kind::uniform_predicate ? sass::k_predicate_count + 1 : 0);
}

bool is_predicate(const Operand& operand) {
  return operand.kind == Kind::predicate || operand.kind == Kind::uniform_predicate;
}

/// The block that is run is no edge of the grid, and has work to do whatever the sizes.
std::int64_t block_number(const Setting& setting, std::size_t axis, std::size_t lane) {
  const std::int64_t extent = setting.grid[axis];
  const std::int64_t own = setting.is_grid_known ? (extent - 1) / 2 : std::min<std::int64_t>(extent - 1, 1);
  const bool is_far = lane == k_far_block && axis == 0;
  return own + (lane == k_next_x + axis ? 1 : is_far ? k_far_blocks : 0);
}

} // namespace

Warp::Warp(const Outline& outline, const Setting& setting, std::int64_t number)
    : m_outline(outline), m_setting(setting) {
  const std::int64_t last = setting.warps() - 1;
  m_thread_numbers.fill(number * 32);
  for (std::size_t lane = 0; lane < k_lanes; ++lane) {
    m_thread_numbers[lane] += static_cast<std::int64_t>(lane);
    m_threads |= Mask{m_thread_numbers[lane] < volume(setting.block)} << lane;
  }
  m_thread_numbers[k_next_warp] = (number < last ? number + 1 : std::max<std::int64_t>(number - 1, 0)) * 32;
  m_thread_numbers[k_far_warp] = (number < last ? last : 0) * 32;
}

Registers Warp::fresh_registers() const {
  return {std::vector<Value>(m_outline.registers + m_outline.uniform_registers, {.origins = k_computed})};
}

void Warp::begin(Registers& registers, Index site, const Predicate* guard) {
  m_registers = &registers;
  m_site = site;
  m_guard = guard;
}

std::size_t Warp::place_of(const Operand& operand) const {
  return operand.value + (operand.kind == Kind::uniform_reg ? m_outline.registers : 0);
}

Value Warp::read(const Operand& operand, unsigned word) {
  if (word >= operand.count) {
    return {};
  }
  switch (operand.kind) {
  case Kind::reg:
  case Kind::uniform_reg:
    return m_registers->values[place_of(operand) + word];
  case Kind::immediate:
    return {.bits = operand.value};
  case Kind::constant:
    return constant(operand.bank, operand.value + 4 * word);
  case Kind::special:
    return special(operand.value);
  default:
    return {};
  }
}

Predicate Warp::test(const Operand& operand) const {
  if (!is_predicate(operand)) {
    const bool holds = operand.kind != Kind::immediate || operand.value != 0;
    return {.holds = holds ? k_everyone : 0};
  }
  Predicate predicate = m_registers->predicates[predicate_place(operand)];
  predicate.holds ^= operand.negated ? k_everyone : 0;
  return predicate;
}

Value Warp::argument(std::size_t index, std::uint32_t offset) const {
  const sass::Parameter& parameter = m_outline.code.parameters[index];
  const std::uint32_t within = offset - parameter.offset;
  const auto known = m_setting.arguments.find(static_cast<int>(index) + 1);
  if (known != m_setting.arguments.end() && parameter.size >= 4 && parameter.size <= 8) {
    return {.bits = static_cast<std::uint32_t>(known->second >> (8 * within)), .origins = k_computed};
  }
  const std::uint32_t word = offset / 4;
  const ArgumentWords own = ArgumentWords{1} << word % 64;
  Value value = {.arguments = own, .origins = k_guessed | k_argument};
  if (parameter.size < 4) {
    // Small arguments share a word, and each is taken to be 1 unless it is known.
    for (std::size_t next = index; next < m_outline.code.parameters.size(); ++next) {
      const sass::Parameter& small = m_outline.code.parameters[next];
      if (small.offset - offset >= 4) {
        break;
      }
      const auto given = m_setting.arguments.find(static_cast<int>(next) + 1);
      const std::int64_t guess = (m_setting.zeros & own) != 0 ? 0 : 1;
      const auto bits =
          static_cast<std::uint32_t>(given == m_setting.arguments.end() ? guess : given->second);
      value.bits |= (bits & ((1U << 8 * std::min(small.size, 3U)) - 1)) << 8 * (small.offset - offset);
    }
    return value;
  }
  const bool is_zero = (parameter.size == 8 && within == 4) || (m_setting.zeros & own) != 0;
  value.bits = is_zero ? 0 : (m_setting.ones & own) != 0 ? 1 : m_setting.size;
  value.buffers = parameter.size >= 8 && word % 2 == 0 ? 1U << word / 2 % 32 : 0;
  return value;
}

Value Warp::constant(unsigned bank, std::uint32_t offset) const {
  if (bank == k_address_bank) {
    return {.buffers = offset % 8 == 0 ? made_up(offset) : 0, .origins = k_computed};
  }
  if (bank != 0) {
    return {.bits = made_up(offset), .origins = k_loaded | k_unbounded};
  }
  const std::uint32_t extent = (offset - sass::offset_of_extents(m_outline.code.arch)) / 4;
  if (extent < 6) {
    const std::int64_t size = extent < 3 ? m_setting.block[extent] : m_setting.grid[extent - 3];
    const bool is_guessed = extent >= 3 && !m_setting.is_grid_known;
    return {.bits = static_cast<std::uint32_t>(size), .origins = is_guessed ? k_guessed : k_computed};
  }
  const std::vector<sass::Parameter>& parameters = m_outline.code.parameters;
  const auto holder = std::ranges::upper_bound(parameters, offset, {}, [](const sass::Parameter& parameter) {
    return parameter.offset + parameter.size;
  });
  if (holder == parameters.end() || holder->offset > offset) {
    return {.origins = k_computed};
  }
  return argument(static_cast<std::size_t>(holder - parameters.begin()), offset);
}

Value Warp::special(std::uint32_t number) {
  using sass::Special;
  const std::uint32_t thread_axis = number - static_cast<std::uint32_t>(Special::thread_x);
  const std::uint32_t block_axis = number - static_cast<std::uint32_t>(Special::block_x);
  const std::uint32_t lane_mask = number - static_cast<std::uint32_t>(Special::lane_mask_eq);
  const auto& [width, height, depth] = m_setting.block;
  const Extent steps =
      m_setting.rewrite.swaps_axes ? Extent{height, 1, width * height} : Extent{1, width, width * height};
  Words lanes{};
  for (std::size_t lane = 0; lane < k_width; ++lane) {
    const std::int64_t thread = m_thread_numbers[lane];
    const std::uint32_t own = 1U << thread % 32;
    if (thread_axis < 3) {
      lanes[lane] = static_cast<std::uint32_t>(thread / steps[thread_axis] % m_setting.block[thread_axis]);
    } else if (block_axis < 3) {
      lanes[lane] = static_cast<std::uint32_t>(block_number(m_setting, block_axis, lane));
    } else if (lane_mask < 5) {
      lanes[lane] = std::array{own, own - 1, own | (own - 1), ~(own | (own - 1)), ~(own - 1)}[lane_mask];
    } else if (static_cast<Special>(number) == Special::lane) {
      lanes[lane] = static_cast<std::uint32_t>(thread % 32);
    }
  }
  const bool is_clock = static_cast<Special>(number) == Special::clock;
  const bool is_guessed = block_axis < 3 && !m_setting.is_grid_known;
  Value value = {.origins = static_cast<std::uint8_t>(is_clock     ? k_loaded | k_unbounded
                                                      : is_guessed ? k_guessed
                                                                   : k_computed)};
  set_lanes(value, lanes);
  return value;
}

void Warp::write(const Operand& result, Value value, unsigned word) {
  if ((result.kind != Kind::reg && result.kind != Kind::uniform_reg) || word >= result.count) {
    return;
  }
  value.producer = value.producer == k_none ? m_site : value.producer;
  Value& kept = m_registers->values[place_of(result) + word];
  kept = m_guard == nullptr ? value : blend(m_guard->holds, value, kept);
}

void Warp::write(const Operand& result, Predicate predicate, unsigned place) {
  if (!is_predicate(result)) {
    return;
  }
  Predicate& kept = m_registers->predicates[predicate_place(result) + place];
  if (m_guard != nullptr) {
    const Mask holds = (predicate.holds & m_guard->holds) | (kept.holds & ~m_guard->holds);
    predicate = m_guard->holds == 0 ? kept : predicate;
    predicate.holds = holds;
  }
  kept = predicate;
}

const Words& Warp::words(const Value& value) {
  if (value.varies()) {
    return m_store[value.lanes];
  }
  Words& spread = m_spread[m_next_spread++ % m_spread.size()];
  spread.fill(value.bits);
  return spread;
}

void Warp::set_lanes(Value& value, const Words& lanes) {
  std::uint32_t differences = 0;
  for (const std::uint32_t bits : lanes) {
    differences |= bits ^ lanes[0];
  }
  value.bits = lanes[0];
  value.lanes = differences == 0 ? k_none : static_cast<Index>(m_store.size());
  if (differences != 0) {
    m_store.push_back(lanes);
  }
}

Value Warp::as_value(const Predicate& predicate) {
  Value value = {.bits = has(predicate.holds, 0) ? 1U : 0U,
                 .origins = static_cast<std::uint8_t>(predicate.origins & ~k_unbounded)};
  if (predicate.holds != 0 && predicate.holds != k_everyone) {
    Words lanes;
    for (std::size_t lane = 0; lane < k_width; ++lane) {
      lanes[lane] = has(predicate.holds, lane) ? 1 : 0;
    }
    set_lanes(value, lanes);
  }
  return value;
}

Predicate Warp::as_predicate(const Value& value) {
  Predicate predicate = {.holds = value.bits != 0 && !value.varies() ? k_everyone : 0,
                         .origins = value.origins};
  if (value.varies()) {
    const Words& lanes = m_store[value.lanes];
    for (std::size_t lane = 0; lane < k_width; ++lane) {
      predicate.holds |= Mask{lanes[lane] != 0} << lane;
    }
  }
  return predicate;
}

Index Warp::comparison_in(const Value& value) const {
  const bool keeps_one =
      value.producer != k_none && m_outline.instructions[value.producer]->operation == Operation::isetp;
  return keeps_one ? value.producer : k_none;
}

Value Warp::blend(Mask lanes, const Value& one, const Value& other) {
  if (lanes == k_everyone || lanes == 0 || (one.lanes == other.lanes && one.bits == other.bits)) {
    return lanes == 0 ? other : one;
  }
  const auto pick = [](std::uint32_t first, std::uint32_t a, std::uint32_t b) { return first != 0 ? a : b; };
  Value both = map(pick, as_value({.holds = lanes}), one, other);
  both.producer = one.producer;
  both.buffers = has(lanes, 0) ? one.buffers : other.buffers;
  return both;
}

} // namespace kb::timing
