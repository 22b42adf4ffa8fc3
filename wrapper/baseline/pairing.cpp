#include "baseline/pairing.hpp"

#include "baseline/likeness.hpp"
#include "baseline/relatives.hpp"
#include "sys/text.hpp"

#include <algorithm>
#include <unordered_set>

namespace kb {

namespace {

/// So that the time stays linear, a row is only measured against this many on either side of it in each of a
/// few sorted orders. With no more rows than this, it meets them all.
constexpr std::ptrdiff_t k_neighbours = 16;

std::string reversed(std::string_view text) {
  return {text.rbegin(), text.rend()};
}

/// The keys of those orders: by the start of the name, by its end, by the code, and by the source.
std::array<std::string, 4> sort_keys(const Traits& traits) {
  const BaselineRow& row = *traits.row;
  const std::string arguments = join(traits.arguments, ",");
  const std::string place = sprint("{}\n{}", reversed(row.source), row.name);
  return {sprint("{}<{},\n{}", traits.bare, arguments, place),
          sprint("{}>{},\n{}", traits.bare, reversed(arguments), place),
          sprint("{}{} {}\n{}\n{}", traits.figures, traits.cost, row.digest, arguments, place), place};
}

struct Candidate {
  Likeness likeness;
  std::size_t earlier = 0;
  std::size_t present = 0;

  /// An instance's row may have several successors, and one that is not seen is not taken from its kernel.
  bool shares_row() const {
    return likeness.kinship == Kinship::more_arguments || likeness.kinship == Kinship::other_values ||
           likeness.kind == Match::Kind::possible;
  }
};

/// The most alike first.
std::vector<Candidate> find_candidates(const std::vector<Traits>& earlier, const std::vector<Traits>& present,
                                       const BaselinePolicy& policy) {
  using Entry = std::pair<std::string, std::size_t>;
  std::array<std::vector<Entry>, 4> orders;
  for (std::size_t e = 0; e < earlier.size(); ++e) {
    std::array keys = sort_keys(earlier[e]);
    for (std::size_t order = 0; order < orders.size(); ++order) {
      orders[order].emplace_back(std::move(keys[order]), e);
    }
  }
  std::ranges::for_each(orders, [](std::vector<Entry>& order) { std::ranges::sort(order); });
  std::vector<Candidate> candidates;
  for (std::size_t p = 0; p < present.size(); ++p) {
    const std::array keys = sort_keys(present[p]);
    std::set<std::size_t> near;
    for (std::size_t order = 0; order < orders.size(); ++order) {
      const std::vector<Entry>& sorted = orders[order];
      const auto at = std::ranges::lower_bound(sorted, keys[order], {}, &Entry::first);
      std::for_each(std::ranges::prev(at, k_neighbours, sorted.begin()),
                    std::ranges::next(at, k_neighbours, sorted.end()),
                    [&](const Entry& entry) { near.insert(entry.second); });
    }
    for (const std::size_t e : near) {
      if (const Likeness likeness = likeness_of(earlier[e], present[p], policy);
          likeness.kind != Match::Kind::none) {
        candidates.push_back({likeness, e, p});
      }
    }
  }
  std::vector<int> heirs(earlier.size());
  for (const Candidate& pair : candidates) {
    heirs[pair.earlier] += pair.likeness.kinship == Kinship::more_arguments ? 1 : 0;
  }
  for (Candidate& pair : candidates) {
    pair.likeness.rarity = pair.likeness.kinship == Kinship::more_arguments ? -heirs[pair.earlier] : 0;
  }
  std::ranges::stable_sort(candidates, std::greater(), &Candidate::likeness);
  return candidates;
}

void count_groups(std::vector<Traits>& side) {
  std::map<std::pair<std::string_view, std::string_view>, std::size_t> sizes;
  for (const Traits& traits : side) {
    ++sizes[{traits.row->source, traits.group}];
  }
  for (Traits& traits : side) {
    traits.group_size = sizes[{traits.row->source, traits.group}];
  }
}

/// Takes the pairs in the order of their likeness, each unless one of its rows is taken.
class Matching {
public:
  Matching(std::vector<Traits> earlier, std::vector<Traits> present, const BaselinePolicy& policy)
      : m_earlier(std::move(earlier)), m_present(std::move(present)), m_of_present(m_present.size()) {
    count_groups(m_earlier);
    count_groups(m_present);
    m_candidates = find_candidates(m_earlier, m_present, policy);
    for (const Candidate& pair : m_candidates) {
      const Candidate*& holder = holder_of(pair);
      const bool is_free =
          holder == nullptr || (holder->shares_row() && pair.likeness.kind != Match::Kind::guess);
      if (m_of_present[pair.present] != nullptr || !is_free) {
        continue;
      }
      m_of_present[pair.present] = &pair;
      holder = holder == nullptr || !pair.shares_row() ? &pair : holder;
      if (pair.likeness.kinship == Kinship::renamed) {
        m_renames.emplace(m_earlier[pair.earlier].base, m_present[pair.present].base);
      }
    }
  }

