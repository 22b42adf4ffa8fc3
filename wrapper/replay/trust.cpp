#include "replay/trust.hpp"

#include "compiler/launch.hpp"
#include "sys/error.hpp"

#include <algorithm>

namespace kb {

namespace {

bool is_same_file(const fs::path& a, const fs::path& b) {
  std::error_code ignored;
  return fs::equivalent(a, b, ignored);
}

std::vector<fs::path> installed_nvccs() {
  std::vector<std::string> names{"nvcc", environment("CUDACXX")};
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH"}) {
    if (const std::string home = environment(variable); !home.empty()) {
      names.push_back(home + "/bin/nvcc");
    }
  }
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator("/usr/local", ignored)) {
    if (entry.path().filename().native().starts_with("cuda")) {
      names.push_back(entry.path() / "bin/nvcc");
    }
  }
  std::vector<fs::path> programs;
  for (const std::string& name : names) {
    for (const fs::path& program : find_programs(name)) {
      if (!is_wrapper(program) && !is_cache(fs::canonical(program, ignored))) {
        programs.push_back(absolute_path(program));
      }
    }
  }
  return programs;
}

TrustedNvcc identified(const fs::path& program) {
  return {absolute_path(program), ask_toolkit({.compiler = program, .tool = Tool::nvcc})};
}

/// g++, clang++-19, x86_64-conda-linux-gnu-c++
bool names_host_compiler(std::string_view name) {
  name = name.substr(0, name.find_last_not_of("-.0123456789") + 1);
  name.remove_prefix(name.rfind('-') + 1);
  constexpr std::string_view names[] = {"g++", "gcc", "c++", "cc", "clang++", "clang", "nvc++"};
  return std::ranges::count(names, name) > 0;
}

} // namespace

TrustedNvcc trusted_nvcc(const fs::path& recorded, std::string_view toolkit) {
  if (!environment("KERNEL_BUDGET_NVCC").empty()) {
    TrustedNvcc chosen = identified(real_nvcc());
    if (chosen.toolkit.empty()) {
      throw Error("KERNEL_BUDGET_NVCC is {}, which does not answer --version as nvcc does",
                  display_path(chosen.program));
    }
    return chosen;
  }
  std::vector<fs::path> programs = installed_nvccs();
  std::ranges::stable_partition(programs, [&](const fs::path& p) { return is_same_file(p, recorded); });
  for (const fs::path& program : programs) {
    if (TrustedNvcc found = identified(program); !found.toolkit.empty() && found.toolkit == toolkit) {
      return found;
    }
  }
  throw Error("no nvcc of CUDA {} is on PATH, and no program is run on a record's word alone. The "
              "record names {}; set KERNEL_BUDGET_NVCC to that, if you trust it, or to another nvcc",
              printable(toolkit), printable(recorded.native()));
}

fs::path trusted_host_compiler(const fs::path& recorded) {
  const std::string name = recorded.filename();
  if (names_host_compiler(name)) {
    const std::vector<fs::path> programs = find_programs(name);
    const auto same =
        std::ranges::find_if(programs, [&](const fs::path& p) { return is_same_file(p, recorded); });
    return programs.empty() ? "" : absolute_path(same == programs.end() ? programs.front() : *same);
  }
  for (const fs::path& program : find_programs("gcc")) {
    if (is_same_file(program.parent_path(), recorded)) {
      return absolute_path(program.parent_path());
    }
  }
  return "";
}

} // namespace kb
