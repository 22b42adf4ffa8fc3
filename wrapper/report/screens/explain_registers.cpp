#include "explain/register_bands.hpp"
#include "report/screens/explain.hpp"

#include <algorithm>
#include <cmath>

namespace kb {

namespace {

constexpr std::size_t k_chart_rows = 5;
constexpr std::size_t k_chart_cells = 16;

void draw_chart(Page& page, const Demand& demand) {
  const std::vector<RegisterBand> bands = register_bands(demand);
  const auto own = static_cast<std::size_t>(
      std::ranges::count_if(bands, [&](const RegisterBand& band) { return band.most < demand.registers; }));
  const std::size_t end = std::min(bands.size(), std::max(own + k_chart_rows / 2, k_chart_rows - 1));
  page.line("  registers  blocks  occupancy", Page::Ink::faint);
  for (std::size_t i = end - std::min(end, k_chart_rows); i < end; ++i) {
    const RegisterBand& band = bands[i];
    const auto cells = static_cast<std::size_t>(std::lround(band.occupancy.percent / 100 * k_chart_cells));
    page.line(sprint("  {:>9}  {:>6}  {:<{}} {:>5}{}", sprint("{}-{}", band.least, band.most),
                     band.occupancy.blocks_per_sm,
                     band.occupancy.blocks_per_sm == 0 ? "cannot launch" : std::string(cells, '#'),
                     k_chart_cells, metric(MetricId::occupancy).show(band.occupancy.percent),
                     i == own ? sprint("  <- this kernel, {}", demand.registers) : ""),
              i == own ? Page::Ink::cyan : Page::Ink::plain);
  }
}

std::string position_text(const Demand& demand) {
  if (const std::string failure = launch_failure(demand); !failure.empty()) {
    return sprint("It cannot launch: {}.", failure);
  }
  const Steps steps = register_steps(demand);
  const std::string_view limiter = occupancy(demand).limiter;
  std::string text =
      steps.up ? sprint("{} fewer would fit {}", count_of(demand.registers - steps.up->amount, "register"),
                        count_of(steps.up->blocks_per_sm, "block"))
      : limiter.ends_with("_memory") || limiter == "barriers"
          ? sprint("Fewer registers gain nothing, as the limit is {}", replace_all(limiter, "_", " "))
          : std::string("Fewer registers gain nothing, as no more blocks of this size fit");
  if (steps.down) {
    const std::int64_t left = steps.down->blocks_per_sm;
    text +=
        sprint("; at {} {}", steps.down->amount,
               left == 0 ? "it could not launch" : sprint("it would drop to {}", count_of(left, "block")));
  }
  return sprint("{}. The largest block that launches is {} threads.", text, largest_block(demand));
}

std::string bounds_text(const Kernel& kernel, const RegisterCap& cap) {
  const std::int64_t registers = cap.registers.value_or(k_most_registers);
  const std::int64_t threads = kernel.launch_bound.value_or(0);
  return sprint("__launch_bounds__ {}.{}",
                registers < k_most_registers
                    ? sprint("caps the registers at {}, to fit {} of {} threads", registers,
                             count_of(cap.blocks.value_or(1), "block"), threads)
                    : sprint("of {} threads leaves the registers uncapped", threads),
                cap.flag ? sprint(" Launch bounds silently override -maxrregcount={}.", *cap.flag) : "");
}

std::string triton_cap_text(const TritonFacts& facts, const RegisterCap& cap) {
  return sprint("num_warps={} sets the block size, and each thread may have {} registers. Triton asks for {} "
                "bytes of dynamic shared memory, which the figure above includes.",
                facts.num_warps, cap.registers.value_or(k_most_registers), facts.shared);
}

std::string cap_text(const Kernel& kernel, const RegisterCap& cap) {
  const std::int64_t registers = cap.registers.value_or(0);
  switch (cap.source) {
  case RegisterCap::Source::nothing:
    return "Nothing caps the registers: ptxas chose the count.";
  case RegisterCap::Source::launch_bounds:
    return bounds_text(kernel, cap);
  case RegisterCap::Source::maxnreg:
    return sprint("__maxnreg__({0}) caps the registers at {0}{1}.", registers,
                  cap.flag ? sprint(", and overrides -maxrregcount={}", *cap.flag) : "");
  case RegisterCap::Source::flag:
    return sprint("-maxrregcount={} caps the registers at {}, for each kernel of the file that has no launch "
                  "bounds.",
                  cap.flag.value_or(0), registers);
  case RegisterCap::Source::maxnreg_or_flag:
    return sprint("The registers are capped at {}; this input does not say whether by __maxnreg__ or by "
                  "-maxrregcount.",
                  registers);
  default:
    return "This input does not say whether anything caps the registers.";
  }
}

} // namespace

void explain_registers(Page& page, const SelectedKernel& selected, const RegisterCap& cap) {
  const Kernel& kernel = *selected.focus().kernel;
  if (kernel.is_function) {
    return;
  }
  const std::string label = build_label(selected, selected.focus());
  if (const auto launch = assumed_launch(*selected.focus().assessment)) {
    page.heading(sprint("Registers on {}, at {} threads a block{}", label, launch->demand.block_size,
                        launch->guessed ? " (a guess: give --block-size)" : ""));
    draw_chart(page, launch->demand);
    page.paragraph(position_text(launch->demand));
  } else {
    page.heading("Registers on " + label);
    page.paragraph("The limits of this architecture are not known, so neither is the occupancy.");
  }
  page.paragraph(kernel.triton ? triton_cap_text(*kernel.triton, cap) : cap_text(kernel, cap));
  if (cap.set_by != nullptr) {
    page.paragraph(sprint("The count is that of {}, which is compiled separately: a kernel needs as many "
                          "registers as its widest callee.",
                          short_name(demangle(cap.set_by->symbol))));
  }
}

} // namespace kb
