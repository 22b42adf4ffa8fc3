#pragma once

#include "compiler/invocation.hpp"
#include "store/relocation.hpp"
#include "store/roots.hpp"
#include "sys/json.hpp"

namespace kb {

constexpr std::string_view k_record_suffix = ".kernels.json";

constexpr std::string_view k_held_suffix = ".kernels.held"; ///< An output that a violation holds back.

/// A compiler command as it ran, without any cache before it.
struct RecordedCommand {
  Argv argv;
  fs::path directory;
  ExtraFlags extra;
};

/// What we understand of a recorded command. It reads options files, and runs nothing.
Invocation parse_recorded(const RecordedCommand& command);

/// An object that went into a device link.
struct LinkInput {
  fs::path output;
  std::string hash;
};

/// What one command measured in one of its outputs. Paths outside `measurements` are absolute.
struct Record {
  Measurements measurements; ///< With paths relative to `roots`.
  Roots roots;
  fs::path budget;
  std::string variant;
  fs::path output;
  std::string output_hash; ///< Of the bytes that were measured; empty if there is no such file.
  std::vector<fs::path> sources;
  RecordedCommand command;
  bool is_link = false;
  std::vector<LinkInput> link_inputs;
  fs::path binary; ///< For measurements with no command behind them, the file that they were read from.
  Relocation
      relocation; ///< Not stored. `sources` and `command` stay as they ran, so it is still due for them.
};

/// Whether `output` is a device, a pipe or a descriptor, which we never write beside or remove.
bool is_special_output(const fs::path& output);

/// Where the record of `output` goes: beside it, or under KERNEL_BUDGET_RECORDS. Empty for an output such as
/// /dev/null that has no "beside".
fs::path record_path(const Output& output);
inline fs::path record_path(const fs::path& output) {
  return record_path(Output{output});
}

std::string record_text(const Record& record);
/// Reads a record, or a JSON report, which is a record with nothing but measurements.
Record parse_record(std::string text, std::string_view name);
Record read_record(const fs::path& path);

/// If the record's output is now at `output` because its project was copied or moved, makes it speak of the
/// new place.
void follow_project(Record& record, const fs::path& output);

/// The output that the record at `path` is for, whether or not that is still there.
fs::path output_of_record(const fs::path& path);
/// The record of `object`, if it has one that was made from its very bytes, or is not there.
std::optional<Record> current_record(const fs::path& object);

fs::path held_path(const fs::path& output);
/// `output` or its held-back file, whichever has the bytes of that hash; empty if neither has.
fs::path find_output(const fs::path& output, std::string_view hash);

/// The hash of a regular file's bytes; empty if it is not one.
std::string file_hash(const fs::path& path);

} // namespace kb