  std::vector<Match> matches() {
    std::vector<Match> all(m_present.size());
    for (const Candidate& pair : m_candidates) {
      const BaselineRow* row = m_earlier[pair.earlier].row;
      Match& match = all[pair.present];
      if (m_of_present[pair.present] == &pair) {
        match.kind = settled_kind(pair);
        match.row = row;
        match.is_successor = pair.likeness.kinship < Kinship::other_parameters;
      } else if (is_rival(pair)) {
        match.rival = row;
      }
    }
    return all;
  }

  /// A kernel with the very code of one row is not failed against another, which a kernel that we cannot see
  /// may have a better claim to. The check of the whole build decides.
  void defer_to_whole_build(std::vector<Match>& all) const {
    for (const Candidate& pair : m_candidates) {
      const Candidate* taken = m_of_present[pair.present];
      const bool is_in_doubt =
          taken != nullptr && !taken->likeness.same_figures && !taken->likeness.is_no_worse &&
          !(taken->likeness.same_source && taken->likeness.kinship == Kinship::same_name);
      if (is_in_doubt && pair.likeness.same_figures && pair.likeness.is_no_worse &&
          m_earlier[pair.earlier].cost > 0) {
        all[pair.present] = {Match::Kind::possible, m_earlier[pair.earlier].row};
      }
    }
  }

private:
  /// The pair that has taken the earlier row. One with no source can be taken once for each source.
  const Candidate*& holder_of(const Candidate& pair) {
    const bool serves_all = m_earlier[pair.earlier].row->source.empty();
    return m_holders[{pair.earlier, serves_all ? std::string_view(m_present[pair.present].row->source) : ""}];
  }

  Match::Kind settled_kind(const Candidate& pair) {
    const Traits& before = m_earlier[pair.earlier];
    const Traits& after = m_present[pair.present];
    // The unchanged instances of a renamed template vouch for the others.
    if (pair.likeness.kind == Match::Kind::guess && m_renames.contains({before.base, after.base})) {
      return before.arguments == after.arguments ? Match::Kind::sure : Match::Kind::guess;
    }
    // When k(float*) becomes k<float> and k<double>, the second is only its relative.
    const bool is_sideline = pair.likeness.kinship == Kinship::more_arguments &&
                             after.parameters != before.parameters &&
                             m_present[holder_of(pair)->present].parameters == before.parameters;
    return is_sideline ? Match::Kind::guess : pair.likeness.kind;
  }

  /// Whether the kernel would be worse under this pair, which fits as well as those that were taken instead.
  bool is_rival(const Candidate& pair) {
    const Likeness& own = pair.likeness;
    const Traits& before = m_earlier[pair.earlier];
    if (own.is_no_worse || own.kinship < Kinship::other_parameters || before.absence == Absence::nothing) {
      return false;
    }
    std::vector<const Candidate*> taken{m_of_present[pair.present], holder_of(pair)};
    std::erase(taken, nullptr);
    const auto is_no_worse = [](const Candidate* other) { return other->likeness.is_no_worse; };
    const auto has_same_code = [](const Candidate* other) { return other->likeness.same_code; };
    if (!std::ranges::all_of(taken, is_no_worse)) {
      return false; // It fails anyway.
    }
    // With no digest, equal figures under another number may be a coincidence, unless it is a clean swap.
    if (own.same_number && before.row->digest.empty()) {
      return !std::ranges::all_of(taken, has_same_code);
    }
    return std::ranges::none_of(taken, has_same_code) &&
           std::ranges::all_of(taken,
                               [&](const Candidate* other) { return other->likeness.ties_by_name(own); });
  }

