#include "report/folding.hpp"

#include "budget/finding_text.hpp"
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

/// "spills" for all their figures, else the metric's name.
std::string_view figure_of(const Finding& finding) {
  return finding.metric->is_spill ? "spills" : finding.metric->name;
}

/// Each kernel with each figure of it that has a finding.
using FiguresAtFault = std::set<std::pair<const Kernel*, std::string_view>>;

/// Spills make the stack grow, and registers or shared memory cost resident blocks.
std::string_view figure_behind(const Finding& finding, const FiguresAtFault& at_fault) {
  const auto is_at_fault = [&](std::string_view figure) {
    return at_fault.contains({finding.kernel, figure});
  };
  if (finding.metric->id == MetricId::stack && is_at_fault("spills")) {
    return "spills";
  }
  for (const MetricId resource : {MetricId::registers, MetricId::shared_memory}) {
    if (finding.metric->is_minimum() && is_at_fault(metric(resource).name)) {
      return metric(resource).name;
    }
  }
  return figure_of(finding);
}

std::string cause_key(const Finding& finding, const FiguresAtFault& at_fault) {
  if (finding.kernel == nullptr) {
    const std::string& arch = finding.arch;
    return sprint("{}\n{}", finding.place.file,
                  arch.empty() ? finding.message : replace_all(finding.message, arch, ""));
  }
  if (finding.cause != nullptr) {
    return sprint("{}\n{}", finding.cause->key, finding.place.line > 0 ? place_text(finding.place) : "");
  }
  if (compares_a_figure(finding)) {
    return sprint("{}\n{}", figure_behind(finding, at_fault),
                  finding.place.line > 0 ? finding.place.file : "");
  }
  return finding.kind == Finding::Kind::launch ? "launch" : finding.predicate;
}

/// A broken rule comes before growth, since accepting may not cure it.
void sort_worst_first(FindingList& findings) {
  std::ranges::stable_sort(findings, [](const Finding* a, const Finding* b) {
    const auto rank = [](const Finding* each) { return std::pair(each->is_error, each->rule_line != 0); };
    if (rank(a) != rank(b)) {
      return rank(a) > rank(b);
    }
    return is_graver(*a, *b) || (!is_graver(*b, *a) && a->notes.size() > b->notes.size());
  });
}

/// Adds what `other` says of the same kernel in the same build.
void absorb(Finding& shown, const Finding& other) {
  const std::size_t comparison = other.predicate.find("; ");
  const bool is_same_figure =
      compares_a_figure(other) && other.metric == shown.metric && comparison != std::string::npos;
  if (is_same_figure) {
    const std::string clause = ", and " + other.predicate.substr(comparison + 2);
    shown.predicate += clause;
    shown.message += clause;
  } else {
    const bool has_own_reason = !other.reason.empty() && other.reason != shown.reason;
    shown.notes.push_back(
        sprint("it also {}{}", other.predicate, has_own_reason ? sprint(" ({})", other.reason) : ""));
  }
  // Two notes on the cost of one figure would differ only in what they compare it with.
  if (!is_same_figure || shown.notes.empty()) {
    std::ranges::copy_if(other.notes, std::back_inserter(shown.notes),
                         [&](const std::string& note) { return std::ranges::count(shown.notes, note) == 0; });
  }
  if (shown.remarks.empty()) {
    shown.remarks = other.remarks;
  }
}

/// "a, b and c", or "a, b, c and 4 more"
std::string short_list(std::vector<std::string> items, std::size_t most) {
  std::string last = items.size() > most ? sprint("{} more", items.size() - most) : items.back();
  items.resize(items.size() > most ? most : items.size() - 1);
  return items.empty() ? last : sprint("{} and {}", join(items, ", "), last);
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
  // A hazard that neither a rule nor the baseline objects to is only in the list of all hazards.
  const bool is_only_listed = shown.kind == Finding::Kind::hazard && !shown.excusable && shown.rule_line == 0;
  return sprint("{} {}{}", names.size() == 1 ? "the other is" : "the others are",
                short_list(names, k_most_named),
                names.size() > k_most_named
                    ? sprint(", which `{} --verbose` lists", is_only_listed ? "report --hazards" : "check")
                    : "");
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

FoldedFinding fold_cause(FindingList findings) {
  sort_worst_first(findings);
  FoldedFinding folded{*findings[0]};
  bool has_rest = false;
  for (const Finding* other : std::span(findings).subspan(1)) {
    if (other->kernel != nullptr && other->kernel == folded.shown.kernel) {
      absorb(folded.shown, *other);
    } else {
      has_rest = true;
    }
  }
  if (has_rest) {
    folded.rest = notes_on_the_rest(findings);
  }
  return folded;
}

std::vector<FoldedFinding> fold_subject(const FindingList& findings) {
  FiguresAtFault at_fault;
  for (const Finding* finding : findings) {
    if (compares_a_figure(*finding)) {
      at_fault.emplace(finding->kernel, figure_of(*finding));
    }
  }
  std::vector<FoldedFinding> messages;
  for (FindingList& cause :
       findings_by(findings, [&](const Finding& each) { return cause_key(each, at_fault); })) {
    messages.push_back(fold_cause(std::move(cause)));
  }
  std::ranges::stable_partition(
      messages, [](const FoldedFinding& message) { return message.shown.kind == Finding::Kind::launch; });
  return messages;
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
    if (verbose) {
      std::ranges::transform(subject, std::back_inserter(group.messages),
                             [](const Finding* finding) { return FoldedFinding{*finding}; });
    } else {
      group.messages = fold_subject(subject);
    }
    sort_worst_first(subject);
    group.findings = std::move(subject);
  }
  return groups;
}

} // namespace kb
