#include "budget/hazard_list.hpp"
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/listings.hpp"
#include "cli/session.hpp"
#include "report/formats.hpp"
#include "sys/error.hpp"

#include <algorithm>

namespace kb {

namespace {

const Metric* sort_metric(const std::optional<std::string>& given) {
  if (!given) {
    return nullptr;
  }
  const std::string wanted = replace_all(lowercase(*given), "-", "_");
  std::vector<std::string> names;
  for (const Metric& metric : metrics()) {
    if (wanted == metric.name || wanted == metric.key || wanted == metric.heading) {
      return &metric;
    }
    names.emplace_back(metric.name);
  }
  throw Error("cannot sort by '{}'; the metrics are {}", printable(*given), join(names, ", "));
}

/// The worst first, and the unknown last.
void sort_by(const Metric& metric, View& view) {
  std::vector<Amount> badness;
  for (std::size_t i = 0; i < view.order.size(); ++i) {
    const Amount value =
        metric.read(view.measurements.kernels[i], view.verdict.assessments[i].occupancy).value;
    badness.push_back(value && metric.is_minimum() ? -*value : value);
  }
  std::ranges::stable_sort(view.order, [&](std::size_t a, std::size_t b) { return badness[a] > badness[b]; });
}

void sort_by_time(View& view) {
  std::vector<std::int64_t> times;
  times.reserve(view.measurements.kernels.size());
  for (const Kernel& kernel : view.measurements.kernels) {
    times.push_back(total_of(kernel.launches).total);
  }
  std::ranges::stable_sort(view.order, [&](std::size_t a, std::size_t b) { return times[a] > times[b]; });
}

int run_report(const Options& options) {
  const Format& format = find_format(options.format.value_or("table"));
  const Metric* sorted_by = sort_metric(options.sort);
  Session session =
      open_session(options, options.operands, decoding_for(format, options), std::launch::async);
  session.narrow(options.kernel, options);
  session.suggest_same_architectures(options);
  const bool narrowed = options.kernel || options.arch;
  if (narrowed && session.inputs.measurements.kernels.empty()) {
    print_error("kernel-budget: warning: no kernel matches; without --kernel and --arch, all are listed\n");
  }
  const std::optional<Baseline>& baseline = session.baseline.get();
  JudgeOptions how = session.judge_options(options, baseline);
  how.completeness = Completeness::part_of_build;

  Verdict verdict = session.verdict(baseline, how);
  verdict.summary.has_baseline = verdict.summary.has_baseline && !narrowed;
  if (options.hazards) {
    list_hazards(session.inputs.measurements, verdict);
  }
  View view = session.view(verdict);
  view.is_check = options.hazards;
  view.lists_hazards = options.hazards;
  view.verbose = options.verbose;
  view.sorted_by = sorted_by;
  if (sorted_by != nullptr) {
    sort_by(*sorted_by, view);
  } else if (view.measurements.run) {
    sort_by_time(view);
  }
  view.listings = listings_for(format, session, verdict, options);
  emit(options, format.render(view));
  return k_within_budget;
}

} // namespace

extern const Command k_report_command{
    .name = "report",
    .operands = "INPUT...",
    .least_operands = 1,
    .most_operands = k_many,
    .options = "budget variant format output kernel arch sort hazards block-size dynamic-shared-memory "
               "embed-source no-lines verbose",
    .summary = "list each kernel's figures and its headroom",
    .examples = "  kernel-budget report build\n"
                "  kernel-budget report --hazards build\n"
                "  kernel-budget report --sort registers --arch sm_90 --block-size 256 libfoo.so\n",
    .run = run_report,
    .formats = format_names,
};

} // namespace kb
