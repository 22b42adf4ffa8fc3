#include "report/opening.hpp"

#include "report/digest.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace kb {

namespace {

constexpr std::size_t k_most_opening_names = 10;
constexpr std::size_t k_most_instances_named = 3;

/// Kernels in the order in which they are added, each once however many builds it has.
class KernelList {
public:
  void add(std::string_view name, std::string_view source) {
    if (m_seen.emplace(name, source).second) {
      m_kernels.emplace_back(name, source);
    }
  }

  bool has(std::string_view name, std::string_view source) const { return m_seen.contains({name, source}); }
  bool has_same_as(const KernelList& other) const { return m_seen == other.m_seen; }
  std::int64_t size() const { return std::ssize(m_kernels); }

  /// "9 of 12 kernels", "1 kernel"
  std::string share_of(std::int64_t total) const {
    return size() < total ? sprint("{} of {} kernels", size(), total) : count_of(size(), "kernel");
  }

  std::vector<std::string> names(const Labels& labels) const {
    std::map<std::string_view, std::size_t> instances;
    std::map<std::string_view, std::size_t> sources;
    for (const auto& [name, source] : m_kernels) {
      ++instances[template_of(name)];
      ++sources[name];
    }
    std::vector<std::string> texts;
    std::set<std::string_view> counted;
    for (const auto& [name, source] : m_kernels) {
      const std::string_view base = template_of(name);
      if (base.empty() || instances[base] <= k_most_instances_named) {
        texts.push_back(sprint("{}{}{}", labels.of(name), sources[name] > 1 ? " in " : "",
                               sources[name] > 1 ? source : ""));
      } else if (counted.insert(base).second) {
        texts.push_back(sprint("{} ({} instances)", short_name(base), instances[base]));
      }
    }
    return texts;
  }

private:
  /// Empty if it is no instance.
  static std::string_view template_of(std::string_view name) {
    const NameParts parts = split_name(name);
    return name.substr(0, parts.base_end < parts.arguments_end ? parts.base_end : 0);
  }

  std::vector<std::pair<std::string_view, std::string_view>> m_kernels;
  std::set<std::pair<std::string_view, std::string_view>> m_seen;
};

/// What is said of one kernel, and of several.
struct Predicate {
  std::string_view of_one;
  std::string_view of_several;
};

void add_sentence(std::vector<Sentence>& sentences, const KernelList& kernels, std::int64_t total,
                  Predicate predicate, const Labels& labels) {
  if (kernels.size() > 0) {
    sentences.push_back({sprint("{} {}", kernels.share_of(total),
                                kernels.size() == 1 ? predicate.of_one : predicate.of_several),
                         kernels.names(labels)});
  }
}

bool is_about_its_kernel(const Finding& finding) {
  return finding.kernel != nullptr && finding.kind != Finding::Kind::unmeasured && !finding.doubt;
}

bool has_got_worse(const Kernel& kernel, const View& view) {
  const auto index = static_cast<std::size_t>(&kernel - view.measurements.kernels.data());
  const std::optional<Comparison>& comparison = view.verdict.assessments[index].comparison;
  return comparison && std::holds_alternative<Worse>(comparison->standing);
}

/// For a check in which no kernel is at fault.
std::string words_for_no_fault(const Verdict& verdict, bool has_warnings) {
  const Summary& summary = verdict.summary;
  if (verdict.outcome() != Outcome::passes) {
    return verdict.outcome() == Outcome::violation ? "The check fails, but not for a kernel's figures or code"
                                                   : "Not every kernel could be checked";
  }
  if (summary.enforces_nothing) {
    return "The kernels were only measured";
  }
  if (has_warnings) {
    return "The check passes";
  }
  const bool has_gaps = summary.unmeasured + summary.not_compared + summary.not_built > 0;
  return sprint("No kernel {}{}", has_gaps ? "that could be checked " : "",
                summary.has_baseline ? "got worse" : "is over budget");
}

/// For the list of all hazards.
std::string words_for_advice(const Verdict& verdict) {
  std::map<std::size_t, bool> is_guess; // A construct's first finding is its surest.
  for (const Finding& finding : verdict.findings) {
    if (finding.construct != 0) {
      is_guess.try_emplace(finding.construct, finding.rests_on_guess);
    }
  }
  const auto guesses = std::ranges::count_if(is_guess, [](const auto& each) { return each.second; });
  const std::int64_t sure = std::ssize(is_guess) - guesses;
  const std::string rest = guesses == 0
                               ? ""
                               : sprint(", and {} that may be",
                                        sure == 0 ? count_of(guesses, "hazard") : sprint("{} more", guesses));
  return sure == 0 ? sprint("Found no hazard that is {}worth curing{}", guesses == 0 ? "" : "surely ", rest)
                   : sprint("Found {} worth curing{}. The largest saving comes first",
                            count_of(sure, "hazard"), rest);
}

KernelList kernels_where(const Diff& diff, const std::function<bool(const DiffEntry&)>& holds) {
  KernelList kernels;
  for (const DiffEntry& entry : diff.entries) {
    if (holds(entry)) {
      kernels.add(entry.row().name, entry.row().source);
    }
  }
  return kernels;
}

KernelList kernels_of_kind(const Diff& diff, DiffEntry::Kind kind) {
  return kernels_where(diff, [&](const DiffEntry& entry) { return entry.kind == kind && entry.code; });
}

void add_code_sentences(std::vector<Sentence>& sentences, const Diff& diff) {
  const KernelList changed = kernels_where(diff, [](const DiffEntry& entry) {
    return entry.code == CodeStanding::changed && entry.before != nullptr && entry.after != nullptr;
  });
  const KernelList judged = kernels_where(diff, [](const DiffEntry& entry) {
    return entry.kind == DiffEntry::Kind::worse || entry.kind == DiffEntry::Kind::better;
  });
  const bool needs_naming = changed.size() > 0 && !changed.has_same_as(judged);
  if (needs_naming) {
    sentences.push_back(
        {sprint("The code of {} changed", changed.share_of(diff.kernels)), changed.names(diff.labels)});
  }
  const KernelList added =
      kernels_where(diff, [](const DiffEntry& entry) { return entry.code && entry.before == nullptr; });
  add_sentence(sentences, added, 0, {"is new", "are new"}, diff.labels);
  add_sentence(sentences, kernels_of_kind(diff, DiffEntry::Kind::removed), 0, {"is gone", "are gone"},
               diff.labels);
  const std::string_view other = diff.code.whole == CodeStanding::changed ? "other " : "";
  if (!diff.code.doubt.empty()) {
    sentences.push_back(
        {sprint("Whether any {}kernel's code changed is unknown: {}", other, diff.code.doubt)});
  } else if (!needs_naming) {
    sentences.push_back({sprint("No {}kernel's code changed", other)});
  }
}

} // namespace

