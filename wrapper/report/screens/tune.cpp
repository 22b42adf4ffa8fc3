#include "report/screens/tune.hpp"

#include "report/screens/explain.hpp"

#include <algorithm>

namespace kb {

namespace {

std::string figure_text(const Figure& figure) {
  return figure ? std::to_string(*figure) : "?";
}

std::string toml_string(std::string_view text) {
  return sprint("\"{}\"", replace_all(replace_all(printable(text), "\\", "\\\\"), "\"", "\\\""));
}

std::string summary_of(const SweepPoint& point) {
  return sprint("{} registers, {} and {} per SM", figure_text(point.registers),
                point.spills() == 0 ? "no spills" : sprint("{} bytes of spills", point.spills()),
                count_of(point.blocks(), "block"));
}

class TunePage {
public:
  explicit TunePage(const TuneView& view)
      : m_view(view), m_sweep(view.sweep), m_kernel(*view.selected.focus().kernel),
        m_page(view.context.terminal), m_best(m_sweep.best ? &m_sweep.points[*m_sweep.best] : nullptr) {}

  std::string write() {
    m_page.heading(sprint("{} on {}, at {} threads a block{}", m_view.selected.label,
                          build_label(m_view.selected, m_view.selected.focus()),
                          m_sweep.launch.demand.block_size,
                          m_sweep.launch.guessed ? " (a guess: give --block-size)" : ""));
    write_points();
    write_checks();
    write_caveats();
    write_fast_math();
    write_advice();
    return m_page.take();
  }

private:
  void write_row(std::string_view cap, const SweepPoint& point, std::string_view mark) {
    if (!point.problem.empty()) {
      m_page.hanging(sprint("  {:>5}  ", cap), point.problem);
      return;
    }
    m_page.line(sprint("  {:>5}  {:>4}  {:>6}  {:>6}  {:>5}  {:>6}  {:>9}  {}", cap,
                       figure_text(point.registers), figure_text(point.spill_stores),
                       figure_text(point.spill_loads), figure_text(point.stack), point.blocks(),
                       metric(MetricId::occupancy).show(point.occupancy.value_or(Occupancy()).percent), mark),
                mark.empty() ? Page::Ink::plain : Page::Ink::green);
  }

  void write_points() {
    m_page.line("                spill   spill", Page::Ink::faint);
    m_page.line("    cap  regs  stores   loads  stack  blocks  occupancy", Page::Ink::faint);
    for (const SweepPoint& point : m_sweep.points) {
      write_row(std::to_string(point.attribute.cap), point,
                &point != m_best            ? ""
                : m_sweep.least_spills == 0 ? "<- lowest, no spills"
                                            : "<- lowest, least spills");
    }
    write_row("built", m_sweep.built, "");
    if (m_sweep.current.differs_from(m_sweep.built)) {
      write_row("now", m_sweep.current, "");
      m_page.paragraph(
          "It no longer compiles as it was built, so the code has probably been edited. The caps were "
          "chosen for the old figures: build again for the best ones.");
    }
  }

  void write_checks() {
    std::string text = "The caps' rows are estimates, from ptxas alone.";
    for (const SweepPoint& real : m_sweep.compiled) {
      const bool bears_out = m_sweep.confirmed && &real == &m_sweep.compiled.back();
      text += sprint(" A real compile with {} {}.", real.attribute.text(),
                     !real.problem.empty() ? sprint("failed ({})", real.problem)
                     : bears_out           ? "confirms it: " + summary_of(real)
                                           : "does worse: " + summary_of(real));
    }
    const bool is_open = m_best != nullptr && !m_sweep.confirmed && !m_sweep.already_best;
    m_page.paragraph(text + (is_open ? " The marked cap is not confirmed." : ""));
  }

  void write_caveats() {
    const std::int64_t threads = m_sweep.launch.demand.block_size;
    const std::int64_t highest =
        m_sweep.points.empty() ? k_most_registers : m_sweep.points.back().attribute.cap;
    if (m_sweep.least_spills > 0 && highest < k_most_registers &&
        m_sweep.points.back().registers == highest) {
      m_page.paragraph(
          sprint("A block of {} threads leaves each only {} registers, which is why {} bytes of spills "
                 "remain. For a smaller block, try --block-size {}.",
                 threads, highest, m_sweep.least_spills, half_block(threads)));
    } else if (m_sweep.least_spills > 0) {
      const bool separate = m_view.workbench.replay().relocatable && !m_kernel.callees.empty();
      m_page.paragraph(
          sprint("No cap on this kernel avoids the last {} bytes of spills; `kernel-budget explain` "
                 "says where they come from.{}",
                 m_sweep.least_spills,
                 separate ? " With -rdc, a callee follows the -maxrregcount of its own file, which "
                            "the sweep leaves as it is."
                          : ""));
    }
    if (m_sweep.has_unseen_callees) {
      m_page.paragraph("It calls functions in other files, which no device link has measured. They can raise "
                       "these figures, and the link fails if one needs more registers than the cap.");
    }
    if (const std::string& toolkit = m_view.workbench.nvcc().toolkit; toolkit != m_kernel.toolkit) {
      m_page.paragraph(sprint("The build used CUDA {} and the sweep {}, so their figures may differ.",
                              m_kernel.toolkit, toolkit));
    }
    if (m_kernel.debug) {
      m_page.paragraph("This is a -G build, whose figures say nothing about a release build.");
    }
    write_reach();
  }

