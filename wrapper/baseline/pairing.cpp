#include "baseline/pairing.hpp"

#include "baseline/hazard_changes.hpp"
#include "baseline/likeness.hpp"
#include "baseline/matching.hpp"
#include "baseline/successors.hpp"
#include "model/measurements.hpp"
#include "model/name.hpp"
#include "sys/text.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>

namespace kb {

namespace {

using Indices = std::vector<std::size_t>;
using KeyOf = std::function<std::string(const BaselineRow&)>;

/// Past this many changed namesakes, they are paired in order rather than by search.
constexpr std::size_t k_max_search = 128;

std::string group_of(const BaselineRow& row) {
  return without_lambda_numbers(row.name);
}

std::string family_of(const BaselineRow& row) {
  return without_parameters(row.name);
}

KeyOf in_same_source(const KeyOf& key) {
  return [key](const BaselineRow& row) { return key(row).append(1, '\n').append(row.source); };
}

class Pairer {
public:
  Pairer(const Rows& earlier, const Rows& present, const PairingOptions& options)
      : m_earlier(earlier), m_present(present), m_options(options), m_used(earlier.size()),
        m_matches(present.size()) {}

  Pairing run() {
    const auto has_source = [&](std::size_t i) { return !m_earlier[i]->source.empty(); };
    const auto visible = [&](std::size_t i) {
      return !m_options.is_visible || m_options.is_visible(m_earlier[i]->source);
    };
    pair_in_order();
    pair_by(in_same_source([](const BaselineRow& row) { return group_of(row) + row.tiles; }),
            [&](std::size_t i) { return !m_earlier[i]->tiles.empty(); });
    pair_by(in_same_source(group_of), has_source);
    pair_with_logged_rows();
    pair_by(in_same_source(family_of), has_source);
    pair_by(
        [](const BaselineRow& row) {
          return group_of(row) + '\n' + fs::path(row.source).filename().native();
        },
        visible);
    pair_by(group_of, visible);
    pair_by(family_of, visible);
    if (m_options.may_lack_members) {
      doubt_other_tiles();
    }
    Pairing pairing;
    std::unordered_map<std::string, const BaselineRow*> namesakes;
    for (std::size_t i = 0; i < m_earlier.size(); ++i) {
      if (!m_used[i] && visible(i)) {
        pairing.vanished.push_back(m_earlier[i]);
      } else if (!m_used[i]) {
        const BaselineRow*& worst = namesakes[family_of(*m_earlier[i])];
        worst = worst == nullptr || severity_of(*m_earlier[i]) > severity_of(*worst) ? m_earlier[i] : worst;
      }
    }
    pairing.matches = std::move(m_matches);
    pair_successors(m_present, pairing);
    for (std::size_t i = 0; i < m_present.size() && !namesakes.empty(); ++i) {
      Match& match = pairing.matches[i];
      if (const auto found = match.is_new() ? namesakes.find(family_of(*m_present[i])) : namesakes.end();
          found != namesakes.end() && !(m_options.may_lack_members && is_member_beside(*found->second, i))) {
        match = {Match::Kind::possible, found->second};
      }
    }
    return pairing;
  }

private:
  struct Bucket {
    Indices earlier;
    Indices present;
  };

  std::string figures_key(const BaselineRow& row) const {
    std::string key;
    for (const Metric& metric : metrics()) {
      key += metric.ratcheted ? sprint("{} ", row.figures[metric.id].value.value_or(-1)) : "";
    }
    return key;
  }

  bool is_worse(std::size_t present, std::size_t earlier) const {
    return fails(*m_earlier[earlier], *m_present[present]);
  }

  bool fails(const BaselineRow& before, const BaselineRow& after) const {
    const auto is_error = [&](const hazards::Change& change) {
      return m_options.policy.level_of(change.cause->key) == Level::error;
    };
    return !regressions(before, after, m_options.policy).empty() ||
           std::ranges::any_of(hazard_changes(before, after).worse, is_error);
  }

  void link(std::size_t present, std::size_t earlier) {
    m_matches[present] = {Match::Kind::sure, m_earlier[earlier]};
    m_used[earlier] = true;
  }

  std::unordered_map<std::string, Bucket> buckets(const KeyOf& key,
                                                  const std::function<bool(std::size_t)>& eligible) const {
    std::unordered_map<std::string, Bucket> all;
    const auto key_of = [&](const BaselineRow& row) {
      return key(row).append(1, row.is_function ? 'f' : 'k');
    };
    for (std::size_t i = 0; i < m_present.size(); ++i) {
      if (m_matches[i].row == nullptr) {
        all[key_of(*m_present[i])].present.push_back(i);
      }
    }
    for (std::size_t i = 0; i < m_earlier.size() && !all.empty(); ++i) {
      if (const auto found = m_used[i] || !eligible(i) ? all.end() : all.find(key_of(*m_earlier[i]));
          found != all.end()) {
        found->second.earlier.push_back(i);
      }
    }
    return all;
  }

