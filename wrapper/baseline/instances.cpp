#include "baseline/instances.hpp"

#include "baseline/likeness.hpp"
#include "sys/text.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <unordered_map>
#include <unordered_set>

namespace kb {

namespace {

using Instances = std::vector<Instance>;
/// For each argument of the shorter list, its place in the longer one.
using Places = std::vector<std::size_t>;

// These keep the work linear in the number of instances.
constexpr std::size_t k_max_sample = 512;
constexpr std::size_t k_max_placings = 64;
constexpr std::size_t k_max_placing_steps = 2048;
constexpr std::size_t k_max_forerunners = 32;
constexpr std::size_t k_max_lengths = 4;
constexpr std::size_t k_max_arguments = 256;

Places first_places(std::size_t count) {
  Places places(count);
  std::iota(places.begin(), places.end(), 0);
  return places;
}

std::string arguments_at(const Instance& instance, const Places& places) {
  std::string key;
  for (const std::size_t place : places) {
    key.append(instance.arguments[place]).append(1, '\n');
  }
  return key;
}

/// Each side has lists of one length.
class Aligner {
public:
  Aligner(const Instances& before, const Instances& after)
      : m_before(before), m_after(after), m_grew(before[0].arguments.size() <= after[0].arguments.size()),
        m_shorter(m_grew ? before : after), m_longer(m_grew ? after : before),
        m_in_order(first_places(m_shorter[0].arguments.size())) {
    for (const Instance& instance : m_shorter) {
      m_shorter_by_key.emplace(arguments_at(instance, m_in_order), &instance);
    }
    const std::size_t stride = m_longer.size() / k_max_sample + 1;
    for (std::size_t i = 0; i < m_longer.size(); i += stride) {
      m_sample.push_back(&m_longer[i]);
    }
  }

  std::vector<InstanceLink> run() {
    add_insertions();
    add_reorderings();
    const Places best = std::ranges::max(m_placings, {}, [&](const Places& places) { return fit(places); });
    return links_under(best);
  }

private:
  /// The usual change: arguments added or removed at one place, most often the end.
  void add_insertions() {
    const std::size_t extra = m_longer[0].arguments.size() - m_in_order.size();
    Places places = m_in_order;
    m_placings.push_back(places);
    for (std::size_t i = places.size(); extra > 0 && i-- > 0;) {
      places[i] += extra;
      m_placings.push_back(places);
    }
  }

  void add_reorderings() {
    std::vector<Places> choices;
    for (const std::size_t argument : m_in_order) {
      choices.push_back(likely_places(argument));
    }
    if (std::ranges::none_of(choices, &Places::empty)) {
      Places places;
      extend(places, choices, m_placings.size() + k_max_placings);
    }
  }

  /// The places in the longer list that have values of this argument, those with the most first.
  Places likely_places(std::size_t argument) const {
    std::unordered_set<std::string_view> values;
    for (const Instance& instance : m_shorter) {
      values.insert(instance.arguments[argument]);
    }
    Places places = first_places(m_longer[0].arguments.size());
    std::vector<std::size_t> shared_values;
    for (const std::size_t place : places) {
      std::unordered_set<std::string_view> shared;
      for (const Instance* instance : m_sample) {
        if (values.contains(instance->arguments[place])) {
          shared.insert(instance->arguments[place]);
        }
      }
      shared_values.push_back(shared.size());
    }
    std::erase_if(places, [&](std::size_t place) { return shared_values[place] == 0; });
    std::ranges::stable_sort(places, std::greater(), [&](std::size_t place) { return shared_values[place]; });
    return places;
  }

  void extend(Places& places, const std::vector<Places>& choices, std::size_t enough) {
    if (places.size() == choices.size()) {
      m_placings.push_back(places);
      return;
    }
    for (const std::size_t place : choices[places.size()]) {
      const bool is_free = std::ranges::count(places, place) == 0;
      if (is_free && m_placings.size() < enough && ++m_steps < k_max_placing_steps) {
        places.push_back(place);
        extend(places, choices, enough);
        places.pop_back();
      }
    }
  }

  /// The instances that it explains; then those that it leaves unchanged; then those that it makes no worse.
  std::tuple<std::size_t, int, int> fit(const Places& places) const {
    std::unordered_set<const Instance*> explained;
    int unchanged = 0;
    int worse = 0;
    for (const Instance* instance : m_sample) {
      const auto found = m_shorter_by_key.find(arguments_at(*instance, places));
      if (found == m_shorter_by_key.end()) {
        continue;
      }
      explained.insert(found->second);
      const auto shorter = severity_of(*found->second->row);
      const auto longer = severity_of(*instance->row);
      unchanged += shorter == longer ? 1 : 0;
      worse += (m_grew ? longer > shorter : shorter > longer) ? 1 : 0;
    }
    return {explained.size(), unchanged, -worse};
  }