  /// What else the attribute or the name would touch.
  void write_reach() {
    if (const NameParts parts = split_name(m_kernel.name); parts.base_end < parts.arguments_end) {
      m_page.paragraph(
          "An attribute holds for every instance of the template. If they differ, in block size above "
          "all, compute its numbers from the template's arguments.");
    }
    if (m_view.selected.has_namesake) {
      m_page.paragraph(
          sprint("This is the kernel in {}. Another file has one of the same name: to tune that, give "
                 "its object's {} record.",
                 m_view.context.roots.display(m_kernel.source), k_record_suffix));
    }
    std::vector<std::string> others;
    for (const KernelBuild& build : m_view.selected.builds) {
      if (build.kernel != &m_kernel) {
        others.push_back(build_label(m_view.selected, build));
      }
    }
    if (!others.empty()) {
      m_page.paragraph(sprint("An attribute also holds for {}: pick another with --arch or --variant.",
                              join(others, ", ")));
    }
  }

  void write_fast_math() {
    if (!m_sweep.fast_math) {
      return;
    }
    const SweepPoint& fast = *m_sweep.fast_math;
    const SweepPoint& built = m_sweep.current;
    m_page.heading("With --use_fast_math, and the kernel as it is");
    if (!fast.problem.empty()) {
      m_page.paragraph(sprint("It does not compile: {}", fast.problem));
    } else if (!fast.differs_from(built)) {
      m_page.paragraph("The registers, the stack and the spills stay the same.");
    } else {
      m_page.paragraph(sprint("Registers {} -> {}, stack {} -> {}, spills {} -> {}, blocks {} -> {}.",
                              figure_text(built.registers), figure_text(fast.registers),
                              figure_text(built.stack), figure_text(fast.stack), built.spills(),
                              fast.spills(), built.blocks(), fast.blocks()));
      m_page.paragraph("It costs accuracy in the whole file: float division, square roots, sinf, expf and "
                       "the like become approximate, and denormals become zero. An intrinsic such as __sinf "
                       "does that to one call.");
    }
  }

  std::string attribute_advice(const CapAttribute& attribute) const {
    const bool is_bounds = attribute.form == CapAttribute::Form::launch_bounds;
    if (attribute.form == CapAttribute::Form::flag) {
      return sprint("Compile its file with this flag{} (CUDA 12.4 brings __maxnreg__, for one kernel):",
                    m_kernel.launch_bound ? ", and remove its launch bounds" : "");
    }
    return sprint("{} before the kernel's name{}{}:",
                  attribute.cap == k_most_registers ? "It is best with no cap. To lift any, put this"
                                                    : "Put this",
                  m_kernel.launch_bound ? ", in place of its __launch_bounds__"
                  : find_register_cap(m_view.selected.focus()).source == RegisterCap::Source::maxnreg
                      ? ", in place of its __maxnreg__"
                      : "",
                  is_bounds && m_kernel.launch_bound != attribute.threads
                      ? sprint(", and launch at most {} threads a block", attribute.threads)
                      : "");
  }

  void write_advice() {
    m_page.heading("To keep");
    if (m_best == nullptr) {
      m_page.paragraph("None of these caps does as well as the build, or is free of spills. Try higher ones "
                       "with --caps.");
      return;
    }
    if (m_sweep.already_best) {
      m_page.paragraph("No cap gains a block without spilling more, so it needs no new one. This rule "
                       "holds it there:");
    } else {
      m_page.paragraph(attribute_advice(m_best->attribute));
      m_page.line("      " + m_best->attribute.text(), Page::Ink::green);
      m_page.paragraph("Then add this to the budget:");
    }
    const std::string rule = tune_rule(m_view);
    for (const std::string_view line : split(rule, '\n')) {
      m_page.line(sprint("      {}", line), Page::Ink::green);
    }
    m_page.paragraph("More occupancy is often no faster, and a few spills can be: only a timing can pick the "
                     "winner.");
  }

  const TuneView& m_view;
  const Sweep& m_sweep;
  const Kernel& m_kernel;
  Page m_page;
  const SweepPoint* m_best;
};

} // namespace

std::string tune_rule(const TuneView& view) {
  const Sweep& sweep = view.sweep;
  const SweepPoint& best = sweep.points.at(sweep.best.value_or(0));
  const std::int64_t cap =
      std::max(best.attribute.cap, sweep.already_best ? sweep.current.registers.value_or(0) : 0);
  const std::int64_t threads = sweep.launch.demand.block_size;
  const Kernel& kernel = *view.selected.focus().kernel;
  return sprint("[[kernel]]\nname = {}\n{}arch = {}\n{}max_registers = {}\nmax_spill_bytes = {}\n"
                "reason = \"{} of {} threads per SM\"\n",
                toml_string(replace_all(view.selected.pattern, "*", "\\*")),
                view.selected.has_namesake ? sprint("source = {}\n", toml_string(kernel.source)) : "",
                toml_string(kernel.arch), sweep.launch.guessed ? "" : sprint("block_size = {}\n", threads),
                cap, sweep.least_spills,
                count_of(occupancy_with(sweep.launch.demand, cap).blocks_per_sm, "block"), threads);
}

std::string render_tune_table(const TuneView& view) {
  return TunePage(view).write();
}

} // namespace kb
