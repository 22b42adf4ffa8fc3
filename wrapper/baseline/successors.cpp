#include "baseline/successors.hpp"

#include "baseline/instances.hpp"
#include "baseline/likeness.hpp"
#include "model/name.hpp"
#include "sys/text.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>
#include <unordered_set>

// The steps go from the surest evidence to the weakest. A later step may replace a guess, but only with a
// sure match. Every step sorts the rows into buckets by a key, so none compares all with all.

namespace kb {

namespace {

/// Past this many pairs of old and new names in one source, a likeness is too likely to be chance.
constexpr std::size_t k_max_rename_pairs = 256;

/// A row that has vanished, or one that has appeared.
struct Loner {
  const BaselineRow* row = nullptr;
  Signature name;
  Match* match = nullptr; ///< Null for a vanished row.
  bool has_kin = false;   ///< Another instance kept its name, so the template itself is as it was.
  bool is_settled = false;
  std::string code;   ///< Its figures and hazards, if those are known.
  std::string spills; ///< Empty if it has none.
};

using Loners = std::vector<Loner*>;

struct Sides {
  Loners gone;
  Loners fresh;
};

using LonerKey = std::function<std::string(const Loner&)>;
using PairTest = std::function<bool(const Loner& gone, const Loner& fresh)>;

/// Overloads are told apart by their numbers of arguments and of parameters.
std::string template_key(std::string_view source, const Signature& name) {
  return sprint("{}\n{}\n{} {}", source, name.base, items_of(name.arguments).size(),
                items_of(name.parameters).size());
}

std::string source_and_base(const Loner& loner) {
  return sprint("{}\n{}", loner.row->source, loner.name.base);
}

void describe_code(Loner& loner) {
  const BaselineRow& row = *loner.row;
  if (!loner.is_settled && !row.hazards.empty()) {
    loner.code = resources_key(row) + join(row.hazards, " ");
  }
  if (!loner.is_settled && row.figures[MetricId::spill_bytes].value > 0) {
    loner.spills = spills_key(row);
  }
}

bool has_one_base(const Loners& loners) {
  return std::ranges::all_of(loners,
                             [&](const Loner* loner) { return loner->name.base == loners[0]->name.base; });
}

bool share_parameters(const Loner& gone, const Loner& fresh) {
  return without_namespaces(gone.name.parameters) == without_namespaces(fresh.name.parameters);
}

/// A row made from a log may be of any source.
bool share_source(const Loner& gone, const Loner& fresh) {
  return gone.row->source == fresh.row->source || gone.row->source.empty() || fresh.row->source.empty();
}

class SuccessorSearch {
public:
  SuccessorSearch(const Rows& present, Pairing& pairing) : m_present(present), m_pairing(pairing) {}

  void run() {
    collect();
    if (m_fresh.empty()) {
      return;
    }
    find_kin();
    follow_templates();
    follow_namespaces();
    follow_code();
    follow_renamed_templates();
    guess_launch_options();
    guess_renames();
    m_pairing.vanished.clear();
    for (const Loner& gone : m_gone) {
      if (!gone.is_settled) {
        m_pairing.vanished.push_back(gone.row);
      }
    }
  }

private:
  void collect() {
    for (const BaselineRow* row : m_pairing.vanished) {
      m_gone.push_back({row, signature_of(row->name)});
    }
    for (std::size_t i = 0; i < m_present.size(); ++i) {
      const BaselineRow* row = m_present[i];
      // A function that does not spill never has a row, so it has not appeared.
      const bool would_have_row = !row->is_function || row->figures[MetricId::spill_bytes].value > 0;
      if (m_pairing.matches[i].row == nullptr && would_have_row) {
        m_fresh.push_back({row, signature_of(row->name), &m_pairing.matches[i]});
      }
    }
  }

  void find_kin() {
    std::unordered_set<std::string> lasting;
    for (std::size_t i = 0; i < m_present.size(); ++i) {
      if (const BaselineRow* row = m_pairing.matches[i].row) {
        lasting.insert(template_key(row->source, signature_of(row->name)));
        lasting.insert(template_key(m_present[i]->source, signature_of(m_present[i]->name)));
      }
    }
    for (std::vector<Loner>* side : {&m_gone, &m_fresh}) {
      for (Loner& loner : *side) {
        loner.has_kin = lasting.contains(template_key(loner.row->source, loner.name));
      }
    }
  }

