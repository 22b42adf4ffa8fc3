#pragma once

#include "replay/replayer.hpp"
#include "tune/cap_attribute.hpp"

namespace kb {

/// What one compile made of the kernel.
struct Trial {
  std::optional<Kernel> kernel;
  std::string problem; ///< Why there is no kernel, in one line.
};

/// Compiles one kernel again and again. Once make_ptx() has returned, the trials may run in parallel.
class Workbench {
public:
  /// Both must outlive it. Nothing is compiled yet.
  Workbench(const Kernel& kernel, const Replayer& replayer) : m_kernel(kernel), m_replayer(replayer) {}

  const Replay& replay() const { return m_replayer.replay(); }
  const TrustedNvcc& nvcc() const { return m_replayer.nvcc(); }
  /// What make_ptx() runs. The other compiles differ only in their cap and their outputs.
  Argv ptx_command() const;

  void make_ptx();
  /// Runs only ptxas, so it is fast, and an estimate: a cap also changes the PTX.
  Trial assemble(const CapAttribute& attribute) const;
  /// The same with the kernel's own attributes, which gives the figures that a build would give now.
  Trial assemble_unchanged() const;
  /// Compiles the source as if the kernel had the attribute.
  Trial compile(const CapAttribute& attribute) const;
  Trial compile_with_fast_math() const;

private:
  Trial run_trial(bool from_source, const Argv& extra, const std::string& output) const;

  const Kernel& m_kernel;
  const Replayer& m_replayer;
  std::string m_ptx;
  PtxEntry m_entry;
};

} // namespace kb
