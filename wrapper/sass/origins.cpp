#include "sass/origins.hpp"

#include <algorithm>

namespace kb::sass {

namespace {

/// An array that starts as zeros and is then loaded is held because of the load.
Index likelier_origin(const Function& function, Index one, Index other) {
  if (one == other || one == k_none || other == k_none) {
    return std::min(one, other);
  }
  const auto rank = [&](Index origin) {
    return std::pair(copied_by(function.instructions[origin]).kind != Operand::Kind::immediate, origin);
  };
  return rank(one) > rank(other) ? one : other;
}

/// Whether `into` changed.
bool merge_origins(const Function& function, const RegisterOrigins& from, RegisterOrigins& into) {
  const RegisterOrigins before = into;
  std::ranges::transform(from, before, into.begin(),
                         [&](Index one, Index other) { return likelier_origin(function, one, other); });
  return into != before;
}

} // namespace

void step_origins(const Function& function, const Liveness& liveness, Index index, RegisterOrigins& origins) {
  const Instruction& instruction = function.instructions[index];
  if (instruction.operation == Operation::call) {
    const auto call = std::ranges::lower_bound(function.calls, index, {}, &Call::instruction);
    const RegisterSet& overwritten = liveness.overwritten[call - function.calls.begin()];
    for (std::size_t number = 0; number < origins.size(); ++number) {
      origins[number] = overwritten[number] ? index : origins[number];
    }
  }
  const Operand source = copied_by(instruction);
  for (const Operand& result : instruction.results) {
    for (std::size_t part = 0; result.kind == Operand::Kind::reg && part < result.count; ++part) {
      const bool copies = source.kind == Operand::Kind::reg && part < source.count;
      const Index made = copies ? origins[source.value + part] : index;
      Index& origin = origins[result.value + part];
      origin = instruction.guarded() ? likelier_origin(function, origin, made) : made;
    }
  }
}

std::vector<RegisterOrigins> find_origins(const Function& function, const Liveness& liveness) {
  const Flow& flow = function.flow;
  RegisterOrigins nothing;
  nothing.fill(k_none);
  std::vector<RegisterOrigins> entering(flow.blocks.size(), nothing);
  std::vector<bool> stale(flow.blocks.size(), true);
  for (bool changed = true; changed;) {
    changed = false;
    for (const Index block : flow.order) {
      if (!stale[block]) {
        continue;
      }
      stale[block] = false;
      RegisterOrigins origins = entering[block];
      for (Index index = flow.blocks[block].first; index < flow.blocks[block].end; ++index) {
        step_origins(function, liveness, index, origins);
      }
      for (const Index successor : flow.blocks[block].successors) {
        if (merge_origins(function, origins, entering[successor])) {
          stale[successor] = true;
          changed = true;
        }
      }
    }
  }
  return entering;
}

} // namespace kb::sass
