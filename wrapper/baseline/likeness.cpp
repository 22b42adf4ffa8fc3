#include "baseline/likeness.hpp"

#include "baseline/growth.hpp"
#include "baseline/hazard_changes.hpp"
#include "baseline/signature.hpp"
#include "sys/text.hpp"

#include <algorithm>
#include <cctype>

namespace kb {

namespace {

constexpr int k_enough_evidence = 2;
/// Unrelated kernels often share a short list of parameters, but seldom one this long.
constexpr std::size_t k_telling_parameters = 4;
constexpr std::size_t k_shortest_word = 3;
constexpr std::string_view k_filler_words[] = {"kernel", "cuda", "gpu", "device", "impl"};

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

bool share_a_word(std::string_view a, std::string_view b) {
  const std::vector<std::string> words = telling_words(a);
  return std::ranges::find_first_of(words, telling_words(b)) != words.end();
}

/// Within a half of each other.
bool has_similar_cost(const BaselineRow& before, const BaselineRow& after) {
  const std::vector<HazardSummary> earlier = current_summaries(before.hazards);
  const std::vector<HazardSummary> now = current_summaries(after.hazards);
  if (earlier.empty() || now.empty()) {
    return false;
  }
  const auto [least, most] = std::minmax(earlier[0].cost, now[0].cost);
  return most - least <= least / 2;
}

} // namespace

std::pair<Amount, Amount> severity_of(const BaselineRow& row) {
  return {row.figures[MetricId::spill_bytes].value, row.figures[MetricId::registers].value};
}

std::string spills_key(const BaselineRow& row) {
  return sprint("{} {}", row.figures[MetricId::spill_stores].value.value_or(-1),
                row.figures[MetricId::spill_loads].value.value_or(-1));
}

std::string resources_key(const BaselineRow& row) {
  return sprint("{} {} {}", spills_key(row), row.figures[MetricId::registers].value.value_or(-1),
                row.figures[MetricId::shared_memory].value.value_or(-1));
}

bool has_same_code(const BaselineRow& before, const BaselineRow& after) {
  const bool spills_alike =
      after.figures[MetricId::spill_bytes].value > 0 && spills_key(before) == spills_key(after);
  if (before.provisional != after.provisional) {
    return spills_alike; // Nothing else is settled before the link.
  }
  if (!changes_between(before, after, {}).empty()) {
    return false;
  }
  if (current_summaries(before.hazards).empty() || current_summaries(after.hazards).empty()) {
    return spills_alike;
  }
  return std::ranges::find_first_of(before.hazards, after.hazards) != before.hazards.end();
}

int rename_evidence(const BaselineRow& before, const BaselineRow& after) {
  const Signature old_name = signature_of(before.name);
  const Signature new_name = signature_of(after.name);
  int evidence = share_a_word(old_name.bare, new_name.bare) ? 1 : 0;
  if (!old_name.parameters.empty() && old_name.parameters == new_name.parameters) {
    evidence += items_of(old_name.parameters).size() >= k_telling_parameters ? 2 : 1;
  }
  evidence += has_similar_cost(before, after) ? 1 : 0;
  return evidence >= k_enough_evidence ? evidence : 0;
}

} // namespace kb
