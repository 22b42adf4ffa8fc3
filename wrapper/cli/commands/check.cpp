#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/listings.hpp"
#include "cli/session.hpp"
#include "report/diagnostics.hpp"
#include "report/formats.hpp"
#include "report/opening.hpp"

#include <cstdlib>

namespace kb {

namespace {

int run_check(const Options& options) {
  const Format& format = find_format(options.format.value_or("table"));
  Session session =
      open_session(options, options.operands, decoding_for(format, options), std::launch::async);
  session.narrow(std::nullopt, options);
  session.suggest_same_architectures(options);
  // With nothing to check, that is the more useful thing to hear.
  if (!session.inputs.measurements.kernels.empty()) {
    session.required_budget();
  }
  const std::optional<Baseline>& baseline = session.baseline.get();
  const Verdict verdict = session.verdict(baseline, session.judge_options(options, baseline));
  View view = session.view(verdict);
  view.is_check = true;
  view.verbose = options.verbose;
  view.listings = listings_for(format, session, verdict, options);
  emit(options, format.render(view));
  // Whoever reads a CI log should see the verdict there, wherever the result went.
  if (options.output || format.name != "table") {
    print_error(sentence_lines(opening(view)) + (format.name == "table" ? "" : left_out_notes(view)) +
                verdict.summary.text() + "\n");
  }
  // Freeing a large build piece by piece would take a sixth of the time, and nothing is buffered.
  std::_Exit(exit_status(verdict.outcome()));
}

} // namespace

extern const Command k_check_command{
    .name = "check",
    .operands = "INPUT...",
    .least_operands = 1,
    .most_operands = k_many,
    .options = "budget variant format output arch partial verbose embed-source no-lines",
    .summary = "check kernels against the budget and the baseline",
    .examples = "  kernel-budget check build\n"
                "  kernel-budget check --format json -o kernels.json build\n"
                "  make 2>&1 | kernel-budget check -\n",
    .run = run_check,
    .formats = format_names,
};

} // namespace kb
