#include "budget/toml_values.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

namespace kb::toml_values {

namespace {

constexpr std::string_view k_may_be_empty[] = {"excuse", "forbid", "require", "allow"};

std::string quoted_list(const Words& words) {
  std::string text;
  for (const std::string_view& word : words) {
    text += sprint("{}\"{}\"", text.empty() ? "" : &word == &words.back() ? " or " : ", ", word);
  }
  return text;
}

/// A number, and the `suffix` after it.
Amount leading_number(const std::string& text, std::string& suffix) {
  double value = 0;
  const auto [end, error] =
      std::from_chars(text.data(), text.data() + text.size(), value, std::chars_format::fixed);
  suffix = trim(end);
  return error == std::errc{} ? Amount(value) : Amount();
}

bool is_whole(double value) {
  return value >= 0 && value <= static_cast<double>(k_max_figure) && value == std::floor(value);
}

/// Sizes are binary whether written KiB or KB, as in NVIDIA's manuals.
Amount bytes_in(std::string_view unit) {
  if (unit.empty() || unit == "b" || unit == "byte" || unit == "bytes") {
    return 1;
  }
  const bool known = unit.size() == 1 || unit.substr(1) == "b" || unit.substr(1) == "ib";
  return known && unit[0] == 'k' ? Amount(1024) : known && unit[0] == 'm' ? Amount(1024 * 1024) : Amount();
}

} // namespace

const toml::table& table_of(const Entry& entry) {
  if (!entry.node.is_table()) {
    entry.expected(entry.key == "tolerance" ? "a table, such as { stack = 16 }"
                                            : sprint("a table: write [{}]", entry.key));
  }
  return *entry.node.as_table();
}

std::string text_of(const Entry& entry) {
  if (!entry.node.is_string() || trim(entry.node.as_string()->get()).empty()) {
    entry.expected("a string in quotes, and not an empty one");
  }
  return entry.node.as_string()->get();
}

void for_each_value(const Entry& entry, const std::function<void(const Entry&)>& visit) {
  if (!entry.node.is_array()) {
    visit(entry);
    return;
  }
  if (entry.node.as_array()->empty() && std::ranges::count(k_may_be_empty, entry.key) == 0) {
    entry.expected("a list with at least one entry");
  }
  for (const toml::node& node : *entry.node.as_array()) {
    visit({entry.key, node, node.source().begin.line});
  }
}

std::size_t choice_of(const Entry& entry, const Words& choices) {
  const auto found = std::ranges::find(choices, entry.lower_text().value_or(""));
  if (found == choices.end()) {
    entry.expected(quoted_list(choices));
  }
  return static_cast<std::size_t>(found - choices.begin());
}

Level level_of(const Entry& entry, std::string_view word_to_allow) {
  if (entry.lower_text() == "warn" || entry.lower_text() == "warning") {
    return Level::warn;
  }
  Words choices{"error", entry.key == "severity" ? "warning" : "warn", word_to_allow};
  std::erase(choices, "");
  return choice_of(entry, choices) == 0 ? Level::error : Level::allow;
}

Amount number_of(const Entry& entry, std::string& suffix) {
  if (const auto text = entry.lower_text()) {
    return leading_number(*text, suffix);
  }
  return entry.node.is_number() ? entry.node.value<double>() : Amount();
}

double amount_of(const Entry& entry, Unit unit, std::string_view alternative) {
  std::string suffix;
  const Amount number = number_of(entry, suffix);
  const Amount factor = unit == Unit::bytes ? bytes_in(suffix) : Amount(1);
  const double value = number && factor ? *number * *factor : -1;
  if (unit == Unit::percent && !(value >= 0 && value <= 100 && (suffix.empty() || suffix == "%"))) {
    entry.expected(sprint("a number of per cent, from 0 to 100{}", alternative));
  }
  if (unit == Unit::percent && value > 0 && value < 1) {
    entry.expected(sprint("in per cent: write {} rather than {}", value * 100, value));
  }
  const bool whole = is_whole(value);
  if (unit == Unit::bytes && !whole) {
    entry.expected(sprint("a whole number of bytes, or a size such as \"32 KiB\"{}", alternative));
  }
  if (unit == Unit::count && (!whole || entry.node.is_string())) {
    entry.expected(sprint("a whole number of zero or more, without quotes{}", alternative));
  }
  return value;
}

Amount limit_of(const Entry& entry, Unit unit) {
  return entry.lower_text() == "none" ? Amount() : amount_of(entry, unit, ", or \"none\"");
}

Figure size_in(std::string_view text) {
  std::string unit;
  const Amount number = leading_number(lowercase(trim(text)), unit);
  const Amount factor = bytes_in(unit);
  return number && factor && is_whole(*number * *factor) ? Figure(*number * *factor) : Figure();
}

} // namespace kb::toml_values
