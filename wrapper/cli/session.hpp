#pragma once

#include "budget/judge.hpp"
#include "cli/options.hpp"
#include "inputs/inputs.hpp"
#include "report/formats.hpp"
#include "report/view.hpp"

#include <future>

namespace kb {

/// When a command decodes the machine code of inputs that come without its facts, such as binaries.
enum class Decoding : std::uint8_t { never, if_judged, always };

/// What most commands start from: their inputs, and the budget that goes with them.
struct Session {
  Inputs inputs;
  std::optional<Budget> budget;
  Context context;
  bool only_records = false;
  std::vector<std::string> other_names; ///< Of the kernels that narrow() has dropped.
  std::optional<CodeFiles> code_files;  ///< Only open_session() sets it.
  /// What read_baseline_of() gives, or throws.
  std::shared_future<std::optional<Baseline>> baseline;

  /// An Error that says how to get a budget if there is none.
  const Budget& required_budget() const;
  JudgeOptions judge_options(const Options& options, const std::optional<Baseline>& rows) const;
  /// Judges the inputs, against no limits if there is no budget. `rows` must outlive the verdict.
  Verdict verdict(const std::optional<Baseline>& rows, const JudgeOptions& options) const;
  /// All the kernels, in the order of their sources.
  View view(const Verdict& verdict) const;
  /// Keeps the kernels that match `pattern` and options.arch.
  void narrow(const std::optional<std::string>& pattern, const Options& options);
  /// The source that a pasted label ends with, if any; an Error if no kernel has it.
  std::optional<std::string> source_named_in(std::string_view label) const;
  /// Has the commands that we suggest repeat --arch, without which they would find no kernel in PTX.
  void suggest_same_architectures(const Options& options);
  /// For an input with no kernel: what kept it from being measured, or what to give instead.
  std::string why_no_kernels() const;
};

/// A JSON report is read back as an input, so it must have all the facts. So must a page with source text;
/// asking for that in another format is an Error.
Decoding decoding_for(const Format& format, const Options& options);

/// The budget's baseline; empty if it neither exists nor is declared.
std::optional<Baseline> read_baseline_of(const BaselinePolicy& policy);

RawInputs read_named_inputs(const Options& options, const std::vector<std::string>& names);
/// The option, else the environment, else what the inputs name, else the nearest; empty if there is none.
fs::path budget_of(const Options& options, const RawInputs& inputs);
/// `budget` need not exist; paths are made relative to it all the same. The baseline is read when it is first
/// asked for or, with std::launch::async, while the inputs are combined.
Session make_session(const Options& options, const std::vector<std::string>& names, RawInputs inputs,
                     const fs::path& budget, Decoding decoding = Decoding::never,
                     std::launch baseline = std::launch::deferred);
/// The three above in a row.
Session open_session(const Options& options, const std::vector<std::string>& names,
                     Decoding decoding = Decoding::never, std::launch baseline = std::launch::deferred);

/// Refuses inputs with objects that are not built or have no record, unless --partial.
void require_whole_build(const Session& session, const Options& options, bool may_be_unbuilt);

/// Where the result goes: the terminal's traits, or plain text for a file.
Terminal output_terminal(const Options& options);
/// Writes a command's result to -o FILE or to standard output.
void emit(const Options& options, std::string text);

} // namespace kb
