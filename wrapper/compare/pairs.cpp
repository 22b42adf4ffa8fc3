#include "compare/pairs.hpp"

#include "baseline/learning.hpp"
#include "budget/diff.hpp"
#include "budget/judge.hpp"
#include "budget/policies.hpp"
#include "compare/work.hpp"
#include "sys/error.hpp"

namespace kb {

namespace {

/// The kernels that ran, by their work_name().
using KernelsByWork = std::map<std::string, std::vector<Kernel>>;

KernelsByWork kernels_by_work(const Measurements& measurements) {
  KernelsByWork kernels;
  for (const Kernel& kernel : measurements.kernels) {
    if (!kernel.launches.empty()) {
      kernels[work_name(kernel.symbol)].push_back(kernel);
    }
  }
  for (const auto& [key, ran] : measurements.run->kernels) {
    if (!ran.launches.empty()) {
      kernels[work_name(key.first)].push_back({.symbol = key.first, .name = demangle(key.first)});
    }
  }
  return kernels;
}

std::set<std::string> digests_of(const std::vector<Kernel>& kernels) {
  std::set<std::string> digests;
  for (const Kernel& kernel : kernels) {
    digests.insert(kernel.code ? kernel.code->digest : "");
  }
  return digests;
}

std::string why_unexplained(const std::vector<Kernel>& before, const std::vector<Kernel>& after) {
  if (digests_of(before).contains("") || digests_of(after).contains("")) {
    return "nothing explains it: its launches are the same, and the profile does not have its code";
  }
  return digests_of(before) == digests_of(after)
             ? "nothing explains it: its code and launches are the same, so look at its data, and at what "
               "runs beside it"
             : "nothing explains it: its code has changed, but in no way that is known to be slow";
}

class WorkPairer {
public:
  WorkPairer(const Measurements& before, const Measurements& after, const PairOptions& options)
      : m_before(before), m_after(after), m_options(options), m_old_kernels(kernels_by_work(before)),
        m_new_kernels(kernels_by_work(after)) {}

  WorkPairs run() {
    Baseline rows = PresentRows(m_before, true).rows();
    learn_launches(rows, m_before, {}, true);
    Budget budget = m_options.budget;
    budget.check_debug_builds = true;
    const Verdict verdict = judge(m_after, budget, &rows, {});
    pair_kernels(verdict);
    pair_transfers();
    add_findings(verdict);
    add_changes(diff_of(m_after, verdict, rows, budget.baseline, &m_before));

    WorkPairs result{.threshold = m_options.threshold.value_or(
                         budget.defaults.max_slowdown.value.value_or(k_default_slowdown))};
    for (auto& [name, pair] : m_present) {
      result.pairs.push_back(std::move(pair));
    }
    std::ranges::move(m_gone, std::back_inserter(result.pairs));
    set_thresholds(result);
    narrow(result.pairs);
    return result;
  }

private:
  /// By the new name. A name that the gate pairs with itself is not given to another.
  std::map<std::string, std::string> predecessors(const Verdict& verdict) const {
    std::map<std::string, std::string> work_of_row;
    for (const Kernel& kernel : m_before.kernels) {
      work_of_row[identity(kernel.name)] = work_name(kernel.symbol);
    }
    std::vector<std::pair<std::string, std::string>> claims;
    for (std::size_t i = 0; i < m_after.kernels.size(); ++i) {
      if (const BaselineRow* row = verdict.assessments[i].baseline()) {
        claims.emplace_back(work_name(m_after.kernels[i].symbol), work_of_row[row->name]);
      }
    }
    std::ranges::stable_partition(claims, [](const auto& claim) { return claim.first == claim.second; });
    for (const auto& [name, kernels] : m_new_kernels) {
      claims.emplace_back(name, name);
    }
    std::map<std::string, std::string> granted;
    std::set<std::string> taken;
    for (const auto& [name, old_name] : claims) {
      const bool have_both_run = m_new_kernels.contains(name) && m_old_kernels.contains(old_name);
      if (have_both_run && !granted.contains(name) && taken.insert(old_name).second) {
        granted[name] = old_name;
      }
    }
    return granted;
  }

  void pair_kernels(const Verdict& verdict) {
    std::map<std::string, std::string> old_names = predecessors(verdict);
    std::set<std::string> continued;
    for (const auto& [name, kernels] : m_new_kernels) {
      WorkPair& pair = m_present[name] = {.old_name = old_names[name], .new_name = name};
      if (!pair.old_name.empty()) {
        continued.insert(pair.old_name);
        pair.unexplained = why_unexplained(m_old_kernels.at(pair.old_name), kernels);
      }
    }
    for (const auto& [name, kernels] : m_old_kernels) {
      if (!continued.contains(name)) {
        m_gone.push_back({.old_name = name});
      }
    }
  }