  /// The unsettled rows that share a key, where both sides have some. Those with an empty key are left out.
  std::vector<Sides> buckets(const LonerKey& key) {
    std::unordered_map<std::string, std::size_t> numbers;
    std::vector<Sides> all;
    const auto key_of = [&](const Loner& loner) {
      std::string text = loner.is_settled ? "" : key(loner);
      return text.empty() ? text : text.append(1, loner.row->is_function ? 'f' : 'k');
    };
    for (Loner& gone : m_gone) {
      if (std::string text = key_of(gone); !text.empty()) {
        const std::size_t number = numbers.emplace(std::move(text), all.size()).first->second;
        all.resize(numbers.size());
        all[number].gone.push_back(&gone);
      }
    }
    for (Loner& fresh : m_fresh) {
      const auto found = all.empty() ? numbers.end() : numbers.find(key_of(fresh));
      if (found != numbers.end()) {
        all[found->second].fresh.push_back(&fresh);
      }
    }
    std::erase_if(all, [](const Sides& sides) { return sides.fresh.empty(); });
    return all;
  }

  static void link(Loner& gone, Loner& fresh, bool is_sure) {
    if (fresh.is_settled || (!is_sure && fresh.match->row != nullptr)) {
      return;
    }
    *fresh.match = {is_sure ? Match::Kind::sure : Match::Kind::guess, gone.row, true};
    fresh.is_settled = is_sure;
    gone.is_settled = gone.is_settled || is_sure;
  }

  using Splitter = std::function<Arguments(std::string_view)>;

  static std::vector<Instance> instances_of(const Loners& loners, const Splitter& split) {
    std::vector<Instance> instances;
    for (std::size_t i = 0; i < loners.size(); ++i) {
      if (!loners[i]->has_kin) {
        instances.push_back({loners[i]->row, split(loners[i]->name.arguments), i});
      }
    }
    return instances;
  }

  /// Takes both sides for one template, and pairs its instances by their arguments.
  static void align(const Sides& sides, const PairTest& is_sure, bool ignore_namespaces = false) {
    std::unordered_set<std::size_t> explained;
    for (const auto arguments_of : {outer_arguments, inner_arguments}) {
      if (explained.size() == sides.fresh.size()) {
        return;
      }
      const Splitter split = [&](std::string_view list) {
        return ignore_namespaces ? arguments_of(without_namespaces(list)) : arguments_of(list);
      };
      for (const InstanceLink& found :
           link_instances(instances_of(sides.gone, split), instances_of(sides.fresh, split))) {
        if (!explained.insert(found.after).second) {
          continue;
        }
        Loner& gone = *sides.gone[found.before];
        Loner& fresh = *sides.fresh[found.after];
        // The numbers of lambdas shift, so they prove nothing.
        const bool is_doubtful = found.is_doubtful || contains(fresh.name.arguments, "#");
        link(gone, fresh, (!is_doubtful && is_sure(gone, fresh)) || has_same_code(*gone.row, *fresh.row));
      }
    }
  }

  void follow_templates() {
    for (const Sides& sides : buckets(source_and_base)) {
      align(sides, [](const Loner&, const Loner&) { return true; });
    }
    for (const Sides& sides : buckets([](const Loner& loner) { return std::string(loner.name.base); })) {
      align(sides, [](const Loner& gone, const Loner& fresh) {
        // Within one source, the first round has said all that there is to say.
        return gone.row->source != fresh.row->source &&
               (share_source(gone, fresh) || share_parameters(gone, fresh));
      });
    }
  }

  void follow_namespaces() {
    const LonerKey bare = [](const Loner& loner) { return std::string(loner.name.bare); };
    const LonerKey source_and_bare = [&](const Loner& loner) {
      return loner.row->source + '\n' + bare(loner);
    };
    for (const LonerKey& key : {source_and_bare, bare}) {
      for (const Sides& sides : buckets(key)) {
        const bool is_unique = has_one_base(sides.gone) && has_one_base(sides.fresh);
        const PairTest is_sure = [&](const Loner& gone, const Loner& fresh) {
          return is_unique && gone.name.base != fresh.name.base && share_source(gone, fresh) &&
                 share_parameters(gone, fresh);
        };
        align(sides, is_sure, true);
      }
    }
  }

  /// Unchanged code under another name. Something of the name or the parameters must have stayed too.
  void follow_code() {
    for (std::vector<Loner>* side : {&m_gone, &m_fresh}) {
      std::ranges::for_each(*side, describe_code);
    }
    const LonerKey clues[] = {
        [](const Loner& l) {
          return sprint("{}\n{}\n{}", l.row->source, l.name.arguments, l.name.parameters);
        },
        source_and_base, [](const Loner& l) { return sprint("{}\n{}", l.row->source, l.name.parameters); },
        [](const Loner& l) { return sprint("{}\n{}", l.name.arguments, l.name.parameters); }};
    for (const LonerKey& clue : clues) {
      for (const auto code : {&Loner::code, &Loner::spills}) {
        const LonerKey key = [&](const Loner& l) {
          return (l.*code).empty() ? "" : clue(l) + '\n' + l.*code;
        };
        for (const Sides& sides : buckets(key)) {
          link_same_code(sides);
        }
      }
    }
  }

