#include "cli/build_messages.hpp"

#include "cli/console.hpp"
#include "cli/pasted_paths.hpp"
#include "report/diagnostics.hpp"

#include <unistd.h>

namespace kb {

namespace {

void show_findings(const Gate& gate, const Verdict& verdict, const fs::path& inputs) {
  if (verdict.findings.empty()) {
    return;
  }
  const fs::path top = checkout_top(gate.roots().project);
  const Context context{.roots = gate.roots(),
                        .budget = gate.budget()->path,
                        .inputs = inputs.empty() ? "" : shell_quote(short_operand(inputs, top)),
                        .partial = !gate.is_under_module(),
                        .terminal = terminal_of(STDERR_FILENO),
                        .inputs_have_more = gate.is_under_module()};
  print_error(render_diagnostics(verdict.findings, context));
}

} // namespace

Listener build_messages() {
  return {.relay = print_error, .show = show_findings};
}

} // namespace kb
