#include "hazards/traced_function.hpp"

#include "sys/text.hpp"

#include <algorithm>

namespace kb::hazards {

std::uint32_t TracedFunction::field(Index at, unsigned first, unsigned width) const {
  std::uint32_t bits = 0;
  for (unsigned bit = first + width; bit-- > first;) {
    const std::size_t byte = at * sass::k_instruction_size + bit / 8;
    const unsigned held =
        byte < function.bytes.size() ? static_cast<unsigned char>(function.bytes[byte]) : 0U;
    bits = bits << 1 | (held >> bit % 8 & 1);
  }
  return bits;
}

TracedFunction::Condition TracedFunction::condition_of(Index at) const {
  const Instruction& own = instruction(at);
  const auto& values = inputs(at).sources;
  for (std::size_t place = 0; own.conditional && !own.guarded() && place < values.size(); ++place) {
    const sass::Operand::Kind kind = own.sources[place].kind;
    if (kind == sass::Operand::Kind::predicate || kind == sass::Operand::Kind::uniform_predicate) {
      return {own.sources[place], values[place]};
    }
  }
  return {own.guard, inputs(at).guard};
}

Value TracedFunction::original_of(const Value& value) const {
  if (value.producer == k_none) {
    return value;
  }
  const auto& sources = instruction(value.producer).sources;
  const sass::Operand copied = sass::copied_by(instruction(value.producer));
  const auto place = static_cast<std::size_t>(std::ranges::find(sources, copied) - sources.begin());
  const auto& values = inputs(value.producer).sources;
  return copied.kind != sass::Operand::Kind::none && place < values.size() ? values[place] : value;
}

std::optional<std::uint32_t> TracedFunction::mask_of(const Value& value) const {
  constexpr std::uint8_t k_first_and_second = 0xc0;
  if (!is_made_by(value, Operation::lop3) || instruction(value.producer).table != k_first_and_second) {
    return std::nullopt;
  }
  const auto& [a, b, c, d] = inputs(value.producer).sources;
  return b.is_constant() ? std::optional(b.base) : a.is_constant() ? std::optional(a.base) : std::nullopt;
}

const sass::Call* call_at(const sass::Function& function, Index at) {
  const auto call = std::ranges::lower_bound(function.calls, at, {}, &sass::Call::instruction);
  return call != function.calls.end() && call->instruction == at ? &*call : nullptr;
}

Callee kind_of(const sass::Call& call) {
  const std::string_view name = call.name;
  if (name.empty()) {
    return Callee::pointer;
  }
  if (name == "vprintf" || name == "__assertfail") {
    return Callee::report;
  }
  if (name == "malloc" || name == "free") {
    return Callee::heap;
  }
  if (!contains(name, "__cuda_") && !contains(name, "__internal_")) {
    return Callee::user;
  }
  if (contains(name, "slowpath") || contains(name, "mediumpath") || name.ends_with("_full")) {
    return Callee::slow_path;
  }
  const bool divides = contains(name, "_div_") || contains(name, "_rem_");
  return divides && !contains(name, "_f64") ? Callee::division : Callee::routine;
}

} // namespace kb::hazards
