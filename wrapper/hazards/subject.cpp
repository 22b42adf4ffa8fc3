#include "hazards/subject.hpp"

#include "sys/text.hpp"

#include <algorithm>

namespace kb::hazards {

std::uint32_t Subject::field(Index at, unsigned first, unsigned width) const {
  std::uint32_t bits = 0;
  for (unsigned bit = first + width; bit-- > first;) {
    const std::size_t byte = at * sass::k_instruction_size + bit / 8;
    const unsigned held =
        byte < function.bytes.size() ? static_cast<unsigned char>(function.bytes[byte]) : 0U;
    bits = bits << 1 | (held >> bit % 8 & 1);
  }
  return bits;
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
