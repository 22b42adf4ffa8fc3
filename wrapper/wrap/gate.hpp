#pragma once

#include "baseline/lock_file.hpp"
#include "budget/judge.hpp"
#include "store/module_state.hpp"
#include "store/record.hpp"
#include "wrap/mode.hpp"

#include <memory>

namespace kb {

/// What the gate found in one record. It points into that record and into the gate.
struct Judgement {
  Baseline rows; ///< Those that the verdict points to, unless the gate has read them all.
  Verdict verdict;
  bool fails = false; ///< The build must stop.
};

/// Judges one command's record at a time, as the build does. With no budget, or in a mode that only records,
/// it finds nothing.
class Gate {
public:
  /// Reads the budget, and refuses a bad one. `budget` may be empty, or the module's and not there yet.
  Gate(const fs::path& budget, Mode mode, const std::optional<ModuleSettings>& module);

  const Roots& roots() const { return m_roots; }
  /// The budget and the baseline, whether or not they exist.
  const std::vector<fs::path>& files() const { return m_files; }
  const std::optional<Budget>& budget() const { return m_budget; }
  /// Whether a device link will be wrapped too, and the whole build checked at its end.
  bool is_under_module() const { return m_under_module; }
  /// Whether a record should have its kernels' code facts. With no budget yet it should, for `init`.
  bool wants_code_facts() const { return !m_budget || m_budget->weighs_hazards(); }
  /// Whether one of them has changed since it was read.
  bool is_outdated() const;

  /// A hash of the mode, the budget and the baseline as they were read.
  std::string policy_digest() const;

  /// Reads all of the baseline now. Otherwise only the blocks that a record needs are read, while they
  /// suffice.
  void load_baseline();

  /// Makes the paths of an earlier record relative to roots(), and adds any code facts that it needs and
  /// lacks. True if it has changed.
  bool prepare(Record& record) const;
  /// `record` has paths relative to roots(). Its code facts are first fitted to the launches that are known.
  Judgement judge_record(Record& record);

private:
  Judgement judge_as_it_is(const Record& record);
  /// The blocks of the kernels' sources, and the rows made from a log.
  Baseline rows_for(const Measurements& measurements) const;

  Mode m_mode;
  bool m_under_module;
  Roots m_roots;
  std::optional<Budget> m_budget;
  std::string m_budget_text;
  std::vector<fs::path> m_files;
  std::vector<std::optional<FileState>> m_states;
  std::unique_ptr<MappedFile> m_baseline_file;
  std::optional<Baseline> m_baseline; ///< Sorted by source.
};

} // namespace kb
