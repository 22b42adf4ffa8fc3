#pragma once

#include "cli/session.hpp"
#include "explain/code_files.hpp"

namespace kb {

/// The kernels that the operands PATTERN INPUT... name, judged. There is at least one, or it is an Error.
class Selection {
public:
  explicit Selection(const Options& options);
  /// With other inputs in place of the operands'.
  Selection(const Options& options, const std::vector<std::string>& names);
  Selection(const Selection&) = delete;
  Selection& operator=(const Selection&) = delete;

  const Session& session() const { return m_session; }
  const Context& context() const { return m_session.context; }
  const std::vector<SelectedKernel>& kernels() const { return m_kernels; }
  const CodeFiles& code_files() const { return m_code_files; }

private:
  Selection(const Options& options, const std::vector<std::string>& names, RawInputs inputs);

  CodeFiles m_code_files;
  Session m_session;
  Verdict m_verdict;
  std::vector<SelectedKernel> m_kernels;
};

} // namespace kb
