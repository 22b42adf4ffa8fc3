#include "sass/opcodes.hpp"

#include "sass/details.hpp"

#include <algorithm>
#include <mutex>

namespace kb::sass {

namespace {

/// Of sm_70 and sm_72, only control and local and shared memory have rows: enough to place spills.
constexpr std::array k_architectures{70, 72, 75, 80, 86, 87, 88, 89, 90, 100, 101, 103, 110, 120, 121};

namespace rows {

using Field = Slot::Field;
using Op = Operation;
using Is = Category;

constexpr Slot none;
constexpr Slot zero{Field::zero};
constexpr Slot d{Field::own_register, 16};
constexpr Slot a{Field::own_register, 24};
constexpr Slot b{Field::second};
constexpr Slot c{Field::third};
constexpr Slot late_b{Field::late_second};
constexpr Slot r32{Field::own_register, 32};
constexpr Slot r64{Field::own_register, 64};
constexpr Slot ud{Field::uniform_register, 16};
constexpr Slot ua{Field::uniform_register, 24};
constexpr Slot u32{Field::uniform_register, 32};
constexpr Slot u64{Field::uniform_register, 64};
constexpr Slot p{Field::own_predicate, 81}; // The two results.
constexpr Slot q{Field::own_predicate, 84};
constexpr Slot up{Field::uniform_predicate, 81};
constexpr Slot if87{Field::own_predicate, 87};
constexpr Slot if77{Field::own_predicate, 77};
constexpr Slot if68{Field::own_predicate, 68};

constexpr Slot pair(Slot slot) {
  slot.count = 2;
  return slot;
}

constexpr Slot minus(Slot slot) {
  slot.negatable = true;
  return slot;
}

constexpr ArchRange from(int first) {
  return {.first = first};
}

constexpr ArchRange until(int last) {
  return {.last = last};
}

constexpr ArchRange volta_on = from(70);

using namespace details;

// clang-format off
constexpr Opcode k_table[] = {
  // Moves
  {0x202, "MOV",       Op::mov,   Is::move, {d}, {b}, move},
  {0x402, "MOV",       Op::mov,   Is::move, {pair(d)}, {}, move_wide_constant, from(120)},
  {0x203, "P2R",       Op::pack_predicates, Is::move, {d}, {a, b}, pack_predicates},
  {0x204, "R2P",       Op::unpack_predicates, Is::move, {}, {a, b}, unpack_predicates},
  {0x805, "CS2R",      Op::s2r,   Is::move, {d}, {}, special_pair},
  {0x919, "S2R",       Op::s2r,   Is::move, {d}, {}, special},
  {0x207, "SEL",       Op::sel,   Is::move, {d}, {a, b, if87}},
  {0x407, "SEL",       Op::sel,   Is::move, {pair(d)}, {pair(a), none, if87}, select_wide_constant, from(120)},
  {0x607, "SEL",       Op::sel,   Is::move, {pair(d)}, {pair(a), pair(r32), if87}, nullptr, from(120)},
  {0x208, "FSEL",      Op::sel,   Is::move, {d}, {a, b, if87}},
  {0x3c2, "R2UR",      Op::mov,   Is::move, {ud, p}, {a}, nullptr, until(89)},
  {0x2ca, "R2UR",      Op::mov,   Is::move, {ud, p}, {a}, nullptr, from(90)},

  // Integers
  {0x20c, "ISETP",     Op::isetp,     Is::integer, {p, q}, {a, b, if87}, compare_integers_details},
  {0x20f, "VIMNMX3",   Op::min_max3,  Is::integer, {d}, {a, b, c, if87}, min_max_of_three, {90, 110}},
  {0x210, "IADD3",     Op::iadd3,     Is::integer, {d, p, q}, {minus(a), minus(b), minus(c)}, add3},
  {0x211, "LEA",       Op::lea,       Is::integer, {d, p}, {minus(a), minus(b), c}, scaled_add},
  {0x212, "LOP3",      Op::lop3,      Is::integer, {d, p}, {a, b, c, if87}, logic_details},
  {0x213, "IABS",      Op::iabs,      Is::integer, {d}, {b}},
  {0x214, "VABSDIFF",  Op::other,     Is::integer, {d, p}, {a, b, c}, nullptr, until(110)},
  {0x215, "VABSDIFF4", Op::other,     Is::integer, {d, p}, {a, b, c}, nullptr, until(110)},
  {0x216, "PRMT",      Op::prmt,      Is::integer, {d}, {a, b, c}, permute},
  {0x217, "IMNMX",     Op::imnmx,     Is::integer, {d}, {a, b, if87}, min_max},
  {0x219, "SHF",       Op::shl,       Is::integer, {d}, {a, b, c}, funnel_shift},
  {0x21a, "SGXT",      Op::extend,    Is::integer, {d}, {a, b}, bit_field},
  {0x21b, "BMSK",      Op::bit_mask,  Is::integer, {d}, {a, b}},
  {0x81c, "PLOP3",     Op::plop3,     Is::integer, {p, q}, {if87, if77, if68}, predicate_logic},
  {0x224, "IMAD",      Op::imad,      Is::integer, {d}, {a, minus(b), minus(c)}, multiply},
  {0x225, "IMAD",      Op::imad_wide, Is::integer, {pair(d), p}, {a, minus(b), minus(pair(c))}, multiply},
  {0x226, "IDP",       Op::dot_product, Is::integer, {d}, {a, b, c}},
  {0x227, "IMAD",      Op::imad_hi,   Is::integer, {d, p}, {a, minus(b), minus(pair(c))}, multiply},
  {0x235, "IADD",      Op::iadd3,     Is::integer, {d, p}, {minus(a), minus(b), zero}, add2, from(120)},
  {0x236, "VIADD",     Op::iadd3,     Is::integer, {d}, {minus(a), minus(b), zero}, vector_add, from(90)},
  {0x246, "VIADDMNMX", Op::add_min_max, Is::integer, {d}, {a, b, c, if87}, min_max_of_three, {90, 110}},
  {0x248, "VIMNMX",    Op::imnmx,     Is::integer, {d, p, q}, {a, b, if87}, vector_min_max, from(90)},
  {0x300, "FLO",       Op::find_leading_one, Is::integer, {d, p}, {b}, bit_field},
  {0x301, "BREV",      Op::reverse_bits, Is::integer, {d}, {b}},
  {0x309, "POPC",      Op::count_ones, Is::integer, {d}, {b}},

  // Floating point
  {0x209, "FMNMX",  Op::fmnmx, Is::fp32, {d}, {a, b, if87}},
  {0x20a, "FSET",   Op::other, Is::fp32, {d}, {a, b, if87}},
  {0x20b, "FSETP",  Op::fsetp, Is::fp32, {p, q}, {a, b, if87}, compare_floats},
  {0x220, "FMUL",   Op::fmul,  Is::fp32, {d}, {a, b}},
  {0x221, "FADD",   Op::fadd,  Is::fp32, {d}, {a, late_b}},
  {0x223, "FFMA",   Op::ffma,  Is::fp32, {d}, {a, b, c}},
  {0x249, "FFMA2",  Op::ffma,  Is::fp32, {pair(d)}, {a, b, c}, float_pairs, {100, 110}},
  {0x24a, "FMUL2",  Op::fmul,  Is::fp32, {pair(d)}, {a, b}, float_pairs, {100, 110}},
  {0x24b, "FADD2",  Op::fadd,  Is::fp32, {pair(d)}, {a, late_b}, float_pairs, {100, 110}},
  {0x276, "FMNMX3", Op::other, Is::fp32, {d}, {a, b, c, if87}, nullptr, {100, 110}},
  {0x302, "FCHK",   Op::check_division, Is::fp32, {p}, {a, b}},
  {0x228, "DMUL",   Op::fmul,  Is::fp64, {pair(d)}, {pair(a), pair(b)}},
  {0x229, "DADD",   Op::fadd,  Is::fp64, {pair(d)}, {pair(a), pair(c)}},
  {0x22a, "DSETP",  Op::fsetp, Is::fp64, {p, q}, {pair(a), pair(late_b), if87}, compare_floats},
  {0x22b, "DFMA",   Op::ffma,  Is::fp64, {pair(d)}, {pair(a), pair(b), pair(c)}},
  {0x230, "HADD2",  Op::fadd,  Is::half, {d}, {a, late_b}, half_add},
  {0x231, "HFMA2",  Op::ffma,  Is::half, {d}, {a, b, c}, half_fma},
  {0x232, "HMUL2",  Op::fmul,  Is::half, {d}, {a, b}},
  {0x233, "HSET2",  Op::other, Is::half, {d}, {a, late_b, if87}},
  {0x234, "HSETP2", Op::fsetp, Is::half, {p, q}, {a, late_b, if87}},
  {0x235, "HFMA2",  Op::ffma,  Is::half, {d}, {a, b, c}, half_fma, {80, 90}},
  {0x240, "HMNMX2", Op::fmnmx, Is::half, {d}, {a, b, if87}, nullptr, from(80)},
  {0x308, "MUFU",   Op::mufu,  Is::transcendental, {d}, {b}, math_function},

  // Conversions. Those with a 64-bit side have opcodes of their own.
  {0x23e, "F2FP", Op::convert, Is::conversion, {d}, {a, b, c}, pack_floats},
  {0x243, "F2IP", Op::other,   Is::conversion, {d}, {a, b, c}, nullptr, from(86)},
  {0x245, "I2FP", Op::convert, Is::conversion, {d}, {b}, integer_to_float, from(86)},
  {0x238, "I2I",  Op::other,   Is::conversion, {d}, {b}},
  {0x239, "I2IP", Op::other,   Is::conversion, {d}, {a, b, c}},
  {0x304, "F2F",  Op::convert, Is::conversion, {d}, {b}, float_to_float},
  {0x310, "F2F",  Op::convert, Is::conversion, {d}, {b}, float_to_float},
  {0x305, "F2I",  Op::convert, Is::conversion, {d}, {b}, float_to_integer},
  {0x311, "F2I",  Op::convert, Is::conversion, {d}, {b}, float_to_integer},
  {0x306, "I2F",  Op::convert, Is::conversion, {d}, {b}, integer_to_float},
  {0x312, "I2F",  Op::convert, Is::conversion, {d}, {b}, integer_to_float},
  {0x307, "FRND", Op::convert, Is::conversion, {d}, {b}, float_to_float},
  {0x313, "FRND", Op::convert, Is::conversion, {d}, {b}, float_to_float},

  // Tensor cores
  {0x237, "IMMA",  Op::mma,   Is::tensor, {d}, {a, r32, r64}, integer_mma},
  {0x23c, "HMMA",  Op::mma,   Is::tensor, {d}, {a, r32, r64}, half_mma},
  {0x23f, "DMMA",  Op::mma,   Is::tensor, {d}, {a, r32, r64}, double_mma, from(80)},
  {0x27a, "QMMA",  Op::mma,   Is::tensor, {d}, {a, r32, r64}, quarter_mma, {89, 89}},
  {0x27a, "QMMA",  Op::mma,   Is::tensor, {d}, {a, r32, r64}, quarter_mma, from(120)},
  {0x47a, "QMMA",  Op::mma,   Is::tensor, {d}, {a, r32, r64}, scaled_mma, from(120)},
  {0x47f, "OMMA",  Op::mma,   Is::tensor, {d}, {a, r32, r64}, scaled_mma, from(120)},
  {0x9f0, "HGMMA", Op::mma,   Is::tensor, {d}, {none, ua, r64}, float_group_mma, {90, 90}},
  {0xdf0, "HGMMA", Op::mma,   Is::tensor, {d}, {a, u32, r64}, float_group_mma, {90, 90}},
  {0x9f1, "IGMMA", Op::mma,   Is::tensor, {d}, {none, ua, r64}, integer_group_mma, {90, 90}},
  {0xdf1, "IGMMA", Op::mma,   Is::tensor, {d}, {a, u32, r64}, integer_group_mma, {90, 90}},
  {0x9f3, "QGMMA", Op::mma,   Is::tensor, {d}, {none, ua, r64}, float_group_mma, {90, 90}},
  {0xdf3, "QGMMA", Op::mma,   Is::tensor, {d}, {a, u32, r64}, float_group_mma, {90, 90}},
  {0x5ea, "UTCHMMA",    Op::mma,   Is::uniform, {}, {pair(a), pair(r32), r64}, tensor_memory_mma, {100, 110}},
  {0x9ea, "UTCHMMA",    Op::mma,   Is::uniform, {}, {a, pair(r32), r64}, tensor_memory_mma, {100, 110}},
  {0x9ee, "LDTM",       Op::other, Is::move,    {d}, {none, u32}, tensor_memory_move, {100, 110}},
  {0x9ed, "STTM",       Op::other, Is::move,    {}, {r32, u64}, tensor_memory_move, {100, 110}},
  {0x3e9, "UTCBAR",     Op::other, Is::uniform, {}, {a, r64}, nullptr, {100, 110}},
  {0x5e3, "UTCATOMSWS", Op::other, Is::uniform, {d, p}, {r32}, nullptr, {100, 110}},
  {0x9e3, "UTCATOMSWS", Op::other, Is::uniform, {d}, {r32}, nullptr, {100, 110}},
  {0x84c, "UVIRTCOUNT", Op::other, Is::uniform, {}, {}, nullptr, {100, 110}},
  {0x9c5, "WARPGROUP", Op::other, Is::barrier, {}, {}, nullptr, {90, 90}},

  // Loads and stores
  {0x980, "LD",   Op::load,  Is::generic_memory,  {d}, {}, load},
  {0x381, "LDG",  Op::load,  Is::global_memory,   {d, p}, {}, load},
  {0x981, "LDG",  Op::load,  Is::global_memory,   {d, p}, {}, load},
  {0x97e, "LDG",  Op::load,  Is::global_memory,   {r64, d}, {}, widest_access, from(100)},
  {0xb82, "LDC",  Op::load,  Is::constant_memory, {d}, {}, load_constant},
  {0x983, "LDL",  Op::load,  Is::local_memory,    {d}, {}, load, volta_on},
  {0x984, "LDS",  Op::load,  Is::shared_memory,   {d}, {}, load, volta_on},
  {0x385, "ST",   Op::store, Is::generic_memory,  {}, {r64}, store},
  {0x985, "ST",   Op::store, Is::generic_memory,  {}, {r32}, store},
  {0x386, "STG",  Op::store, Is::global_memory,   {}, {r32}, store},
  {0x986, "STG",  Op::store, Is::global_memory,   {}, {r32}, store},
  {0x97f, "STG",  Op::store, Is::global_memory,   {}, {r32, d}, widest_access, from(100)},
  {0x387, "STL",  Op::store, Is::local_memory,    {}, {r32}, store, volta_on},
  {0x987, "STL",  Op::store, Is::local_memory,    {}, {r32}, store},
  {0x388, "STS",  Op::store, Is::shared_memory,   {}, {r32}, store, volta_on},
  {0x988, "STS",  Op::store, Is::shared_memory,   {}, {r32}, store},
  {0x83b, "LDSM", Op::load,  Is::shared_memory,   {d}, {}, move_matrices},
  {0x844, "STSM", Op::store, Is::shared_memory,   {}, {r32}, move_matrices, from(90)},
  {0x98f, "CCTL", Op::other, Is::barrier,         {}, {}, address_only},
  {0x540, "CCTL", Op::other, Is::uniform,         {}, {pair(a)}, nullptr, from(100)},
  {0x3aa, "QSPC", Op::other, Is::integer,         {d, p}, {}, address_only},
  {0x9aa, "QSPC", Op::other, Is::integer,         {d, p}, {}, address_only},

  // Atomics
  {0x38a, "ATOM",  Op::atomic,    Is::atomic, {d, p}, {r32}, generic_atomic},
  {0x98a, "ATOM",  Op::atomic,    Is::atomic, {d, p}, {r32}, generic_atomic},
  {0x38b, "ATOM",  Op::atomic,    Is::atomic, {d, p}, {r32, r64}, generic_atomic},
  {0x9a2, "ATOM",  Op::atomic,    Is::atomic, {d, p}, {r32}, generic_atomic, from(90)},
  {0x9a3, "ATOMG", Op::atomic,    Is::atomic, {d, p}, {r32}, global_atomic, from(90)},
  {0x3a8, "ATOMG", Op::atomic,    Is::atomic, {d, p}, {r32}, global_atomic},
  {0x9a8, "ATOMG", Op::atomic,    Is::atomic, {d, p}, {r32}, global_atomic},
  {0x3a9, "ATOMG", Op::atomic,    Is::atomic, {d, p}, {r32, r64}, global_atomic},
  {0x98e, "RED",   Op::reduction, Is::atomic, {}, {r32}, global_atomic, until(89)},
  {0x98e, "REDG",  Op::reduction, Is::atomic, {}, {r32}, global_atomic, from(90)},
  {0x9a6, "REDG",  Op::reduction, Is::atomic, {}, {r32}, global_atomic, from(90)},
  {0x38c, "ATOMS", Op::atomic,    Is::atomic, {d}, {r32}, shared_atomic},
  {0x98c, "ATOMS", Op::atomic,    Is::atomic, {d}, {r32}, shared_atomic},
  {0xf8c, "ATOMS", Op::atomic,    Is::atomic, {d}, {}, shared_atomic, from(80)},
  {0x38d, "ATOMS", Op::atomic,    Is::atomic, {d}, {r32, r64}, shared_atomic},
  {0x58d, "ATOMS", Op::atomic,    Is::atomic, {none, p}, {r32, r64}, shared_atomic, from(90)},

  // Asynchronous copies
  {0xfae, "LDGSTS",       Op::copy,  Is::async_copy, {}, {d, none, if87}, async_copy, from(80)},
  {0x9af, "LDGDEPBAR",    Op::commit_copies, Is::barrier,    {}, {}, nullptr, from(80)},
  {0x9b0, "ARRIVES",      Op::other, Is::barrier,    {}, {}, shared_barrier, from(80)},
  {0x5a7, "SYNCS",        Op::await_arrival, Is::barrier,    {none, p}, {r32}, shared_barrier, from(90)},
  {0x9a7, "SYNCS",        Op::await_arrival, Is::barrier,    {pair(d)}, {r32}, shared_barrier, from(90)},
  {0x9b1, "SYNCS",        Op::await_arrival, Is::barrier,    {}, {}, shared_barrier, from(90)},
  {0x5b2, "SYNCS",        Op::await_arrival, Is::uniform,    {pair(d)}, {a, pair(r32)}, nullptr, from(90)},
  {0x5b4, "UTMALDG",      Op::copy,  Is::uniform,    {}, {r32, pair(a)}, tensor_copy, from(90)},
  {0x3b4, "UTMALDG",      Op::copy,  Is::uniform,    {}, {r32, pair(a), r64}, tensor_copy, from(90)},
  {0x3b5, "UTMASTG",      Op::copy,  Is::uniform,    {}, {r32, pair(a)}, tensor_copy, from(90)},
  {0x3b6, "UTMAREDG",     Op::copy,  Is::uniform,    {}, {r32, pair(a)}, tensor_copy, from(90)},
  {0x9b9, "UTMACCTL",     Op::other, Is::uniform,    {}, {pair(a)}, nullptr, from(90)},
  {0x3ba, "UBLKCP",       Op::copy,  Is::uniform,    {}, {pair(r32), pair(a), r64}, bulk_copy, from(90)},
  {0x9b7, "UTMACMDFLUSH", Op::other, Is::barrier,    {}, {}, nullptr, from(90)},

  // Textures and surfaces
  {0xb60, "TEX",  Op::load,  Is::texture, {d, r64, p}, {a, r32}, texture, until(89)},
  {0x361, "TEX",  Op::load,  Is::texture, {d, r64, p}, {a, r32}, texture, until(89)},
  {0xf60, "TEX",  Op::load,  Is::texture, {d, r64, p}, {a, r32}, texture, from(90)},
  {0xb63, "TLD4", Op::load,  Is::texture, {d, r64, p}, {a, r32}, texture, until(89)},
  {0x364, "TLD4", Op::load,  Is::texture, {d, r64, p}, {a, r32}, texture, until(89)},
  {0xf63, "TLD4", Op::load,  Is::texture, {d, r64, p}, {a, r32}, texture, from(90)},
  {0xb66, "TLD",  Op::load,  Is::texture, {d, r64, p}, {a, r32}, texture, until(89)},
  {0x367, "TLD",  Op::load,  Is::texture, {d, r64, p}, {a, r32}, texture, until(89)},
  {0xf66, "TLD",  Op::load,  Is::texture, {d, r64, p}, {a, r32}, texture, from(90)},
  {0xb99, "SULD", Op::load,  Is::texture, {d, p}, {none, a}, surface, until(89)},
  {0x99a, "SULD", Op::load,  Is::texture, {d, p}, {none, a, r64}, surface, until(89)},
  {0xf99, "SULD", Op::load,  Is::texture, {d, p}, {none, a}, surface, from(90)},
  {0xb9d, "SUST", Op::store, Is::texture, {}, {r32, a}, surface, until(89)},
  {0x99e, "SUST", Op::store, Is::texture, {}, {r32, a, r64}, surface, until(89)},
  {0xf9d, "SUST", Op::store, Is::texture, {}, {r32, a}, surface, from(90)},

  // The warp
  {0x806, "VOTE",   Op::vote,    Is::warp, {d, p}, {if87}, vote},
  {0x886, "VOTEU",  Op::vote,    Is::warp, {ud, up}, {if87}, vote},
  {0x3c4, "REDUX",  Op::reduce,  Is::warp, {ud}, {a}, nullptr, from(80)},
  {0x2cc, "CREDUX", Op::reduce,  Is::warp, {ud}, {a}, nullptr, {100, 110}},
  {0x389, "SHFL",   Op::shuffle, Is::warp, {d, p}, {a, r32, r64}, shuffle},
  {0x589, "SHFL",   Op::shuffle, Is::warp, {d, p}, {a, r32}, shuffle},
  {0x989, "SHFL",   Op::shuffle, Is::warp, {d, p}, {a, none, r64}, shuffle},
  {0xf89, "SHFL",   Op::shuffle, Is::warp, {d, p}, {a}, shuffle},
  {0x3a1, "MATCH",  Op::other,   Is::warp, {d, p}, {a}, match},
  {0x23a, "MOVM",   Op::other,   Is::warp, {d}, {a}},
  {0x82f, "ELECT",  Op::elect,   Is::warp, {ud, p}, {if87}, elect, from(90)},

  // Barriers and fences
  {0x31d, "BAR",          Op::barrier, Is::barrier, {}, {r32}, block_barrier},
  {0x51d, "BAR",          Op::barrier, Is::barrier, {}, {r32}, block_barrier},
  {0x91d, "BAR",          Op::barrier, Is::barrier, {}, {r32}, block_barrier},
  {0xb1d, "BAR",          Op::barrier, Is::barrier, {}, {}, block_barrier},
  {0x31c, "B2R",          Op::reduce,  Is::barrier, {d, p}},
  {0x91a, "DEPBAR",       Op::await_copies, Is::barrier, {}, {}, await_copies},
  {0x992, "MEMBAR",       Op::fence,   Is::barrier, {}, {}, fence},
  {0x3c6, "FENCE",        Op::fence,   Is::barrier, {}, {}, nullptr, from(90)},
  {0x9ab, "ERRBAR",       Op::other,   Is::barrier},
  {0x5ab, "CGAERRBAR",    Op::other,   Is::barrier, {}, {}, nullptr, from(90)},
  {0x9c7, "UCGABAR_ARV",  Op::other,   Is::barrier, {}, {}, nullptr, from(90)},
  {0xdc7, "UCGABAR_WAIT", Op::other,   Is::barrier, {}, {}, nullptr, from(90)},
  {0x82e, "ACQBULK",      Op::other,   Is::barrier, {}, {}, nullptr, from(90)},
  {0x82d, "PREEXIT",      Op::other,   Is::control, {}, {}, nullptr, from(90)},

  // Control
  {0x918, "NOP",           Op::nop,             Is::control, {}, {}, nullptr, volta_on},
  {0x91b, "ENDCOLLECTIVE", Op::other,           Is::control, {}, {}, nullptr, from(90)},
  {0x941, "BSYNC",         Op::other,           Is::control, {}, {if87}, nullptr, volta_on},
  {0x942, "BREAK",         Op::other,           Is::control, {}, {if87}, nullptr, volta_on},
  {0x343, "CALL",          Op::call,            Is::control, {}, {if87, pair(a)}, leave, volta_on},
  {0x943, "CALL",          Op::call,            Is::control, {}, {if87}, leave, volta_on},
  {0x344, "CALL",          Op::call,            Is::control, {}, {if87, pair(a)}, leave, volta_on},
  {0x944, "CALL",          Op::call,            Is::control, {}, {if87}, call, volta_on},
  {0x945, "BSSY",          Op::other,           Is::control, {}, {if87}, nullptr, volta_on},
  {0x946, "YIELD",         Op::other,           Is::control, {}, {if87}, nullptr, volta_on},
  {0x947, "BRA",           Op::branch,          Is::control, {}, {if87}, branch, volta_on},
  {0x547, "BRA",           Op::branch,          Is::control, {}, {if87}, branch, from(100)},
  {0x348, "WARPSYNC",      Op::other,           Is::control, {}, {a, if87}, nullptr, from(90)},
  {0x948, "WARPSYNC",      Op::other,           Is::control, {}, {none, if87}, nullptr, from(90)},
  {0x348, "WARPSYNC",      Op::other,           Is::control, {}, {b, if87}, nullptr, {70, 89}},
  {0x949, "BRX",           Op::indirect_branch, Is::control, {}, {if87, pair(a)}, leave, volta_on},
  {0x958, "BRXU",          Op::indirect_branch, Is::control, {}, {if87, pair(ua)}, leave},
  {0x94d, "EXIT",          Op::exit,            Is::control, {}, {if87}, leave, volta_on},
  {0x34e, "LEPC",          Op::other,           Is::control, {pair(d)}, {}, nullptr, {70, 89}},
  {0x94e, "LEPC",          Op::other,           Is::control, {pair(d)}, {}, nullptr, from(90)},
  {0x950, "RET",           Op::ret,             Is::control, {}, {if87, pair(a)}, leave, volta_on},
  {0x355, "BMOV",          Op::other,           Is::control, {d}, {}, nullptr, volta_on},
  {0xf55, "BMOV",          Op::other,           Is::control},
  {0x356, "BMOV",          Op::other,           Is::control, {}, {b}, nullptr, volta_on},
  {0x352, "RPCMOV",        Op::other,           Is::control, {}, {r32}, nullptr, from(100)},
  {0x353, "RPCMOV",        Op::other,           Is::control, {d}, {}, nullptr, from(100)},
  {0x95c, "BPT",           Op::trap,            Is::control, {}, {}, leave, volta_on},
  {0x35d, "NANOSLEEP",     Op::sleep,           Is::control, {}, {b, if87}, nullptr, volta_on},

  // The uniform datapath
  {0x282, "UMOV",       Op::mov,       Is::uniform, {d}, {b}, move},
  {0x482, "UMOV",       Op::mov,       Is::uniform, {pair(d)}, {}, move_wide_constant, from(120)},
  {0x883, "UP2UR",      Op::pack_predicates, Is::uniform, {d}, {a, b}, pack_predicates},
  {0x287, "USEL",       Op::sel,       Is::uniform, {d}, {a, b, if87}},
  {0x28c, "UISETP",     Op::isetp,     Is::uniform, {p, q}, {a, b, if87}, compare_integers_details},
  {0x290, "UIADD3",     Op::iadd3,     Is::uniform, {d, p, q}, {minus(a), minus(b), minus(c)}, add3},
  {0x297, "UIADD3",     Op::iadd3,     Is::uniform, {pair(d), p, q}, {minus(pair(a)), minus(pair(b)), minus(pair(c))}, add3, from(90)},
  {0x291, "ULEA",       Op::lea,       Is::uniform, {d, p}, {minus(a), minus(b), c}, scaled_add},
  {0x292, "ULOP3",      Op::lop3,      Is::uniform, {d, p}, {a, b, c, if87}, logic_details},
  {0x296, "UPRMT",      Op::prmt,      Is::uniform, {d}, {a, b, c}, permute},
  {0x299, "USHF",       Op::shl,       Is::uniform, {d}, {a, b, c}, funnel_shift},
  {0x29a, "USGXT",      Op::extend,    Is::uniform, {d}, {a, b}, bit_field},
  {0x29b, "UBMSK",      Op::bit_mask,  Is::uniform, {d}, {a, b}},
  {0x89c, "UPLOP3",     Op::plop3,     Is::uniform, {p, q}, {if87, if77, if68}, predicate_logic},
  {0x2a4, "UIMAD",      Op::imad,      Is::uniform, {d}, {a, minus(b), minus(c)}, multiply},
  {0x2a5, "UIMAD",      Op::imad_wide, Is::uniform, {pair(d), p}, {a, minus(b), minus(pair(c))}, multiply},
  {0x2bd, "UFLO",       Op::find_leading_one, Is::uniform, {d, p}, {b}, bit_field},
  {0x2be, "UBREV",      Op::reverse_bits, Is::uniform, {d}, {b}},
  {0x2bf, "UPOPC",      Op::count_ones, Is::uniform, {d}, {b}},
  {0xab9, "ULDC",       Op::load,      Is::uniform, {d}, {}, load_constant, until(90)},
  {0xabb, "ULDC",       Op::load,      Is::uniform, {d}, {}, load_constant, until(90)},
  {0x7ac, "LDCU",       Op::load,      Is::uniform, {d}, {}, load_constant, from(100)},
  {0x9c3, "S2UR",       Op::s2r,       Is::uniform, {d}, {}, special},
  {0x8cb, "CS2UR",      Op::s2r,       Is::uniform, {d}, {}, special_pair, from(100)},
  {0x9c8, "USETMAXREG", Op::other,     Is::uniform, {none, p}, {}, nullptr, from(90)},
  {0x24a, "UVIMNMX",    Op::imnmx,     Is::uniform, {d, p, q}, {a, b, if87}, vector_min_max, from(120)},
  {0x253, "UFSETP",     Op::fsetp,     Is::uniform, {p, q}, {a, b, if87}, compare_floats, from(120)},
  {0x254, "UFADD",      Op::fadd,      Is::uniform, {d}, {a, c}, nullptr, from(120)},
  {0x255, "UFFMA",      Op::ffma,      Is::uniform, {d}, {a, b, c}, nullptr, from(120)},
  {0x256, "UFMUL",      Op::fmul,      Is::uniform, {d}, {a, b}, nullptr, from(120)},
  {0x25a, "UI2F",       Op::convert,   Is::uniform, {d}, {b}, integer_to_float, from(120)},
  {0x25e, "UI2FP",      Op::convert,   Is::uniform, {d}, {b}, integer_to_float, from(120)},
};
// clang-format on

} // namespace rows

/// A bit for each form that the row stands for. The decoder says what the forms mean.
unsigned forms_of(const Opcode& row) {
  constexpr unsigned forms_of_second = 1 << 1 | 1 << 4 | 1 << 5 | 1 << 6;
  constexpr unsigned forms_of_third = 1 << 1 | 1 << 2 | 1 << 3 | 1 << 7;
  unsigned forms = 1U << (row.code >> 9);
  for (const Slot& slot : row.sources) {
    if (slot.field == Slot::Field::second) {
      forms |= forms_of_second;
    } else if (slot.field == Slot::Field::third || slot.field == Slot::Field::late_second) {
      forms |= forms_of_third;
    }
  }
  return forms;
}

using RowNumbers = std::array<std::uint16_t, 4096>;

void index_rows(int arch, RowNumbers& numbers) {
  std::uint16_t number = 0;
  for (const Opcode& row : rows::k_table) {
    ++number;
    const unsigned forms = row.archs.first <= arch && arch <= row.archs.last ? forms_of(row) : 0;
    for (unsigned form = 0; form < 8; ++form) {
      if ((forms >> form & 1) != 0) {
        numbers[form << 9 | (row.code & 0x1ffU)] = number;
      }
    }
  }
}

} // namespace

OpcodeTable::OpcodeTable(int arch) : m_rows(rows::k_table) {
  static std::array<RowNumbers, k_architectures.size()> numbers;
  static std::array<std::once_flag, k_architectures.size()> indexed;
  const auto place =
      static_cast<std::size_t>(std::ranges::find(k_architectures, arch) - k_architectures.begin());
  if (place < k_architectures.size()) {
    std::call_once(indexed[place], index_rows, arch, numbers[place]);
    m_row_numbers = numbers[place].data();
  }
}

} // namespace kb::sass
