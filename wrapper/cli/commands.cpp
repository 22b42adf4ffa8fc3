#include "cli/commands.hpp"

#include "cli/console.hpp"
#include "compiler/launch.hpp"
#include "model/version.hpp"
#include "sys/error.hpp"

#include <algorithm>

namespace kb {

namespace {

struct Command {
  std::string_view name;
  std::string_view operands;
  std::size_t least_operands;
  std::size_t most_operands;
  std::string_view options;
  std::string_view summary; ///< Empty if it is not for people.
  std::string_view examples;
  int (*run)(const Options&);
  std::string_view formats;
};

constexpr std::size_t k_many = SIZE_MAX;
constexpr std::string_view k_wrap_options = "budget mode variant cmake-build cmake-target";

constexpr std::string_view k_all_formats = "json, csv, markdown, github, sarif, junit or html";

constexpr Command k_commands[] = {
    {"check", "INPUT...", 1, k_many, "budget variant format output partial",
     "check kernels against the budget and the baseline",
     "  kernel-budget check build\n"
     "  kernel-budget check --format json -o kernels.json build\n"
     "  make 2>&1 | kernel-budget check -\n",
     run_check, k_all_formats},
    {"report", "INPUT...", 1, k_many,
     "budget variant format output kernel arch sort block-size dynamic-shared-memory",
     "list each kernel's figures and its headroom",
     "  kernel-budget report build\n"
     "  kernel-budget report --sort registers --arch sm_90 --block-size 256 libfoo.so\n",
     run_report, k_all_formats},
    {"init", "INPUT...", 1, k_many, "budget variant output partial",
     "write a first budget and baseline, under which the build passes", "  kernel-budget init build\n",
     run_init},
    {"baseline", "accept|tighten|prune INPUT...", 2, k_many, "budget variant output partial kernel",
     "record today's figures, lower them, or drop kernels that are gone",
     "  kernel-budget baseline accept --kernel 'attention::fwd' build\n"
     "  kernel-budget baseline accept kernels.json\n"
     "  kernel-budget baseline tighten build\n",
     run_baseline},
    {"diff", "OLD NEW", 2, 2, "budget variant format output",
     "compare two inputs or baselines, worst change first",
     "  kernel-budget diff kernel-budget.lock build\n"
     "  kernel-budget diff old/libfoo.so new/libfoo.so\n",
     run_diff, "json, csv, markdown or github"},
    {"explain", "PATTERN INPUT...", 2, k_many, "budget variant output arch block-size dynamic-shared-memory",
     "say what a kernel's figures mean, where they come from, and what to do",
     "  kernel-budget explain 'attention::fwd' build\n"
     "  kernel-budget explain --arch sm_90 --block-size 128 'gemm<float, *>' libfoo.so\n",
     run_explain},
    {"tune", "PATTERN INPUT...", 2, k_many,
     "budget variant format output arch block-size dynamic-shared-memory caps quick",
     "find the lowest register cap at which a kernel does not spill",
     "  kernel-budget tune --block-size 256 'attention::fwd' build\n"
     "  kernel-budget tune --arch sm_90 --caps 96,104,112 --format json blur build\n",
     run_tune, "json or csv"},
    {"doctor", "[BUILD_DIR]", 0, 1, "budget mode variant output",
     "say what would be used and why, and find wrong set-ups", "  kernel-budget doctor build\n", run_doctor},
    {"cmake-recheck", "", 0, 0, "cmake-build cmake-target", "", "", run_cmake_recheck},
    {"cmake-finish", "", 0, 0, "cmake-build cmake-target", "", "", run_cmake_finish},
};

constexpr std::string_view k_input_help =
    "An INPUT is a build directory, a record, a JSON report, a saved build log (- for standard\n"
    "input), or a binary (.o, .a, .so, executable, .cubin, .fatbin).\n";

std::string general_help() {
  std::string list;
  for (const Command& command : k_commands) {
    list += command.summary.empty() ? "" : sprint("  {:<9} {}\n", command.name, command.summary);
  }
  return sprint(R"(kernel-budget fails a CUDA build when a kernel goes over its budget.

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

Exit status: 0 within budget, 1 a violation, 2 could not tell. A failing compiler's passes through.
)",
                list, k_input_help, describe_options(k_wrap_options));
}

int run_named(const Command& command, const Argv& words) {
  Options options;
  parse_options(words, command.options, options);
  const std::string usage = sprint("kernel-budget {} [OPTION...] {}", command.name, command.operands);
  if (options.help) {
    print(sprint("kernel-budget {}: {}\n\nUsage:\n  {}\n\n{}\nOptions:\n{}\nExamples:\n{}", command.name,
                 command.summary, usage, k_input_help, describe_options(command.options, command.formats),
                 command.examples));
    return k_within_budget;
  }
  if (options.operands.size() < command.least_operands || options.operands.size() > command.most_operands) {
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
  for (const Command& command : k_commands) {
    if (!command.summary.empty()) {
      names.push_back(command.name);
    }
  }
  if (contains(word, "/") || split_launch({word}).tool != Tool::other || is_cache(word)) {
    throw Error("cannot find the program '{}'; check its path, or add its folder to PATH", printable(word));
  }
  throw Error("'{}' is neither a command nor a program on PATH; did you mean '{}'? See --help",
              printable(word), nearest(word, names));
}

} // namespace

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
    return run_named(*command, words);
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
