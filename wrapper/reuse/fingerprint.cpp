#include "reuse/fingerprint.hpp"

#include "sys/hash.hpp"
#include "sys/text.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <set>

namespace kb {

namespace {

bool changed_since(const FileState& state, std::int64_t time) {
  constexpr std::int64_t k_second = 1'000'000'000;
  const bool coarse = state.changed % k_second == 0; // Some file systems round down, by up to two seconds.
  return state.changed + (coarse ? 2 * k_second : 0) >= time;
}

/// The variables that nvcc, its profile, the host compilers and the caches read, and those that nvcc's shell
/// expands in the arguments. The rest differ from one terminal to the next, and would cost a rebuild each
/// time.
bool affects_compile(std::string_view name, std::string_view arguments) {
  const auto starts = [&](std::string_view prefix) { return name.starts_with(prefix); };
  const auto prefixes = {"NVCC", "NVVM", "CUDA",   "CICC",    "PTX",         "GCC",         "CCC", "CLANG",
                         "LD_",  "LC_",  "CCACHE", "SCCACHE", "CONDA_BUILD", "SOURCE_DATE", "NIX_"};
  return std::ranges::any_of(prefixes, starts) || name.ends_with("PATH") || name.ends_with("INCLUDES") ||
         (name.ends_with("FLAGS") && name != "MAKEFLAGS" && name != "MFLAGS") || name == "LANG" ||
         name == "CC" || name == "CXX" || name == "LIBRARIES" || name == "KERNEL_BUDGET_NVCC" ||
         (contains(arguments, "$") && contains(arguments, name));
}

void add_state(std::string& text, const std::optional<FileState>& state) {
  const FileState known = state.value_or(FileState{});
  text.append(reinterpret_cast<const char*>(&known), sizeof known);
}

const char* find_in(std::string_view text, std::string_view part) {
  return text.empty() ? nullptr
                      : static_cast<const char*>(memmem(text.data(), text.size(), part.data(), part.size()));
}

/// Each part of each input's path, and of each name that an input asks for with __has_include. Empty if an
/// input reads files that the depfile cannot list: through the assembler, or from a system header under -MMD.
std::set<std::string> included_names(const std::vector<std::string>& inputs, bool lists_system_headers) {
  std::set<std::string> names;
  const auto add = [&](std::string_view path) {
    for (const std::string_view part : split(path, '/')) {
      names.emplace(part);
    }
  };
  for (const std::string& input : inputs) {
    add(input);
    const MappedFile file(input);
    std::string_view text = file.bytes();
    if (find_in(text, ".incbin") != nullptr || find_in(text, ".include \\\"") != nullptr ||
        (!lists_system_headers && find_in(text, " system_header") != nullptr &&
         !contains(input, "/bin/../"))) {
      return {};
    }
    constexpr std::string_view k_question = "__has_include";
    while (const char* found = find_in(text, k_question)) {
      text.remove_prefix(static_cast<std::size_t>(found - text.data()) + k_question.size());
      std::string_view name = text.substr(0, 256);
      name.remove_prefix(name.find_first_of("<\"") + 1);
      add(name.substr(0, name.find_first_of(">\"")));
    }
  }
  return names;
}

/// What the arguments may name as files: a plugin, a specs file, a list of exceptions for a sanitizer.
std::vector<fs::path> named_files(const Invocation& invocation) {
  std::vector<fs::path> files;
  for (const Argument& argument : invocation.arguments) {
    if (argument.role != Role::other && argument.role != Role::host_options) {
      continue;
    }
    std::string text = join(argument.words, " ");
    std::ranges::replace_if(
        text, [](char c) { return c == '=' || c == ','; }, ' ');
    for (const std::string_view word : split(text, ' ')) {
      if (word[0] != '-' && is_file(word)) {
        files.emplace_back(word);
      }
    }
  }
  return files;
}

} // namespace

std::string fingerprint(const Invocation& invocation, const ToolchainIdentity& toolchain,
                        const std::vector<std::string>& inputs, std::int64_t started) {
  std::string arguments;
  for (const auto* list : {&invocation.arguments, &invocation.ptxas_arguments}) {
    for (const Argument& argument : *list) {
      arguments.append(join(argument.words, std::string_view("\0", 1))).push_back('\0');
    }
  }
  // A host compiler's @file and its profile data are inputs that no depfile lists.
  const auto names_file = [](const std::string& value) {
    return value.starts_with('@') || contains(value, " @");
  };
  if (inputs.empty() || contains(arguments, "`") || contains(arguments, "$(") ||
      contains(arguments, "-fprofile-use") || contains(arguments, "-fauto-profile") ||
      std::ranges::any_of(invocation.values(Role::host_options), names_file)) {
    return "";
  }
  std::set<std::string_view> variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (affects_compile({*entry, std::strcspn(*entry, "=")}, arguments)) {
      variables.emplace(*entry);
    }
  }
  std::string text = sprint("{}\n{}\n{}\n{}", invocation.directory.native(),
                            command_text(invocation.launch.argv()), arguments, toolchain.steps);
  for (const std::string_view variable : variables) {
    text.append(variable).push_back('\0');
  }
  std::vector<fs::path> files = toolchain.files;
  std::ranges::move(named_files(invocation), std::back_inserter(files));
  for (const fs::path& file : files) {
    const auto state = file_state(file.c_str());
    if (state && changed_since(*state, started)) {
      return "";
    }
    add_state(text, state);
  }
  for (const std::string& input : inputs) {
    const auto state = file_state(input.c_str());
    if (!state || changed_since(*state, started)) {
      return "";
    }
    add_state(text, state);
  }
  return hash_hex(text);
}

