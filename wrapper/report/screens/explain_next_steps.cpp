#include "budget/triton_cures.hpp"
#include "explain/register_bands.hpp"
#include "report/next_step.hpp"
#include "report/screens/explain.hpp"
#include "report/screens/source_text.hpp"
#include "sys/process.hpp"

#include <algorithm>

namespace kb {

namespace {

/// ptxas can often give up about this many registers without spilling.
constexpr std::int64_t k_within_reach = 8;
/// The device's printf takes 32 arguments at most.
constexpr std::int64_t k_most_printf_bytes = 256;

class NextSteps {
public:
  NextSteps(Page& page, const SelectedKernel& selected, const KernelStudy& study, const Context& context)
      : m_page(page), m_selected(selected), m_study(study), m_build(selected.focus()),
        m_kernel(*m_build.kernel), m_launch(assumed_launch(*m_build.assessment)), m_context(context) {}

  void write(const RegisterCap& cap, const LocalMemory& memory) {
    m_page.heading("Next");
    if (m_kernel.triton) {
      for_triton(memory);
    } else {
      for_cuda(cap, memory);
    }
    for_speed();
    for_findings();
    if (!m_any) {
      m_page.paragraph("Nothing here calls for a change.");
    }
  }

private:
  void step(std::string_view text) {
    m_page.bullet(text);
    m_any = true;
  }

  void for_cuda(const RegisterCap& cap, const LocalMemory& memory) {
    if (m_launch) {
      for_launch(m_launch->demand);
    }
    memory.has_true_spills() ? for_spills(cap, memory) : for_registers(cap);
    for_stack(memory);
  }

  void for_triton(const LocalMemory& memory) {
    const std::optional<Occupancy>& now = m_build.assessment->occupancy;
    const bool wants_blocks =
        fails(MetricId::occupancy) || fails(MetricId::blocks_per_sm) || (now && now->blocks_per_sm == 0);
    const auto is_limit = [&](std::string_view limiter) {
      return wants_blocks && now && now->limiter == limiter;
    };
    if (fails(MetricId::shared_memory) || is_limit("shared_memory")) {
      step(sprint("To need less shared memory, {}.", k_triton_shared_cure));
    }
    if (memory.has_true_spills() || fails(MetricId::registers) || is_limit("registers")) {
      step(sprint("To need fewer registers, {}.{}", k_triton_register_cure, where_to_start()));
    }
  }

  bool fails(MetricId id) const {
    return std::ranges::any_of(m_selected.findings, [&](const Finding* finding) {
      return finding->metric == &metric(id) && finding->value;
    });
  }

  /// What the command line said of the launch, as opposed to the budget or the kernel.
  void add_launch_options(const Demand& demand, Argv& words) const {
    const Policy policy = m_build.assessment->policy == nullptr ? Policy() : *m_build.assessment->policy;
    if (demand.block_size !=
        policy.block_size_of(m_kernel).value.value_or(m_kernel.launch_bound.value_or(0))) {
      words.insert(words.end(), {"--block-size", std::to_string(demand.block_size)});
    }
    if (demand.dynamic_shared != policy.dynamic_shared_memory.value.value_or(0)) {
      words.insert(words.end(), {"--dynamic-shared-memory", std::to_string(demand.dynamic_shared)});
    }
  }

  /// Only its own record tells a kernel from a namesake in another source.
  std::string tune_inputs() const {
    const fs::path record = record_path(m_build.command->output);
    return m_selected.has_namesake && is_file(record) ? shell_quote(display_path(record)) : m_context.inputs;
  }

  void step_with_tune(std::string_view text, std::string_view question, Figure block_size = {}) {
    if (m_build.command == nullptr || m_kernel.is_function) {
      step(sprint("{} `kernel-budget tune` finds {}, given the build directory.", text, question));
      return;
    }
    Argv words{"kernel-budget", "tune"};
    if (m_selected.builds.size() > 1 || m_context.narrowed) {
      words.insert(words.end(), {"--arch", m_kernel.arch});
    }
    if (m_launch && !m_launch->guessed) {
      Demand demand = m_launch->demand;
      demand.block_size = block_size.value_or(demand.block_size);
      add_launch_options(demand, words);
    }
    words.push_back(m_selected.pattern);
    step(sprint("{} Find {}:", text, question));
    m_page.line(sprint("      {} {}", command_text(words), tune_inputs()));
  }

