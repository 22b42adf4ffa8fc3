#include "compiler/real_outputs.hpp"

#include "binary/reader.hpp"
#include "compiler/options_file.hpp"
#include "sys/error.hpp"

#include <algorithm>

namespace kb {

namespace {

std::string listed_steps(const Invocation& invocation) {
  const Launch& launch = invocation.launch;
  const std::vector<fs::path> programs = find_programs(launch.compiler);
  if (programs.empty() || launch.tool == Tool::ptxas) {
    return "";
  }
  Argv question{programs.front(), launch.tool == Tool::clang ? "-###" : "--dryrun"};
  question.insert(question.end(), launch.arguments.begin(), launch.arguments.end());
  return run_captured(question).both();
}

bool is_new_binary(const fs::path& path, std::int64_t started) {
  const auto state = file_state(path.c_str());
  if (!state || !is_file(path) || !has_changed_since(*state, started)) {
    return false;
  }
  return looks_like_binary(read_head(path, 64));
}

} // namespace

std::vector<Output> find_real_outputs(const Invocation& invocation, std::int64_t started) {
  std::vector<Output> found;
  const std::string steps = listed_steps(invocation);
  for (const std::string_view step : split(steps, '\n')) {
    for (const std::string& word : split_options(step)) {
      const std::string name = word.starts_with('-') ? word.substr(word.find('=') + 1) : word;
      const fs::path path = (invocation.directory / name).lexically_normal();
      const bool is_input = std::ranges::count(invocation.link_inputs, path) > 0;
      if (!is_input && std::ranges::count(found, path, &Output::path) == 0 && is_new_binary(path, started)) {
        found.push_back({path});
      }
    }
  }
  for (std::size_t i = 0; i < found.size(); ++i) {
    const bool one_each = found.size() == invocation.outputs.size();
    found[i].sources = invocation.outputs[one_each ? i : 0].sources;
  }
  return found;
}

} // namespace kb
