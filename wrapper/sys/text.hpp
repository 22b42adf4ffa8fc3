#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace kb {

std::string vsprint(fmt::string_view pattern, fmt::format_args args);

/// fmt::format, with fmt's formatting code compiled in one file rather than in every caller.
template <class... Args>
std::string sprint(fmt::format_string<const Args&...> pattern, const Args&... args) {
#if FMT_VERSION >= 100000
  return vsprint(pattern.get(), fmt::make_format_args(args...));
#else
  return vsprint(pattern, fmt::make_format_args(args...));
#endif
}

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

inline bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

inline bool is_blank(char c) {
  return c == ' ' || (c >= '\t' && c <= '\r');
}

/// A letter, a digit or an underscore.
inline bool is_word(char c) {
  return is_digit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

/// Drops `prefix` from `text` and says whether it was there.
inline bool consume(std::string_view& text, std::string_view prefix) {
  const bool found = text.starts_with(prefix);
  text.remove_prefix(found ? prefix.size() : 0);
  return found;
}

/// Drops a leading decimal integer from `text` and returns it.
std::optional<std::int64_t> consume_integer(std::string_view& text);
/// The value of `text` if all of it is a decimal integer.
std::optional<std::int64_t> parse_integer(std::string_view text);

inline std::string_view trim(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) {
    text.remove_prefix(1);
  }
  while (!text.empty() && is_blank(text.back())) {
    text.remove_suffix(1);
  }
  return text;
}

std::string_view without_bom(std::string_view text);
bool looks_like_utf16(std::string_view start);
/// Refuses a file that starts as UTF-16 does, which is how Windows PowerShell saves text.
void require_utf8(std::string_view start, std::string_view name);
std::string lowercase(std::string_view text);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);
/// The pieces between separators, without the empty ones.
std::vector<std::string_view> split(std::string_view text, char separator);
std::string join(std::span<const std::string> parts, std::string_view separator);

/// "1 kernel", "2 kernels".
std::string count_of(std::int64_t count, std::string_view noun);
/// One word for a POSIX shell; quoted only if it needs to be.
std::string shell_quote(std::string_view word);
/// `text` with control characters replaced, so that it stays one harmless line on a terminal.
std::string printable(std::string_view text);
/// The same for text of several lines: line feeds and tabs stay.
std::string printable_lines(std::string_view text);
/// The choice with the smallest edit distance from `word`.
std::string_view nearest(std::string_view word, std::span<const std::string_view> choices);

} // namespace kb
