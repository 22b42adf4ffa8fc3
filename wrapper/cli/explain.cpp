#include "report/explain.hpp"

#include "cli/commands.hpp"
#include "cli/selection.hpp"

namespace kb {

int run_explain(const Options& options) {
  const Selection selection(options);
  emit(options, render_explanation(selection.subjects(), selection.context()));
  return k_within_budget;
}

} // namespace kb
