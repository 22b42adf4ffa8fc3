#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

// One decoded instruction, as a plain value. NVIDIA's names are in "CUDA Binary Utilities".

namespace kb::sass {

constexpr std::size_t k_instruction_size = 16;
constexpr std::size_t k_register_count = 255;         ///< R0 to R254.
constexpr std::size_t k_uniform_register_count = 255; ///< An upper bound: before sm_100 there are 63.
constexpr std::size_t k_stack_pointer = 1;            ///< R1
constexpr std::size_t k_predicate_count = 7;          ///< P0 to P6, and as many uniform ones.

/// What an instruction computes, where a, b, c and d are its sources in order. An instruction of the uniform
/// datapath has the operation of its twin: UIADD3 is `iadd3`. One that writes a pair works on 64 bits.
enum class Operation : std::uint8_t {
  unknown, ///< Not in the table for this architecture. No other field means anything.
  other,   ///< Operands and category are known; the mnemonic says the rest.
  nop,

  mov,       ///< a. Also R2UR. A 64-bit constant is two sources, the low half first.
  sel,       ///< c ? a : b. Also FSEL.
  s2r,       ///< a, a special register. Also S2UR and CS2R.
  iadd3,     ///< a + b + c. Also IADD and VIADD, whose c is zero. With `extended`, d and e are carries.
  imad,      ///< a * b + c. Also IMUL, whose c is zero. With `extended`, d is a carry.
  imad_wide, ///< The same with a 64-bit c and result.
  imad_hi,   ///< The high half of that.
  lea,       ///< (a << shift) + b.
  lea_hi,    ///< The high half of (c:a << shift), plus b. With `extended`, d is a carry.
  shl,       ///< SHF.L: c:a shifted left by b; the low half, or with `high` the high one.
  shr,       ///< SHF.R: the same to the right.
  lop3,      ///< `table` applied to the bits of a, b and c.
  plop3,     ///< `table` applied to the predicates a, b and c.
  prmt,      ///< The bytes of c:a that b selects.
  iabs,
  imnmx,       ///< c ? min(a, b) : max(a, b). Also VIMNMX.
  add_min_max, ///< d ? min(a + b, c) : max(a + b, c).
  min_max3,    ///< d ? min(a, b, c) : max(a, b, c).
  extend,      ///< The low b bits of a, with their sign if `is_signed`.
  bit_mask,    ///< b ones, from bit a on.
  count_ones,
  find_leading_one, ///< Its place, or with `high` the zeros before it.
  reverse_bits,
  dot_product,       ///< Of packed integers.
  pack_predicates,   ///< a, with the bits that b selects taken from the predicates c.
  unpack_predicates, ///< The reverse.
  isetp, ///< (a `comparison` b) `combination` c. With `extended`, d is the outcome for the low halves.

  fadd, ///< These five in any precision: see `category`.
  fmul,
  ffma,
  fmnmx,
  fsetp,          ///< As isetp.
  check_division, ///< Whether a / b needs the routine for extreme numbers.
  mufu,           ///< `function` of a.
  convert,        ///< a, of type `from`, as type `to`.
  mma,

  load,      ///< See `memory`. Also LDC, ULDC and LDSM.
  store,     ///< a is the value.
  atomic,    ///< Returns the old value.
  reduction, ///< An atomic that returns nothing.
  copy,      ///< Global to shared memory or back, past the registers: LDGSTS and the bulk copies.

  shuffle,
  vote,   ///< The lanes where a holds, and whether it holds for any, or with `high` for all.
  reduce, ///< One result for the warp, or for the block.
  elect,  ///< True in one lane.
  sleep,
  commit_copies, ///< Ends a group of asynchronous copies.
  await_copies,  ///< Until no more than `shift` groups are under way.
  await_arrival, ///< An operation on a barrier in shared memory.
  barrier,       ///< BAR, of a thread block.
  fence,         ///< MEMBAR, FENCE

