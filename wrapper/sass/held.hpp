#pragma once

#include "sass/liveness.hpp"

namespace kb::sass {

/// Registers that are live at the peak, and whose values have one kind, line and span.
struct Held {
  enum class Kind : std::uint8_t {
    loaded, ///< From memory other than the kernel's parameters.
    computed,
    address, ///< Or a step on the way to one.
    counter, ///< An integer that a loop keeps adding to.
    argument,
    constant,
    stack_pointer, ///< R1, which every kernel sets aside.
    callee,        ///< The peak is at a call, and the function that is called needs these.
  };

  enum class Span : std::uint8_t {
    brief,       ///< The peak is in no loop, or the value does not outlast one pass.
    before_loop, ///< Made before `loop`, which holds the peak, and kept through it.
    carried,     ///< Made in one pass of `loop` for a later one.
  };

  int registers = 0;
  Kind kind = Kind::computed;
  Span span = Span::brief;
  std::optional<Location> line; ///< The user's line that made the values; copies are seen through.
  std::optional<Location> loop;
  std::string callee; ///< Its symbol.
};

/// As in "loop counter".
std::string_view name_of(Held::Kind kind);

/// What the code's first function holds at its peak, most registers first. They add up to the peak. Without
/// source lines there are still kinds and spans.
std::vector<Held> find_held(const Code& code, const Liveness& liveness);

} // namespace kb::sass
