#include "labels/elision.hpp"

#include "sys/text.hpp"

#include <algorithm>
#include <array>
#include <unordered_map>
#include <unordered_set>

// The names are walked side by side, as trees of bracketed lists. Those that look alike so far form a group,
// and an argument is written only if it differs within its group.

namespace kb {

namespace {

/// Deeper arguments are compared and written whole.
constexpr int k_max_elision_depth = 16;

/// A part of one name, and that name's short form so far.
struct Piece {
  std::string_view text;
  std::string* out = nullptr;
};

/// "ns::Tile<4, 8>::type" has the head "ns::Tile<", two arguments, and the rest ">::type".
struct Bracketed {
  std::string_view head;
  std::vector<std::string_view> arguments;
  std::string_view rest;
  std::string* out = nullptr;
  bool is_eliding = false; ///< Its last argument was left out.
};

using Alike = std::vector<Bracketed*>;

/// Text with no list, or with one that is never closed, is all head.
Bracketed split_at_first_list(const Piece& piece) {
  std::string_view text = piece.text;
  // Patterns ignore these casts, so a part of one would match nothing.
  for (const std::string_view cast : {"(int)", "(unsigned int)", "(long)", "(unsigned long)"}) {
    consume(text, cast);
  }
  const std::size_t open = text.find_first_of("<(");
  std::vector<std::string_view> arguments;
  std::size_t start = open + 1;
  int depth = 0;
  for (std::size_t i = open; i < text.size(); ++i) {
    depth += text[i] == '<' || text[i] == '(' ? 1 : text[i] == '>' || text[i] == ')' ? -1 : 0;
    if ((depth == 0 && i > start) || (depth == 1 && text[i] == ',')) {
      arguments.push_back(trim(text.substr(start, i - start)));
      start = i + 1;
    }
    if (depth == 0) {
      return {text.substr(0, open + 1), std::move(arguments), text.substr(i), piece.out};
    }
  }
  return {.head = text, .out = piece.out};
}

template <class Key>
std::vector<Alike> split_by(const Alike& items, const Key& key_of) {
  std::vector<Alike> groups;
  std::unordered_map<std::string_view, std::size_t> places;
  for (Bracketed* item : items) {
    const std::size_t place = places.try_emplace(key_of(*item), groups.size()).first->second;
    groups.resize(std::max(groups.size(), place + 1));
    groups[place].push_back(item);
  }
  return groups;
}

std::string_view without_scopes(std::string_view head) {
  const std::size_t scope = head.rfind("::");
  return scope == std::string_view::npos ? head : head.substr(scope + 2);
}

bool differ_without_scopes(const std::vector<Alike>& groups) {
  std::unordered_set<std::string_view> seen;
  return std::ranges::all_of(
      groups, [&](const Alike& group) { return seen.insert(without_scopes(group[0]->head)).second; });
}

class Elider {
public:
  explicit Elider(Elision elision) : m_elision(elision) {}

  /// `level` is zero for whole names.
  void write(const std::vector<Piece>& pieces, int level) const {
    if (level > k_max_elision_depth) {
      std::ranges::for_each(pieces, [](const Piece& piece) { *piece.out += piece.text; });
      return;
    }
    std::vector<Bracketed> parts;
    parts.reserve(pieces.size());
    Alike all;
    all.reserve(pieces.size());
    for (const Piece& piece : pieces) {
      all.push_back(&parts.emplace_back(split_at_first_list(piece)));
    }
    const std::vector<Alike> groups = split_by(all, [](const Bracketed& item) { return item.head; });
    const bool drops_scopes = m_elision >= Elision::qualifiers && differ_without_scopes(groups);
    for (const Alike& group : groups) {
      const std::string head =
          drops_scopes ? short_head(*group[0], level, groups.size() == 1) : std::string(group[0]->head);
      write_group(group, head, level);
    }
  }

private:
  /// A pattern may start at any scope, so the name's own namespaces need no ellipsis.
  static std::string short_head(const Bracketed& item, int level, bool is_shared) {
    const std::string_view head = item.head;
    const bool starts_with_name = !head.empty() && is_word(head[0]);
    if (!starts_with_name || level == 0) {
      return std::string(starts_with_name ? without_scopes(head) : head);
    }
    if (is_shared && !item.rest.empty()) {
      return sprint("…{}", head.back());
    }
    return sprint("{}{}", contains(head, "::") ? "…" : "", without_scopes(head));
  }

  void write_group(const Alike& group, std::string_view head, int level) const {
    std::vector<Piece> rests;
    for (const Bracketed* item : group) {
      *item->out += head;
      if (!item->rest.empty()) {
        rests.push_back({item->rest, item->out});
      }
    }
    std::vector<Alike> open{group};
    for (std::size_t position = 0; !open.empty(); ++position) {
      std::vector<Alike> next;
      for (Alike& alike : open) {
        std::ranges::move(write_argument(std::move(alike), position, level), std::back_inserter(next));
      }
      open = std::move(next);
    }
    if (!rests.empty()) {
      write(rests, level + 1);
    }
  }

  /// Returns the groups in which to compare the next argument.
  std::vector<Alike> write_argument(Alike items, std::size_t position, int level) const {
    const auto has_ended = [&](const Bracketed* item) { return item->arguments.size() <= position; };
    const bool some_ended = std::erase_if(items, has_ended) > 0;
    if (items.empty()) {
      return {};
    }
    const auto argument = [&](const Bracketed& item) { return item.arguments[position]; };
    const auto is_as_first = [&](const Bracketed* item) { return argument(*item) == argument(*items[0]); };
    const bool is_shared = !some_ended && std::ranges::all_of(items, is_as_first);
    const std::string_view comma = position == 0 ? "" : m_elision == Elision::implied ? "," : ", ";
    std::vector<Piece> differing;
    for (Bracketed* item : items) {
      if (!is_shared) {
        *item->out += comma;
        differing.push_back({argument(*item), item->out});
      } else if (!item->is_eliding) {
        item->out->append(comma).append("…");
      }
      item->is_eliding = is_shared;
    }
    if (!is_shared) {
      write(differing, level + 1);
    }
    return m_elision == Elision::implied && !is_shared ? split_by(items, argument)
                                                       : std::vector<Alike>{std::move(items)};
  }

  Elision m_elision;
};

} // namespace

std::vector<std::string> elide(std::span<const std::string_view> names, Elision elision) {
  std::vector<std::string> results(names.size());
  std::vector<Piece> pieces;
  pieces.reserve(names.size());
  for (std::size_t i = 0; i < names.size(); ++i) {
    pieces.push_back({names[i], &results[i]});
  }
  Elider(elision).write(pieces, 0);
  return results;
}

std::string without_inner_brackets(std::string_view list) {
  if (list.size() < 2) {
    return std::string(list);
  }
  std::string flat(1, list.front());
  for (std::string_view rest = list.substr(1, list.size() - 2); !rest.empty();) {
    const auto is_next = [&](std::string_view mark) { return consume(rest, mark); };
    if (std::ranges::any_of(std::array{"…", "<", ">", "(", ")"}, is_next)) {
      if (flat.ends_with(',')) {
        flat.pop_back();
      }
      flat += flat.ends_with("…") ? "" : "…";
    } else {
      flat += rest[0] == ',' && flat.ends_with("…") ? "" : rest.substr(0, 1);
      rest.remove_prefix(1);
    }
  }
  return flat + list.back();
}

} // namespace kb