  branch,          ///< To `target`.
  indirect_branch, ///< Through a table.
  call,            ///< To `target`, if `has_target`; else through a pointer or to another section.
  ret,
  exit,
  trap,
};

/// The kind of work, for weighing and counting.
enum class Category : std::uint8_t {
  unknown,
  fp32,
  fp64,
  half,    ///< Packed or 16-bit floating point.
  integer, ///< With logic and predicates.
  move,    ///< Copies, selections and reads of special registers.
  conversion,
  transcendental,
  tensor,
  global_memory,
  shared_memory,
  local_memory,
  constant_memory,
  generic_memory, ///< The space is settled at run time.
  texture,        ///< With surfaces.
  async_copy,
  atomic,
  barrier, ///< With fences and waits.
  warp,    ///< Shuffles, votes, matches and reductions.
  control,
  uniform, ///< Done once for the warp.
};
constexpr std::size_t k_category_count = static_cast<std::size_t>(Category::uniform) + 1;

/// The part of a multiprocessor that an instruction occupies, besides a scheduler and any memory.
enum class Pipe : std::uint8_t {
  none,
  fp32,
  half,
  integer, ///< It also compares, selects and packs floats.
  multiply,
  wide_multiply,
  special, ///< The special function unit, which also converts and counts bits.
  fp64,
  fp64_conversion,
  tensor,
  group_tensor, ///< For several warps at once.
  shuffle,
};

/// What the compiler tells the scheduler. A result of no fixed latency is announced on a scoreboard.
struct Schedule {
  static constexpr std::uint8_t k_scoreboards = 6;

  std::uint8_t stall = 1;                 ///< The cycles until the warp's next instruction.
  std::uint8_t announces = k_scoreboards; ///< The scoreboard of its result, if it is one of them.
  std::uint8_t awaits = 0;                ///< A bit for each scoreboard that it waits for.
};

/// As in "global memory".
std::string_view name_of(Category category);

/// The numbers of some special registers.
enum class Special : std::uint8_t {
  lane = 0x00,
  thread_x = 0x21,
  thread_y = 0x22,
  thread_z = 0x23,
  block_x = 0x25,
  block_y = 0x26,
  block_z = 0x27,
  lane_mask_eq = 0x38, ///< Then lt, le, gt and ge.
  lane_mask_ge = 0x3c,
  clock = 0x50,
};

/// As sources, RZ, URZ and SRZ are the immediate 0, PT the immediate 1 and !PT the immediate 0. As results
/// they are `none`.
struct Operand {
  enum class Kind : std::uint8_t {
    none,
    reg,
    uniform_reg,
    predicate,
    uniform_predicate,
    immediate, ///< Of a double, the high half.
    constant,  ///< c[bank][value]
    special,
  };

  Kind kind = Kind::none;
  std::uint8_t count = 1; ///< How many consecutive registers, or words of a constant.
  std::uint8_t bank = 0;
  bool negated = false; ///< -x, or !p; in an `extended` addition, ~x. Not for floats.
  bool float_negated = false;
  bool float_absolute = false; ///< Applied first.
  std::uint32_t value = 0;     ///< The first register's number, the immediate's bits, or an offset in bytes.

