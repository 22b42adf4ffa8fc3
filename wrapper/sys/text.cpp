#include "sys/text.hpp"

#include "sys/error.hpp"

#include <algorithm>
#include <charconv>
#include <numeric>

namespace kb {

namespace {

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char c : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t above = row[j];
      // A substitution costs two, so that an abbreviation ("regs") is nearest to its long form.
      row[j] = std::min({above + 1, row[j - 1] + 1, diagonal + (c == b[j - 1] ? 0 : 2)});
      diagonal = above;
    }
  }
  return row.back();
}

} // namespace

std::string vsprint(fmt::string_view pattern, fmt::format_args args) {
  return fmt::vformat(pattern, args);
}

std::optional<std::int64_t> consume_integer(std::string_view& text) {
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{}) {
    return std::nullopt;
  }
  text.remove_prefix(static_cast<std::size_t>(end - text.data()));
  return value;
}

std::optional<std::int64_t> parse_integer(std::string_view text) {
  const auto value = consume_integer(text);
  return text.empty() ? value : std::nullopt;
}

std::string_view without_bom(std::string_view text) {
  consume(text, "\xEF\xBB\xBF");
  return text;
}

bool looks_like_utf16(std::string_view start) {
  return start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF") || start.substr(0, 2).find('\0') < 2;
}

void require_utf8(std::string_view start, std::string_view name) {
  if (looks_like_utf16(start)) {
    throw Error(
        "{}: this is UTF-16 or not text; convert it with `iconv -f UTF-16 -t UTF-8`, or in PowerShell save "
        "it with `Out-File -Encoding utf8`",
        name);
  }
}

std::string lowercase(std::string_view text) {
  std::string result(text);
  for (char& c : result) {
    c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  }
  return result;
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  result.reserve(text.size());
  for (auto at = text.find(from); at != std::string_view::npos; at = text.find(from)) {
    result.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  result += text;
  return result;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  while (!text.empty()) {
    const std::size_t end = std::min(text.find(separator), text.size());
    if (end > 0) {
      pieces.push_back(text.substr(0, end));
    }
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return pieces;
}

std::string join(std::span<const std::string> parts, std::string_view separator) {
  std::string result;
  for (const std::string& part : parts) {
    result.append(&part == parts.data() ? "" : separator).append(part);
  }
  return result;
}

std::string count_of(std::int64_t count, std::string_view noun) {
  return sprint("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string shell_quote(std::string_view word) {
  const auto plain = [](char c) { return is_word(c) || contains("-./=:,+@%", std::string_view(&c, 1)); };
  if (!word.empty() && std::ranges::all_of(word, plain)) {
    return std::string(word);
  }
  return sprint("'{}'", replace_all(word, "'", "'\\''"));
}

namespace {

std::string without_controls(std::string_view text, std::string_view kept) {
  std::string result;
  result.reserve(text.size());
  for (std::size_t i = 0; i < text.size(); ++i) {
    const auto byte = static_cast<unsigned char>(text[i]);
    // U+0080 to U+009F are control characters too; one of them starts an escape sequence.
    const bool starts_c1 = byte == 0xC2 && i + 1 < text.size() && (text[i + 1] & 0xE0) == 0x80;
    const bool is_control = byte < 0x20 || byte == 0x7f || starts_c1;
    result += is_control && !contains(kept, text.substr(i, 1)) ? ' ' : text[i];
    i += starts_c1 ? 1 : 0;
  }
  return result;
}

} // namespace

std::string printable(std::string_view text) {
  return without_controls(text, "");
}

std::string printable_lines(std::string_view text) {
  return without_controls(text, "\n\t");
}

std::string_view nearest(std::string_view word, std::span<const std::string_view> choices) {
  const std::string wanted = lowercase(word.substr(0, 64));
  return *std::ranges::min_element(choices, {},
                                   [&](std::string_view choice) { return edit_distance(wanted, choice); });
}

} // namespace kb
