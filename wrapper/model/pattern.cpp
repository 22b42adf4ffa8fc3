#include "model/pattern.hpp"

#include "sys/hash.hpp"
#include "sys/text.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <cstring>

namespace kb {

namespace {

/// Bounds the work for one name; real ones have a handful.
constexpr std::size_t k_max_scopes = 32;

/// Drops blanks, the suffixes of integers, and the casts that some tools print before them: "(int)128".
std::string squeeze(std::string_view text) {
  std::string result;
  result.reserve(text.size());
  for (std::size_t i = 0; i < text.size();) {
    if (!is_word(text[i])) {
      if (!is_blank(text[i])) {
        result += text[i];
      }
      ++i;
      continue;
    }
    const std::size_t start = i;
    while (i < text.size() && is_word(text[i])) {
      ++i;
    }
    std::string_view word = text.substr(start, i - start);
    if (is_digit(word[0]) && word.find_first_not_of("0123456789uUlL") == std::string_view::npos) {
      word = word.substr(0, word.find_first_of("uUlL"));
      for (const std::string_view cast : {"(int)", "(unsignedint)", "(long)", "(unsignedlong)"}) {
        if (result.ends_with(cast)) {
          result.erase(result.rfind('('));
        }
      }
    }
    result += word;
  }
  return result;
}

/// People write "const float", demanglers "float const".
std::string with_const_last(std::string_view text) {
  std::string result;
  std::vector<bool> owed{false}; // For each open bracket: is a "const" waiting for the end of its type?
  while (!text.empty()) {
    const std::string_view before = trim(result);
    if ((before.ends_with('(') || before.ends_with(',') || before.ends_with('<')) &&
        consume(text, "const ")) {
      owed.back() = true;
      continue;
    }
    const char c = text[0];
    if (owed.back() && contains("\\*&,)>", text.substr(0, 1))) {
      result += " const";
      owed.back() = false;
    }
    if (c == '<' || c == '(') {
      owed.push_back(false);
    } else if ((c == '>' || c == ')') && owed.size() > 1) {
      owed.pop_back();
    }
    if (!is_blank(c) || !result.ends_with(' ')) {
      result += is_blank(c) ? ' ' : c;
    }
    text.remove_prefix(1);
  }
  return result;
}

/// The digits of the " #3fa2" that ends a cut label; empty if there is none.
std::string_view label_tag(std::string_view text) {
  const std::size_t mark = text.rfind(" #");
  const std::string_view digits = mark == std::string_view::npos ? "" : text.substr(mark + 2);
  return digits.size() >= 4 && digits.find_first_not_of("0123456789abcdef") == std::string_view::npos ? digits
                                                                                                      : "";
}

/// A tag settles the arguments, which may have been cut anywhere, so only the text before them is kept.
std::string wildcard_text(std::string_view text) {
  const std::string wild = replace_all(text, "…", "*");
  return label_tag(text).empty() ? wild : wild.substr(0, wild.find_first_of("<(#")) + "*";
}

/// "scale<warps=4, #2>" of Triton's, or "fill#2<float>(float*)" from a folder of cubins.
bool is_numbered(std::string_view name) {
  return contains(name, "#") && (contains(name, k_group_mark) || name[name.find_first_of("#<({")] == '#');
}

} // namespace

MatchableName::MatchableName(std::string_view name)
    : m_identity(identity(name)), m_text(squeeze(m_identity)), m_parts(split_name(m_text)), m_starts{0} {
  int depth = 0;
  for (std::size_t i = 1; i < m_parts.base_end; ++i) {
    depth += m_text[i] == '<' || m_text[i] == '(' ? 1 : m_text[i] == '>' || m_text[i] == ')' ? -1 : 0;
    if (depth == 0 && m_text[i] == ':' && m_text[i - 1] == ':') {
      m_starts.push_back(i + 1);
    }
  }
  if (m_starts.size() > k_max_scopes) {
    m_starts.erase(m_starts.begin() + 1, m_starts.end() - k_max_scopes);
  }
  if (is_numbered(name)) {
    m_group = std::make_unique<MatchableName>(without_lambda_numbers(name));
  }
}

Pattern::Pattern(std::string_view text) : m_text(text), m_pieces(1), m_tag(label_tag(trim(text))) {
  const std::string squeezed = squeeze(with_const_last(identity(demangle(wildcard_text(trim(text))))));
  std::string_view rest = squeezed;
  consume(rest, "::");
  while (!rest.empty()) {
    if (consume(rest, "*")) {
      m_pieces.emplace_back();
    } else {
      rest.remove_prefix(rest.starts_with("\\*") ? 1 : 0);
      m_pieces.back() += rest[0];
      rest.remove_prefix(1);
    }
  }
}

Pattern Pattern::anchored() const {
  Pattern copy = *this;
  copy.m_is_anchored = true;
  return copy;
}

bool Pattern::matches(const MatchableName& name) const {
  if (!m_tag.empty() && !hash_hex(name.m_identity).starts_with(m_tag)) {
    return false;
  }
  return matches_text(name) || (name.m_group && matches_text(*name.m_group));
}

bool Pattern::matches_text(const MatchableName& name) const {
  const std::string_view text = name.m_text;
  const auto may_end = [&](const auto& test) {
    return test(name.m_parts.base_end) || test(name.m_parts.arguments_end) || test(text.size());
  };
  for (const std::size_t start : std::span(name.m_starts).first(m_is_anchored ? 1 : name.m_starts.size())) {
    std::size_t at = start + m_pieces.front().size();
    if ((m_pieces.size() == 1 && !may_end([&](std::size_t end) { return end == at; })) ||
        !text.substr(start).starts_with(m_pieces.front())) {
      continue;
    }
    if (m_pieces.size() == 1) {
      return true;
    }
    // The earliest place for each piece leaves the most room for the rest, so nothing is ever retried.
    for (const std::string& piece : std::span(m_pieces).subspan(1, m_pieces.size() - 2)) {
      const void* found = memmem(text.data() + at, text.size() - at, piece.data(), piece.size());
      if (found == nullptr) {
        return false;
      }
      at = static_cast<std::size_t>(static_cast<const char*>(found) - text.data()) + piece.size();
    }
    return may_end(
        [&](std::size_t end) { return end >= at && text.substr(at, end - at).ends_with(m_pieces.back()); });
  }
  return false;
}

bool Pattern::matches(const Kernel& kernel) const {
  return m_text == kernel.symbol || matches(MatchableName(kernel.name));
}

void PatternSet::add(const Pattern& pattern) {
  if (pattern.m_pieces.size() == 1 && pattern.m_tag.empty()) {
    m_literal[pattern.m_pieces[0]].push_back(m_count);
    m_longest_literal = std::max(m_longest_literal, pattern.m_pieces[0].size());
  } else {
    m_wild.emplace_back(m_count, &pattern);
  }
  ++m_count;
}

std::vector<std::size_t> PatternSet::matching(const MatchableName& name) const {
  std::vector<std::size_t> numbers;
  look_up(name, numbers);
  if (name.m_group) {
    look_up(*name.m_group, numbers);
  }
  for (const auto& [number, pattern] : m_wild) {
    if (pattern->matches(name)) {
      numbers.push_back(number);
    }
  }
  std::ranges::sort(numbers);
  numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());
  return numbers;
}

