#pragma once

#include "replay/replay.hpp"
#include "replay/trust.hpp"
#include "sys/guardian.hpp"
#include "sys/scratch.hpp"

namespace kb {

/// Runs variations of one planned compile in a temporary directory, which is all that it writes to. It is the
/// one way to repeat a recorded compile. Its const members may be called from several threads.
class Replayer {
public:
  /// Nothing is compiled yet.
  Replayer(Replay replay, TrustedNvcc nvcc);
  /// Plans the compile that made `kernel`, and finds an nvcc for it. See plan_replay() and trusted_nvcc().
  Replayer(const SourceCommand& recorded, const fs::path& local_source, const Kernel& kernel);

  const Replay& replay() const { return m_replay; }
  const TrustedNvcc& nvcc() const { return m_nvcc; }
  const fs::path& directory() const { return m_scratch.path(); }

  /// These two name no output. The second names no input either.
  Argv source_command() const;
  Argv ptx_input_command() const;
  Captured run(const Argv& command) const;

  /// Compiles the source with -lineinfo for one architecture, and returns the cubin's bytes. An Error if it
  /// does not compile.
  std::string compile_with_lines(const std::string& arch) const;
  /// The same compile, measured as the wrapper would. Its paths are absolute, and its binary lasts as long as
  /// this object.
  Record record_with_lines(const std::string& arch) const;
  /// The files that a compile would read. It only preprocesses, and is an Error if that fails.
  std::vector<std::string> list_inputs() const;

private:
  Argv common_command() const;
  Argv cubin_command(const std::string& arch) const;
  fs::path cubin_path(const std::string& arch) const { return directory() / (arch + ".cubin"); }
  Captured run_or_throw(const Argv& command) const;

  Replay m_replay;
  TrustedNvcc m_nvcc;
  fs::path m_host_compiler;
  Scratch m_scratch;
};

/// The line of a failed compile's output that says most, made printable.
std::string first_complaint(std::string_view output);

} // namespace kb
