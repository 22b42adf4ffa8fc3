#include "compiler/launch.hpp"

#include "sys/error.hpp"

#include <algorithm>

namespace kb {

namespace {

fs::path resolved(const fs::path& program) {
  std::error_code ignored;
  return fs::canonical(program, ignored);
}

Tool tool_named(const fs::path& program) {
  const std::string name = program.filename();
  std::string_view base = name;
  base = base.substr(0, base.find_last_not_of("-.0123456789") + 1);
  if (base == "nvcc" || base == "nvcc_wrapper") {
    return Tool::nvcc;
  }
  if (base.ends_with("clang") || base.ends_with("clang++")) {
    return Tool::clang;
  }
  return base == "ptxas" ? Tool::ptxas : Tool::other;
}

bool is_host_compiler(const fs::path& program) {
  const std::string name = program.filename();
  return contains(name, "g++") || contains(name, "gcc") || name.ends_with("c++") || name == "cc" ||
         name.ends_with("-cc");
}

} // namespace

Argv Launch::argv() const {
  Argv all = launchers;
  all.push_back(compiler);
  all.insert(all.end(), arguments.begin(), arguments.end());
  return all;
}

Launch split_launch(const Argv& argv) {
  const auto is_compiler = [&](const std::string& word) {
    const bool is_value = &word != argv.data() && (*(&word - 1) == "-o" || contains(*(&word - 1), "-ccbin") ||
                                                   *(&word - 1) == "--compiler-bindir");
    return !word.starts_with('-') && !is_value && tool_named(word) != Tool::other;
  };
  auto compiler = std::ranges::find_if(argv, is_compiler);
  Tool tool = compiler == argv.end() ? Tool::other : tool_named(*compiler);
  if (compiler == argv.end()) {
    compiler = std::find_if_not(argv.begin(), argv.end() - 1, is_cache);
    const std::string name = fs::path(*compiler).filename();
    const auto first_option =
        std::find_if(compiler, argv.end(), [](const std::string& word) { return word.starts_with('-'); });
    const bool host_tool = std::any_of(compiler, first_option, is_host_compiler);
    const auto is_cuda = [](const std::string& word) { return word.ends_with(".cu") || word == "-dlink"; };
    if (contains(name, "nvcc") || (!host_tool && std::any_of(compiler, argv.end(), is_cuda))) {
      tool = Tool::nvcc;
    }
  }
  return {{argv.begin(), compiler}, *compiler, {compiler + 1, argv.end()}, tool};
}

bool is_cache(const fs::path& program) {
  const fs::path name = program.filename();
  return name == "ccache" || name == "sccache" || name == "buildcache";
}

bool is_wrapper(const fs::path& program) {
  std::error_code ignored;
  const fs::path file = resolved(program);
  const bool is_script_of_wheel = file.native().ends_with("/libexec/kernel-budget/nvcc");
  return file.filename() == "kernel-budget" || is_script_of_wheel ||
         fs::equivalent(program, "/proc/self/exe", ignored);
}

fs::path real_nvcc(bool nested) {
  const std::string chosen = environment("KERNEL_BUDGET_NVCC");
  for (const fs::path& candidate : find_programs(chosen.empty() ? "nvcc" : chosen)) {
    if (!is_wrapper(candidate) && !(nested && is_cache(resolved(candidate)))) {
      return candidate;
    }
  }
  if (!chosen.empty()) {
    throw Error("KERNEL_BUDGET_NVCC is '{}', which is not a real compiler; set it to the toolkit's bin/nvcc",
                chosen);
  }
  throw Error("no real nvcc on PATH; add the toolkit's bin folder to PATH, or set KERNEL_BUDGET_NVCC");
}

std::string ask_toolkit(const Launch& launch) {
  const auto programs = find_programs(launch.compiler);
  if (programs.empty()) {
    return "";
  }
  const bool clang = launch.tool == Tool::clang;
  Argv question{programs.front(), clang ? "-v" : "--version"};
  std::ranges::copy_if(launch.arguments, std::back_inserter(question),
                       [&](const std::string& word) { return clang && word.starts_with("--cuda-path="); });
  const std::string answer = run_captured(question).both();
  // "Cuda compilation tools, release 13.0, V13.0.88" or "Found CUDA installation: /opt/cuda, version 12.4"
  const std::string_view marker = clang ? ", version " : ", release ";
  const std::size_t at = answer.find(marker);
  if (at == std::string::npos) {
    return "";
  }
  const std::size_t start = at + marker.size();
  return answer.substr(start, answer.find_first_not_of("0123456789.", start) - start);
}

} // namespace kb
