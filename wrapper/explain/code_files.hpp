#pragma once

#include "explain/selected_kernel.hpp"

namespace kb {

/// A file that holds machine code, with how it was made.
struct CodeFile {
  fs::path path;
  std::optional<SourceCommand> command; ///< Empty if there is no record of it.
  Roots roots;                          ///< The record's.
  bool superseded = false; ///< It is a copy, and the build has since written other bytes in its place.
};

/// Where the machine code of a command's inputs is.
class CodeFiles {
public:
  /// `names` are the inputs as the user gave them.
  CodeFiles(const std::vector<std::string>& names, const RawInputs& inputs);

  bool empty() const { return m_outputs.empty() && m_binaries.empty(); }

  /// The files that may hold the kernel, likeliest first. A record's output counts only while it has the
  /// bytes that were measured, be it in its place, held back, or copied along with the record.
  std::vector<CodeFile> candidates(const KernelBuild& build) const;

private:
  struct RecordedOutput {
    fs::path path;
    std::string hash;
    Roots roots;
    bool is_link = false;
  };

  std::optional<CodeFile> locate(const RecordedOutput& output) const;

  std::vector<RecordedOutput> m_outputs;
  std::vector<fs::path> m_binaries;
  std::vector<fs::path> m_folders;
  std::vector<fs::path> m_records;
};

} // namespace kb
