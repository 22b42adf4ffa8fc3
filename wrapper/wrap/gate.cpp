#include "wrap/gate.hpp"

#include "budget/budget_file.hpp"
#include "model/name.hpp"
#include "sys/hash.hpp"
#include "sys/log.hpp"
#include "sys/text.hpp"

#include <algorithm>

namespace kb {

Gate::Gate(const fs::path& budget, Mode mode, const std::optional<ModuleSettings>& module)
    : m_mode(mode),
      m_under_module(module.has_value()), m_roots{budget.parent_path(), module ? module->build : ""} {
  const auto watch = [&](const fs::path& file) {
    m_files.push_back(file);
    m_states.push_back(file_state(file.c_str()));
    return m_states.back().has_value();
  };
  log_info(sprint("mode {}, budget {}", mode_name(mode), is_file(budget) ? budget.native() : "none"));
  if (budget.empty() || !watch(budget) || mode == Mode::record || mode == Mode::off) {
    return;
  }
  m_budget_text = read_file(budget, k_max_budget_bytes);
  m_budget = parse_budget(m_budget_text, budget);
  if (watch(m_budget->baseline.file)) {
    m_baseline_file = std::make_unique<MappedFile>(m_budget->baseline.file, k_max_baseline_bytes);
    m_blocks.emplace(m_baseline_file->bytes(), display_path(m_budget->baseline.file));
  }
}

bool Gate::is_outdated() const {
  return !std::ranges::equal(m_files, m_states, {},
                             [](const fs::path& file) { return file_state(file.c_str()); });
}

std::string Gate::policy_digest() const {
  const std::string budget = m_budget ? hash_hex(m_budget_text) : "none";
  const std::string baseline = m_baseline_file ? hash_hex(m_baseline_file->bytes()) : "none";
  return sprint("{} {} {}", mode_name(m_mode), budget, baseline);
}

void Gate::load_baseline() {
  if (m_budget && m_baseline_file && !m_baseline) {
    m_baseline = parse_baseline(m_baseline_file->bytes(), display_path(m_budget->baseline.file));
    std::ranges::stable_sort(*m_baseline, {}, &BaselineRow::source);
  }
}

Gate::SomeRows Gate::rows_for(const Measurements& measurements, bool only_namesakes) {
  std::vector<std::string> sources{""};
  BaselineReader::Names names;
  for (const Kernel& kernel : measurements.kernels) {
    if (kernel.source != sources.back()) {
      sources.push_back(kernel.source);
    }
    const std::string& name = *names.insert(identity(kernel.name)).first;
    // A lambda may have had another number.
    only_namesakes = only_namesakes && !contains(name, "#");
  }
  if (sources.size() > 8) {
    load_baseline();
  }
  SomeRows found;
  for (const std::string& source : sources) {
    if (m_baseline) {
      std::ranges::copy(std::ranges::equal_range(*m_baseline, source, {}, &BaselineRow::source),
                        std::back_inserter(found.rows));
    } else if (m_blocks && source.empty() && only_namesakes) {
      found.lacks_logged_rows = m_blocks->read_namesakes(source, names, found.rows);
    } else if (m_blocks) {
      m_blocks->read_block(source, found.rows);
    }
  }
  return found;
}

Judgement Gate::judge_record(const Record& record) {
  if (!m_budget) {
    return {};
  }
  const JudgeOptions options{.completeness = Completeness::one_command,
                             .link_follows = m_under_module && !record.is_link};
  SomeRows found = rows_for(record.measurements, true);
  Judgement judgement{std::move(found.rows)};
  Verdict& verdict = judgement.verdict;
  const bool has_baseline = m_baseline_file || m_budget->baseline.declared;
  verdict = judge(record.measurements, *m_budget, has_baseline ? &judgement.rows : nullptr, options);
  // A kernel with no row of its name may have been renamed, or be a new instance of a template.
  const auto has_no_row = [](const Assessment& assessment) { return assessment.baseline == nullptr; };
  if (found.lacks_logged_rows && std::ranges::any_of(verdict.assessments, has_no_row)) {
    judgement.rows = rows_for(record.measurements, false).rows;
    verdict = judge(record.measurements, *m_budget, &judgement.rows, options);
  }
  // Other sources' rows matter too: one may excuse a kernel that has moved, or show that this toolkit is
  // recorded.
  const auto lacks_row = [&](const Finding& finding) {
    const auto& kernels = record.measurements.kernels;
    return finding.kernel != nullptr &&
           verdict.assessments[static_cast<std::size_t>(finding.kernel - kernels.data())].baseline == nullptr;
  };
  if (m_baseline_file && std::ranges::any_of(verdict.findings, lacks_row)) {
    load_baseline();
    verdict = judge(record.measurements, *m_budget, &*m_baseline, options);
  }

  for (Finding& finding : verdict.findings) {
    finding.is_error = finding.is_error && m_mode == Mode::error;
  }
  judgement.fails = verdict.summary.violations > 0 && m_mode == Mode::error;
  return judgement;
}

} // namespace kb
