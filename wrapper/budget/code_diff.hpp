#pragma once

#include "baseline/scopes.hpp"

#include <map>

namespace kb {

/// In rising order, so the answer for several kernels is the greatest of theirs.
enum class CodeStanding : std::uint8_t { same, unknown, changed };

std::string_view name_of(CodeStanding standing);

struct CodeMatch {
  CodeStanding standing = CodeStanding::unknown;
  const BaselineRow* twin = nullptr; ///< The earlier row with the same code, whatever its name.
};

/// Whose machine code changed. A kernel that is added or removed is a change, and one that is renamed is not.
struct CodeDiff {
  CodeStanding whole = CodeStanding::same;
  std::string doubt;                               ///< Why some of it is unknown; empty if none is.
  std::map<const BaselineRow*, CodeMatch> matches; ///< By present row.

  /// The first reason is kept.
  void add_doubt(std::string_view reason);
};

CodeDiff compare_code(const BuildMatch& build);

} // namespace kb
