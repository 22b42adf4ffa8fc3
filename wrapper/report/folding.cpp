#include "report/folding.hpp"

#include "budget/finding_text.hpp"
#include "budget/hazard_check.hpp"
#include "model/measurements.hpp"
#include "report/digest.hpp"
#include "sys/text.hpp"

#include <algorithm>
#include <set>
#include <unordered_map>

namespace kb {

namespace {

using FindingList = std::vector<const Finding*>;

constexpr std::size_t k_most_named = 3;

template <class Key>
std::vector<FindingList> findings_by(const FindingList& findings, const Key& key_of) {
  std::vector<FindingList> lists;
  std::unordered_map<std::string, std::size_t> places;
  for (const Finding* finding : findings) {
    const std::size_t place = places.try_emplace(key_of(*finding), lists.size()).first->second;
    lists.resize(std::max(lists.size(), place + 1));
    lists[place].push_back(finding);
  }
  return lists;
}

/// A template is one subject, whichever sources instantiate it.
std::string subject_key(const Finding& finding) {
  if (finding.kernel == nullptr) {
    return std::string(finding.kind_name());
  }
  if (finding.construct != 0) {
    return std::to_string(finding.construct);
  }
  const Kernel& kernel = *finding.kernel;
  const std::string name = identity(kernel.name);
  const NameParts parts = split_name(name);
  if (parts.base_end == parts.arguments_end) {
    return sprint("{}\n{}", name, kernel.source);
  }
  return sprint("{}<\n{}", name.substr(0, parts.base_end),
                runs_code_of_its_source(kernel) ? kernel.source : "");
}

bool compares_a_figure(const Finding& finding) {
  return finding.metric != nullptr && finding.kind != Finding::Kind::unmeasured;
}

/// All that the gate has against a subject is one message, as it mostly comes of one edit.
std::string message_key(const Finding& finding) {
  if (finding.kernel == nullptr) {
    const std::string& arch = finding.arch;
    return sprint("{}\n{}", finding.place.file,
                  arch.empty() ? finding.message : replace_all(finding.message, arch, ""));
  }
  return finding.kind == Finding::Kind::unmeasured || finding.doubt ? finding.predicate : "";
}

/// "spills" for all their figures, else the metric or the cause, else what the finding says.
std::string_view theme_of(const Finding& finding) {
  if (is_about_spills(finding)) {
    return "spills";
  }
  if (finding.kind == Finding::Kind::launch) {
    return finding.stops_launch ? "cannot launch" : "launch";
  }
  return finding.topic().empty() ? finding.predicate : finding.topic();
}

/// Tells which findings only follow from another about the same kernel and build.
class Symptoms {
public:
  explicit Symptoms(const FindingList& findings) {
    for (const Finding* finding : findings) {
      m_themes.emplace(finding->kernel, theme_of(*finding));
      if (!finding->topic().empty() && !is_loss(*finding)) {
        m_explained.insert(finding->kernel);
      }
    }
  }

  bool has(const Finding& finding) const {
    const auto is_at_fault = [&](std::string_view theme) {
      return m_themes.contains({finding.kernel, theme});
    };
    if (is_loss(finding)) {
      return m_explained.contains(finding.kernel);
    }
    if (finding.topic() == "local_memory") {
      return is_at_fault("spills");
    }
    if (finding.topic() == "stack") {
      return is_at_fault("spills") || is_at_fault("local_memory");
    }
    return finding.metric != nullptr && finding.metric->is_minimum() &&
           (is_at_fault("registers") || is_at_fault("shared_memory"));
  }

private:
  static bool is_loss(const Finding& finding) {
    return finding.cause != nullptr && finding.cause->kind == hazards::Kind::loss;
  }