std::string Sentence::list_of_names(Quote quote) const {
  std::vector<std::string> quoted;
  std::ranges::transform(names, std::back_inserter(quoted), quote);
  return short_list(quoted, k_most_opening_names);
}

std::string Sentence::text(Quote quote) const {
  return names.empty() ? words + "." : sprint("{}: {}.", words, list_of_names(quote));
}

std::vector<Sentence> opening(const View& view) {
  const Verdict& verdict = view.verdict;
  if (view.lists_hazards) {
    return {{words_for_advice(verdict)}};
  }
  KernelList worse;
  KernelList over_budget;
  KernelList warned;
  std::vector<const Finding*> findings = worst_first(verdict);
  std::erase_if(findings, [](const Finding* finding) { return !is_about_its_kernel(*finding); });
  std::ranges::stable_partition(
      findings, [&](const Finding* each) { return each->is_error && has_got_worse(*each->kernel, view); });
  for (const Finding* finding : findings) {
    const Kernel& kernel = *finding->kernel;
    if (!worse.has(kernel.name, kernel.source) && !over_budget.has(kernel.name, kernel.source)) {
      (!finding->is_error            ? warned
       : has_got_worse(kernel, view) ? worse
                                     : over_budget)
          .add(kernel.name, kernel.source);
    }
  }
  std::vector<Sentence> sentences;
  const std::int64_t total = verdict.summary.kernels;
  add_sentence(sentences, worse, total, {"got worse", "got worse"}, verdict.labels);
  add_sentence(sentences, over_budget, total, {"is over budget", "are over budget"}, verdict.labels);
  if (sentences.empty()) {
    sentences.push_back({words_for_no_fault(verdict, warned.size() > 0)});
  }
  add_sentence(sentences, warned, total, {"has a warning", "have warnings"}, verdict.labels);
  return sentences;
}

std::vector<Sentence> opening(const Diff& diff) {
  std::vector<Sentence> sentences;
  add_sentence(sentences, kernels_of_kind(diff, DiffEntry::Kind::worse), diff.kernels,
               {"got worse", "got worse"}, diff.labels);
  if (sentences.empty() && diff.code.whole != CodeStanding::same) {
    const bool has_gaps = diff.has_gaps || diff.incomparable > 0;
    sentences.push_back({sprint("No kernel {}got worse", has_gaps ? "that could be compared " : "")});
  }
  add_sentence(sentences, kernels_of_kind(diff, DiffEntry::Kind::better), diff.kernels,
               {"got better", "got better"}, diff.labels);
  add_code_sentences(sentences, diff);
  return sentences;
}

std::string sentence_lines(const std::vector<Sentence>& sentences) {
  std::string text;
  for (const Sentence& sentence : sentences) {
    text += printable(sentence.text()) + "\n";
  }
  return inert_lines(text);
}

} // namespace kb
