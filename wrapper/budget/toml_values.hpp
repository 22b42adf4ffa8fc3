#pragma once

#include "baseline/policy.hpp"
#include "sys/text.hpp"

#define TOML_ENABLE_FORMATTERS 0
#include <toml++/toml.h>

// The kinds of value that a budget file has. Each reader throws a Problem that says what it expected.

namespace kb::toml_values {

using Words = std::vector<std::string_view>;

constexpr std::string_view k_no_break_space = "\xC2\xA0"; // It comes with text pasted from a web page.

/// A problem at a line of the file; parse_budget() adds the file's name.
struct Problem {
  std::int64_t line;
  std::string text;
};

/// A key and its value.
struct Entry {
  std::string_view key;
  const toml::node& node;
  std::int64_t line;

  [[noreturn]] void expected(std::string_view what) const {
    throw Problem{line, sprint("'{}' should be {}", key, what)};
  }
  std::optional<std::string> lower_text() const {
    return node.is_string()
               ? std::optional(lowercase(trim(replace_all(node.as_string()->get(), k_no_break_space, " "))))
               : std::nullopt;
  }
};

const toml::table& table_of(const Entry& entry);
std::string text_of(const Entry& entry);
/// One value, or each of a list.
void for_each_value(const Entry& entry, const std::function<void(const Entry&)>& visit);
/// The place of the value among `choices`.
std::size_t choice_of(const Entry& entry, const Words& choices);
/// An error or a warning; or neither, if the key has a word for that.
Level level_of(const Entry& entry, std::string_view word_to_allow = "");
/// A number, bare or in quotes, and the `suffix` after it.
Amount number_of(const Entry& entry, std::string& suffix);
/// `alternative` ends the message, and says what else the key takes.
double amount_of(const Entry& entry, Unit unit, std::string_view alternative);
/// Empty for "none".
Amount limit_of(const Entry& entry, Unit unit);

/// Bytes, or a size such as "32 KiB"; empty if it is neither.
Figure size_in(std::string_view text);

} // namespace kb::toml_values
