#include "baseline/likeness.hpp"

#include "baseline/comparison.hpp"
#include "sys/text.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>

namespace kb {

namespace {

constexpr int k_enough_evidence = 2;
/// Unrelated kernels often share a short list of parameters, but seldom one this long.
constexpr std::size_t k_telling_parameters = 4;
constexpr std::size_t k_shortest_word = 3;
constexpr std::string_view k_filler_words[] = {"kernel", "cuda", "gpu", "device", "impl", "triton", "fused"};

/// "blurRows_kernel2" gives "blur" and "rows".
std::vector<std::string> telling_words(std::string_view name) {
  std::vector<std::string> words(1);
  bool follows_lower_case = false;
  for (const unsigned char c : name) {
    if (std::isalpha(c) == 0 || (follows_lower_case && std::isupper(c) != 0)) {
      words.emplace_back();
    }
    if (std::isalpha(c) != 0) {
      words.back() += static_cast<char>(std::tolower(c));
    }
    follows_lower_case = std::islower(c) != 0;
  }
  std::erase_if(words, [](const std::string& word) {
    return word.size() < k_shortest_word || std::ranges::count(k_filler_words, word) > 0;
  });
  return words;
}

double figure_in(const Traits& traits, MetricId id) {
  return traits.row->figures[id].value.value_or(-1);
}

bool has_same_figures(const Traits& before, const Traits& after) {
  if (before.row->provisional != after.row->provisional) {
    // Nothing else is settled before the link.
    return figure_in(before, MetricId::spill_bytes) == figure_in(after, MetricId::spill_bytes);
  }
  return before.figures == after.figures &&
         (before.cost == 0 || after.cost == 0 || model_same_code(before.row->hazards, after.row->hazards));
}

/// Equal registers are common. To prove a rename it takes equal hazards and modelled cost too or, where those
/// are unknown, spills.
bool proves_rename(const Traits& before, const Traits& after) {
  const bool has_costs =
      before.cost > 0 && after.cost > 0 && before.row->provisional == after.row->provisional;
  return has_same_figures(before, after) && (has_costs || figure_in(after, MetricId::spill_bytes) > 0);
}

bool resembles(const Traits& before, const Traits& after) {
  int evidence = std::ranges::find_first_of(before.words, after.words) != before.words.end() ? 1 : 0;
  if (!before.parameters.empty() && before.parameters == after.parameters) {
    evidence += items_of(before.parameters).size() >= k_telling_parameters ? 2 : 1;
  }
  evidence += !before.arguments.empty() && before.arguments == after.arguments ? 1 : 0;
  const auto [least, most] = std::minmax(before.cost, after.cost);
  evidence += least > 0 && most - least <= least / 2 ? 1 : 0;
  return before.bare == after.bare || evidence >= k_enough_evidence;
}

/// Whether the shorter list is the longer with some left out.
bool differ_by_insertion(const Arguments& one, const Arguments& other) {
  const auto& [shorter, longer] = one.size() < other.size() ? std::tie(one, other) : std::tie(other, one);
  auto wanted = shorter.begin();
  for (const std::string& argument : longer) {
    wanted += wanted != shorter.end() && *wanted == argument ? 1 : 0;
  }
  return wanted == shorter.end();
}

Kinship kinship_of(const Traits& before, const Traits& after) {
  if (before.family == after.family) {
    return before.group == after.group ? Kinship::same_name : Kinship::other_parameters;
  }
  if (before.base == after.base) {
    return differ_by_insertion(before.arguments, after.arguments) ? Kinship::more_arguments
                                                                  : Kinship::other_values;
  }
  if (before.bare == after.bare && before.arguments == after.arguments &&
      before.parameters == after.parameters) {
    return Kinship::more_arguments;
  }
  if (proves_rename(before, after)) {
    return Kinship::renamed;
  }
  return resembles(before, after) ? Kinship::resembles : Kinship::none;
}

/// How sure a pair of that likeness is.
Match::Kind kind_of(const Likeness& likeness, const Traits& before, const Traits& after) {
  using enum Match::Kind;
  if (before.absence == Absence::nothing) {
    const bool is_its_own =
        likeness.kinship == Kinship::same_name && likeness.same_source && likeness.same_tiles;
    return is_its_own ? sure : likeness.kinship >= Kinship::other_parameters ? possible : none;
  }
  // Between two sources that both live on, a weak likeness is more likely chance than a move.
  const bool is_in_place = likeness.same_source || before.absence == Absence::source_gone;
  switch (likeness.kinship) {
  case Kinship::none:
    return none;
  case Kinship::resembles:
    return is_in_place ? guess : none;
  case Kinship::other_values:
    return is_in_place ? replacement : proves_rename(before, after) ? sure : none;
  default:
    return sure;
  }
}

std::size_t count_shared_parts(const Traits& before, const Traits& after) {
  std::size_t count = before.parameters == after.parameters ? 1 : 0;
  for (std::size_t i = 0; i < after.arguments.size(); ++i) {
    // One in its old place counts twice.
    count += std::ranges::find(before.arguments, after.arguments[i]) != before.arguments.end() ? 1 : 0;
    count += before.arguments.size() == after.arguments.size() && before.arguments[i] == after.arguments[i]
                 ? 1
                 : 0;
  }
  return count;
}

} // namespace

Traits::Traits(const BaselineRow& of, Absence meaning)
    : row(&of), absence(meaning), group(without_lambda_numbers(of.name)),
      family(without_parameters(of.name)) {
  const Signature name = signature_of(group);
  base = name.base;
  bare = name.bare;
  arguments = inner_arguments(without_namespaces(name.arguments));
  parameters = without_namespaces(name.parameters);
  words = telling_words(bare);
  for (const Metric& metric : metrics()) {
    figures += metric.ratcheted ? sprint("{} ", figure_in(*this, metric.id)) : "";
  }
  const std::vector<HazardSummary> summaries = current_summaries(of.hazards);
  cost = summaries.empty() || summaries[0].guessed.empty()
             ? 0
             : static_cast<std::int64_t>(std::min(summaries[0].guessed[0].cycles, 1e18));
}

bool Likeness::ties_by_name(const Likeness& other) const {
  const auto by_name = [](const Likeness& each) {
    return std::tie(each.kind, each.kinship, each.same_source, each.shared_path, each.same_tiles,
                    each.same_number);
  };
  return by_name(*this) == by_name(other);
}

Likeness likeness_of(const Traits& before, const Traits& after, const BaselinePolicy& policy) {
  const BaselineRow& old_row = *before.row;
  const BaselineRow& new_row = *after.row;
  Likeness likeness{.kinship = old_row.is_function == new_row.is_function ? kinship_of(before, after)
                                                                          : Kinship::none,
                    // A row made from a log or a binary stands for its namesake in every source.
                    .same_source = old_row.source == new_row.source || old_row.source.empty(),
                    .same_tiles = old_row.tiles == new_row.tiles || old_row.tiles.empty()};
  likeness.kind = kind_of(likeness, before, after);
  if (likeness.kind == Match::Kind::none) {
    return {};
  }
  const auto differing = std::mismatch(old_row.source.rbegin(), old_row.source.rend(),
                                       new_row.source.rbegin(), new_row.source.rend());
  likeness.shared_path = static_cast<std::size_t>(differing.first - old_row.source.rbegin());
  likeness.same_figures = has_same_figures(before, after);
  const bool has_digests = !old_row.digest.empty() && !new_row.digest.empty();
  likeness.same_code = has_digests ? old_row.digest == new_row.digest
                                   : likeness.same_figures && likeness.kinship >= Kinship::other_parameters;
  likeness.same_number =
      is_numbered(new_row) && old_row.name == new_row.name && before.group_size == after.group_size;
  likeness.shared_parts = count_shared_parts(before, after);
  likeness.is_no_worse = likeness.same_figures || !is_worse(old_row, new_row, policy);
  likeness.closeness =
      -std::abs(figure_in(before, MetricId::registers) - figure_in(after, MetricId::registers));
  return likeness;
}

} // namespace kb
