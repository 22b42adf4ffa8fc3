#include "report/screens/explain.hpp"

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/listings.hpp"
#include "cli/pasted_paths.hpp"
#include "cli/selection.hpp"
#include "cli/settings.hpp"
#include "explain/code_finder.hpp"

namespace kb {

namespace {

CodeFinder finder_for(const Selection& selection, const Options& options) {
  return {selection.code_files(),
          selection.context().roots,
          {.may_compile = may_compile_for_lines(options),
           .on_compile = announce_side_compile,
           .may_replace_object = true}};
}

/// Today's source must not stand in for an earlier build, even if it gives the same figures.
CodeFinder earlier_finder_for(const Selection& earlier, const Options& options) {
  return {earlier.code_files(),
          earlier.context().roots,
          {.may_compile = may_compile_for_lines(options), .on_compile = announce_side_compile}};
}

std::string explain_alone(const Selection& selection, const Options& options) {
  CodeFinder finder = finder_for(selection, options);
  std::vector<KernelStudy> studies;
  for (const SelectedKernel& selected : shown_kernels(selection.kernels())) {
    studies.push_back(finder.study(selected.focus()));
  }
  return render_explanation(selection.kernels(), studies, selection.context());
}

std::string explain_against(const Selection& selection, const Selection& earlier, const Options& options) {
  CodeFinder finder = finder_for(selection, options);
  CodeFinder earlier_finder = earlier_finder_for(earlier, options);
  std::vector<StudyPair> pairs;
  for (const SelectedKernel& selected : shown_kernels(selection.kernels())) {
    const KernelBuild* before = find_counterpart(selected, selection.kernels(), earlier.kernels());
    if (before == nullptr) {
      pairs.push_back({.after = {*selected.focus().kernel}});
    } else {
      pairs.push_back({earlier_finder.study(*before), finder.study(selected.focus())});
    }
  }
  return render_changes(selection.kernels(), pairs, options.against.value_or(""), selection.context());
}

int run_explain(const Options& given) {
  const Options options = with_pasted_inputs(given);
  const Selection selection(options);
  emit(options, options.against ? explain_against(selection, Selection(options, {*options.against}), options)
                                : explain_alone(selection, options));
  return k_within_budget;
}

} // namespace

extern const Command k_explain_command{
    .name = "explain",
    .operands = "PATTERN INPUT...",
    .least_operands = 2,
    .most_operands = k_many,
    .options = "budget variant output arch block-size dynamic-shared-memory against no-lines",
    .summary = "say what a kernel's figures mean, where they come from, and what to do",
    .examples = "  kernel-budget explain 'attention::fwd' build\n"
                "  kernel-budget explain 'attention::fwd' build --against ../main/build\n"
                "  kernel-budget explain --arch sm_90 --block-size 128 'gemm<float, *>' libfoo.so\n",
    .run = run_explain,
};

} // namespace kb
