#pragma once

#include "cli/options.hpp"
#include "compiler/invocation.hpp"
#include "store/module_state.hpp"
#include "store/roots.hpp"
#include "wrap/mode.hpp"

namespace kb {

/// A setting, and where it came from in words.
template <class T>
struct Chosen {
  T value{};
  std::string origin;
};

/// Each of these takes the option, else the environment variable, else what the CMake module says.
Chosen<Mode> choose_mode(const Options& options, const std::optional<ModuleSettings>& module);
Chosen<std::string> choose_variant(const Options& options);

/// Whether a source may be compiled again on the side for its lines: unless --no-lines or
/// KERNEL_BUDGET_LINES=off.
bool may_compile_for_lines(const Options& options);

/// The budget that the option or the environment names; an Error if there is no such file, unless
/// `may_be_new`.
Chosen<fs::path> named_budget(const Options& options, bool may_be_new = false);
/// The nearest budget above `source`, else above the working directory; empty if there is none.
Chosen<fs::path> nearest_budget(const fs::path& source);

/// The lock file of the named or the nearest budget, or else the one in the working directory. It need not
/// exist.
fs::path nearest_lock(const Options& options);

/// For a command that writes beside the budget: an Error if that is outside the project which it is run in.
void require_own_project(const Options& options, const Roots& roots);

/// What the module's options stand for.
std::optional<ModuleSettings> module_of(const Options& options);
std::string module_target(const Options& options);
std::string module_configuration(const Options& options);

/// The top of the checkout that holds `project`, else GITHUB_WORKSPACE, else the working directory. Within
/// GITHUB_WORKSPACE a submodule is no checkout of its own.
fs::path repository_root(const fs::path& project);

} // namespace kb
