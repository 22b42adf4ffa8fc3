#pragma once

#include "baseline/coverage.hpp"
#include "baseline/policy.hpp"

#include <memory>

namespace kb {

struct Relatives;

/// The earlier row that a present one continues.
struct Match {
  /// From the weakest to the surest.
  enum class Kind : std::uint8_t {
    none,        ///< A new kernel.
    guess,       ///< A vanished row that it resembles. That is worth a warning, but no failure and no excuse.
    possible,    ///< A namesake in a source that we cannot see, so it may or may not have moved here.
    replacement, ///< A vanished instance of its template, with other values.
    sure,
  };

  Kind kind = Kind::none;
  const BaselineRow* row = nullptr;
  bool is_successor = false; ///< The row has another name or other template arguments.
  bool is_borrowed = false;  ///< The row is of another toolkit, variant or architecture.
  /// A row that fits as well, and that the kernel is worse than.
  const BaselineRow* rival = nullptr;
  /// For a replacement, the vanished instances of its template; for a new kernel, all. Null if none.
  std::shared_ptr<const Relatives> relatives;

  bool is_new() const { return kind <= Kind::guess; }
  /// Whether the kernel takes the row's place.
  bool continues() const { return kind >= Kind::replacement; }
};

struct PairingOptions {
  const BaselinePolicy& policy;
  std::function<Absence(const BaselineRow&)> absence_of = [](const BaselineRow&) {
    return Absence::left_source;
  };
  bool sees_one_command = false; ///< So a row that seems the likeliest may be taken by a kernel elsewhere.
};

struct Pairing {
  std::vector<Match> matches; ///< One for each present row.
  Rows vanished;              ///< The earlier rows whose kernels are gone, and that none continues.
};

/// Pairs the rows of one variant, toolkit and architecture. A row with an unchanged name keeps its own. The
/// rest are taken in the order of their likeness, the most alike first; see likeness.hpp.
Pairing pair_rows(const Rows& earlier, const Rows& present, const PairingOptions& options);

} // namespace kb
