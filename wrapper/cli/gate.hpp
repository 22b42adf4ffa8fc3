#pragma once

#include "budget/judge.hpp"
#include "cli/settings.hpp"
#include "store/record.hpp"

#include <memory>

namespace kb {

/// Judges one command's record at a time, as the build does. With no budget, or in a mode that only records,
/// it finds nothing.
class Gate {
public:
  /// Reads the budget, and refuses a bad one. `budget` may be empty, or the module's and not there yet.
  Gate(const fs::path& budget, Mode mode, const std::optional<ModuleSettings>& module);

  const Roots& roots() const { return m_roots; }
  /// The budget and the baseline, whether or not they exist.
  const std::vector<fs::path>& files() const { return m_files; }
  void warn_if_unwatchable() const;
  /// Whether one of them has changed since it was read.
  bool is_outdated() const;

  /// Reads all of the baseline now. Otherwise only the blocks that a record needs are read, while they
  /// suffice.
  void load_baseline();

  struct Result {
    bool fails = false; ///< The build must stop.
    std::string text;   ///< For standard error.
  };
  /// `record` has paths relative to roots(). `inputs` is what suggested commands should read.
  Result judge_record(const Record& record, const fs::path& inputs);

private:
  Baseline rows_for(const Measurements& measurements);

  Mode m_mode;
  bool m_link_follows;
  Roots m_roots;
  std::optional<Budget> m_budget;
  std::vector<fs::path> m_files;
  std::vector<std::optional<FileState>> m_states;
  std::unique_ptr<MappedFile> m_baseline_file;
  std::optional<BaselineReader> m_blocks;
  std::optional<Baseline> m_baseline; ///< Sorted by source.
};

} // namespace kb
