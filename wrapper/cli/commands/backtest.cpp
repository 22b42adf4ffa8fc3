#include "report/screens/backtest.hpp"

#include "budget/budget_file.hpp"
#include "budget/starter.hpp"
#include "cli/architectures.hpp"
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/session.hpp"
#include "sys/error.hpp"

#include <algorithm>

namespace kb {

namespace {

struct BacktestFormat {
  std::string_view name;
  std::string (*render)(const BacktestView&);
};

constexpr BacktestFormat k_backtest_formats[] = {
    {"table", render_backtest_table}, {"json", render_backtest_json}, {"markdown", render_backtest_markdown}};

std::vector<std::string> backtest_format_names() {
  std::vector<std::string> names;
  for (const BacktestFormat& format : k_backtest_formats) {
    names.emplace_back(format.name);
  }
  return names;
}

const BacktestFormat& find_backtest_format(const std::string& name) {
  const auto* found = std::ranges::find(k_backtest_formats, name, &BacktestFormat::name);
  if (found == std::end(k_backtest_formats)) {
    throw Error("a backtest has no {} form; try {}", printable(name), join(backtest_format_names(), ", "));
  }
  return *found;
}

/// With --build, the checkout need not have been built.
Session backtest_session(const Options& options, const std::string& build) {
  return options.build ? make_session(options, {build}, {}, budget_of(options, {}))
                       : open_session(options, {build});
}

Budget budget_or_starter(const Session& session) {
  if (session.budget) {
    return *session.budget;
  }
  Budget starter = parse_budget(starter_budget({}, false), session.context.roots.project / k_budget_name);
  starter.check_debug_builds = false; // Little fails in a debug build, which must not read as a quiet gate.
  return starter;
}

int run_backtest(const Options& options) {
  const BacktestFormat& format = find_backtest_format(options.format.value_or("table"));
  const auto architectures = options.arch ? std::optional(ArchitectureChoice(*options.arch)) : std::nullopt;
  const std::string& build = options.operands[1];
  const Session session = backtest_session(options, build);
  const Repository repository(session.context.roots.project);
  const CommitRange range = commit_range(repository, options.operands[0]);
  const Budget budget = budget_or_starter(session);

  Backtest backtest;
  backtest.commits.resize(range.commits.size());
  const auto picks = [&](const std::string& source, const std::string& arch) {
    return (!options.source || matches_path(*options.source, source)) &&
           (!architectures || architectures->holds(arch));
  };
  const auto announce = [](const std::string& step) { print_error(sprint("kernel-budget: {}\n", step)); };
  const auto visit = [&](std::size_t i, const CodeChange& change) {
    backtest.commits[i] =
        judge_commit(range.commits[i].commit, change, budget, session.judge_options(options, {}));
  };
  const CodeSurvey survey{repository, range, session.context.roots, picks, announce, visit};
  backtest.caveats = options.build ? survey_by_build(survey, *options.build, build)
                                   : survey_by_replay(survey, session.inputs);
  emit(options, format.render({backtest, session.context, options.verbose}));
  return backtest.tells_nothing() ? k_could_not_tell : k_within_budget;
}

} // namespace

extern const Command k_backtest_command{
    .name = "backtest",
    .operands = "REVISIONS BUILD_DIR",
    .least_operands = 2,
    .most_operands = 2,
    .options = "budget variant format output source arch block-size dynamic-shared-memory build verbose",
    .summary = "list the past commits that the gate would have failed, and why",
    .examples = "  kernel-budget backtest v1.2..HEAD build\n"
                "  kernel-budget backtest HEAD~200.. build --source 'src/attention/**' --arch sm_90\n"
                "  kernel-budget backtest HEAD~20.. build --build 'cmake --preset ci && ninja -C build'\n",
    .run = run_backtest,
    .formats = backtest_format_names,
};

} // namespace kb
