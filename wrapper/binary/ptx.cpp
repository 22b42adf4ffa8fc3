#include "binary/ptx.hpp"

#include "sys/error.hpp"

#include <algorithm>

namespace kb::binary {

namespace {

void skip_past(std::string_view& text, std::string_view end) {
  const std::size_t at = text.find(end);
  text.remove_prefix(at == std::string_view::npos ? text.size() : at + end.size());
}

/// Drops the next word from `text`, with the blanks, commas and comments before it.
std::string_view take_ptx_word(std::string_view& text) {
  while (!text.empty()) {
    if (consume(text, "//")) {
      skip_past(text, "\n");
    } else if (consume(text, "/*")) {
      skip_past(text, "*/");
    } else if (is_blank(text[0]) || text[0] == ',') {
      text.remove_prefix(1);
    } else {
      break;
    }
  }
  const auto end = std::ranges::find_if(text, [](char c) { return !is_word(c) && c != '.'; });
  const std::string_view word(text.begin(), end);
  text.remove_prefix(word.size());
  return word;
}

} // namespace

bool is_ptx(std::string_view text) {
  text = without_bom(text);
  return take_ptx_word(text) == ".version";
}

Arch ptx_target(std::string_view text) {
  text = without_bom(text);
  take_ptx_word(text); // .version
  take_ptx_word(text); // Its number.
  if (take_ptx_word(text) == ".target") {
    // Options such as `debug` may come first.
    for (auto word = take_ptx_word(text); !word.empty() && word[0] != '.'; word = take_ptx_word(text)) {
      if (const std::optional<Arch> arch = parse_arch(word)) {
        return *arch;
      }
    }
  }
  throw Error("its PTX names no architecture; `.target sm_XX` must follow `.version`");
}

std::string_view plain_ptx(std::string_view text) {
  return without_bom(text.substr(0, text.find('\0')));
}

} // namespace kb::binary