  static bool has_same_parameters(const Instance& a, const Instance& b) {
    return signature_of(a.row->name).parameters == signature_of(b.row->name).parameters;
  }

  /// `candidates` has the most severe first, so that one wins a tie.
  static const Instance* forerunner_among(const std::vector<const Instance*>& candidates,
                                          const Instance& successor) {
    if (candidates.size() == 1) {
      return candidates[0];
    }
    return std::ranges::max(candidates, {}, [&](const Instance* candidate) {
      return std::pair(has_same_code(*candidate->row, *successor.row),
                       has_same_parameters(*candidate, successor));
    });
  }

  /// k<64, 128> and k<128, 64> are more often two instances than one, whereas k<float, 64> and k<64, float>
  /// cannot both exist.
  bool only_swaps_values(const Places& places) const {
    const Arguments& before = m_before[0].arguments;
    const Arguments& after = m_after[0].arguments;
    const auto kind = [](const std::string& argument) {
      return std::pair(parse_integer(argument).has_value(), argument == "true" || argument == "false");
    };
    return places != m_in_order && std::ranges::equal(before, after, {}, kind, kind);
  }

  std::vector<InstanceLink> links_under(const Places& places) const {
    std::unordered_map<std::string, std::vector<const Instance*>> candidates;
    for (const Instance& instance : m_before) {
      auto& some = candidates[arguments_at(instance, m_grew ? m_in_order : places)];
      if (some.size() < k_max_forerunners) {
        some.push_back(&instance);
      }
    }
    std::vector<std::pair<const Instance*, const Instance*>> pairs;
    std::unordered_map<const Instance*, bool> keeps_parameters;
    for (const Instance& instance : m_after) {
      const auto found = candidates.find(arguments_at(instance, m_grew ? places : m_in_order));
      if (found != candidates.end()) {
        const Instance* forerunner = forerunner_among(found->second, instance);
        pairs.emplace_back(forerunner, &instance);
        keeps_parameters[forerunner] |= has_same_parameters(*forerunner, instance);
      }
    }
    const bool is_whole_pattern = keeps_parameters.size() > 1 && pairs.size() == m_after.size();
    const bool may_be_chance = only_swaps_values(places) && !is_whole_pattern;
    std::vector<InstanceLink> links;
    for (const auto& [forerunner, successor] : pairs) {
      const bool is_for_other_types =
          keeps_parameters[forerunner] && !has_same_parameters(*forerunner, *successor);
      links.push_back({forerunner->id, successor->id, may_be_chance || is_for_other_types});
    }
    return links;
  }

  const Instances& m_before;
  const Instances& m_after;
  bool m_grew;
  const Instances& m_shorter;
  const Instances& m_longer;
  Places m_in_order;
  std::unordered_map<std::string, const Instance*> m_shorter_by_key;
  std::vector<const Instance*> m_sample; ///< Of the longer side.
  std::vector<Places> m_placings;        ///< The likeliest first.
  std::size_t m_steps = 0;
};

std::map<std::size_t, Instances> by_length(Instances instances) {
  std::map<std::size_t, Instances> groups;
  for (Instance& instance : instances) {
    const std::size_t length = instance.arguments.size();
    if (length <= k_max_arguments) {
      groups[length].push_back(std::move(instance));
    }
  }
  return groups;
}

/// Lists grow more often than they shrink, so of two lengths that are as near the shorter comes first.
std::vector<std::size_t> nearest_lengths(const std::map<std::size_t, Instances>& groups, std::size_t wanted) {
  std::vector<std::size_t> lengths;
  lengths.reserve(groups.size());
  for (const auto& [length, group] : groups) {
    lengths.push_back(length);
  }
  std::ranges::stable_sort(
      lengths, {}, [&](std::size_t length) { return std::max(length, wanted) - std::min(length, wanted); });
  lengths.resize(std::min(lengths.size(), k_max_lengths));
  return lengths;
}

} // namespace

std::vector<InstanceLink> link_instances(Instances before, Instances after) {
  std::ranges::stable_sort(before, std::greater(),
                           [](const Instance& instance) { return severity_of(*instance.row); });
  const auto old_groups = by_length(std::move(before));
  std::vector<InstanceLink> all;
  for (const auto& [length, group] : by_length(std::move(after))) {
    for (const std::size_t old_length : nearest_lengths(old_groups, length)) {
      const std::vector<InstanceLink> links = Aligner(old_groups.at(old_length), group).run();
      all.insert(all.end(), links.begin(), links.end());
      if (!links.empty()) {
        break;
      }
    }
  }
  return all;
}

} // namespace kb
