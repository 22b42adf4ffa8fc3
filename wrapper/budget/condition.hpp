#pragma once

#include "model/version.hpp"

#include <vector>

namespace kb {

/// A test on an architecture or a version, such as ">=sm_80, <sm_100" or "12.8". All its parts must hold.
class Condition {
public:
  enum class Kind : std::uint8_t { architecture, version };

  static std::optional<Condition> parse(std::string_view text, Kind kind);

  /// "sm_90" holds for sm_90a, and "12" for 12.4.
  bool holds(std::string_view value) const;
  /// The most parts that any of its versions has.
  std::size_t precision() const;

private:
  struct Part {
    std::string_view relation;
    Version bound; ///< An architecture is its number, then its suffix if it has one.
  };

  Kind m_kind = Kind::version;
  std::vector<Part> m_parts;
};

} // namespace kb