  void for_launch(const Demand& demand) {
    const Occupancy now = occupancy(demand);
    if (now.blocks_per_sm == 0 && largest_block(demand) > 0) {
      step(sprint("Launch at most {} threads a block, or declare __launch_bounds__({}) so that ptxas makes "
                  "the kernel fit.",
                  largest_block(demand), demand.block_size));
    }
    const bool wanted = now.blocks_per_sm == 0 || fails(MetricId::shared_memory) ||
                        fails(MetricId::occupancy) || fails(MetricId::blocks_per_sm);
    if (const auto gain = shared_memory_steps(demand).up; gain && wanted) {
      step(sprint("Use {} bytes less shared memory, to fit {} per SM.",
                  demand.static_shared + demand.dynamic_shared - gain->amount,
                  count_of(gain->blocks_per_sm, "block")));
    }
  }

  void for_spills(const RegisterCap& cap, const LocalMemory& memory) {
    const bool only_saves =
        memory.own_spills == 0 &&
        std::ranges::all_of(memory.spilling, [](const Callee* c) { return c->stack_frame > 0; });
    if (only_saves) {
      if (cap.flag && (m_kernel.provisional || m_kernel.linked)) {
        step(sprint("Raise or drop -maxrregcount={}: with -rdc it caps the file's device functions too.",
                    cap.flag.value_or(0)));
      }
      step("Let the callee be inlined: define it in the kernel's file, and call it directly, not through a "
           "pointer.");
    } else if (m_kernel.is_function && (cap.flag || m_build.command == nullptr)) {
      step(cap.flag ? sprint("Raise or drop -maxrregcount={}: it caps the file's device functions too.",
                             cap.flag.value_or(0))
                    : "If its file is compiled with -maxrregcount, raise or drop that: it caps device "
                      "functions too.");
    } else if (cap.source == RegisterCap::Source::launch_bounds && !cap.blocks &&
               cap.registers < k_most_registers) {
      const std::int64_t threads = m_kernel.launch_bound.value_or(0);
      step_with_tune(
          sprint("A block of {} threads leaves each only {} registers, so declare and launch a smaller one.",
                 threads, cap.registers.value_or(0)),
          "the lowest cap that does not spill in half the block", half_block(threads));
    } else if (cap.registers < k_most_registers && cap.registers) {
      step_with_tune(sprint("The cap of {} is too tight: raise it, as spills usually cost more than the "
                            "occupancy gains.",
                            cap.registers.value_or(0)),
                     "the lowest cap that does not spill");
    } else if (m_kernel.registers < k_most_registers - 1 && !m_kernel.is_function) {
      step_with_tune("A higher cap may end the spills.", "the lowest cap that does not spill");
    } else {
      step("No cap is to blame, so keep fewer values live at once: unroll less, use a smaller tile per "
           "thread, or split the work." +
           where_to_start());
    }
    if (!only_saves && m_study.kernel.spill_sites.empty() && m_kernel.binary_read) {
      step(m_kernel.location || m_study.has_lines()
               ? "The lines that spill are known from CUDA 12.6 on, for sm_70 and later."
               : "Compile with -lineinfo to see which lines spill; it does not change the code.");
    }
  }

  std::string where_to_start() const {
    if (!m_study.peak || m_study.peak->held.empty()) {
      return "";
    }
    const sass::Held& most = m_study.peak->held.front();
    return most.line
               ? sprint(" Start with the {} from {}.", most.registers, place_text(*most.line, m_context))
               : "";
  }

  /// The count that the budget or the baseline asks of this build.
  Figure wanted_registers() const {
    const auto found = std::ranges::find_if(m_selected.findings, [&](const Finding* finding) {
      return finding->kernel == &m_kernel && finding->metric == &metric(MetricId::registers) &&
             finding->limit;
    });
    return found == m_selected.findings.end() ? Figure()
                                              : static_cast<std::int64_t>((*found)->limit.value_or(0));
  }

  void for_too_many_registers() {
    const Figure wanted = wanted_registers();
    const std::int64_t spare = spare_registers(m_study);
    const int lasting = m_study.peak ? m_study.peak->lasting() : 0;
    const int early = m_study.peak ? m_study.peak->early_loads() : 0;
    if (wanted && lasting >= *wanted) {
      step("Keep fewer values live: use a smaller tile or window per thread, or move it to shared memory." +
           where_to_start());
      step_with_tune(sprint("A cap of {} would probably spill, because {} values stay live through the loop.",
                            *wanted, lasting),
                     "how low a cap can go as the kernel stands");
    } else if (spare > 0) {
      step_with_tune(
          sprint("A cap may bring the registers down without spills, as ptxas took {} that the peak does "
                 "not need.",
                 spare),
          "how low it can go");
    } else if (wanted && early > 0 && m_kernel.registers <= *wanted + early) {
      step_with_tune(sprint("A cap may bring the registers down without spills, as {} only hold loads that "
                            "ptxas could issue later.",
                            early),
                     "how low it can go");
    } else {
      step_with_tune("A cap may bring the registers down without spills.", "how low it can go");
      if (const std::string start = where_to_start(); !start.empty()) {
        step("If it does not, keep fewer values live at once." + start);
      }
    }
  }

