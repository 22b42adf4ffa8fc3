#pragma once

#include "baseline/growth.hpp"

namespace kb {

using Rows = std::vector<const BaselineRow*>;

/// The earlier row that a present one continues.
struct Match {
  enum class Kind : std::uint8_t {
    none, ///< A new kernel.
    sure,
    ambiguous, ///< One of several candidates; the kernel is worse than this one, though not than all.
    possible,  ///< A namesake in a source that we cannot see, so it may or may not have moved here.
    guess,     ///< A vanished row that it resembles. That is worth a warning, but no failure and no excuse.
  };

  Kind kind = Kind::none;
  const BaselineRow* row = nullptr;
  bool is_successor = false; ///< The row has another name or other template arguments.

  /// Whether the budget alone decides if it passes.
  bool is_new() const { return kind == Kind::none || kind == Kind::guess; }
};

struct PairingOptions {
  const BaselinePolicy& policy;
  /// Whether a row's kernel is known to have left that source if nothing in it matches. Empty means always.
  std::function<bool(const std::string& source)> is_visible;
  /// As with --partial: of the kernels that a program compiles at run time, any may be absent.
  bool may_lack_members = false;
};

struct Pairing {
  std::vector<Match> matches; ///< One for each present row.
  Rows vanished;              ///< The earlier rows, in visible sources, that at most a guess continues.
};

/// Pairs the rows of one variant, toolkit and architecture. Only rows of no known source may share a key.
///
/// It goes from the surest evidence to the weakest: the same name in the same source; the same but for
/// parameter types; the same in another source. The lambdas of one function are a group, as their numbers
/// shift. Wherever several rows fit, those with unchanged figures pair first. What is left over goes to
/// pair_successors().
Pairing pair_rows(const Rows& earlier, const Rows& present, const PairingOptions& options);

} // namespace kb