  bool operator==(const Operand&) const = default;
};

enum class Space : std::uint8_t { none, global, shared, local, constant, generic, texture };

/// An access to base * scale + uniform + offset. For LDGSTS this is the global side, and source a and the
/// immediate b add up to the shared address. Textures and bulk copies have only a space.
struct Memory {
  Space space = Space::none;
  std::uint8_t bytes = 0; ///< For each lane.
  std::uint8_t scale = 1;
  std::uint8_t bank = 0;  ///< In the constant space.
  bool read_only = false; ///< LDG.CONSTANT
  bool strong = false;    ///< Volatile or atomic in scope.
  bool is_matrix = false; ///< Eight lanes for each 4 of `bytes` name a row of 16 bytes.
  std::int32_t offset = 0;
  Operand base;       ///< A register, a pair, or none.
  Operand uniform;    ///< A uniform register, a pair, or none.
  Operand descriptor; ///< A uniform pair with the caching policy, or none. It is no part of the address.
};

/// Comparisons of floats that also hold for a NaN are given as the ordered ones. `other` tests for a NaN.
enum class Comparison : std::uint8_t { never, lt, eq, le, gt, ne, ge, always, other };
enum class Combination : std::uint8_t { both, either, differ }; ///< AND, OR, XOR
enum class MathFunction : std::uint8_t { cos, sin, ex2, lg2, rcp, rsq, rcp64h, rsq64h, sqrt, tanh, other };
enum class Atomic : std::uint8_t { add, min, max, inc, dec, bit_and, bit_or, bit_xor, exchange, compare };
enum class Rounding : std::uint8_t { nearest, down, up, to_zero };
enum class Shuffle : std::uint8_t { index, up, down, butterfly };

/// `narrow` is a float of 16 bits or fewer, packed or not.
enum class Type : std::uint8_t { none, i8, i16, i32, i64, narrow, f32, f64 };

struct Instruction {
  const char* mnemonic = ""; ///< Without modifiers: "IMAD".
  Operation operation = Operation::unknown;
  Category category = Category::unknown;
  Pipe pipe = Pipe::none;
  Schedule schedule;
  /// How many of its pipe's usual instructions it is worth. On the tensor pipes that is a 16x8x16 product of
  /// halves, and zero says to ask products_of_descriptor() about the second word of d.
  float size = 1;

  Operand guard;                  ///< A predicate; none if it always runs, the immediate 0 if it never does.
  std::array<Operand, 3> results; ///< Each in a fixed place: the register, if it can have one, is first.
  std::array<Operand, 7> sources; ///< Values in nvdisasm's order, then predicates. Not those of `memory`.
  Memory memory;

  std::int64_t target = 0; ///< In bytes from the start of the section.
  bool has_target = false;
  bool conditional = false; ///< A branch, call, return or exit that may also fall through.

  bool is_signed =
      false; ///< imad*, isetp, imnmx, shr, convert. For lea_hi: c is the sign of a, and given as 0.
  bool extended = false;                 ///< .X or .EX: the high half of a longer operation.
  bool high = false;                     ///< shl, shr
  std::uint8_t shift = 0;                ///< lea, lea_hi
  std::uint8_t table = 0;                ///< lop3, plop3: the result where a is 0xf0, b 0xcc and c 0xaa.
  bool saturates = false;                ///< A float result is kept from 0 to 1.
  bool is_packed = false;                ///< It works on both halves of its registers.
  bool holds_for_numbers = false;        ///< Of a test for a NaN.
  bool spans_blocks = false;             ///< Of a fence.
  Rounding rounding = Rounding::nearest; ///< convert
  Comparison comparison = Comparison::other;
  Combination combination = Combination::both;
  MathFunction function = MathFunction::other;
  Atomic atomic = Atomic::add;
  Shuffle shuffle = Shuffle::index;
  Type from = Type::none;
  Type to = Type::none;

  bool known() const { return operation != Operation::unknown; }
  bool guarded() const { return guard.kind != Operand::Kind::none; }
  bool is_atomic() const { return operation == Operation::atomic || operation == Operation::reduction; }
  /// The cycles before its warp can issue the next one.
  int issue_cycles() const { return schedule.stall > 1 ? schedule.stall : 1; }
};

/// The 16x8x16 products in a multiplication from tensor memory, whose shape is a run-time word.
float products_of_descriptor(std::uint32_t descriptor);

/// The source of an instruction that does nothing but copy it, be that a MOV or an IMAD; else none.
Operand copied_by(const Instruction& instruction);

/// Calls `visit` with each operand that is read: the guard, the sources and the address.
template <class Visit>
void for_each_input(const Instruction& instruction, const Visit& visit) {
  const auto visit_if_present = [&](const Operand& operand) {
    if (operand.kind != Operand::Kind::none) {
      visit(operand);
    }
  };
  visit_if_present(instruction.guard);
  for (const Operand& source : instruction.sources) {
    visit_if_present(source);
  }
  visit_if_present(instruction.memory.base);
  visit_if_present(instruction.memory.uniform);
  visit_if_present(instruction.memory.descriptor);
}

} // namespace kb::sass