  void for_speed() {
    const std::vector<const Hazard*> heavy = hazards_to_show(m_study);
    if (!heavy.empty()) {
      const std::string& unless = heavy[0]->advice.unless;
      step(sprint("For speed, start with the cure for {}{}, and time it.",
                  hazards::find_cause(heavy[0]->cause)->title, unless.empty() ? "" : ", unless " + unless));
    } else if (const hazards::TimeSplit* time = m_study.telling_time()) {
      step("For speed: " + time->remedy);
    }
  }

  void for_registers(const RegisterCap& cap) {
    const auto gain = m_launch ? register_steps(m_launch->demand).up : std::nullopt;
    const Figure to_gain = gain ? Figure(m_kernel.registers.value_or(0) - gain->amount) : Figure();
    const bool near = to_gain && to_gain <= k_within_reach;
    const std::int64_t spare = spare_registers(m_study);
    const bool spare_costs_block = to_gain && spare > 0 && to_gain <= spare;
    const bool wanted = fails(MetricId::registers) ||
                        (gain && (fails(MetricId::occupancy) || fails(MetricId::blocks_per_sm)));
    if (wanted && cap.set_by != nullptr) {
      step(sprint("Cap or slim {} where it is compiled (-maxrregcount on its file), or let it be inlined.",
                  short_name(demangle(cap.set_by->symbol))));
    } else if (wanted) {
      for_too_many_registers();
    } else if (spare_costs_block) {
      step_with_tune(
          "The registers that it does not need cost it a block, though more occupancy is often no faster.",
          "the cap that gives them back");
    } else if (near && cap.set_by == nullptr && !m_kernel.debug) {
      step_with_tune("It is close to a step, though more occupancy is often no faster.",
                     "whether a cap gets there without spills");
    }
  }

  void for_stack(const LocalMemory& memory) {
    if (!memory.recursive.empty()) {
      step("Turn the recursion into a loop, or make sure that cudaLimitStackSize covers its depth.");
    }
    if (memory.slow_trig) {
      step("To be rid of the slow path, use sinpi and cospi, which take the angle divided by pi and stay "
           "accurate. For floats, __sinf, __cosf and --use_fast_math do it too, and lose accuracy as the "
           "angle grows.");
    }
    if (memory.prints) {
      step("Keep printf out of release builds.");
    }
    if (memory.rest == LocalMemory::Rest::array ||
        (memory.rest == LocalMemory::Rest::array_or_printf && memory.rest_bytes > k_most_printf_bytes)) {
      step("Make the array's indices constant (#pragma unroll, with a fixed trip count), or move it to "
           "shared memory.");
    }
    if (memory.rest == LocalMemory::Rest::unseen) {
      step("Build through kernel-budget and explain the build directory, to tell the stack's causes apart.");
    }
  }

  void for_findings() {
    if (m_kernel.provisional) {
      step("Run the device link through kernel-budget too, as the CMake module does, for the final figures.");
    }
    if (!m_build.kernel->advisories.empty()) {
      step("Try the cure under each advisory.");
    }
    std::vector<std::string> keys;
    std::string accept;
    for (const Finding* finding : m_selected.findings) {
      if (finding->kind == Finding::Kind::budget && finding->metric != nullptr &&
          std::ranges::count(keys, finding->metric->key) == 0) {
        keys.emplace_back(finding->metric->key);
      }
      accept = accept.empty() ? accept_command(*finding, m_context) : accept;
    }
    if (!keys.empty()) {
      step(sprint(
          "If a timing shows that it is fine as it is, give it a [[kernel]] rule with its own {} and a "
          "reason.",
          join(keys, ", ")));
    }
    if (!accept.empty()) {
      step("If the growth is intended, accept it:");
      m_page.line("      " + accept);
    }
  }

  Page& m_page;
  const SelectedKernel& m_selected;
  const KernelStudy& m_study;
  const KernelBuild& m_build;
  const Kernel& m_kernel;
  std::optional<AssumedLaunch> m_launch;
  const Context& m_context;
  bool m_any = false;
};

} // namespace

void explain_next_steps(Page& page, const SelectedKernel& selected, const KernelStudy& study,
                        const RegisterCap& cap, const LocalMemory& memory, const Context& context) {
  NextSteps(page, selected, study, context).write(cap, memory);
}

} // namespace kb
