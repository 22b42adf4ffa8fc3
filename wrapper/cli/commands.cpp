#include "cli/commands.hpp"

#include "cli/console.hpp"
#include "compiler/launch.hpp"
#include "model/version.hpp"
#include "sys/error.hpp"

#include <algorithm>

namespace kb {

extern const Command k_check_command, k_run_command, k_profile_command, k_report_command, k_init_command,
    k_baseline_command, k_diff_command, k_compare_command, k_explain_command, k_tune_command,
    k_history_command, k_blame_command, k_backtest_command, k_merge_command, k_doctor_command,
    k_choices_command, k_cmake_recheck_command, k_cmake_finish_command;

namespace {

/// In the order of --help.
constexpr const Command* k_commands[] = {
    &k_check_command,         &k_run_command,         &k_profile_command, &k_report_command,
    &k_init_command,          &k_baseline_command,    &k_diff_command,    &k_compare_command,
    &k_explain_command,       &k_tune_command,        &k_history_command, &k_blame_command,
    &k_backtest_command,      &k_merge_command,       &k_doctor_command,  &k_choices_command,
    &k_cmake_recheck_command, &k_cmake_finish_command};

constexpr std::string_view k_wrap_options = "budget mode variant no-lines cmake-build cmake-target";
constexpr std::string_view k_input_help =
    "An INPUT is a build directory, a record, a JSON report, a saved build log (- for standard\n"
    "input), a binary (.o, .a, .so, executable, .cubin, .fatbin), a wheel or other archive, PTX,\n"
    "a profile, or the cache folder of Triton, torch.compile or CuPy.\n";

std::string general_help() {
  std::string list;
  for (const Command* command : k_commands) {
    list += command->summary.empty() ? "" : sprint("  {:<9} {}\n", command->name, command->summary);
  }
  return sprint(
      R"(kernel-budget fails a CUDA build when a kernel goes over its budget (kernel-budget.toml, your
limits), or gets worse than its baseline (kernel-budget.lock, the kernels as last accepted).

Usage:
  kernel-budget [OPTION...] [ccache|sccache] COMPILER ARG...   wrap one compile
  kernel-budget COMMAND [OPTION...] INPUT...                   see COMMAND --help

Commands:
{}
{}
Options when wrapping:
{}  --version                     show the version

Examples:
  kernel-budget nvcc -arch=sm_90 -c blur.cu
  cmake -B build -DCMAKE_CUDA_COMPILER_LAUNCHER=kernel-budget
  kernel-budget init build
  kernel-budget check build
  kernel-budget run -- pytest tests/

Exit status: 0 within budget, 1 a violation, 2 could not tell. A failing compiler's passes through.
)",
      list, k_input_help, describe_options(k_wrap_options));
}

/// "json, csv or html"
std::string other_formats(const Command& command) {
  if (command.formats == nullptr) {
    return "";
  }
  const std::vector<std::string> names = command.formats();
  return sprint("{} or {}", join(std::span(names).subspan(1, names.size() - 2), ", "), names.back());
}

/// Puts "--" before the first operand, unless it is there already.
Argv with_options_ended(Argv words) {
  const auto first = words.begin() + static_cast<std::ptrdiff_t>(count_leading_options(words));
  if (first != words.end() && std::find(words.begin(), first, "--") == first) {
    words.insert(first, "--");
  }
  return words;
}

bool may_be_program(const std::string& word) {
  return !find_programs(word).empty() || (contains(word, "/") && !file_state(word.c_str()));
}

/// What follows "--" is a command line to time, unless it can only be the operands that are still missing.
Options options_with_timed_command(const Command& command, const Argv& words) {
  const auto dashes = std::ranges::find(words, "--");
  Options options;
  parse_options({words.begin(), dashes}, command.options, options);
  const Argv rest(dashes + (dashes == words.end() ? 0 : 1), words.end());
  if (options.operands.size() >= command.least_operands || (!rest.empty() && may_be_program(rest[0]))) {
    options.command = rest;
  } else {
    options.operands.insert(options.operands.end(), rest.begin(), rest.end());
  }
  return options;
}

