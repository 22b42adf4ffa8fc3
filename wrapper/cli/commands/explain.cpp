#include "report/explain/explain.hpp"

#include "cli/commands.hpp"
#include "cli/selection.hpp"

namespace kb {

namespace {

int run_explain(const Options& options) {
  const Selection selection(options);
  emit(options, render_explanation(selection.kernels(), selection.context()));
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
                "  kernel-budget explain --arch sm_90 --block-size 128 'gemm<float, *>' libfoo.so\n",
    .run = run_explain,
};

} // namespace kb