  void pair_transfers() {
    for (const auto& [kind, transfers] : m_after.run->transfers) {
      m_present[kind] = {
          .old_name = m_before.run->transfers.contains(kind) ? kind : "",
          .new_name = kind,
          .is_transfer = true,
          .unexplained =
              "nothing explains it: as many bytes move, so see whether the host's memory is still pinned"};
    }
    for (const auto& [kind, transfers] : m_before.run->transfers) {
      if (!m_after.run->transfers.contains(kind)) {
        m_gone.push_back({.old_name = kind, .is_transfer = true});
      }
    }
  }

  static void add_cause(WorkPair& pair, const Location& place, const std::string& text) {
    if (std::ranges::count(pair.causes, text, &Remark::text) == 0) {
      pair.causes.push_back({place.line > 0 ? place : Location(), text});
    }
  }

  void add_findings(const Verdict& verdict) {
    for (const Finding& finding : verdict.findings) {
      if (finding.kernel == nullptr || finding.kernel->launches.empty() || finding.doubt ||
          !finding.is_acceptable()) {
        continue;
      }
      WorkPair& pair = m_present.at(work_name(finding.kernel->symbol));
      pair.fails_gate |= finding.is_violation();
      if (finding.kind != Finding::Kind::launch) {
        const bool has_line = finding.place.line > 0 || finding.remarks.empty();
        add_cause(pair, has_line ? finding.place : finding.remarks[0].place,
                  replace_all(finding.predicate, "the baseline", "the old side"));
      }
    }
  }

  void add_changes(const Diff& diff) {
    for (const DiffEntry& entry : diff.entries) {
      const auto found =
          m_present.find(entry.kernel != nullptr ? work_name(entry.kernel->symbol) : entry.row().name);
      if (entry.after == nullptr || found == m_present.end()) {
        continue;
      }
      WorkPair& pair = found->second;
      for (const std::string& text : entry.others) {
        add_cause(pair, {}, text);
      }
      if (const std::string detail = entry.detail(diff.labels);
          !detail.empty() && detail != k_other_code && !pair.unexplained.empty()) {
        pair.unexplained += sprint(" ({})", detail);
      }
    }
  }

  /// One kernel that stands for each pair.
  std::vector<Kernel> kernels_of(const std::vector<WorkPair>& pairs) const {
    std::vector<Kernel> kernels;
    for (const WorkPair& pair : pairs) {
      const KernelsByWork& side = pair.new_name.empty() ? m_old_kernels : m_new_kernels;
      kernels.push_back(pair.is_transfer ? Kernel{.name = pair.name()} : side.at(pair.name()).front());
    }
    return kernels;
  }

  void set_thresholds(WorkPairs& result) const {
    const std::vector<Kernel> kernels = kernels_of(result.pairs);
    std::deque<Policy> policies;
    PolicyResolver resolver(m_options.budget, kernels, policies);
    for (std::size_t i = 0; i < kernels.size(); ++i) {
      WorkPair& pair = result.pairs[i];
      const Setting<double>& setting = resolver.resolve(i).max_slowdown;
      pair.has_own_threshold =
          !pair.is_transfer && setting.line != m_options.budget.defaults.max_slowdown.line;
      pair.threshold = pair.has_own_threshold ? setting.value : result.threshold;
    }
  }

  /// Labels all, and then keeps those that were asked for.
  void narrow(std::vector<WorkPair>& pairs) const {
    Labels labels;
    for (const KernelsByWork* side : {&m_old_kernels, &m_new_kernels}) {
      for (const auto& [name, kernels] : *side) {
        labels.add(name);
      }
    }
    for (WorkPair& pair : pairs) {
      pair.label = printable(pair.is_transfer ? pair.name() : labels.of(pair.name(), 60));
      pair.pattern = pair.is_transfer ? "" : labels.for_command(pair.name());
      if (pair.old_name != pair.name() && !pair.old_name.empty()) {
        add_cause(pair, {}, sprint("it runs in place of {}", labels.of(pair.old_name)));
      }
    }
    if (!m_options.pattern) {
      return;
    }
    const Pattern pattern(labels.pattern(*m_options.pattern));
    const auto matches = [&](const KernelsByWork& side, const std::string& name) {
      return side.contains(name) && std::ranges::any_of(side.at(name), [&](const Kernel& kernel) {
               return pattern.matches(kernel);
             });
    };
    std::erase_if(pairs, [&](const WorkPair& pair) {
      return !matches(m_old_kernels, pair.old_name) && !matches(m_new_kernels, pair.new_name);
    });
    if (std::ranges::count(pairs, "", &WorkPair::old_name) == std::ssize(pairs) ||
        std::ranges::count(pairs, "", &WorkPair::new_name) == std::ssize(pairs)) {
      throw Error(
          "no kernel that matches '{}' ran on both sides; check the name, and that the command launches it",
          printable(*m_options.pattern));
    }
  }

  const Measurements& m_before;
  const Measurements& m_after;
  const PairOptions& m_options;
  KernelsByWork m_old_kernels;
  KernelsByWork m_new_kernels;
  std::map<std::string, WorkPair> m_present; ///< By the new name.
  std::vector<WorkPair> m_gone;
};

} // namespace

WorkPairs pair_work(const Measurements& before, const Measurements& after, const PairOptions& options) {
  return WorkPairer(before, after, options).run();
}

} // namespace kb
