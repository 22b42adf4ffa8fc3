#include "report/screens/compare.hpp"

#include "cli/commands.hpp"
#include "cli/session.hpp"
#include "cli/timing_options.hpp"
#include "compare/revisions.hpp"
#include "store/profile.hpp"
#include "sys/error.hpp"

namespace kb {

namespace {

struct CompareFormat {
  std::string_view name;
  std::string_view file; ///< In the folder of --reports.
  std::string (*render)(const CompareView&);
};

constexpr CompareFormat k_compare_formats[] = {{"table", "compare.txt", render_compare_table},
                                               {"json", "compare.json", render_compare_json},
                                               {"markdown", "compare.md", render_compare_markdown},
                                               {"junit", "compare.xml", render_compare_junit},
                                               {"html", "compare.html", render_compare_html}};

std::vector<std::string> compare_format_names() {
  std::vector<std::string> names;
  for (const CompareFormat& format : k_compare_formats) {
    names.emplace_back(format.name);
  }
  return names;
}

const CompareFormat& compare_format(const std::string& name) {
  const auto* format = std::ranges::find(k_compare_formats, lowercase(name), &CompareFormat::name);
  if (format == std::end(k_compare_formats)) {
    throw Error("compare has no format '{}'; its formats are {}", printable(name),
                join(compare_format_names(), ", "));
  }
  return *format;
}

TimeVerdict compare_operands(const Options& options, const RaceOptions& how) {
  if (options.operands.size() != 2 || !options.command.empty() || options.build) {
    throw Error(
        "give two commands in quotes, two profiles, or --rev REV [--build COMMAND] -- COMMAND; see --help");
  }
  const std::string& before = options.operands[0];
  const std::string& after = options.operands[1];
  if (!is_folder(before) && !is_folder(after)) {
    return race({"the old command", {"/bin/sh", "-c", before}}, {"the new command", {"/bin/sh", "-c", after}},
                how);
  }
  for (const std::string& operand : options.operands) {
    if (!is_profile(operand)) {
      throw Error("{} is not a profile; give two folders that `kernel-budget profile` wrote, or two commands",
                  printable(shell_quote(operand)));
    }
  }
  return compare_profiles(before, after, how);
}

TimeVerdict compare_revision(const Options& options, const RaceOptions& how) {
  if (!options.operands.empty() || options.command.empty()) {
    throw Error("--rev needs one command, after --: kernel-budget compare --rev main --build make -- ./app");
  }
  const Repository repository(fs::current_path());
  return race_revision({repository, options.build.value_or(""), options.command},
                       repository.commit_named(*options.rev), how);
}

int run_compare(const Options& options) {
  const CompareFormat& format = compare_format(options.format.value_or("table"));
  if (std::error_code error; options.reports && !fs::create_directories(*options.reports, error) && error) {
    throw Error("--reports {}: cannot make this folder: {}", printable(*options.reports), error.message());
  }
  const RaceOptions how = race_options(options);
  const TimeVerdict verdict = options.rev ? compare_revision(options, how) : compare_operands(options, how);
  CompareView view{verdict, is_folder("build") ? "build" : "BUILD_DIR", options.verbose};
  if (options.reports) {
    for (const CompareFormat& each : k_compare_formats) {
      write_file(fs::path(*options.reports) / each.file, valid_utf8(each.render(view)));
    }
  }
  view.terminal = output_terminal(options);
  emit(options, format.render(view));
  return exit_status(verdict.outcome());
}

} // namespace

extern const Command k_compare_command{
    .name = "compare",
    .operands = "OLD NEW | --rev REV -- COMMAND [ARG...]",
    .most_operands = 2,
    .options =
        "budget format output kernel rev build threshold time-limit reports range skip-range cupti verbose",
    .summary = "time two commands or revisions on a GPU, and say what got slower and why",
    .examples =
        "  kernel-budget compare 'old/app --size 4096' 'new/app --size 4096'\n"
        "  kernel-budget compare --rev main --build 'cmake --preset ci && cmake --build build' -- ctest "
        "--test-dir build\n"
        "  kernel-budget compare run1 run2\n",
    .run = run_compare,
    .formats = compare_format_names,
    .timing_help =
        "OLD and NEW are two shell commands, or two profiles. With --rev, COMMAND runs in a tree of\n"
        "that revision and in the checkout, which you have built. It exits 1 if anything is slower.\n",
};

} // namespace kb
