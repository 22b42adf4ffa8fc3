#include "reuse/toolchain.hpp"

#include "sys/text.hpp"

#include <algorithm>

namespace kb {

namespace {

/// With its links resolved; `name` itself if there is no such program.
fs::path real_program(const fs::path& name) {
  const std::vector<fs::path> found = find_programs(name.native());
  return found.empty() ? name : fs::canonical(found.front());
}

fs::path toolkit_bin(const Invocation& invocation) {
  return real_program(invocation.launch.compiler).parent_path();
}

/// Every one that nvcc might choose. It looks in its own folder before PATH.
std::vector<fs::path> host_compilers(const Invocation& invocation) {
  std::vector<std::string> named = invocation.values(Role::host_compiler);
  if (const std::string chosen = environment("NVCC_CCBIN"); !chosen.empty()) {
    named.push_back(chosen);
  }
  if (named.empty()) {
    named = {toolkit_bin(invocation), "gcc"};
  }
  std::vector<fs::path> compilers;
  compilers.reserve(named.size());
  for (const fs::path name : named) {
    compilers.push_back(real_program(is_folder(name) ? name / "gcc" : name));
  }
  return compilers;
}

std::vector<fs::path> toolchain_programs(const Invocation& invocation) {
  std::vector<fs::path> programs = host_compilers(invocation);
  programs.insert(programs.end(), {real_program(invocation.launch.compiler), real_program("as")});
  for (const char* part : {"ptxas", "cudafe++", "fatbinary", "../nvvm/bin/cicc"}) {
    programs.push_back(toolkit_bin(invocation) / part);
  }
  return programs;
}

} // namespace

std::vector<fs::path> toolchain_files(const Invocation& invocation) {
  std::vector<fs::path> files = toolchain_programs(invocation);
  for (const char* part : {"nvcc.profile", "../nvvm/libdevice/libdevice.10.bc"}) {
    files.push_back(toolkit_bin(invocation) / part);
  }
  return files;
}

fs::path opaque_program(const Invocation& invocation) {
  const Launch& launch = invocation.launch;
  if (!launch.launchers.empty()) {
    return launch.launchers.front();
  }
  if (launch.tool != Tool::nvcc || !is_file(toolkit_bin(invocation) / "nvcc.profile")) {
    return launch.compiler;
  }
  for (const fs::path& host : host_compilers(invocation)) {
    const std::string name = host.filename();
    if (!contains(name, "gcc") && !contains(name, "g++") && !contains(name, "gnu-c") &&
        !name.starts_with("clang")) {
      return host;
    }
  }
  for (const fs::path& program : toolchain_programs(invocation)) {
    if (is_file(program) && read_head(program, 4) != "\177ELF") {
      return program;
    }
  }
  return {};
}

} // namespace kb
