#include "model/arch.hpp"
#include "report/screens/explain.hpp"

#include <algorithm>
#include <functional>

namespace kb {

namespace {

constexpr std::size_t k_label_columns = 16;
constexpr std::size_t k_meaning_columns = 36;

std::string shown_reading(const Metric& metric, const Reading& reading) {
  return reading.value ? metric.show(*reading.value) + (reading.at_least ? "+" : "") : "?";
}

Reading reading_of(const Metric& metric, const KernelBuild& build) {
  return metric.read(*build.kernel, build.assessment->occupancy);
}

Setting<double> limit_of(const Metric& metric, const KernelBuild& build) {
  return build.assessment->policy == nullptr ? Setting<double>()
                                             : build.assessment->policy->limits[metric.id];
}

/// The figures, with a column for each build.
class FigureTable {
public:
  FigureTable(Page& page, const SelectedKernel& selected, const Context& context)
      : m_page(page), m_selected(selected), m_context(context) {
    for (const KernelBuild& build : selected.builds) {
      m_cell = std::max(m_cell, build_label(selected, build).size() + 2);
    }
  }

  void write() {
    row(
        "", [&](const KernelBuild& build) { return build_label(m_selected, build); }, "", Page::Ink::faint);
    for (const Metric& metric : metrics()) {
      if (is_shown(metric)) {
        write_metric(metric);
      }
    }
    if (any([](const KernelBuild& build) { return build.assessment->baseline() != nullptr; }) && !m_changed) {
      m_page.paragraph("The baseline has the same figures.");
    }
  }

private:
  template <class Test>
  bool any(const Test& test) const {
    return std::ranges::any_of(m_selected.builds, test);
  }

  bool is_shown(const Metric& metric) const {
    const auto is_limited = [&](const KernelBuild& build) {
      return limit_of(metric, build).value.has_value();
    };
    const auto is_used = [&](const KernelBuild& build) { return reading_of(metric, build).value > 0; };
    return metric.listed == Listed::always || any(is_limited) ||
           (metric.listed == Listed::if_used && any(is_used));
  }

  void row(std::string_view label, const std::function<std::string(const KernelBuild&)>& cell,
           std::string_view meaning, Page::Ink ink) {
    std::string lead = sprint("  {:<{}}", label, k_label_columns - 2);
    for (const KernelBuild& build : m_selected.builds) {
      lead += sprint("{:>{}}", cell(build), m_cell);
    }
    if (meaning.empty() || lead.size() + k_meaning_columns <= m_page.width()) {
      m_page.hanging(lead + "   ", meaning, ink);
      return;
    }
    m_page.line(lead, ink);
    m_page.hanging("      ", meaning, Page::Ink::faint);
  }

  void write_metric(const Metric& metric) {
    const bool over = any([&](const KernelBuild& build) {
      const Amount value = reading_of(metric, build).value;
      const Amount limit = limit_of(metric, build).value;
      return value && limit && metric.breaks(*value, *limit);
    });
    const auto now = [&](const KernelBuild& build) {
      return shown_reading(metric, reading_of(metric, build));
    };
    const bool has_dynamic_part = metric.id == MetricId::shared_memory && any([](const KernelBuild& build) {
                                    return build.kernel->triton.has_value();
                                  });
    const std::string_view meaning =
        has_dynamic_part ? "bytes per block, static and dynamic" : metric.meaning;
    row(metric.label, now, meaning, over ? Page::Ink::red : Page::Ink::plain);
    write_limit(metric, over);
    const auto before = [&](const KernelBuild& build) {
      const BaselineRow* recorded = build.assessment->baseline();
      return recorded == nullptr || !recorded->figures[metric.id].value
                 ? "-"
                 : shown_reading(metric, recorded->figures[metric.id]);
    };
    if (any([&](const KernelBuild& build) { return before(build) != "-" && before(build) != now(build); })) {
      row("  baseline", before, "", Page::Ink::plain);
      m_changed = true;
    }
  }

  void write_limit(const Metric& metric, bool over) {
    std::vector<std::string> rules;
    for (const KernelBuild& build : m_selected.builds) {
      const Setting<double> limit = limit_of(metric, build);
      const std::string rule = sprint("{}:{}{}{}", display_path(m_context.budget), limit.line,
                                      limit.reason.empty() ? "" : ": ", limit.reason);
      if (limit.value && std::ranges::count(rules, rule) == 0) {
        rules.push_back(rule);
      }
    }
    const auto cell = [&](const KernelBuild& build) {
      const Amount limit = limit_of(metric, build).value;
      return limit ? metric.show(*limit) : "-";
    };
    if (!rules.empty()) {
      row(metric.is_minimum() ? "  minimum" : "  limit", cell,
          sprint("{}set at {}", over ? "not met; " : "", join(rules, " and ")), Page::Ink::plain);
    }
  }

  Page& m_page;
  const SelectedKernel& m_selected;
  const Context& m_context;
  std::size_t m_cell = 8;
  bool m_changed = false;
};

std::string bank_meaning(int bank, bool legacy) {
  if (bank == 0) {
    return legacy ? "the program's __constant__ variables"
                  : "the arguments and launch data; no cause for concern";
  }
  if (bank == 3 && !legacy) {
    return "__constant__ variables";
  }
  return bank == 4 || bank == 14 ? "addresses of global variables" : "constants that the compiler made";
}

void explain_notation(Page& page, const Kernel& kernel) {
  // Before sm_20 there was no stack frame, and the oldest logs name no architecture.
  const bool legacy = parse_arch(kernel.arch) < Arch{20} && !kernel.stack_frame && !kernel.linked;
  std::vector<std::string> banks;
  for (const auto& [bank, bytes] : kernel.constant_memory.value_or(ConstantBanks())) {
    banks.push_back(sprint("cmem[{}], {} bytes: {}.", bank, bytes, bank_meaning(bank, legacy)));
  }
  if (!banks.empty()) {
    page.paragraph(join(banks, " "));
  }
  if (legacy) {
    page.paragraph("Old toolkits print sums such as `32+16 bytes smem`: what the kernel declares, with its "
                   "arguments, and what the system takes. Both parts are counted above.");
  }
  if (legacy || kernel.local_memory > 0) {
    page.paragraph("`lmem` is local memory, spills and arrays alike; it is the stack above.");
  }
  if (!kernel.binary_read && !legacy) {
    page.paragraph("`gmem` in the log is the whole file's global variables, not this kernel's.");
  }
  if (kernel.provisional) {
    page.paragraph("These figures are provisional: with -rdc the device link can still raise them.");
  }
  if (kernel.estimated) {
    page.paragraph("These figures are an estimate: the toolkit's ptxas compiled the PTX, and the driver will "
                   "use its own.");
  }
  if (kernel.debug) {
    page.paragraph("This is a -G build, whose figures say nothing about a release build.");
  }
}

} // namespace

void explain_figures(Page& page, const SelectedKernel& selected, const Context& context) {
  FigureTable(page, selected, context).write();
  explain_notation(page, *selected.focus().kernel);
}

} // namespace kb
