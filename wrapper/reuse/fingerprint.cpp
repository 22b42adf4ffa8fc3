#include "reuse/fingerprint.hpp"

#include "reuse/toolchain.hpp"
#include "sys/hash.hpp"
#include "sys/text.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <set>

namespace kb {

namespace {

/// The variables that nvcc, its profile, GCC and clang read, and those that nvcc's shell
/// expands in the arguments. The rest differ from one terminal to the next, and would cost a rebuild each
/// time.
bool affects_compile(std::string_view name, std::string_view arguments) {
  const auto starts = [&](std::string_view prefix) { return name.starts_with(prefix); };
  const auto prefixes = {"NVCC", "NVVM",  "CUDA", "CICC", "PTX",         "GCC",
                         "CCC",  "CLANG", "LD_",  "LC_",  "CONDA_BUILD", "SOURCE_DATE"};
  return std::ranges::any_of(prefixes, starts) || name.ends_with("PATH") || name.ends_with("INCLUDES") ||
         (name.ends_with("FLAGS") && name != "MAKEFLAGS" && name != "MFLAGS") || name == "LANG" ||
         name == "CC" || name == "CXX" || name == "LIBRARIES" || name == "KERNEL_BUDGET_NVCC" ||
         (contains(arguments, "$") && contains(arguments, name));
}

void add_state(std::string& text, const std::optional<FileState>& state) {
  const FileState known = state.value_or(FileState{});
  text.append(reinterpret_cast<const char*>(&known), sizeof known);
}

/// What the arguments may name as files: a control file of ptxas's, or a listing that a step writes.
std::vector<fs::path> named_files(const Invocation& invocation) {
  std::vector<fs::path> files;
  for (const Argument& argument : invocation.arguments) {
    if (argument.role != Role::other && argument.role != Role::ptxas_options) {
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

std::string fingerprint(const Invocation& invocation, const std::vector<std::string>& inputs,
                        std::int64_t started) {
  std::string arguments;
  for (const auto* list : {&invocation.arguments, &invocation.ptxas_arguments}) {
    for (const Argument& argument : *list) {
      arguments.append(join(argument.words, std::string_view("\0", 1))).push_back('\0');
    }
  }
  if (inputs.empty()) {
    return "";
  }
  std::set<std::string_view> variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (affects_compile({*entry, std::strcspn(*entry, "=")}, arguments)) {
      variables.emplace(*entry);
    }
  }
  std::string text =
      sprint("{}\n{}\n{}", invocation.directory.native(), command_text(invocation.launch.argv()), arguments);
  for (const std::string_view variable : variables) {
    text.append(variable).push_back('\0');
  }
  std::vector<fs::path> files = toolchain_files(invocation);
  std::ranges::move(named_files(invocation), std::back_inserter(files));
  for (const fs::path& file : files) {
    const auto state = file_state(file.c_str());
    if (state && has_changed_since(*state, started)) {
      return "";
    }
    add_state(text, state);
  }
  for (const std::string& input : inputs) {
    const auto state = file_state(input.c_str());
    if (!state || has_changed_since(*state, started)) {
      return "";
    }
    add_state(text, state);
  }
  return hash_hex(text);
}

} // namespace kb
