#pragma once

#include "cli/session.hpp"
#include "explain/selected_kernel.hpp"

namespace kb {

/// The kernels that the operands PATTERN INPUT... name, judged. There is at least one, or it is an Error.
class Selection {
public:
  explicit Selection(const Options& options);
  Selection(const Selection&) = delete;
  Selection& operator=(const Selection&) = delete;

  const Context& context() const { return m_session.context; }
  const std::vector<SelectedKernel>& kernels() const { return m_kernels; }

private:
  Session m_session;
  std::optional<Baseline> m_baseline;
  Verdict m_verdict;
  std::vector<SelectedKernel> m_kernels;
};

} // namespace kb
