#include "labels/elision.hpp"

#include "sys/text.hpp"

#include <algorithm>
#include <unordered_map>

namespace kb {

namespace {

constexpr std::string_view k_gap = "…";
/// Deeper arguments are compared and written whole.
constexpr int k_max_elision_depth = 16;
/// An argument that is no longer reads better whole: "Shape<128, 64, 32>".
constexpr std::size_t k_short_argument = 28;

int nesting_step(char c) {
  return c == '<' || c == '(' ? 1 : c == '>' || c == ')' ? -1 : 0;
}

/// "Tile<4, 8>*" has the head "Tile<", two arguments, and the rest ">*".
struct Bracketed {
  std::string_view head;
  std::vector<std::string_view> arguments;
  std::string_view rest;
};

/// Text with no list, or with one that is never closed, is all head.
Bracketed split_at_first_list(std::string_view text) {
  const std::size_t open = text.find_first_of("<(");
  std::vector<std::string_view> arguments;
  std::size_t start = open + 1;
  int depth = 0;
  for (std::size_t i = open; i < text.size(); ++i) {
    depth += nesting_step(text[i]);
    if ((depth == 0 && i > start) || (depth == 1 && text[i] == ',')) {
      arguments.push_back(trim(text.substr(start, i - start)));
      start = i + 1;
    }
    if (depth == 0) {
      return {text.substr(0, open + 1), std::move(arguments), text.substr(i)};
    }
  }
  return {.head = text};
}

/// Drops the parentheses that `text` starts with, and what is in them.
void skip_parentheses(std::string_view& text) {
  int depth = 0;
  do {
    depth += text[0] == '(' ? 1 : text[0] == ')' ? -1 : 0;
    text.remove_prefix(1);
  } while (depth > 0 && !text.empty());
}

std::string without_qualifiers(std::string_view text) {
  std::string plain;
  std::vector<std::size_t> name_starts{0}; // In `plain`, for each open bracket.
  while (!text.empty()) {
    const bool is_in_name = plain.size() > name_starts.back();
    // A lambda has no name but that of the function around it.
    if (!text.starts_with("::{") && consume(text, "::")) {
      plain.resize(name_starts.back());
    } else if (text[0] == '(' && is_in_name && !plain.ends_with(')')) {
      skip_parentheses(text);
    } else if (is_in_name || !(consume(text, "&") || consume(text, "(int)"))) {
      const char c = text[0];
      text.remove_prefix(1);
      plain += c;
      if (nesting_step(c) > 0) {
        name_starts.push_back(plain.size());
      } else if (nesting_step(c) < 0 && name_starts.size() > 1) {
        name_starts.pop_back();
      } else if (c == ' ') {
        name_starts.back() = plain.size();
      }
    }
  }
  return plain;
}

/// One part of a list, and the arguments that have been kept of that list so far.
struct Piece {
  std::string_view text;
  std::string* kept = nullptr;
};

void keep_argument(std::string& kept, std::string_view argument) {
  if (argument != k_gap || !kept.ends_with(k_gap)) {
    const bool is_first = kept.empty() || nesting_step(kept.back()) > 0;
    kept.append(is_first ? "" : ", ").append(argument);
  }
}

struct SplitPiece : Bracketed {
  Piece whole;
};

/// Pieces that nothing kept so far tells apart.
using Alike = std::vector<const SplitPiece*>;

template <class Key>
std::vector<Alike> split_by(const Alike& items, const Key& key_of) {
  std::vector<Alike> groups;
  std::unordered_map<std::string_view, std::size_t> places;
  for (const SplitPiece* item : items) {
    const std::size_t place = places.try_emplace(key_of(*item), groups.size()).first->second;
    groups.resize(std::max(groups.size(), place + 1));
    groups[place].push_back(item);
  }
  return groups;
}

void keep_differences(const std::vector<Piece>& pieces, int level);

/// Returns the groups in which to compare the next argument.
std::vector<Alike> keep_if_different(Alike items, std::size_t position, int level) {
  const auto has_ended = [&](const SplitPiece* item) { return item->arguments.size() <= position; };
  const bool some_ended = std::erase_if(items, has_ended) > 0;
  std::vector<Alike> groups =
      split_by(items, [&](const SplitPiece& item) { return item.arguments[position]; });
  std::vector<Piece> differing;
  for (const SplitPiece* item : items) {
    if (groups.size() > 1 || some_ended) {
      differing.push_back({item->arguments[position], item->whole.kept});
    } else {
      keep_argument(*item->whole.kept, k_gap);
    }
  }
  keep_differences(differing, level + 1);
  return groups;
}

void keep_differing_arguments(const Alike& group, int level) {
  std::vector<Alike> open{group};
  for (std::size_t position = 0; !open.empty(); ++position) {
    std::vector<Alike> next;
    for (Alike& alike : open) {
      std::ranges::move(keep_if_different(std::move(alike), position, level), std::back_inserter(next));
    }
    open = std::move(next);
  }
}

/// The pieces are walked side by side, as trees. `level` is zero for whole lists.
void keep_differences(const std::vector<Piece>& pieces, int level) {
  std::vector<SplitPiece> parts;
  parts.reserve(pieces.size());
  Alike all;
  all.reserve(pieces.size());
  for (const Piece& piece : pieces) {
    all.push_back(&parts.emplace_back(SplitPiece{split_at_first_list(piece.text), piece}));
  }
  const auto is_kept_whole = [&](const SplitPiece* item) {
    const bool is_short = level > 0 && item->whole.text.size() <= k_short_argument;
    return is_short || item->rest.empty() || level > k_max_elision_depth;
  };
  const std::vector<Alike> groups = split_by(all, [](const SplitPiece& item) { return item.head; });
  for (const Alike& group : groups) {
    if (std::ranges::all_of(group, is_kept_whole)) {
      for (const SplitPiece* item : group) {
        keep_argument(*item->whole.kept, item->whole.text);
      }
      continue;
    }
    // A template that all have says nothing, so its arguments join those around it.
    const Alike none;
    const Alike& named = level == 0 || groups.size() > 1 ? group : none;
    for (const SplitPiece* item : named) {
      keep_argument(*item->whole.kept, item->head);
    }
    keep_differing_arguments(group, level);
    for (const SplitPiece* item : named) {
      *item->whole.kept += item->rest;
    }
  }
}

} // namespace

std::size_t count_columns(std::string_view text) {
  return static_cast<std::size_t>(std::ranges::count_if(text, [](char c) { return (c & 0xC0) != 0x80; }));
}

std::string plain_list(std::string_view list) {
  const std::string plain = without_qualifiers(list);
  const auto [head, arguments, rest] = split_at_first_list(plain);
  std::string text(head);
  for (auto first = arguments.begin(); first != arguments.end();) {
    const auto end =
        std::find_if(first, arguments.end(), [&](std::string_view each) { return each != *first; });
    // A pack ends its list, and its length may be all that tells two instances apart.
    const std::ptrdiff_t least_counted = end == arguments.end() ? 2 : 3;
    const bool is_counted = end - first >= least_counted && !first->empty() && !is_digit(first->front());
    for (; first != end; first = is_counted ? end : first + 1) {
      keep_argument(text, is_counted ? sprint("{} ×{}", *first, end - first) : std::string(*first));
    }
  }
  return text.append(rest);
}

std::vector<std::string> differing_arguments(std::span<const std::string> lists) {
  std::vector<std::string> results(lists.size());
  std::vector<Piece> pieces;
  pieces.reserve(lists.size());
  for (std::size_t i = 0; i < lists.size(); ++i) {
    pieces.push_back({lists[i], &results[i]});
  }
  keep_differences(pieces, 0);
  return results;
}

std::string first_arguments(std::string_view list, std::size_t width) {
  if (count_columns(list) <= width) {
    return std::string(list);
  }
  std::string longest;
  std::string closers;
  for (std::size_t i = 0; i < list.size() && count_columns(list.substr(0, i)) < width; ++i) {
    const std::string_view start = list.substr(0, i + 1);
    if (nesting_step(list[i]) > 0) {
      closers.insert(closers.begin(), list[i] == '<' ? '>' : ')');
    } else if (nesting_step(list[i]) < 0) {
      closers.erase(0, 1);
    }
    const bool starts_argument =
        i == 0 || list[i] == '<' || (start.ends_with(", ") && !start.ends_with("…, "));
    if (starts_argument && count_columns(start) + 1 + closers.size() <= width) {
      longest = sprint("{}{}{}", start, k_gap, closers);
    }
  }
  return longest;
}

} // namespace kb
