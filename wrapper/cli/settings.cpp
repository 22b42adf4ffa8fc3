#include "cli/settings.hpp"

#include "budget/budget_file.hpp"
#include "cli/pasted_paths.hpp"
#include "sys/error.hpp"

#include <algorithm>
#include <climits>

namespace kb {

namespace {

Chosen<std::string> first_given(const std::optional<std::string>& option, const char* flag,
                                const char* variable) {
  if (option) {
    return {*option, flag};
  }
  const std::string value = environment(variable);
  return {value, value.empty() ? "" : variable};
}

bool has_git(const fs::path& folder) {
  return file_state((folder / ".git").c_str()).has_value();
}

/// Its .git is a file that points into that of the checkout around it.
bool is_submodule(const fs::path& folder) {
  return is_file(folder / ".git") && contains(read_head(folder / ".git", PATH_MAX), "/modules/");
}

} // namespace

Chosen<Mode> choose_mode(const Options& options, const std::optional<ModuleSettings>& module) {
  Chosen<std::string> given = first_given(options.mode, "--mode", "KERNEL_BUDGET_MODE");
  if (given.origin.empty()) {
    given = module ? Chosen<std::string>{module->mode, "the CMake module"}
                   : Chosen<std::string>{"error", "the default"};
  }
  const auto* name = std::ranges::find(k_mode_names, lowercase(trim(given.value)));
  if (name == k_mode_names.end()) {
    throw Error("the mode '{}' (from {}) should be error, warn, record or off", printable(given.value),
                given.origin);
  }
  return {static_cast<Mode>(name - k_mode_names.begin()), given.origin};
}

Chosen<std::string> choose_variant(const Options& options) {
  const Chosen<std::string> given = first_given(options.variant, "--variant", "KERNEL_BUDGET_VARIANT");
  return given.origin.empty() && options.cmake_target
             ? Chosen<std::string>{module_configuration(options), "the CMake module"}
             : given;
}

bool may_compile_for_lines(const Options& options) {
  const std::string given = lowercase(trim(environment("KERNEL_BUDGET_LINES")));
  if (!given.empty() && given != "on" && given != "off") {
    throw Error("KERNEL_BUDGET_LINES should be on or off, not '{}'", printable(given));
  }
  return !options.no_lines && given != "off";
}

Chosen<fs::path> named_budget(const Options& options, bool may_be_new) {
  const Chosen<std::string> given = first_given(options.budget, "--budget", "KERNEL_BUDGET_FILE");
  if (given.origin.empty()) {
    return {};
  }
  if (!may_be_new && (!file_state(given.value.c_str()) || is_folder(given.value))) {
    throw Error("{}: no such budget file (from {}); fix the path, which is relative to {}", given.value,
                given.origin, fs::current_path().native());
  }
  return {absolute_path(given.value), given.origin};
}

Chosen<fs::path> nearest_budget(const fs::path& source) {
  if (fs::path found = source.empty() ? "" : find_budget_above(source.parent_path()); !found.empty()) {
    return {found, "the nearest above the source"};
  }
  const fs::path found = find_budget_above(fs::current_path());
  return {found, found.empty() ? "" : "the nearest above the working directory"};
}

fs::path nearest_lock(const Options& options) {
  const fs::path named = named_budget(options).value;
  const fs::path budget = named.empty() ? nearest_budget({}).value : named;
  return budget.empty() ? absolute_path(k_baseline_name) : read_budget(budget).baseline.file;
}

void require_own_project(const Options& options, const Roots& roots) {
  const fs::path here = fs::current_path();
  const fs::path budget = find_budget_above(here);
  const fs::path own = budget.empty() ? checkout_top(here) : budget.parent_path();
  const bool is_in_project = !budget.empty() || has_git(own);
  const bool is_in_build = !roots.build.empty() && is_inside(here, fs::weakly_canonical(roots.build));
  if (is_in_project && !is_in_build && named_budget(options, true).origin.empty() &&
      !is_inside(fs::weakly_canonical(roots.project), own)) {
    throw Error(
        "the input was built for the project in {}, and this is {}; run the command there, or name the "
        "budget with --budget",
        printable(roots.project.native()), printable(own.native()));
  }
}

std::optional<ModuleSettings> module_of(const Options& options) {
  auto module = options.cmake_build ? read_module_settings(*options.cmake_build) : std::nullopt;
  if (options.cmake_build && !module) {
    throw Error("{}: the CMake module's settings are missing; run cmake on it again", *options.cmake_build);
  }
  return module;
}

std::string module_target(const Options& options) {
  const std::string both = options.cmake_target.value_or("");
  return both.substr(0, both.find('/'));
}

std::string module_configuration(const Options& options) {
  const std::string both = options.cmake_target.value_or("");
  return both.substr(both.find('/') + 1);
}

fs::path repository_root(const fs::path& project) {
  const std::string variable = environment("GITHUB_WORKSPACE");
  const fs::path workspace = variable.empty() ? fs::path() : absolute_path(variable);
  fs::path top = checkout_top(project);
  while (is_submodule(top) && top != workspace && is_inside(top, workspace)) {
    top = checkout_top(top.parent_path());
  }
  const bool is_above_workspace = top != workspace && is_inside(workspace, top);
  if (has_git(top) && !is_above_workspace) {
    return top;
  }
  return workspace.empty() ? fs::current_path() : workspace;
}

} // namespace kb