  void pair_by(const KeyOf& key, const std::function<bool(std::size_t)>& eligible) {
    for (auto& [name, bucket] : buckets(key, eligible)) {
      if (bucket.earlier.size() == 1 && bucket.present.size() == 1) {
        link(bucket.present[0], bucket.earlier[0]);
      } else if (!bucket.earlier.empty()) {
        resolve(std::move(bucket));
      }
    }
  }

  /// Nearly all rows have a twin, and both sides are sorted alike: one walk finds those without building
  /// keys.
  void pair_in_order() {
    const auto key = [](const BaselineRow* row) {
      return std::tie(row->source, row->name, row->is_function);
    };
    for (std::size_t p = 0, e = 0; p < m_present.size() && e < m_earlier.size();) {
      const auto order = key(m_present[p]) <=> key(m_earlier[e]);
      const bool is_twin = order == 0 && !is_lambda(p) && m_present[p]->tiles == m_earlier[e]->tiles;
      if (is_twin && is_alone(m_present, p) && is_alone(m_earlier, e)) {
        link(p, e);
      }
      p += order <= 0 ? 1 : 0;
      e += order >= 0 ? 1 : 0;
    }
  }

  static bool is_alone(const Rows& rows, std::size_t i) {
    return !rows[i]->source.empty() || ((i == 0 || !same_key(*rows[i - 1], *rows[i])) &&
                                        (i + 1 == rows.size() || !same_key(*rows[i], *rows[i + 1])));
  }

  bool is_lambda(std::size_t present) const { return contains(m_present[present]->name, "#"); }

  /// With as many lambdas as before, equal figures under another number may be a swap or a coincidence.
  /// Unless all are accounted for that way, one that is worse than its namesake is in doubt.
  void doubt_renumbering(const Bucket& whole) {
    std::map<std::string_view, std::size_t> by_name;
    for (const std::size_t e : whole.earlier) {
      by_name.emplace(m_earlier[e]->name, e);
    }
    const auto is_surely_worse = [&](std::size_t p) {
      return m_matches[p].row != nullptr && fails(*m_matches[p].row, *m_present[p]);
    };
    for (const std::size_t p :
         std::ranges::any_of(whole.present, is_surely_worse) ? Indices() : whole.present) {
      if (const auto twin = by_name.find(m_present[p]->name);
          twin != by_name.end() && is_worse(p, twin->second)) {
        m_matches[p] = {Match::Kind::ambiguous, m_earlier[twin->second]};
      }
    }
  }

  /// Another specialisation of the same Triton function, which is no sign of a move.
  bool is_member_beside(const BaselineRow& row, std::size_t present) const {
    return row.source == m_present[present]->source && contains(row.name, k_launch_options_mark);
  }

  /// The row of another block size may be that of a kernel which was only not compiled this time.
  void doubt_other_tiles() {
    for (std::size_t p = 0; p < m_present.size(); ++p) {
      Match& match = m_matches[p];
      const std::string& tiles = m_present[p]->tiles;
      if (match.row != nullptr && !tiles.empty() && !match.row->tiles.empty() && match.row->tiles != tiles) {
        match.kind = Match::Kind::guess;
      }
    }
  }

  /// A row made from a log stands for its namesake in every source.
  void pair_with_logged_rows() {
    for (const auto& [name, bucket] :
         buckets(group_of, [&](std::size_t i) { return m_earlier[i]->source.empty(); })) {
      std::map<std::string_view, Indices> by_source;
      for (const std::size_t i : bucket.earlier.empty() ? Indices() : bucket.present) {
        by_source[m_present[i]->source].push_back(i);
      }
      for (const auto& [source, present] : by_source) {
        resolve({bucket.earlier, present});
      }
    }
  }

  void pair_unchanged(Bucket& bucket, bool by_hazards, bool by_name) {
    const auto key = [&](const BaselineRow& row) {
      return figures_key(row) + (by_hazards ? join(row.hazards, " ") : "") + (by_name ? row.name : "");
    };
    std::multimap<std::string, std::size_t> waiting;
    for (const std::size_t i : bucket.earlier) {
      waiting.emplace(key(*m_earlier[i]), i);
    }
    std::erase_if(bucket.present, [&](std::size_t i) {
      const std::string wanted = key(*m_present[i]);
      const auto twin = waiting.lower_bound(wanted);
      const bool found = twin != waiting.end() && twin->first == wanted;
      if (found) {
        link(i, twin->second);
        waiting.erase(twin);
      }
      return found;
    });
    bucket.earlier.clear();
    for (const auto& [unused, i] : waiting) {
      bucket.earlier.push_back(i);
    }
  }

