#include "reuse/toolchain_identity.hpp"

#include "sys/error.hpp"
#include "sys/log.hpp"
#include "sys/text.hpp"

#include <algorithm>
#include <map>

namespace kb {

namespace {

fs::path first_program(std::string_view name, std::string_view search_path = environment("PATH")) {
  const auto found = find_programs(name, search_path);
  return found.empty() ? fs::path(name) : found.front();
}

void add_toolkit(std::vector<fs::path>& files, const fs::path& bin) {
  for (const char* part : {"nvcc", "nvcc.profile", "ptxas", "cudafe++", "fatbinary", "../nvvm/bin/cicc",
                           "../nvvm/libdevice/libdevice.10.bc"}) {
    files.push_back(bin / part);
  }
}

void add_host_compilers(std::vector<fs::path>& files, const Invocation& invocation) {
  std::vector<std::string> hosts = invocation.values(Role::host_compiler);
  hosts.push_back(environment("NVCC_CCBIN"));
  for (const std::string& host : hosts) {
    if (is_folder(host)) {
      files.insert(files.end(), {fs::path(host) / "gcc", fs::path(host) / "g++"});
      add_toolkit(files, fs::path(host) / "bin"); // clang's --cuda-path
    } else if (!host.empty()) {
      files.push_back(first_program(host));
    }
  }
}

/// Whether `program`, with its links resolved, hands the work to a compiler that lies elsewhere.
bool is_front(const fs::path& program, Tool tool) {
  if (is_cache(program) || (tool == Tool::nvcc && !is_file(program.parent_path() / "nvcc.profile"))) {
    return true;
  }
  return read_head(program, 2) == "#!";
}

/// It names none of the user's files, which a script might go on to change, and has no -c, so that a cache
/// passes it on and counts no miss.
Captured dry_run(const fs::path& program, const Invocation& invocation) {
  Argv question{program, "--dryrun", "kernel-budget-probe.cu"};
  if (const auto hosts = invocation.values(Role::host_compiler); !hosts.empty()) {
    question.insert(question.end(), {"-ccbin", hosts.back()});
  }
  return run_captured(question, {}, {{"NVCC_PREPEND_FLAGS", ""}, {"NVCC_APPEND_FLAGS", ""}});
}

/// The program of a step such as `"/opt/my gcc"/g++ -E ...`.
std::string program_of(std::string_view step) {
  std::string program;
  bool quoted = false;
  for (const char c : step) {
    if (c == ' ' && !quoted) {
      break;
    }
    if (c == '"') {
      quoted = !quoted;
    } else {
      program.push_back(c);
    }
  }
  return program;
}

/// A dry run is lines of "#$ NAME=value", then lines of "#$ program arguments". False if this is none.
bool add_dry_run(ToolchainIdentity& identity, std::string_view answer) {
  std::map<std::string, std::string> variables;
  for (std::string_view line : split(answer, '\n')) {
    if (!consume(line, "#$ ")) {
      continue;
    }
    if (const std::size_t end = line.find_first_of("= \""); end != std::string::npos && line[end] == '=') {
      variables[std::string(line.substr(0, end))] = line.substr(end + 1);
    } else {
      const std::string program = replace_all(program_of(line), "$CICC_PATH", variables["CICC_PATH"]);
      identity.files.push_back(first_program(program, variables["PATH"]));
    }
    for (const std::string_view word : split(line, ' ')) {
      if (!contains(word, "tmpxft_")) { // A temporary file, named for the process.
        identity.steps.append(word).push_back(' ');
      }
    }
  }
  add_toolkit(identity.files, variables["_HERE_"]);
  return !variables["_HERE_"].empty();
}

} // namespace

std::optional<ToolchainIdentity> identify_toolchain(const Invocation& invocation) {
  const Launch& launch = invocation.launch;
  const fs::path compiler = first_program(launch.compiler);
  std::error_code ignored;
  const fs::path resolved = fs::canonical(compiler, ignored);
  // nvcc runs the gcc on PATH, and clang finds its toolkit by the ptxas there.
  ToolchainIdentity identity{.files = {compiler, first_program("gcc"), first_program("ptxas")}};
  for (const std::string& word : launch.launchers) {
    std::ranges::move(find_programs(word), std::back_inserter(identity.files));
  }
  add_toolkit(identity.files, resolved.parent_path());
  add_host_compilers(identity.files, invocation);
  try {
    if (!is_front(resolved, launch.tool)) {
      return identity;
    }
    if (launch.tool == Tool::nvcc && is_file(resolved)) {
      const Captured answer = dry_run(compiler, invocation);
      if (answer.exit.ok() && add_dry_run(identity, answer.output)) {
        return identity;
      }
    }
  } catch (const Error& error) {
    log_line(error.what());
  }
  return std::nullopt;
}

} // namespace kb
