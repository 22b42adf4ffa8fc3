#pragma once

#include "sass/encoding.hpp"

// The table's ReadDetails: modifiers, addresses, and groups of registers whose size depends on a modifier.
// Each is called once the row's slots are filled in.

namespace kb::sass::details {

// arithmetic_details.cpp
bool move(const Encoding& bits, Instruction& instruction);
bool move_wide_constant(const Encoding& bits, Instruction& instruction);
bool select_wide_constant(const Encoding& bits, Instruction& instruction);
bool special(const Encoding& bits, Instruction& instruction);
bool special_pair(const Encoding& bits, Instruction& instruction);
bool pack_predicates(const Encoding& bits, Instruction& instruction);
bool unpack_predicates(const Encoding& bits, Instruction& instruction);
bool add3(const Encoding& bits, Instruction& instruction);
bool add2(const Encoding& bits, Instruction& instruction);
bool vector_add(const Encoding& bits, Instruction& instruction);
bool multiply(const Encoding& bits, Instruction& instruction);
bool scaled_add(const Encoding& bits, Instruction& instruction);
bool funnel_shift(const Encoding& bits, Instruction& instruction);
bool logic_details(const Encoding& bits, Instruction& instruction);
bool predicate_logic(const Encoding& bits, Instruction& instruction);
bool permute(const Encoding& bits, Instruction& instruction);
bool min_max(const Encoding& bits, Instruction& instruction);
bool vector_min_max(const Encoding& bits, Instruction& instruction);
bool min_max_of_three(const Encoding& bits, Instruction& instruction);
bool bit_field(const Encoding& bits, Instruction& instruction);
bool compare_integers_details(const Encoding& bits, Instruction& instruction);
bool compare_floats(const Encoding& bits, Instruction& instruction);
bool half_add(const Encoding& bits, Instruction& instruction);
bool half_fma(const Encoding& bits, Instruction& instruction);
bool float_pairs(const Encoding& bits, Instruction& instruction);
bool math_function(const Encoding& bits, Instruction& instruction);
bool float_to_float(const Encoding& bits, Instruction& instruction);
bool float_to_integer(const Encoding& bits, Instruction& instruction);
bool integer_to_float(const Encoding& bits, Instruction& instruction);
bool pack_floats(const Encoding& bits, Instruction& instruction);

// tensor_details.cpp
bool half_mma(const Encoding& bits, Instruction& instruction);
bool integer_mma(const Encoding& bits, Instruction& instruction);
bool double_mma(const Encoding& bits, Instruction& instruction);
bool quarter_mma(const Encoding& bits, Instruction& instruction);
bool scaled_mma(const Encoding& bits, Instruction& instruction);
bool float_group_mma(const Encoding& bits, Instruction& instruction);
bool integer_group_mma(const Encoding& bits, Instruction& instruction);
bool tensor_memory_mma(const Encoding& bits, Instruction& instruction);
bool tensor_memory_move(const Encoding& bits, Instruction& instruction);

// memory_details.cpp
bool widest_access(const Encoding& bits, Instruction& instruction);
bool load(const Encoding& bits, Instruction& instruction);
bool store(const Encoding& bits, Instruction& instruction);
bool load_constant(const Encoding& bits, Instruction& instruction);
bool move_matrices(const Encoding& bits, Instruction& instruction);
bool global_atomic(const Encoding& bits, Instruction& instruction);
bool generic_atomic(const Encoding& bits, Instruction& instruction);
bool shared_atomic(const Encoding& bits, Instruction& instruction);
bool address_only(const Encoding& bits, Instruction& instruction);
bool shared_barrier(const Encoding& bits, Instruction& instruction);
bool async_copy(const Encoding& bits, Instruction& instruction);
bool bulk_copy(const Encoding& bits, Instruction& instruction);
bool tensor_copy(const Encoding& bits, Instruction& instruction);
bool texture(const Encoding& bits, Instruction& instruction);
bool surface(const Encoding& bits, Instruction& instruction);

// control_details.cpp
bool branch(const Encoding& bits, Instruction& instruction);
bool call(const Encoding& bits, Instruction& instruction);
bool leave(const Encoding& bits, Instruction& instruction);
bool block_barrier(const Encoding& bits, Instruction& instruction);
bool shuffle(const Encoding& bits, Instruction& instruction);
bool vote(const Encoding& bits, Instruction& instruction);
bool fence(const Encoding& bits, Instruction& instruction);
bool await_copies(const Encoding& bits, Instruction& instruction);
bool elect(const Encoding& bits, Instruction& instruction);
bool match(const Encoding& bits, Instruction& instruction);

} // namespace kb::sass::details