  static void link_same_code(const Sides& sides) {
    for (std::size_t i = 0; i < std::min(sides.gone.size(), sides.fresh.size()); ++i) {
      if (has_same_code(*sides.gone[i]->row, *sides.fresh[i]->row)) {
        link(*sides.gone[i], *sides.fresh[i], true);
      }
    }
  }

  /// The instances that a rename left unchanged show where the others went. It is sure if they are at least
  /// half.
  void follow_renamed_templates() {
    std::unordered_map<const BaselineRow*, const Loner*> gone_by_row;
    std::unordered_map<std::string, Loners> old_templates;
    for (Loner& gone : m_gone) {
      gone_by_row.emplace(gone.row, &gone);
      old_templates[source_and_base(gone)].push_back(&gone);
    }
    std::map<std::string, Loners> new_templates;
    for (Loner& fresh : m_fresh) {
      new_templates[source_and_base(fresh)].push_back(&fresh);
    }
    for (const auto& [name, instances] : new_templates) {
      if (std::ranges::all_of(instances, &Loner::is_settled)) {
        continue;
      }
      std::map<std::string, std::size_t> votes;
      for (const Loner* fresh : instances) {
        const Loner* gone = fresh->is_settled ? gone_by_row.at(fresh->match->row) : nullptr;
        if (gone != nullptr && gone->name.bare != fresh->name.bare) {
          ++votes[source_and_base(*gone)];
        }
      }
      const auto winner = std::ranges::max_element(votes, {}, [](const auto& vote) { return vote.second; });
      // Each old template is taken once, which keeps the work linear.
      if (auto old = winner == votes.end() ? decltype(old_templates)::node_type()
                                           : old_templates.extract(winner->first)) {
        const bool is_sure = 2 * winner->second >= std::max(instances.size(), old.mapped().size());
        align({old.mapped(), instances}, [&](const Loner&, const Loner&) { return is_sure; });
      }
    }
  }

  /// Other warps or stages change a Triton kernel's figures on purpose, but it may have got worse as well.
  void guess_launch_options() {
    for (const bool by_tiles : {true, false}) {
      const LonerKey key = [&](const Loner& loner) {
        const bool is_tritons = contains(loner.row->name, k_launch_options_mark);
        return is_tritons ? sprint("{}\n{}\n{}", source_and_base(loner), loner.name.parameters,
                                   by_tiles ? loner.row->tiles : "")
                          : "";
      };
      for (const Sides& sides : buckets(key)) {
        for (std::size_t i = 0; i < sides.fresh.size(); ++i) {
          link(*sides.gone[std::min(i, sides.gone.size() - 1)], *sides.fresh[i], false);
        }
      }
    }
  }

  using Templates = std::map<std::string_view, Loners>;

  static Templates templates_of(const Loners& loners) {
    Templates templates;
    for (Loner* loner : loners) {
      if (!loner->has_kin && (loner->match == nullptr || loner->match->row == nullptr)) {
        templates[loner->name.base].push_back(loner);
      }
    }
    return templates;
  }

  void guess_renames() {
    for (const Sides& sides : buckets([](const Loner& loner) { return loner.row->source + '\n'; })) {
      Templates gone = templates_of(sides.gone);
      const Templates fresh = templates_of(sides.fresh);
      if (gone.size() * fresh.size() > k_max_rename_pairs) {
        continue;
      }
      for (const auto& [name, instances] : fresh) {
        guess_rename(gone, instances);
      }
    }
    // Without hazards, equal figures are all that a pure rename shows.
    for (const Sides& sides :
         buckets([](const Loner& loner) { return loner.row->source + '\n' + resources_key(*loner.row); })) {
      const bool is_unique = sides.gone.size() == 1 && sides.fresh.size() == 1;
      const BaselineRow& before = *sides.gone[0]->row;
      const BaselineRow& after = *sides.fresh[0]->row;
      if (is_unique && (before.hazards.empty() || after.hazards.empty() || before.hazards == after.hazards)) {
        link(*sides.gone[0], *sides.fresh[0], false);
      }
    }
  }

  /// Takes the likeliest old template, if there is one, out of `gone`.
  static void guess_rename(Templates& gone, const Loners& instances) {
    const auto evidence = [&](const Templates::value_type& old) {
      return rename_evidence(*old.second[0]->row, *instances[0]->row);
    };
    const auto best = std::ranges::max_element(gone, {}, evidence);
    if (best != gone.end() && evidence(*best) > 0) {
      align({best->second, instances}, [](const Loner&, const Loner&) { return false; });
      gone.erase(best);
    }
  }

  const Rows& m_present;
  Pairing& m_pairing;
  std::vector<Loner> m_gone;
  std::vector<Loner> m_fresh;
};

} // namespace

void pair_successors(const Rows& present, Pairing& pairing) {
  if (!pairing.vanished.empty()) {
    SuccessorSearch(present, pairing).run();
  }
}

} // namespace kb
