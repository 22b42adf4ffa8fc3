#pragma once

#include "timing/outline.hpp"
#include "timing/setting.hpp"

#include <deque>

namespace kb::timing {

/// The first sources of an instruction, as it last ran.
using Inputs = std::array<Value, 3>;

/// Where one warp's values come from and go to. It works on the registers of one path at a time.
class Warp {
public:
  /// The `number`th of its block.
  Warp(const Outline& outline, const Setting& setting, std::int64_t number);

  Registers fresh_registers() const;
  /// The lanes that have a thread.
  Mask threads() const { return m_threads; }

  /// Says who runs the next instruction, and on which registers.
  void begin(Registers& registers, Index site, const Predicate* guard);

  Value read(const Operand& operand, unsigned word = 0);
  Predicate test(const Operand& operand) const;
  Value constant(unsigned bank, std::uint32_t offset) const;
  void write(const Operand& result, Value value, unsigned word = 0);
  void write(const Operand& result, Predicate predicate, unsigned place = 0);

  /// The value of each lane. It lasts until the next instruction begins.
  const Words& words(const Value& value);
  std::uint32_t word(const Value& value, std::size_t lane) const {
    return value.varies() ? m_store[value.lanes][lane] : value.bits;
  }
  bool differs_by_lane(const Value& value) const {
    return value.bits != word(value, 1) || value.bits != word(value, k_lanes - 1);
  }

  /// A value with the origins of all `inputs`, of which each lane is `compute` of theirs.
  template <class Compute, class... Values>
  Value map(const Compute& compute, const Values&... inputs) {
    Value result = {.arguments = (inputs.arguments | ...),
                    .origins =
                        static_cast<std::uint8_t>(((inputs.origins | ...) & ~k_argument) | k_computed)};
    if (!(inputs.varies() || ...)) {
      result.bits = compute(inputs.bits...);
      return result;
    }
    Words out;
    [&](const auto&... in) {
      for (std::size_t lane = 0; lane < k_width; ++lane) {
        out[lane] = compute(in[lane]...);
      }
    }(words(inputs)...);
    set_lanes(result, out);
    return result;
  }

  void set_lanes(Value& value, const Words& lanes);
  /// 1 where it holds, and else 0.
  Value as_value(const Predicate& predicate);
  /// Holds where the value is not zero.
  Predicate as_predicate(const Value& value);
  /// The comparison whose outcome the value keeps, as when predicates run short; else k_none.
  Index comparison_in(const Value& value) const;
  /// `one` in those lanes, and `other` in the rest.
  Value blend(Mask lanes, const Value& one, const Value& other);

  const Setting& setting() const { return m_setting; }
  ArgumentRoles roles;

private:
  Value special(std::uint32_t number);
  Value argument(std::size_t index, std::uint32_t offset) const;
  std::size_t place_of(const Operand& operand) const;

  const Outline& m_outline;
  const Setting& m_setting;
  std::array<std::int64_t, k_width> m_thread_numbers{}; ///< Within the block.
  Mask m_threads = 0;
  std::deque<Words> m_store;
  std::array<Words, 16> m_spread{}; ///< For the words of uniform values, used in turn.
  std::size_t m_next_spread = 0;

  Registers* m_registers = nullptr;
  Index m_site = 0;
  const Predicate* m_guard = nullptr;
};

/// Each runs an instruction of its kind, and returns false for any other.
bool run_integers(const Instruction& instruction, const Inputs& inputs, Warp& warp);
bool run_floats(const Instruction& instruction, const Inputs& inputs, Warp& warp);
bool run_tests(const Instruction& instruction, const Inputs& inputs, Index site, Mask lanes, Warp& warp);

/// Gives an instruction that is not worked out results that pass for data.
void make_up_results(const Instruction& instruction, const Inputs& inputs, Warp& warp);

} // namespace kb::timing