bool unlisted_header_changed(const Invocation& invocation, const std::vector<std::string>& inputs,
                             std::int64_t started) {
  std::set<fs::path> system_folders{"/usr/include", "/usr/local/include"};
  std::set<fs::path> folders{invocation.directory};
  const auto add_all = [](std::set<fs::path>& set, const auto& names) {
    set.insert(names.begin(), names.end());
  };
  add_all(folders, invocation.values(Role::include));
  add_all(system_folders, invocation.values(Role::system_include));
  add_all(folders, split(environment("CPATH"), ':'));
  add_all(system_folders, split(environment("CPLUS_INCLUDE_PATH"), ':'));
  const std::vector<std::string> host_options =
      split_command(join(invocation.values(Role::host_options), " "));
  for (const Argument& argument : read_arguments(Tool::clang, host_options, invocation.directory)) {
    if (argument.role == Role::include || argument.role == Role::system_include) {
      (argument.role == Role::include ? folders : system_folders).insert(argument.value);
    }
  }
  add_all(folders, system_folders);
  for (const std::string& input : inputs) {
    folders.insert(absolute_path(input).parent_path());
  }

  bool changed = false;
  const auto inspect = [&](const fs::path& file) {
    const auto state = file_state(file.c_str());
    changed = changed || (state && changed_since(*state, started));
  };
  // The inputs themselves are older than the compile, so a newer file with one of their names is another
  // file.
  const std::set<std::string> names = included_names(inputs, invocation.has(Role::all_dependencies));
  if (names.empty()) {
    return true;
  }
  std::set<std::uint64_t> visited;
  const auto first_visit = [&](const fs::path& folder) {
    const auto state = file_state(folder.c_str());
    return state && visited.insert(state->inode ^ static_cast<std::uint64_t>(state->changed)).second;
  };
  const auto included = [&](const fs::path& path) { return names.contains(path.filename()); };
  for (const fs::path& folder : folders) {
    if (first_visit(folder)) {
      walk_files(
          folder, [&](const fs::path& path) { return included(path) && first_visit(path); },
          [&](const fs::path& file) {
            if (included(file)) {
              inspect(file);
            }
          });
    }
  }
  if (!invocation.has(Role::all_dependencies)) {
    // nvcc's own headers are among the inputs, by way of "bin/..", and they include system headers beside
    // them.
    for (const std::string& input : inputs) {
      if (input.ends_with("/cuda_runtime.h")) {
        system_folders.insert(fs::path(input).parent_path());
      }
    }
    for (const fs::path& folder : system_folders) {
      walk_files(
          folder, [&](const fs::path&) { return !changed; }, inspect);
    }
  }
  return changed;
}

} // namespace kb
