#include "model/hazard.hpp"

#include "sys/text.hpp"

#include <algorithm>

namespace kb {
namespace {

constexpr std::int64_t k_max_hazard_weight = 99;
constexpr std::int64_t k_max_hazard_version = 1'000'000;

std::optional<std::int64_t> parse_up_to(std::string_view text, std::int64_t most) {
  const auto number = parse_integer(text);
  return number && *number >= 0 && *number <= most ? number : std::nullopt;
}

/// Takes one "key:number", and says whether it had that form.
bool add_summary_field(HazardSummary& summary, std::string_view field) {
  const auto colon = field.find(':');
  const auto key = field.substr(0, colon);
  if (colon == std::string_view::npos || key.empty() || !std::ranges::all_of(key, is_word)) {
    return false;
  }
  const bool is_cost = key == "cost";
  const auto number = parse_up_to(field.substr(colon + 1), is_cost ? k_max_figure : k_max_hazard_weight);
  if (!number) {
    return false;
  }
  if (is_cost) {
    summary.cost = *number;
  } else if (*number > 0) {
    summary.entries.push_back({std::string(key), static_cast<int>(*number)});
  }
  return true;
}

} // namespace

int HazardSummary::weight_of(std::string_view cause) const {
  const auto entry = std::ranges::find(entries, cause, &Entry::cause);
  return entry == entries.end() ? 0 : entry->weight;
}

const Hazard* Hazards::find(std::string_view cause) const {
  const auto hazard = std::ranges::find(found, cause, &Hazard::cause);
  return hazard == found.end() ? nullptr : &*hazard;
}

std::string to_text(const HazardSummary& summary) {
  std::string text = sprint("v{},cost:{}", summary.version, summary.cost);
  for (const auto& entry : summary.entries) {
    text += sprint(",{}:{}", entry.cause, entry.weight);
  }
  return text;
}

std::optional<HazardSummary> parse_hazard_summary(std::string_view text) {
  if (!consume(text, "v")) {
    return std::nullopt;
  }
  const auto version_text = text.substr(0, text.find(','));
  const auto version = parse_up_to(version_text, k_max_hazard_version);
  if (!version) {
    return std::nullopt;
  }
  HazardSummary summary{.version = static_cast<int>(*version)};
  text.remove_prefix(version_text.size());
  for (const std::string_view field : split(text, ',')) {
    if (!add_summary_field(summary, field)) {
      return std::nullopt;
    }
  }
  std::ranges::sort(summary.entries, {}, &HazardSummary::Entry::cause);
  const auto repeated = std::ranges::adjacent_find(summary.entries, {}, &HazardSummary::Entry::cause);
  return repeated == summary.entries.end() ? std::optional(std::move(summary)) : std::nullopt;
}

} // namespace kb