  void sort_by_name(Bucket& bucket) const {
    const auto sort = [](Indices& indices, const Rows& rows) {
      std::ranges::stable_sort(indices, natural_less,
                               [&](std::size_t i) { return std::string_view(rows[i]->name); });
    };
    sort(bucket.earlier, m_earlier);
    sort(bucket.present, m_present);
  }

  /// A Triton group is numbered by size, which an edit to the body leaves alone. Equal figures under another
  /// number are then a coincidence, as one size often comes to need what the next did.
  bool pair_by_size(Bucket bucket) {
    if (bucket.present.empty() || bucket.present.size() != bucket.earlier.size() ||
        !contains(m_present[bucket.present[0]]->name, k_group_mark)) {
      return false;
    }
    sort_by_name(bucket);
    const auto has_same_name = [&](std::size_t p, std::size_t e) {
      return m_present[p]->name == m_earlier[e]->name;
    };
    if (!std::ranges::equal(bucket.present, bucket.earlier, has_same_name)) {
      return false;
    }
    for (std::size_t i = 0; i < bucket.present.size(); ++i) {
      link(bucket.present[i], bucket.earlier[i]);
    }
    return true;
  }

  void resolve(Bucket bucket) {
    const Bucket whole = bucket;
    for (const bool by_hazards : {true, false}) {
      pair_unchanged(bucket, by_hazards, true);
      pair_unchanged(bucket, by_hazards, false);
      if (by_hazards && pair_by_size(bucket)) {
        return;
      }
    }
    sort_by_name(bucket);
    const std::size_t pairs = std::min(bucket.earlier.size(), bucket.present.size());
    const bool as_many = bucket.earlier.size() == bucket.present.size();
    const bool in_order = pairs > 0 && as_many && (pairs == 1 || is_lambda(bucket.present[0]));
    if (in_order || std::max(bucket.earlier.size(), bucket.present.size()) > k_max_search) {
      for (std::size_t i = 0; i < pairs; ++i) {
        link(bucket.present[i], bucket.earlier[i]);
      }
    } else if (pairs > 0) {
      pair_with_fewest_regressions(bucket);
    }
    if (in_order && is_lambda(bucket.present[0])) {
      doubt_renumbering(whole);
    }
  }

  /// What is worse even under the pairing with the fewest regressions is surely worse. If nothing is, what
  /// would be worse under another pairing is ambiguous.
  void pair_with_fewest_regressions(const Bucket& bucket) {
    std::vector<AllowedPair> harmless;
    for (std::size_t p = 0; p < bucket.present.size(); ++p) {
      for (std::size_t e = 0; e < bucket.earlier.size(); ++e) {
        if (!is_worse(bucket.present[p], bucket.earlier[e])) {
          harmless.emplace_back(p, e);
        }
      }
    }
    for (const auto& [p, e] : largest_matching(bucket.present.size(), bucket.earlier.size(), harmless)) {
      link(bucket.present[p], bucket.earlier[e]);
    }
    Bucket rest;
    std::ranges::copy_if(bucket.earlier, std::back_inserter(rest.earlier),
                         [&](std::size_t e) { return !m_used[e]; });
    std::ranges::copy_if(bucket.present, std::back_inserter(rest.present),
                         [&](std::size_t p) { return m_matches[p].row == nullptr; });
    const std::size_t surely_worse = std::min(rest.earlier.size(), rest.present.size());
    for (std::size_t i = 0; i < surely_worse; ++i) {
      link(rest.present[i], rest.earlier[i]);
    }
    const bool others_are_absent = m_options.may_lack_members &&
                                   bucket.present.size() < bucket.earlier.size() &&
                                   member_number(m_earlier[bucket.earlier[0]]->name) > 0;
    if (surely_worse == 0 && !others_are_absent) {
      mark_ambiguous(bucket);
    }
  }

  void mark_ambiguous(const Bucket& bucket) {
    for (const std::size_t p : bucket.present) {
      const auto better = std::ranges::find_if(bucket.earlier, [&](std::size_t e) { return is_worse(p, e); });
      if (better != bucket.earlier.end()) {
        m_matches[p] = {Match::Kind::ambiguous, m_earlier[*better]};
      }
    }
  }

  const Rows& m_earlier;
  const Rows& m_present;
  const PairingOptions& m_options;
  std::vector<bool> m_used;
  std::vector<Match> m_matches;
};

} // namespace

Pairing pair_rows(const Rows& earlier, const Rows& present, const PairingOptions& options) {
  return Pairer(earlier, present, options).run();
}

} // namespace kb
