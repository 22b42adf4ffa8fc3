#include "history/backtest.hpp"

#include "baseline/ratchet.hpp"
#include "model/name.hpp"
#include "sys/text.hpp"

#include <algorithm>

namespace kb {

namespace {

using CommitStatus = JudgedCommit::Status;

/// The same for two builds whose kernels have the same instructions and need the same of an SM.
auto code_fingerprint(const Measurements& measurements) {
  std::multiset<std::tuple<std::string, std::string, std::string, Figure, Figure, Figure>> kernels;
  for (const Kernel& kernel : measurements.kernels) {
    kernels.emplace(identity(kernel.name), kernel.arch, kernel.code ? kernel.code->digest : "",
                    kernel.registers, kernel.shared_memory, kernel.launch_bound);
  }
  return kernels;
}

/// A message would not do, as a kernel's label depends on which others there are.
std::string words_of(const Finding& finding) {
  const Kernel* kernel = finding.kernel;
  return kernel == nullptr ? finding.message
                           : sprint("{} {} {}", identity(kernel->name), kernel->arch, finding.predicate);
}

/// The sources that one commit touches may have no kernels, before it or after, and may lack those of a rule.
bool is_about_the_whole_build(const Finding& finding, const Summary& summary) {
  return (finding.kind == Finding::Kind::no_baseline && summary.not_compared == 0) ||
         finding.kind == Finding::Kind::no_kernels || finding.kind == Finding::Kind::unmatched;
}

Objection objection_of(const Finding& finding) {
  return {.is_error = finding.is_error,
          .cause = std::string(finding.topic().empty() ? finding.kind_name() : finding.topic()),
          .kernel = finding.kernel == nullptr ? "" : identity(finding.kernel->name),
          .arch = finding.arch,
          .place = finding.place,
          .message = finding.message,
          .notes = finding.notes};
}

SourceNames sources_only_in(const Measurements& before, const Measurements& after) {
  SourceNames gone(before.sources.begin(), before.sources.end());
  for (const std::string& source : after.sources) {
    gone.erase(source);
  }
  return gone;
}

} // namespace

CommitStatus JudgedCommit::status() const {
  if (std::ranges::any_of(objections, &Objection::is_error)) {
    return Status::red;
  }
  if (!problems.empty()) {
    return Status::not_buildable;
  }
  if (!doubts.empty()) {
    return Status::not_compared;
  }
  if (!objections.empty()) {
    return Status::warned;
  }
  return changes_code ? Status::green : Status::unchanged;
}

std::string_view status_name(CommitStatus status) {
  constexpr std::string_view k_names[] = {"red",    "not_buildable", "not_compared",
                                          "warned", "green",         "unchanged"};
  return k_names[static_cast<std::size_t>(status)];
}

JudgedCommit judge_commit(Commit commit, const CodeChange& change, const Budget& budget,
                          JudgeOptions options) {
  JudgedCommit judged{.commit = std::move(commit),
                      .changes_code = code_fingerprint(change.before) != code_fingerprint(change.after),
                      .problems = change.problems};
  options.completeness = Completeness::part_of_build;
  options.has_partial_baseline = true;
  const Baseline baseline =
      update_baseline({}, change.before, budget.baseline, Ratchet::accept, {}, coverage_of(options, budget))
          .rows;
  const Verdict at_parent = judge(change.before, budget, &baseline, options);
  std::set<std::string> inherited;
  std::ranges::transform(at_parent.findings, std::inserter(inherited, inherited.end()), words_of);

  options.gone_sources = sources_only_in(change.before, change.after);
  const Verdict verdict = judge(change.after, budget, &baseline, options);
  for (const Finding& finding : verdict.findings) {
    if (is_about_the_whole_build(finding, verdict.summary) || inherited.contains(words_of(finding))) {
      continue;
    }
    if (finding.kind < Finding::Kind::unmeasured || finding.is_violation()) {
      judged.objections.push_back(objection_of(finding));
    } else {
      judged.doubts.insert(finding.message);
    }
  }
  if (judged.changes_code && verdict.summary.debug_skipped > 0 && verdict.summary.kernels == 0) {
    judged.doubts.insert(
        "its kernels are debug builds (-G); give a release build, or set debug_builds = \"check\"");
  }
  std::ranges::stable_partition(judged.objections, &Objection::is_error);
  return judged;
}

std::int64_t Backtest::count(CommitStatus status) const {
  return std::ranges::count(commits, status, &JudgedCommit::status);
}

std::int64_t Backtest::changed_code() const {
  return std::ranges::count_if(commits, &JudgedCommit::changes_code);
}

std::vector<std::pair<std::string, std::int64_t>> Backtest::red_by_cause() const {
  std::map<std::string, std::set<const JudgedCommit*>> red;
  for (const JudgedCommit& commit : commits) {
    for (const Objection& objection : commit.objections) {
      if (objection.is_error) {
        red[objection.cause].insert(&commit);
      }
    }
  }
  std::vector<std::pair<std::string, std::int64_t>> counts;
  counts.reserve(red.size());
  for (const auto& [cause, its_commits] : red) {
    counts.emplace_back(cause, its_commits.size());
  }
  std::ranges::stable_sort(counts, std::greater(), [](const auto& entry) { return entry.second; });
  return counts;
}

bool Backtest::tells_nothing() const {
  const std::int64_t untold = count(CommitStatus::not_buildable) + count(CommitStatus::not_compared);
  return untold > 0 && untold + count(CommitStatus::unchanged) == std::ssize(commits);
}

} // namespace kb
