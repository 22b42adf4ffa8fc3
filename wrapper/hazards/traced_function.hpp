#pragma once

#include "sass/lanes.hpp"

namespace kb::hazards {

using sass::Category;
using sass::Index;
using sass::Instruction;
using sass::k_none;
using sass::Operation;
using sass::Space;
using sass::Value;

/// The launch is not in the code. Where its shape matters, a block is taken to have this many warps.
constexpr double k_warps_a_block = 8;
constexpr double k_lanes = sass::k_warp_size;

/// One function, with how its values vary across lanes.
struct TracedFunction {
  const sass::Code& code;
  const sass::Function& function;
  sass::Lanes lanes;

  const sass::Flow& flow() const { return function.flow; }
  const Instruction& instruction(Index at) const { return function.instructions[at]; }
  const sass::Inputs& inputs(Index at) const { return lanes.inputs[at]; }

  /// Bits of the instruction's encoding, for the few modifiers that `Instruction` leaves out. Zero if there
  /// are none.
  std::uint32_t field(Index at, unsigned first, unsigned width) const;

  /// The predicate that decides whether the instruction takes effect. A branch may have it as a source.
  struct Condition {
    const sass::Operand& operand;
    const Value& value;
  };
  Condition condition_of(Index at) const;

  /// What the value is a copy of, or else itself.
  Value original_of(const Value& value) const;

  /// The constant, if the value is some number ANDed with one.
  std::optional<std::uint32_t> mask_of(const Value& value) const;

  /// Whether one instruction, of that operation, wrote the value.
  bool is_made_by(const Value& value, Operation operation) const {
    return value.producer != k_none && instruction(value.producer).operation == operation;
  }
};

/// The call that the instruction makes, or null.
const sass::Call* call_at(const sass::Function& function, Index at);

/// What a call leads to.
enum class Callee : std::uint8_t {
  user, ///< A function that was not inlined.
  pointer,
  report,    ///< printf, or a failed assert.
  heap,      ///< malloc or free.
  division,  ///< The compiler's routine for 64-bit integers.
  slow_path, ///< The part of a maths routine for unusual arguments.
  routine,   ///< Any other of the compiler's.
};

Callee kind_of(const sass::Call& call);

} // namespace kb::hazards
