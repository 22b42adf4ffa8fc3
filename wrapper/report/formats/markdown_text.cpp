#include "report/formats/markdown_text.hpp"

#include "sys/text.hpp"

#include <algorithm>

// Backslashes would stop the markup, but GitHub finds @names, #numbers and :emoji: in the rendered text. It
// leaves only code alone.

namespace kb {

namespace {

constexpr std::size_t k_longest_cell_text = 800;

std::string one_short_line(std::string_view text) {
  if (text.size() <= k_longest_cell_text) {
    return printable(text);
  }
  std::size_t end = k_longest_cell_text;
  while (end > 0 && (text[end] & 0xC0) == 0x80) {
    --end;
  }
  return printable(text.substr(0, end)) + "…";
}

bool is_inert(std::string_view word) {
  const bool is_figure = is_digit(word.front()) && is_digit(word.back());
  return std::ranges::all_of(word, [&](char c) {
    return (is_word(c) && c != '_') || (c & 0x80) != 0 || contains("-+=%'\"(),;?/`", {&c, 1}) ||
           (c == '.' && is_figure);
  });
}

std::string code_span(std::string_view text) {
  std::string fence = "`";
  while (contains(text, fence)) {
    fence += '`';
  }
  return sprint("{0}{1}{2}{1}{0}", fence, fence.size() > 1 ? " " : "", replace_all(text, "|", "\\|"));
}

/// A name such as f(float*, int) is one word, though it has blanks.
std::vector<std::string_view> words_of(std::string_view line) {
  std::vector<std::string_view> words;
  std::ptrdiff_t open = 0;
  for (const std::string_view word : split(line, ' ')) {
    const bool in_name = open > 0;
    if (in_name) {
      words.back() = {words.back().begin(), word.end()};
    } else {
      words.push_back(word);
    }
    const auto count = [&](char c) { return std::ranges::count(word, c); };
    open = in_name || is_word(word[0])
               ? std::max<std::ptrdiff_t>(open + count('(') + count('<') - count(')') - count('>'), 0)
               : 0;
  }
  return words;
}

} // namespace

std::string markdown_code(std::string_view text) {
  const std::string line = one_short_line(text);
  return trim(line).empty() ? "" : code_span(line);
}

std::string markdown_prose(std::string_view text) {
  const std::string line = one_short_line(text);
  std::vector<std::string> words;
  for (const std::string_view word : words_of(line)) {
    const std::string_view stem = word.substr(0, word.find_last_not_of(".,:;") + 1);
    const std::string_view punctuation = word.substr(stem.size());
    if (word == "->") {
      words.emplace_back("→");
    } else if (stem.empty() || is_inert(stem)) {
      words.push_back(replace_all(word, "`", "\\`"));
    } else {
      words.push_back(code_span(stem).append(punctuation));
    }
  }
  return join(words, " ");
}

} // namespace kb
