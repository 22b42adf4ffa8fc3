#include "report/screens/explain.hpp"

#include <algorithm>

namespace kb {

namespace {

struct Cure {
  std::string_view phrase;
  std::string_view text;
};

// Matched by their words, because one source gets different numbers from different toolkits.
constexpr Cure k_meanings[] = {
    {"are serialized", "Each wgmma waits for the one before it, so the tensor cores idle."},
    {"is injected", "ptxas added a wait or a fence to keep a wgmma's registers safe."},
    {"'setmaxnreg' ignored", "Warps cannot trade registers, so each keeps the count that it started with."},
};

constexpr Cure k_cures[] = {
    {"Extern calls", "Remove printf and assert from the kernel, and build it without -rdc."},
    {"function boundary", "Inline the call that comes between the wgmma and its wait."},
    {"insufficient register", "Raise the register cap, use a smaller tile, or leave the accumulators alone "
                              "until the wait."},
    {"non wgmma instructions", "Leave the operands and accumulators alone from the fence until the wait."},
    {"ill formed pipeline", "Keep the order fence, wgmma, commit_group, wait_group on every path."},
    {"divergent path", "Put a wgmma.fence and a wait of your own there, outside any divergent branch."},
    {"is injected", "Fence before the first wgmma, and wait before using its results."},
    {"allow debugging", "It works again without -G."},
    {"compilation units", "Build this file without -rdc."},
    {"'extern' call", "Remove or inline the call; printf and assert count."},
    {"register count at entry", "Give the kernel __launch_bounds__(THREADS, BLOCKS)."},
    {"minimum register", "Ask setmaxnreg for more registers."},
};

std::string_view look_up(std::span<const Cure> table, std::string_view text) {
  const auto found = std::ranges::find_if(table, [&](const Cure& row) { return contains(text, row.phrase); });
  return found == table.end() ? "" : found->text;
}

} // namespace

void explain_advisories(Page& page, const SelectedKernel& selected) {
  std::vector<std::string_view> seen;
  for (const KernelBuild& build : selected.builds) {
    for (const Advisory& advisory : build.advisories) {
      if (std::ranges::count(seen, advisory.code) > 0) {
        continue;
      }
      if (seen.empty()) {
        page.heading("Advisories from ptxas");
      }
      seen.emplace_back(advisory.code);
      std::string_view text = advisory.text;
      consume(text, "Potential Performance Loss: ");
      text = text.substr(0, std::min(text.rfind(" in the function '"), text.rfind(" in function '")));
      const bool named = std::ranges::count(build.kernel->advisories, advisory) > 0;
      page.bullet(sprint("{} on {}{}: {}{} {} {}", advisory.code, build_label(selected, build),
                         named ? "" : " (for its file; it may be about another kernel)", text,
                         text.ends_with('.') ? "" : ".", look_up(k_meanings, text), look_up(k_cures, text)));
    }
  }
}

} // namespace kb