  std::set<std::pair<const Kernel*, std::string_view>> m_themes;
  std::set<const Kernel*> m_explained; ///< Those with a figure, a hazard or an asset at fault.
};

/// A cause comes before its symptoms. A broken rule comes before growth, since accepting may not cure it.
void sort_worst_first(FindingList& findings, const Symptoms& symptoms) {
  const auto rank = [&](const Finding* each) {
    return std::tuple(each->is_error, each->stops_launch, !symptoms.has(*each), each->rule_line != 0,
                      each->slowdown);
  };
  std::ranges::stable_sort(findings, [&](const Finding* a, const Finding* b) {
    if (rank(a) != rank(b)) {
      return rank(a) > rank(b);
    }
    return is_graver(*a, *b) || (!is_graver(*b, *a) && a->notes.size() > b->notes.size());
  });
}

void add_note(Finding& shown, const std::string& note) {
  if (std::ranges::count(shown.notes, note) == 0) {
    shown.notes.push_back(note);
  }
}

/// Adds the budget's side of a figure to the baseline's, or the reverse.
void add_comparison(Finding& shown, const Finding& other, std::string_view comparison) {
  const std::string clause = sprint(", and {}", comparison);
  shown.predicate += clause;
  shown.message += clause;
  if (shown.rule_line == 0) {
    shown.rule_line = other.rule_line;
    shown.reason = other.reason;
  }
  // Two notes on the cost of one figure would differ only in what they compare it with.
  if (shown.notes.empty()) {
    shown.notes = other.notes;
  }
}

/// Adds a finding that says something else of the same kernel and build.
void add_other_cause(Finding& shown, const Finding& other) {
  const bool has_own_reason = !other.reason.empty() && other.reason != shown.reason;
  const std::string text =
      sprint("it also {}{}", other.predicate, has_own_reason ? sprint(" ({})", other.reason) : "");
  if (other.cause != nullptr) {
    shown.remarks.push_back({other.place.line > 0 ? other.place : Location(), text});
  } else {
    shown.notes.push_back(text);
  }
  // Beside spills, the blocks that the registers cost are the least of it.
  if (is_about_spills(shown) && other.metric != nullptr && !other.stops_launch) {
    return;
  }
  for (const std::string& note : other.notes) {
    if (other.cause != nullptr && is_cure(note)) {
      shown.remarks.emplace_back().text = note;
    } else {
      add_note(shown, note);
    }
  }
}

/// One finding for all those of one kernel and build, which are given worst first.
Finding told_as_one(const FindingList& findings, const Symptoms& symptoms) {
  Finding shown = *findings[0];
  std::set<std::string_view> told{theme_of(shown)};
  for (const Finding* other : std::span(findings).subspan(1)) {
    if (shown.remarks.empty() && other->metric != nullptr) {
      shown.remarks = other->remarks;
    }
    const std::size_t comparison = other->predicate.find("; ");
    const bool is_implied = !told.insert(theme_of(*other)).second || symptoms.has(*other);
    if (compares_a_figure(*other) && other->metric == shown.metric && comparison != std::string::npos) {
      add_comparison(shown, *other, other->predicate.substr(comparison + 2));
    } else if (!is_implied || other->rule_line != 0 || other->kind == Finding::Kind::launch) {
      add_other_cause(shown, *other);
    } else {
      // A symptom has no cure of its own, but it may say what the whole costs.
      for (const std::string& note : other->notes) {
        if (!is_cure(note)) {
          add_note(shown, note);
        }
      }
    }
  }
  return shown;
}

std::string architectures_phrase(const FindingList& findings) {
  std::set<std::string, decltype(&natural_less)> names(&natural_less);
  for (const Finding* finding : findings) {
    if (!finding->arch.empty()) {
      names.insert(printable(finding->arch));
    }
  }
  return names.empty() ? "" : " on " + short_list({names.begin(), names.end()}, SIZE_MAX);
}

/// Each other instance, with its own worst figure where that compares with the one shown.
std::string other_instances_note(const std::vector<FindingList>& instances) {
  const Finding& shown = *instances[0][0];
  std::vector<std::string> names;
  for (const FindingList& instance : std::span(instances).subspan(1)) {
    const Finding& worst = *instance[0];
    const bool has_figure = compares_a_figure(worst) && worst.metric == shown.metric && worst.value;
    const bool is_elsewhere = worst.kernel->source != shown.kernel->source && !worst.kernel->source.empty();
    names.push_back(sprint("{}{}{}", worst.label,
                           is_elsewhere ? " in " + printable(worst.kernel->source) : "",
                           has_figure ? sprint(" ({})", worst.metric->show(*worst.value)) : ""));
  }
  return sprint("{} {}{}", names.size() == 1 ? "the other is" : "the others are",
                short_list(names, k_most_named),
                names.size() > k_most_named ? ", which `check --verbose` lists" : "");
}

std::vector<std::string> notes_on_the_rest(const FindingList& findings) {
  const std::vector<FindingList> instances = findings_by(findings, [](const Finding& finding) {
    return finding.kernel == nullptr ? "" : sprint("{}\n{}", finding.kernel->name, finding.kernel->source);
  });
  const auto is_as_first = [&](const Finding* finding) { return finding->value == findings[0]->value; };
  std::vector<std::string> notes{sprint(
      "that is {} of {} findings{}{}", std::ranges::all_of(findings, is_as_first) ? "one" : "the worst",
      findings.size(), instances.size() > 1 ? sprint(" in {} instances", instances.size()) : "",
      architectures_phrase(findings))};
  if (instances.size() > 1) {
    notes.push_back(other_instances_note(instances));
  }
  return notes;
}

/// What other instances or builds have, and the one that is shown has not.
std::vector<std::string> notes_on_other_causes(const FindingList& findings, const Symptoms& symptoms) {
  const Kernel* shown = findings[0]->kernel;
  std::set<std::string_view> told;
  std::vector<std::string> stopped;
  for (const Finding* finding : findings) {
    if (finding->kernel == shown) {
      told.insert(theme_of(*finding));
    } else if (finding->stops_launch) {
      stopped.push_back(label_with_arch(finding->label, finding->arch));
    }
  }
  std::vector<std::string> notes;
  for (const Finding* finding : findings) {
    if (!symptoms.has(*finding) && told.insert(theme_of(*finding)).second) {
      notes.push_back(finding->message);
    }
  }
  if (!stopped.empty()) {
    notes.push_back(sprint("a launch {}fails for {}", findings[0]->stops_launch ? "also " : "",
                           short_list(stopped, k_most_named)));
  }
  return notes;
}

FoldedFinding fold_message(FindingList findings, const Symptoms& symptoms) {
  sort_worst_first(findings, symptoms);
  const Kernel* kernel = findings[0]->kernel;
  FindingList own{findings[0]};
  std::ranges::copy_if(std::span(findings).subspan(1), std::back_inserter(own),
                       [&](const Finding* other) { return kernel != nullptr && other->kernel == kernel; });
  FoldedFinding folded{told_as_one(own, symptoms)};
  if (own.size() < findings.size()) {
    folded.rest = notes_on_the_rest(findings);
    std::ranges::move(notes_on_other_causes(findings, symptoms), std::back_inserter(folded.rest));
  }
  return folded;
}

/// The findings of one construct in the list of all hazards, which come best first.
FoldedFinding fold_construct(const FindingList& findings) {
  const std::vector<FindingList> kernels = findings_by(findings, [](const Finding& finding) {
    return sprint("{}\n{}", finding.kernel->name, finding.kernel->source);
  });
  std::vector<std::string> others;
  for (const FindingList& kernel : std::span(kernels).subspan(1)) {
    others.push_back(kernel[0]->label);
  }
  FoldedFinding folded{*findings[0]};
  if (!others.empty()) {
    const bool is_cut = others.size() > k_most_named;
    folded.rest = {sprint("it is also in {}{}", short_list(others, k_most_named),
                          is_cut ? ", which `report --hazards --verbose` lists" : "")};
  }
  return folded;
}

} // namespace

std::vector<const FoldedFinding*> messages_worst_first(const std::vector<FindingGroup>& groups) {
  std::vector<const FoldedFinding*> messages;
  for (const FindingGroup& group : groups) {
    for (const FoldedFinding& message : group.messages) {
      messages.push_back(&message);
    }
  }
  std::ranges::stable_sort(messages, is_graver, &FoldedFinding::shown);
  return messages;
}

bool runs_code_of_its_source(const Kernel& kernel) {
  return contains(kernel.name, "{lambda") || (kernel.location && place_of(kernel) != *kernel.location);
}

std::vector<FindingGroup> fold_findings(const FindingList& findings, bool verbose) {
  std::vector<FindingGroup> groups;
  for (FindingList& subject : findings_by(findings, subject_key)) {
    FindingGroup& group = groups.emplace_back();
    const Symptoms symptoms(subject);
    if (verbose) {
      std::ranges::transform(subject, std::back_inserter(group.messages),
                             [](const Finding* finding) { return FoldedFinding{*finding}; });
    } else if (subject[0]->construct != 0) {
      group.messages.push_back(fold_construct(subject));
    } else {
      for (FindingList& message : findings_by(subject, message_key)) {
        group.messages.push_back(fold_message(std::move(message), symptoms));
      }
    }
    if (subject[0]->construct == 0) {
      sort_worst_first(subject, symptoms);
    }
    group.findings = std::move(subject);
  }
  return groups;
}

} // namespace kb
