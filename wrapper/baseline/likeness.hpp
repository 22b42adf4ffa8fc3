#pragma once

#include "baseline/pairing.hpp"
#include "baseline/signature.hpp"

// The one measure of how likely an earlier row and a present one are to be the same kernel.

namespace kb {

/// What is compared of a row, worked out once.
struct Traits {
  explicit Traits(const BaselineRow& of, Absence meaning = Absence::nothing);

  const BaselineRow* row;
  Absence absence;
  std::string group;  ///< The name without its numbers.
  std::string family; ///< And without its parameters.
  std::string base;   ///< "ns::gemm"
  std::string bare;   ///< "gemm"
  Arguments arguments;
  std::string parameters;
  std::vector<std::string> words; ///< Those of the bare name that tell something.
  std::string figures;            ///< Equal texts are equal figures.
  std::int64_t cost = 0;          ///< Zero if its hazards are unknown.
  std::size_t group_size = 0;     ///< Of its side's unpaired rows, those with its source and group.
};

/// How the names of two rows are related, from the weakest.
enum class Kinship : std::uint8_t {
  none,
  resembles,        ///< Another name, but enough in common for a guess.
  renamed,          ///< Another name, and the same code.
  other_values,     ///< k<256> and k<128>
  more_arguments,   ///< k<256> and k<256, true>, either way round; or another namespace.
  other_parameters, ///< k(int) and k(long)
  same_name,        ///< But for a lambda's number, or the source.
};

/// The greater is more alike. The fields count in this order.
struct Likeness {
  Match::Kind kind = Match::Kind::none;
  Kinship kinship = Kinship::none;
  bool same_source = false;
  std::size_t shared_path = 0; ///< The characters in which their sources end alike.
  bool same_tiles = false;
  bool same_code = false;
  bool same_number = false;     ///< In a group that has kept its size.
  std::size_t shared_parts = 0; ///< Of their template arguments, and their parameters as one more.
  bool same_figures = false;
  int rarity = 0; ///< Less for each instance that could have grown out of the earlier row.
  bool is_no_worse = false;
  double closeness = 0; ///< Of their registers.

  auto operator<=>(const Likeness&) const = default;
  /// Whether the names and places of another pair fit just as well.
  bool ties_by_name(const Likeness& other) const;
};

Likeness likeness_of(const Traits& before, const Traits& after, const BaselinePolicy& policy);

} // namespace kb
