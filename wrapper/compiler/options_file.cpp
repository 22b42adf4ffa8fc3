#include "compiler/options_file.hpp"

#include "sys/text.hpp"

#include <utility>

namespace kb {

Argv split_options(std::string_view text, bool single_quotes) {
  Argv words;
  bool in_word = false;
  char quote = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (quote == 0 && is_blank(c)) {
      in_word = false;
      continue;
    }
    if (!std::exchange(in_word, true)) {
      words.emplace_back();
    }
    if (c == '\\' && i + 1 < text.size()) {
      words.back() += text[++i];
    } else if (quote != 0 && c == quote) {
      quote = 0;
    } else if (quote == 0 && (c == '"' || (single_quotes && c == '\''))) {
      quote = c;
    } else {
      words.back() += c;
    }
  }
  return words;
}

Argv split_flags_variable(std::string_view text) {
  Argv words;
  bool in_word = false;
  bool quoted = false;
  for (const char c : text) {
    if (!quoted && is_blank(c)) {
      in_word = false;
      continue;
    }
    if (!std::exchange(in_word, true)) {
      words.emplace_back();
    }
    words.back() += c;
    quoted = c == '"' ? !quoted : quoted;
  }
  return words;
}

} // namespace kb