/// A paragraph with its blank line, or nothing.
std::string operand_help(const Command& command) {
  const bool reads_inputs = contains(command.operands, "INPUT") || command.name == "diff";
  const std::string text =
      sprint("{}{}{}", reads_inputs ? k_input_help : "", command.command_help, command.timing_help);
  return text.empty() ? text : text + "\n";
}

int run_named(const Command& command, const Argv& words) {
  Options options;
  if (command.timing_help.empty()) {
    parse_options(command.takes_command() ? with_options_ended(words) : words, command.options, options);
  } else {
    options = options_with_timed_command(command, words);
  }
  const std::string usage = sprint("kernel-budget {} [OPTION...] {}", command.name, command.operands);
  if (options.help) {
    print(sprint("kernel-budget {}: {}\n\nUsage:\n  {}\n\n{}Options:\n{}\nExamples:\n{}", command.name,
                 command.summary, usage, operand_help(command),
                 describe_options(command.options, other_formats(command)), command.examples));
    return k_within_budget;
  }
  const std::size_t least_operands = options.command.empty() ? command.least_operands : 0;
  if (options.operands.size() < least_operands || options.operands.size() > command.most_operands) {
    throw Error("usage: {}\nfor example:\n{}", usage,
                command.examples.substr(0, command.examples.find('\n')));
  }
  return command.run(options);
}

/// The CMake module puts us before a project's RULE_LAUNCH_COMPILE as well as after it. Only the outer one
/// runs, with the options of the inner.
void absorb_inner_wrappers(Argv& command, Options& options) {
  for (std::size_t i = 0; i + 1 < command.size() && i < split_launch(command).launchers.size() + 1;) {
    if (fs::path(command[i]).filename() != "kernel-budget" || (i > 0 && command[i - 1].starts_with("-o"))) {
      ++i;
      continue;
    }
    const auto first = command.begin() + static_cast<std::ptrdiff_t>(i);
    const auto last =
        first + 1 + static_cast<std::ptrdiff_t>(count_leading_options(std::span(command).subspan(i + 1)));
    parse_options({first + 1, last}, k_wrap_options, options);
    command.erase(first, last);
  }
}

[[noreturn]] void refuse_unknown(const std::string& word) {
  std::vector<std::string_view> names;
  for (const Command* command : k_commands) {
    if (!command->summary.empty()) {
      names.push_back(command->name);
    }
  }
  if (contains(word, "/") || split_launch({word}).tool != Tool::other || is_cache(word)) {
    throw Error("cannot find the program '{}'; check its path, or add its folder to PATH", printable(word));
  }
  throw Error("'{}' is neither a command nor a program on PATH; did you mean '{}'? See --help",
              printable(word), nearest(word, names));
}

} // namespace

int exit_status(Outcome outcome) {
  switch (outcome) {
  case Outcome::passes:
    return k_within_budget;
  case Outcome::violation:
    return k_violation;
  case Outcome::could_not_tell:
    break;
  }
  return k_could_not_tell;
}

int run_command_line(const Argv& argv) {
  Options options;
  Argv words(argv.begin() + 1, argv.end());
  if (fs::path(argv.at(0)).filename() == "nvcc") {
    words.insert(words.begin(), "nvcc");
    return run_drop_in(words);
  }
  const auto first = words.begin() + static_cast<std::ptrdiff_t>(count_leading_options(words));
  if (std::find(words.begin(), first, "--version") != first) {
    print(sprint("kernel-budget {}\n", tool_version()));
    return k_within_budget;
  }
  if (const auto* command =
          first == words.end() ? std::end(k_commands) : std::ranges::find(k_commands, *first, &Command::name);
      command != std::end(k_commands)) {
    words.erase(first);
    return run_named(**command, words);
  }
  parse_options({words.begin(), first}, k_wrap_options, options);
  Argv command(first, words.end());
  absorb_inner_wrappers(command, options);
  if (options.help || (!command.empty() && command[0] == "help")) {
    print(general_help());
    return k_within_budget;
  }
  if (command.empty()) {
    print_error(general_help());
    return k_could_not_tell;
  }
  if (find_programs(command[0]).empty() && command[0] != "nvcc") {
    refuse_unknown(command[0]);
  }
  return run_wrap(options, command);
}

} // namespace kb
