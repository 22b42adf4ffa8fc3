#include "wrap/gate.hpp"

#include "budget/budget_file.hpp"
#include "budget/launches.hpp"
#include "inputs/decoding.hpp"
#include "sys/hash.hpp"
#include "sys/log.hpp"
#include "sys/text.hpp"

#include <algorithm>

namespace kb {

namespace {

/// Whether every kernel has its own row and nothing to report. If not, the rows of other sources may matter.
bool is_settled(const Verdict& verdict) {
  return verdict.findings.empty() &&
         std::ranges::all_of(verdict.assessments, [](const Assessment& assessment) {
           const BaselineRow* row = assessment.baseline();
           return !assessment.comparison || assessment.row->is_function ||
                  (row != nullptr && !assessment.comparison->match.is_borrowed &&
                   row->name == assessment.row->name);
         });
}

std::string row_key_text(const BaselineRow& row) {
  return sprint("{} in {} ({})", row.name, row.source.empty() ? "any source" : row.source,
                scope_of(row).text());
}

void log_rows(const Record& record, const Verdict& verdict, const fs::path& file, std::size_t count) {
  log_info(sprint("judged {} by {} of {}: {}", record.output.native(),
                  count_of(static_cast<std::int64_t>(count), "row"), file.native(), verdict.summary.text()));
  for (const Assessment& assessment :
       logs_details() ? std::span(verdict.assessments) : std::span<const Assessment>()) {
    if (assessment.comparison) {
      const BaselineRow* row = assessment.comparison->match.row;
      log_debug(sprint("{} has {}", row_key_text(*assessment.row),
                       row == nullptr ? "no row" : "the row of " + row_key_text(*row)));
    }
  }
}

} // namespace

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
    require_readable(m_baseline_file->bytes(), display_path(m_budget->baseline.file));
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

Baseline Gate::rows_for(const Measurements& measurements) const {
  std::set<std::string> sources{""};
  std::ranges::transform(measurements.kernels, std::inserter(sources, sources.end()), &Kernel::source);
  if (!m_baseline) {
    return m_budget && m_baseline_file
               ? parse_blocks(m_baseline_file->bytes(), display_path(m_budget->baseline.file), sources)
               : Baseline();
  }
  Baseline rows;
  for (const std::string& source : sources) {
    std::ranges::copy(std::ranges::equal_range(*m_baseline, source, {}, &BaselineRow::source),
                      std::back_inserter(rows));
  }
  return rows;
}

bool Gate::prepare(Record& record) const {
  const bool has_moved = record.roots != m_roots;
  rebase(record.measurements, record.roots, m_roots, working_tree());
  record.roots = m_roots;
  const bool has_learnt = wants_code_facts() && add_code_facts(record);
  return has_moved || has_learnt;
}

Judgement Gate::judge_record(Record& record) {
  if (!m_budget) {
    return {};
  }
  Judgement judgement = judge_as_it_is(record);
  if (fit_code_facts(record, known_launches(record.measurements.kernels, judgement.verdict))) {
    return judge_as_it_is(record);
  }
  return judgement;
}

Judgement Gate::judge_as_it_is(const Record& record) {
  JudgeOptions options{.completeness = Completeness::one_command,
                       .link_follows = m_under_module && !record.is_link};
  Judgement judgement{rows_for(record.measurements)};
  Verdict& verdict = judgement.verdict;
  const bool has_baseline = m_baseline_file || m_budget->baseline.declared;
  verdict = judge(record.measurements, *m_budget, has_baseline ? &judgement.rows : nullptr, options);
  std::size_t row_count = judgement.rows.size();
  if (m_baseline_file && !is_settled(verdict)) {
    load_baseline();
    row_count = m_baseline->size();
    options.gone_sources = gone_sources(*m_baseline, record.measurements, m_roots, working_tree());
    verdict = judge(record.measurements, *m_budget, &*m_baseline, options);
  }
  if (has_baseline) {
    log_rows(record, verdict, m_budget->baseline.file, row_count);
  }
  for (Finding& finding : verdict.findings) {
    finding.is_error = finding.is_error && m_mode == Mode::error;
  }
  judgement.fails = verdict.summary.violations > 0 && m_mode == Mode::error;
  return judgement;
}

} // namespace kb