  std::vector<Traits> m_earlier;
  std::vector<Traits> m_present;
  std::vector<Candidate> m_candidates;
  std::vector<const Candidate*> m_of_present;
  std::map<std::pair<std::size_t, std::string_view>, const Candidate*> m_holders;
  std::set<std::pair<std::string_view, std::string_view>> m_renames;
};

/// A number in a name can shift, so it only counts if nothing else has changed.
bool keeps_its_row(const BaselineRow& before, const BaselineRow& after) {
  return before.is_function == after.is_function && (before.tiles == after.tiles || before.tiles.empty()) &&
         (!is_numbered(after) || same_facts(before, after));
}

std::vector<Match> match_by_name(const Rows& earlier, const Rows& present) {
  std::map<std::pair<std::string_view, std::string_view>, const BaselineRow*> rows;
  for (const BaselineRow* row : earlier) {
    rows.try_emplace({row->source, row->name}, row);
  }
  std::vector<Match> matches(present.size());
  for (std::size_t p = 0; p < present.size(); ++p) {
    auto found = rows.find({present[p]->source, present[p]->name});
    found = found == rows.end() ? rows.find({"", present[p]->name}) : found;
    if (found != rows.end() && keeps_its_row(*found->second, *present[p])) {
      matches[p] = {Match::Kind::sure, found->second};
    }
  }
  return matches;
}

/// The earlier rows that no match continues.
Rows rows_left(const Rows& earlier, const std::vector<Match>& matches) {
  std::unordered_set<const BaselineRow*> taken(matches.size());
  for (const Match& match : matches) {
    taken.insert(match.continues() ? match.row : nullptr);
  }
  Rows left = earlier;
  std::erase_if(left, [&](const BaselineRow* row) { return taken.contains(row); });
  return left;
}

void match_by_likeness(const Rows& earlier, const Rows& present, const PairingOptions& options,
                       std::vector<Match>& matches) {
  std::vector<std::size_t> places;
  std::vector<Traits> came;
  std::unordered_set<std::string> families;
  for (std::size_t p = 0; p < present.size(); ++p) {
    if (matches[p].row == nullptr) {
      places.push_back(p);
      families.insert(came.emplace_back(*present[p]).family);
    }
  }
  if (came.empty()) {
    return;
  }
  std::vector<Traits> left;
  Rows gone;
  for (const BaselineRow* row : rows_left(earlier, matches)) {
    const Absence absence = options.absence_of(*row);
    if (absence != Absence::nothing) {
      gone.push_back(row);
    }
    if (absence != Absence::nothing || families.contains(without_parameters(row->name))) {
      left.emplace_back(*row, absence);
    }
  }
  Matching matching(std::move(left), std::move(came), options.policy);
  std::vector<Match> found = matching.matches();
  if (options.sees_one_command) {
    matching.defer_to_whole_build(found);
  }
  RelativesByTemplate among_gone = relatives_among(gone);
  RelativesByTemplate among_all = relatives_among(earlier);
  for (std::size_t i = 0; i < places.size(); ++i) {
    Match& match = matches[places[i]] = std::move(found[i]);
    const BaselineRow& row = *present[places[i]];
    if (match.kind == Match::Kind::replacement) {
      match.relatives = among_gone[template_of(row)];
    } else if (!contains(row.name, "{lambda")) { // The other instances of its template run other code.
      match.relatives = among_all[template_of(row)];
    }
  }
}

} // namespace

Pairing pair_rows(const Rows& earlier, const Rows& present, const PairingOptions& options) {
  Pairing pairing{match_by_name(earlier, present)};
  match_by_likeness(earlier, present, options, pairing.matches);
  pairing.vanished = rows_left(earlier, pairing.matches);
  std::erase_if(pairing.vanished,
                [&](const BaselineRow* row) { return options.absence_of(*row) == Absence::nothing; });
  return pairing;
}

} // namespace kb
