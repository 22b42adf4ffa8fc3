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

bool any_has(const std::vector<fs::path>& folders, std::initializer_list<const char*> names) {
  return std::ranges::any_of(folders, [&](const fs::path& folder) {
    return std::ranges::any_of(
        names, [&](const char* name) { return file_state((folder / name).c_str()).has_value(); });
  });
}

bool builds_for_pytorch(const RecordedCommand& command, const std::vector<fs::path>& folders) {
  const auto is_torch_flag = [](const std::string& word) {
    return word.starts_with("-DTORCH_EXTENSION_NAME");
  };
  const auto has_torch_setup = [](const fs::path& folder) {
    return is_file(folder / "setup.py") && contains(MappedFile(folder / "setup.py").bytes(), "torch");
  };
  return std::ranges::any_of(command.argv, is_torch_flag) || std::ranges::any_of(folders, has_torch_setup);
}

} // namespace

std::string wiring_advice(const Inputs& inputs, const std::vector<std::string>& names,
                          const fs::path& project, std::string_view operands) {
  std::vector<fs::path> folders(names.begin(), names.end());
  const RecordedCommand* command = inputs.commands.empty() ? nullptr : &inputs.commands[0].command;
  if (command != nullptr) {
    folders.push_back(command->directory);
  }
  // What a generator left in the build is surer than what the project offers, which may be several ways.
  if (any_has(folders, {"CMakeCache.txt", "CMakeFiles"})) {
    return std::string(k_cmake_wiring);
  }
  if (any_has(folders, {"meson-private"})) {
    return std::string(k_meson_wiring);
  }
  if (command == nullptr || command->argv.empty()) {
    return sprint("Have CI run this each time the input is made anew:\n\n  kernel-budget check {}\n\n",
                  printable(operands));
  }
  folders.push_back(project);
  if (builds_for_pytorch(*command, folders)) {
    return std::string(k_pytorch_wiring);
  }
  if (any_has(folders, {"Makefile", "makefile", "GNUmakefile"})) {
    return std::string(k_make_wiring);
  }
  return sprint(k_plain_wiring, printable(fs::path(command->argv[0]).filename().native()));
}

} // namespace kb
