#include "model/hazard.hpp"

#include "sys/text.hpp"

#include <algorithm>
#include <charconv>

namespace kb {
namespace {

constexpr std::int64_t k_max_hazard_weight = 99;
constexpr std::int64_t k_max_hazard_version = 1'000'000;

std::optional<std::int64_t> parse_up_to(std::string_view text, std::int64_t most) {
  const auto number = parse_integer(text);
  return number && *number >= 0 && *number <= most ? number : std::nullopt;
}

constexpr std::string_view k_known_prefix = "known_";

/// "1500/256/128". The first version had only the cycles.
std::optional<Estimate> parse_estimate(Guess guess, std::string_view text) {
  constexpr std::size_t k_longest_number = 16;
  Estimate estimate = {guess};
  for (double* figure : {&estimate.cycles, &estimate.bytes_in, &estimate.bytes_out}) {
    const std::string_view number = text.substr(0, text.find('/'));
    const auto [end, error] = std::from_chars(number.begin(), number.end(), *figure);
    if (error != std::errc() || end != number.end() || number.size() > k_longest_number ||
        !is_digit(number[0])) {
      return std::nullopt;
    }
    text.remove_prefix(number.size());
    if (!consume(text, "/")) {
      return estimate;
    }
  }
  return std::nullopt;
}

/// Takes one "key:value", and says whether it had that form.
bool add_summary_field(HazardSummary& summary, std::string_view field) {
  const auto colon = field.find(':');
  const auto key = field.substr(0, colon);
  if (colon == std::string_view::npos || key.empty() || !std::ranges::all_of(key, is_word)) {
    return false;
  }
  const std::string_view value = field.substr(colon + 1);
  std::string_view guess_key = key;
  std::vector<Estimate>& estimates = consume(guess_key, k_known_prefix) ? summary.known : summary.guessed;
  if (const auto* guess = std::ranges::find(k_guess_keys, guess_key); guess != k_guess_keys.end()) {
    const std::optional<Estimate> estimate =
        parse_estimate(static_cast<Guess>(guess - k_guess_keys.begin()), value);
    estimates.push_back(estimate.value_or(Estimate()));
    return estimate.has_value();
  }
  if (key == "launch") {
    summary.launch = value;
    return !value.empty() && std::ranges::all_of(value, is_word);
  }
  const auto number = parse_up_to(value, k_max_hazard_weight);
  if (key == "warps") {
    summary.warps = number.value_or(0);
  } else if (number > 0) {
    summary.entries.push_back({std::string(key), static_cast<int>(*number)});
  }
  return number.has_value();
}

std::string estimates_text(const std::vector<Estimate>& estimates, std::string_view prefix) {
  std::string text;
  for (const Estimate& estimate : estimates) {
    text +=
        sprint(",{}{}:{:g}", prefix, k_guess_keys[static_cast<std::size_t>(estimate.guess)], estimate.cycles);
    if (estimate.bytes_in + estimate.bytes_out > 0) {
      text += sprint("/{:g}/{:g}", estimate.bytes_in, estimate.bytes_out);
    }
  }
  return text;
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
  std::string text = sprint("v{}{}", summary.version, estimates_text(summary.guessed, ""));
  if (!summary.launch.empty()) {
    text += sprint(",launch:{}{}", summary.launch, estimates_text(summary.known, k_known_prefix));
  }
  if (summary.warps > 0) {
    text += sprint(",warps:{}", summary.warps);
  }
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
