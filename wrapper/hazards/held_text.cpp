#include "hazards/held_text.hpp"

#include "model/name.hpp"
#include "sys/file.hpp"
#include "sys/text.hpp"

namespace kb {

namespace {

std::string held_call_text(std::string_view callee) {
  if (contains(callee, "__cuda_") || contains(callee, "__internal_")) {
    return "needed by a call to a routine of the compiler's";
  }
  return callee.empty() ? "needed by a call" : "needed by the call to " + short_name(demangle(callee));
}

std::string held_kind_text(const sass::Held& held) {
  using enum sass::Held::Kind;
  const bool is_one = held.registers == 1;
  switch (held.kind) {
  case loaded:
    return "loaded";
  case computed:
    return "computed";
  case address:
    return is_one ? "part of an address" : "addresses";
  case counter:
    return is_one ? "a loop counter" : "loop counters";
  case argument:
    return is_one ? "an argument" : "arguments";
  case constant:
    return is_one ? "a constant" : "constants";
  case stack_pointer:
    return "the stack pointer";
  default:
    return held_call_text(held.callee);
  }
}

std::string held_loop_text(const sass::Held& held) {
  if (!held.loop) {
    return "a loop";
  }
  if (held.line && held.line->file == held.loop->file) {
    return sprint("the loop at {}", held.loop->line);
  }
  return sprint("the loop at {}:{}", fs::path(held.loop->file).filename().native(), held.loop->line);
}

} // namespace

std::string describe_held(const sass::Held& held) {
  using enum sass::Held::Kind;
  std::string kind = held_kind_text(held);
  const bool is_verb = held.kind == loaded || held.kind == computed;
  if (held.span == sass::Held::Span::before_loop) {
    return is_verb ? sprint("{} before {} and kept through it", kind, held_loop_text(held))
                   : sprint("{} kept through {}", kind, held_loop_text(held));
  }
  if (held.span == sass::Held::Span::carried && is_verb) {
    return sprint("{} in {} and kept for a later pass", kind, held_loop_text(held));
  }
  if (is_verb) {
    return held.kind == loaded ? "loaded and waiting to be used" : "computed and waiting to be used";
  }
  return kind;
}

} // namespace kb
