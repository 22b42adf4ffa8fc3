#include "replay/replayer.hpp"

#include "compiler/depfile.hpp"
#include "compiler/measure.hpp"
#include "sys/error.hpp"
#include "sys/log.hpp"

#include <algorithm>

namespace kb {

namespace {

constexpr std::size_t k_longest_complaint = 300;
constexpr std::size_t k_max_cubin_bytes = 2048 * k_mib;

TrustedNvcc nvcc_for(const SourceCommand& recorded, const Kernel& kernel) {
  return trusted_nvcc(recorded.command.argv.at(0), kernel.toolkit);
}

} // namespace

Replayer::Replayer(Replay replay, TrustedNvcc nvcc)
    : m_replay(std::move(replay)), m_nvcc(std::move(nvcc)),
      m_host_compiler(trusted_host_compiler(m_replay.host_compiler)) {
  if (m_host_compiler.empty() && !m_replay.host_compiler.empty()) {
    m_replay.dropped.push_back("-ccbin=" + m_replay.host_compiler);
  }
}

// Braces fix the order, so that a command which cannot be repeated is refused before any nvcc is looked for.
Replayer::Replayer(const SourceCommand& recorded, const fs::path& local_source, const Kernel& kernel)
    : Replayer{plan_replay(recorded, local_source, kernel.arch), nvcc_for(recorded, kernel)} {}

Argv Replayer::common_command() const {
  Argv command{m_nvcc.program, "-w", "-arch=" + m_replay.virtual_arch};
  if (!m_host_compiler.empty()) {
    command.push_back("-ccbin=" + m_host_compiler.native());
  }
  command.insert(command.end(), m_replay.code_generation.begin(), m_replay.code_generation.end());
  return command;
}

Argv Replayer::source_command() const {
  Argv command = common_command();
  command.insert(command.end(), m_replay.front_end.begin(), m_replay.front_end.end());
  command.insert(command.end(), {"-x", "cu", m_replay.source});
  return command;
}

Argv Replayer::ptx_input_command() const {
  Argv command = common_command();
  if (std::ranges::count(m_replay.front_end, "-allow-unsupported-compiler") > 0) {
    command.emplace_back("-allow-unsupported-compiler");
  }
  return command;
}

Captured Replayer::run(const Argv& command) const {
  log_info("replay " + command_text(command));
  // The recorded flags variables are in the command already, and today's were no part of the build.
  return run_captured(command, directory(),
                      {{"NVCC_PREPEND_FLAGS", ""}, {"NVCC_APPEND_FLAGS", ""}, {"TMPDIR", directory()}},
                      &m_scratch.guardian());
}

Captured Replayer::run_or_throw(const Argv& command) const {
  Captured result = run(command);
  if (!result.exit.ok()) {
    throw Error("{} does not compile here: {}", display_path(m_replay.source),
                first_complaint(result.both()));
  }
  return result;
}

Argv Replayer::cubin_command(const std::string& arch) const {
  if (arch.empty() || !std::ranges::all_of(arch, is_word)) {
    throw Error("'{}' is not an architecture", printable(arch));
  }
  Argv command = source_command();
  command.insert(command.end(), {"-lineinfo", "-code=" + arch, "-cubin", "-o", cubin_path(arch)});
  return command;
}

std::string Replayer::compile_with_lines(const std::string& arch) const {
  run_or_throw(cubin_command(arch));
  return read_file(cubin_path(arch), k_max_cubin_bytes);
}

Record Replayer::record_with_lines(const std::string& arch) const {
  Record record{.command = {cubin_command(arch), directory()}, .binary = cubin_path(arch)};
  record.command.argv.emplace_back("-Xptxas=-v");
  const Captured result = run_or_throw(record.command.argv);
  const Argv& argv = record.command.argv;
  const Launch launch{
      .compiler = argv.front(), .arguments = {argv.begin() + 1, argv.end()}, .tool = Tool::nvcc};
  record.measurements =
      measure(parse_invocation(launch, directory()), reports_in_output(result.both())).at(0);
  return record;
}

std::vector<std::string> Replayer::list_inputs() const {
  Argv command = source_command();
  command.emplace_back("-M");
  return depfile_inputs(run_or_throw(command).output);
}

std::string first_complaint(std::string_view output) {
  const std::vector<std::string_view> lines = split(output, '\n');
  const auto found = std::ranges::find_if(
      lines, [](std::string_view line) { return contains(line, "error") || contains(line, "fatal"); });
  const std::string_view line = found != lines.end() ? *found : lines.empty() ? "nvcc failed" : lines.back();
  return printable(line.substr(0, k_longest_complaint));
}

} // namespace kb