void PatternSet::look_up(const MatchableName& name, std::vector<std::size_t>& numbers) const {
  const std::string_view text = name.m_text;
  for (const std::size_t start : name.m_starts) {
    for (const std::size_t end : {name.m_parts.base_end, name.m_parts.arguments_end, text.size()}) {
      if (end - start > m_longest_literal) {
        break;
      }
      if (const auto found = m_literal.find(text.substr(start, end - start)); found != m_literal.end()) {
        numbers.insert(numbers.end(), found->second.begin(), found->second.end());
      }
    }
  }
}

bool matches_path(std::string_view glob, std::string_view path) {
  const auto folders = split(path, '/');
  // reached[i]: the parts of the glob so far can account for the first i parts of the path.
  std::vector<bool> reached(folders.size() + 1);
  reached[0] = true;
  for (const std::string_view part : split(glob, '/')) {
    if (part == "**") {
      std::fill(std::find(reached.begin(), reached.end(), true), reached.end(), true);
    } else if (part != ".") {
      for (std::size_t i = folders.size(); i > 0; --i) {
        reached[i] = reached[i - 1] &&
                     (part == folders[i - 1] ||
                      fnmatch(std::string(part).c_str(), std::string(folders[i - 1]).c_str(), 0) == 0);
      }
      reached[0] = false;
    }
  }
  return !path.empty() && std::find(reached.begin(), reached.end(), true) != reached.end();
}

} // namespace kb
