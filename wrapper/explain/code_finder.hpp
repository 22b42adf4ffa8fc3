#pragma once

#include "binary/code.hpp"
#include "explain/code_files.hpp"
#include "explain/study.hpp"

namespace kb {

struct LineOptions {
  bool may_compile = false;
  std::function<void(const fs::path& source, const std::string& arch)> on_compile; ///< Called before each.
  /// If the object is gone, take the code of that compile, provided that its figures are the recorded ones.
  bool may_replace_object = false;
};

/// Finds the code, the lines and the source text of kernels. Code without lines is compiled again on the side
/// with -lineinfo, once for each source and architecture.
class CodeFinder {
public:
  /// `files` must outlive it.
  CodeFinder(const CodeFiles& files, Roots roots, LineOptions options)
      : m_files(files), m_roots(std::move(roots)), m_options(std::move(options)) {}

  /// What cannot be had is a remark in the result, never an Error. Its paths are absolute.
  KernelStudy study(const KernelBuild& build);

private:
  struct SideCompile {
    std::string cubin;
    std::string problem;    ///< Why there is no cubin.
    std::string difference; ///< Why its code may differ although the source does not.
  };

  const SideCompile& compile_aside(const SourceCommand& command, const Kernel& kernel);
  std::string take_fresh_lines(const CodeFile& file, const Kernel& kernel, KernelCode& found);
  void localise(const CodeFile& file, KernelCode& found) const;
  std::optional<KernelStudy> study_without_object(const KernelBuild& build);
  KernelStudy study_in(const CodeFile& file, const KernelBuild& build, KernelCode found);

  const CodeFiles& m_files;
  Roots m_roots;
  LineOptions m_options;
  std::map<std::string, SideCompile> m_compiles;
};

} // namespace kb
