#pragma once

#include "model/arch.hpp"
#include "store/record.hpp"
#include "sys/parallel.hpp"

namespace kb {

/// The GPUs that PTX is measured for.
struct PtxTargets {
  std::vector<Arch> architectures;
  bool are_named = false; ///< One by one, rather than by a range; PTX should then run on each.
};

struct InputOptions {
  std::optional<std::string> variant; ///< Picks a configuration of a build, and labels inputs that name none.
  int arch = 0;                       ///< If not zero, binaries need yield no other architecture.
  std::function<PtxTargets(const fs::path& ptxas)> ptx_targets; ///< If not set, PTX stays unmeasured.
  bool with_libraries = true; ///< In a build, look for device code in archives, libraries and programs too.
  bool with_records = true;   ///< An object that has a record of its very bytes is read through that.
  Progress progress;
};

/// Which file of a folder, an archive or a cache a record was read from.
struct RecordOrigin {
  std::size_t record = 0;
  std::string file;
  std::string cache_key; ///< What tells it from other files with kernels of the same name and source.
};

/// The inputs of a command as they were read, before the budget that their paths are relative to is known.
struct RawInputs {
  std::vector<Record> records;       ///< A log, a report and a binary are each a record with no origin.
  std::vector<fs::path> budgets;     ///< Those that the inputs name.
  bool only_records = true;          ///< Each input is one command's record, so they are no whole build.
  fs::path first_source;             ///< Where to look for a budget if they name none.
  fs::path build;                    ///< The build directory, if the inputs name one.
  bool has_cupy_cache = false;       ///< Some input is a file of CuPy's cache, or holds one.
  std::vector<RecordOrigin> origins; ///< Only while the inputs are being read.

  void add(Record record);
  /// Whether an object was compiled with no budget, so that its build does not watch one.
  bool predates_budget() const;
};

/// Reads inputs of every kind ("-" for standard input), telling them apart by their contents.
RawInputs read_inputs(const std::vector<std::string>& names, const InputOptions& options);

/// Drops what was built as another variant; an Error if that is everything.
void keep_variant(RawInputs& inputs, const std::string& variant);

/// The command that compiled a source.
struct SourceCommand {
  std::string source;
  std::string variant;
  fs::path path; ///< The source as the command named it, made absolute.
  RecordedCommand command;
  fs::path output;
  std::vector<Kernel> kernels; ///< What it made; kept only if another command compiled the source too.
};

struct Inputs {
  Measurements measurements; ///< Settled and normalised.
  std::vector<SourceCommand> commands;
};

Inputs combine(std::vector<Record> records, const Roots& roots, const SourceTree& tree);

} // namespace kb
