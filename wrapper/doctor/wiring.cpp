#include "doctor/wiring.hpp"

#include "sys/text.hpp"

#include <algorithm>

namespace kb {

namespace {

constexpr std::string_view k_cmake_wiring =
    R"(To check every build, the top CMakeLists.txt needs this after project():

  option(CHECK_KERNEL_BUDGET "Fail the build on a kernel over its budget" OFF)
  if(CHECK_KERNEL_BUDGET)
    find_package(KernelBudget REQUIRED)
    kernel_budget_enable()
  endif()

Have CI pass -DCHECK_KERNEL_BUDGET=ON.
)";

constexpr std::string_view k_meson_wiring = R"(To check every Meson build, put this in kernel-budget.ini:

  [binaries]
  cuda = ['kernel-budget', 'nvcc']

Have CI run `meson setup build --native-file kernel-budget.ini`.
)";

constexpr std::string_view k_make_wiring = R"(To check every build, have CI run:

  make NVCC="kernel-budget nvcc"

Compile with -MD and include the .d files, so that an edit to the budget is noticed.
)";

constexpr std::string_view k_pytorch_wiring = R"(To check every build of the PyTorch extension, have CI run:

  PYTORCH_NVCC="kernel-budget nvcc" pip install --no-build-isolation -v .

)";

constexpr std::string_view k_plain_wiring =
    R"(To check every build, put kernel-budget in front of the compiler:

  kernel-budget {} ...

)";

constexpr std::string_view k_cmake_is_wired =
    "CMakeLists.txt calls kernel_budget_enable() already. Have CI build with that turned on.\n";

constexpr std::string_view k_run_time_wiring =
    R"(These kernels are compiled at run time. Have CI run whatever launches them through `run`, as in:

  kernel-budget run -- pytest tests/

)";

bool any_has(const std::vector<fs::path>& folders, std::initializer_list<const char*> names) {
  return std::ranges::any_of(folders, [&](const fs::path& folder) {
    return std::ranges::any_of(
        names, [&](const char* name) { return file_state((folder / name).c_str()).has_value(); });
  });
}

/// `word` is in lower case, and the file may have it in any.
bool mentions(const fs::path& file, std::string_view word) {
  return is_file(file) && contains(lowercase(MappedFile(file).bytes()), word);
}

std::string_view cmake_wiring(const fs::path& project) {
  return mentions(project / "CMakeLists.txt", "kernel_budget_enable(") ? k_cmake_is_wired : k_cmake_wiring;
}

/// By what a generator left in `folders`; empty if none did.
std::string_view wiring_of_generator(const std::vector<fs::path>& folders, const fs::path& project) {
  if (any_has(folders, {"CMakeCache.txt", "CMakeFiles"})) {
    return cmake_wiring(project);
  }
  return any_has(folders, {"meson-private"}) ? k_meson_wiring : "";
}

/// For a wrapped compile that no generator wrote.
std::string wiring_of_command(const RecordedCommand& command, const fs::path& project) {
  const auto is_torch_flag = [](const std::string& word) {
    return word.starts_with("-DTORCH_EXTENSION_NAME");
  };
  if (std::ranges::any_of(command.argv, is_torch_flag) || mentions(project / "setup.py", "cudaextension")) {
    return std::string(k_pytorch_wiring);
  }
  if (any_has({command.directory, project}, {"Makefile", "makefile", "GNUmakefile"})) {
    return std::string(k_make_wiring);
  }
  return sprint(k_plain_wiring, printable(fs::path(command.argv[0]).filename().native()));
}

/// By the build file of `project` that compiles CUDA; empty if it has none.
std::string_view wiring_of_project(const fs::path& project) {
  if (mentions(project / "setup.py", "cudaextension")) {
    return k_pytorch_wiring;
  }
  if (mentions(project / "CMakeLists.txt", "cuda")) {
    return cmake_wiring(project);
  }
  if (mentions(project / "meson.build", "cuda")) {
    return k_meson_wiring;
  }
  const auto runs_nvcc = [&](const char* name) { return mentions(project / name, "nvcc"); };
  return std::ranges::any_of(std::array{"Makefile", "makefile", "GNUmakefile"}, runs_nvcc) ? k_make_wiring
                                                                                           : "";
}

} // namespace

std::string wiring_advice(const Adoption& adoption) {
  if (adoption.compiles_at_run_time) {
    return std::string(k_run_time_wiring);
  }
  std::vector<fs::path> folders(adoption.names.begin(), adoption.names.end());
  const RecordedCommand* command = adoption.command;
  if (command != nullptr) {
    folders.push_back(command->directory);
  }
  // What a generator left in the build is surer than what the project offers, which may be several ways.
  if (const std::string_view wiring = wiring_of_generator(folders, adoption.project); !wiring.empty()) {
    return std::string(wiring);
  }
  if (command != nullptr && !command->argv.empty()) {
    return wiring_of_command(*command, adoption.project);
  }
  return sprint("Have CI run this each time the input is made anew:\n\n  kernel-budget check {}\n\n{}",
                printable(adoption.operands), wiring_of_project(adoption.project));
}

} // namespace kb
