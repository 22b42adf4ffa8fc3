#include "sass/details.hpp"

#include <algorithm>
#include <bit>

namespace kb::sass::details {

namespace {

constexpr unsigned k_has_uniform_bit = 91;

unsigned words_of(const Memory& memory) {
  return std::max(1U, memory.bytes / 4U);
}

bool read_width(const Encoding& bits, Memory& memory) {
  memory.bytes = std::array<std::uint8_t, 8>{1, 1, 2, 2, 4, 8, 16, 0}[bits.field(73, 3)];
  return memory.bytes != 0;
}

Space space_of(Category category) {
  return category == Category::global_memory   ? Space::global
         : category == Category::shared_memory ? Space::shared
         : category == Category::local_memory  ? Space::local
                                               : Space::generic;
}

/// A 32-bit address, in shared or local memory.
void read_window_address(const Encoding& bits, Memory& memory, unsigned uniform_at) {
  memory.base = unless_zero(bits.lane_register(24));
  memory.offset = bits.signed_field(40, 24);
  if (bits.bit(k_has_uniform_bit)) {
    memory.uniform = unless_zero(bits.uniform_register(uniform_at));
  }
}

void read_scale(const Encoding& bits, Memory& memory) {
  memory.scale = std::array<std::uint8_t, 4>{1, 4, 8, 16}[bits.field(78, 2)];
}

/// Where the parts of a 64-bit address are.
struct FlatAddress {
  unsigned uniform_at = 64;
  unsigned wide_bit = 90; ///< Beside a uniform pair, whether the register is a pair too.
  bool has_descriptor = false;
};

void read_flat_address(const Encoding& bits, Memory& memory, const FlatAddress& layout) {
  const bool has_uniform = bits.bit(k_has_uniform_bit);
  const bool wide = bits.bit(has_uniform ? layout.wide_bit : 72);
  memory.base = unless_zero(bits.lane_register(24, wide ? 2 : 1));
  memory.offset = bits.signed_field(40, 24);
  if (has_uniform) {
    Operand& pair = layout.has_descriptor ? memory.descriptor : memory.uniform;
    pair = unless_zero(bits.uniform_register(layout.uniform_at, 2));
  }
}

void read_ordering(const Encoding& bits, Memory& memory) {
  if (bits.arch < 80) {
    memory.read_only = bits.field(79, 2) == 0;
    memory.strong = bits.field(79, 2) >= 2;
  } else {
    memory.read_only = bits.field(77, 4) == 4;
    memory.strong = bits.field(77, 4) != 0 && !memory.read_only;
  }
}

bool read_access(const Encoding& bits, Instruction& instruction, unsigned uniform_at) {
  Memory& memory = instruction.memory;
  memory.space = space_of(instruction.category);
  if (memory.space == Space::shared || memory.space == Space::local) {
    read_window_address(bits, memory, uniform_at);
  } else {
    read_flat_address(bits, memory, {.uniform_at = uniform_at, .has_descriptor = bits.bit(76)});
    read_ordering(bits, memory);
  }
  if (memory.space == Space::shared) {
    read_scale(bits, memory);
  }
  if (memory.space == Space::generic && !bits.bit(k_has_uniform_bit)) {
    memory.offset = bits.signed_field(32, 32);
  }
  return read_width(bits, memory);
}

/// `operation_bits` is how many bits name the operation, where it is not a comparison.
bool finish_atomic(const Encoding& bits, Instruction& instruction, unsigned operation_bits) {
  const bool compares = instruction.sources[1].kind != Operand::Kind::none;
  const std::uint32_t operation = bits.field(87, operation_bits);
  // The codes past `exchange` count lanes or arrivals.
  instruction.atomic = compares        ? Atomic::compare
                       : operation > 8 ? Atomic::add
                                       : static_cast<Atomic>(operation);
  instruction.memory.strong = true;
  const unsigned words = words_of(instruction.memory);
  widen(instruction.sources[0], words);
  widen(instruction.sources[1], words);
  widen(instruction.results[0], words);
  if (!compares && instruction.results[0].kind == Operand::Kind::none) {
    instruction.operation = Operation::reduction;
  }
  return instruction.memory.bytes != 0;
}

/// From sm_90 on, floats have opcodes and type codes of their own.
bool is_float_atomic(const Encoding& bits) {
  const std::uint32_t opcode = bits.field(0, 9);
  return opcode == 0x1a2 || opcode == 0x1a3 || opcode == 0x1a6;
}

std::uint8_t atomic_bytes(const Encoding& bits) {
  if (is_float_atomic(bits)) {
    return std::array<std::uint8_t, 16>{
        4, 8, 16, 4, 8, 16, 0, 0, 0, 4, 8, 16, 4, 8, 16, 8}[bits.field(73, 4)];
  }
  if (bits.arch >= 90) {
    return std::array<std::uint8_t, 8>{4, 4, 8, 8, 16, 0, 0, 0}[bits.field(73, 3)];
  }
  return std::array<std::uint8_t, 8>{4, 4, 8, 4, 4, 8, 8, 0}[bits.field(73, 3)];
}

bool read_flat_atomic(const Encoding& bits, Instruction& instruction, Space space) {
  Memory& memory = instruction.memory;
  const bool returns = instruction.operation == Operation::atomic;
  const unsigned wide_bit = !returns ? 90 : bits.arch < 100 ? 70 : 63;
  const unsigned late_descriptor_bit = !returns || is_float_atomic(bits) ? 90 : 76;
  const bool has_descriptor = bits.bit(bits.arch < 100 ? 71 : late_descriptor_bit);
  read_flat_address(bits, memory, {.wide_bit = wide_bit, .has_descriptor = has_descriptor});
  if (wide_bit == 63 && bits.bit(k_has_uniform_bit)) {
    memory.offset = bits.signed_field(40, 23);
  }
  memory.space = space;
  memory.bytes = atomic_bytes(bits);
  return finish_atomic(bits, instruction, returns && !is_float_atomic(bits) ? 4 : 3);
}

bool finish_bulk_copy(const Encoding& bits, Instruction& instruction) {
  instruction.category = Category::async_copy;
  instruction.memory.space = Space::global;
  if (bits.bit(76)) {
    instruction.memory.descriptor = unless_zero(bits.uniform_register(40, 2));
  }
  return true;
}

/// With the layer, if it is an array.
unsigned texture_coordinates(const Encoding& bits) {
  return std::array{1U, 2U, 3U, 3U}[bits.field(61, 2)] + bits.field(63, 1);
}

} // namespace

bool load(const Encoding& bits, Instruction& instruction) {
  const bool known = read_access(bits, instruction, 32);
  widen(instruction.results[0], words_of(instruction.memory));
  // A second condition, numbered backwards: where it fails, the result is zero.
  if (instruction.memory.space == Space::global && bits.field(64, 4) != 0) {
    instruction.sources[0] = Encoding::predicate(7 - bits.field(64, 3), bits.bit(67), false);
  }
  return known;
}

bool store(const Encoding& bits, Instruction& instruction) {
  const bool known = read_access(bits, instruction, 64);
  instruction.memory.read_only = false;
  widen(instruction.sources[0], words_of(instruction.memory));
  return known;
}

// 32 bytes for each lane, in two groups of four registers. The offset counts in those units too.
bool widest_access(const Encoding& bits, Instruction& instruction) {
  const bool loads = instruction.operation == Operation::load;
  Memory& memory = instruction.memory;
  memory.space = Space::global;
  memory.bytes = 32;
  read_flat_address(bits, memory,
                    {.uniform_at = loads ? 32U : 64U, .wide_bit = 75, .has_descriptor = bits.bit(76)});
  read_ordering(bits, memory);
  memory.offset = bits.signed_field(40, loads ? 17 : 16) * 32;
  for (std::size_t half = 0; half < 2; ++half) {
    widen(loads ? instruction.results[half] : instruction.sources[half], 4);
  }
  return true;
}

bool load_constant(const Encoding& bits, Instruction& instruction) {
  Memory& memory = instruction.memory;
  memory.space = Space::constant;
  memory.bank = static_cast<std::uint8_t>(bits.field(54, 5));
  const bool is_ldcu = bits.code() == 0x7ac;
  memory.offset = is_ldcu ? bits.signed_field(37, 17) : bits.signed_field(38, 16);
  const bool has_index = is_ldcu || bits.code() == 0xabb || !bits.uniform;
  if (has_index) {
    (bits.uniform ? memory.uniform : memory.base) = unless_zero(bits.own_register(24));
  }
  const bool known = read_width(bits, memory);
  widen(instruction.results[0], words_of(memory));
  return known;
}

// Each lane names a row of 16 bytes, and holds four bytes of each matrix.
bool move_matrices(const Encoding& bits, Instruction& instruction) {
  const unsigned matrices = 1U << bits.field(72, 2);
  const bool loads = instruction.operation == Operation::load;
  instruction.memory.space = Space::shared;
  instruction.memory.bytes = static_cast<std::uint8_t>(4 * matrices);
  instruction.memory.is_matrix = true;
  read_window_address(bits, instruction.memory, loads ? 32 : 64);
  widen(loads ? instruction.results[0] : instruction.sources[0], matrices);
  return matrices <= 4;
}

bool global_atomic(const Encoding& bits, Instruction& instruction) {
  return read_flat_atomic(bits, instruction, Space::global);
}

bool generic_atomic(const Encoding& bits, Instruction& instruction) {
  return read_flat_atomic(bits, instruction, Space::generic);
}

bool shared_atomic(const Encoding& bits, Instruction& instruction) {
  Memory& memory = instruction.memory;
  memory.space = Space::shared;
  memory.bytes = std::array<std::uint8_t, 4>{4, 4, 8, 16}[bits.field(73, 2)];
  read_window_address(bits, memory, 64);
  read_scale(bits, memory);
  return finish_atomic(bits, instruction, 4);
}

bool address_only(const Encoding& bits, Instruction& instruction) {
  read_flat_address(bits, instruction.memory, {.uniform_at = 32});
  return true;
}

bool shared_barrier(const Encoding& bits, Instruction& instruction) {
  read_window_address(bits, instruction.memory, 64);
  return true;
}

bool async_copy(const Encoding& bits, Instruction& instruction) {
  Memory& memory = instruction.memory;
  memory.space = Space::global;
  const bool has_descriptor = bits.bit(76);
  read_flat_address(bits, memory, {.wide_bit = has_descriptor ? 76U : 70U, .has_descriptor = has_descriptor});
  memory.offset = bits.signed_field(32, 12);
  instruction.sources[1] = Encoding::immediate(static_cast<std::uint32_t>(bits.signed_field(44, 20)));
  if (bits.arch < 100) {
    return read_width(bits, memory);
  }
  memory.bytes = std::array<std::uint8_t, 4>{4, 8, 16, 0}[bits.field(74, 2)];
  return memory.bytes != 0;
}

bool bulk_copy(const Encoding& bits, Instruction& instruction) {
  const bool from_shared = bits.bit(74);
  widen(instruction.sources[1], from_shared ? 1 : 2);
  return finish_bulk_copy(bits, instruction);
}

// The first group is the shared address, for a load the barrier, and then the coordinates.
bool tensor_copy(const Encoding& bits, Instruction& instruction) {
  const bool loads = bits.field(0, 9) == 0x1b4;
  widen(instruction.sources[0], (loads ? 2 : 1) + bits.field(79, 3) + 1);
  return finish_bulk_copy(bits, instruction);
}

// The arguments are the coordinates, then a handle and a level of detail if there are any. They fill two
// groups: the coordinates and the rest, or with .SCR two halves.
bool texture(const Encoding& bits, Instruction& instruction) {
  instruction.memory.space = Space::texture;
  const auto channels = static_cast<unsigned>(std::popcount(bits.field(72, 4)));
  instruction.memory.bytes = static_cast<std::uint8_t>(4 * channels);
  widen(instruction.results[0], std::min(channels, 2U));
  widen(instruction.results[1], channels == 4 ? 2 : 1);

  const bool is_gather = bits.field(0, 9) == 0x163 || bits.field(0, 9) == 0x164;
  const unsigned handles = bits.form() == 1 ? 1 : 0;
  const unsigned levels = bits.arch < 100 && !is_gather && bits.field(87, 3) >= 2 ? 1 : 0;
  const unsigned arguments = texture_coordinates(bits) + handles + levels;
  const bool in_halves = bits.arch < 90 && bits.bit(60);
  const unsigned first_group = in_halves ? (arguments + 1) / 2 : texture_coordinates(bits);
  widen(instruction.sources[0], first_group);
  widen(instruction.sources[1], std::max(1U, arguments - first_group));
  if (bits.bit(k_has_uniform_bit)) {
    const bool needs_no_sampler = bits.arch >= 120 && bits.field(0, 9) == 0x166; // TLD
    instruction.sources[2] = bits.uniform_register(40, needs_no_sampler ? 1 : 2);
  }
  const bool has_offsets_or_depth =
      bits.bit(76) || bits.bit(78) || (bits.arch >= 100 && bits.field(56, 2) != 0);
  return !has_offsets_or_depth;
}

bool surface(const Encoding& bits, Instruction& instruction) {
  Memory& memory = instruction.memory;
  memory.space = Space::texture;
  const bool known = read_width(bits, memory);
  widen(instruction.results[0], words_of(memory));
  widen(instruction.sources[0], words_of(memory));
  const unsigned coordinates = std::array{1U, 1U, 2U, 2U, 3U, 3U, 0U, 0U}[bits.field(61, 3)];
  widen(instruction.sources[1], coordinates);
  if (bits.bit(k_has_uniform_bit)) {
    instruction.sources[2] = bits.uniform_register(40);
  }
  return known && coordinates != 0;
}

} // namespace kb::sass::details
