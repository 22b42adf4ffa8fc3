#pragma once

#include "sys/text.hpp"

#include <stdexcept>

namespace kb {

/// The one exception of the program: "could not tell". Its text names the file, the problem and the remedy.
class Error : public std::runtime_error {
public:
  template <class... Args>
  explicit Error(fmt::format_string<const Args&...> pattern, const Args&... args)
      : std::runtime_error(sprint(pattern, args...)) {}
};

} // namespace kb
