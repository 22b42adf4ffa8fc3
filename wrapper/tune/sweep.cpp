#include "tune/sweep.hpp"

#include "model/version.hpp"
#include "sys/text.hpp"

#include <algorithm>

namespace kb {

namespace {

constexpr std::size_t k_most_confirmations = 3;

Figure register_limit(const KernelBuild& build) {
  const Policy* policy = build.assessment->policy;
  const Amount limit = policy == nullptr ? Amount() : policy->limits[MetricId::registers].value;
  return limit ? Figure(static_cast<std::int64_t>(*limit)) : Figure();
}

bool has_maxnreg(std::string_view toolkit) {
  return parse_version(toolkit).value_or(Version()).parts >= std::array<std::int64_t, 3>{12, 4, 0};
}

Figure whole(const Kernel& kernel, MetricId id) {
  const Amount value = metric(id).read(kernel, {}).value;
  return value ? Figure(static_cast<std::int64_t>(*value)) : Figure();
}

class Sweeper {
public:
  Sweeper(const KernelBuild& build, const AssumedLaunch& launch, Workbench& workbench,
          const SweepOptions& options)
      : m_build(build), m_workbench(workbench), m_options(options), m_sweep{launch} {}

  Sweep run() {
    Demand& demand = m_sweep.launch.demand;
    m_sweep.built = point_of({*m_build.kernel}, {});
    demand.launch_bound.reset(); // The attribute takes its place.
    const std::vector<CapAttribute> caps =
        choose_caps(m_build, demand, m_workbench.nvcc().toolkit, m_options.caps);
    m_steps = 2 + caps.size() + (m_options.quick ? 0 : 2);
    m_workbench.make_ptx();
    advance();
    std::vector<Trial> trials(caps.size() + 1);
    parallel_for(
        trials.size(),
        [&](std::size_t i) {
          trials[i] = i < caps.size() ? m_workbench.assemble(caps[i]) : m_workbench.assemble_unchanged();
        },
        [&](std::size_t, std::size_t) { advance(); });
    for (std::size_t i = 0; i < caps.size(); ++i) {
      m_sweep.points.push_back(point_of(std::move(trials[i]), caps[i]));
    }
    m_sweep.current = trials.back().kernel ? point_of(std::move(trials.back()), {}) : m_sweep.built;
    find_least_spills();
    choose_from(0);
    if (!m_options.quick) {
      compile_source();
    }
    return std::move(m_sweep);
  }

private:
  void advance() {
    if (m_options.progress) {
      m_options.progress(++m_done, m_steps);
    }
  }

  /// Under -rdc a compile sees nothing of the callees in other files; the build's link did.
  void add_linked_callees(Kernel& kernel) {
    const std::vector<Callee>& linked = m_build.kernel->callees;
    for (const Callee& known : m_workbench.replay().relocatable ? linked : std::vector<Callee>()) {
      const auto same = std::ranges::find(kernel.callees, plain_symbol(known.symbol),
                                          [](const Callee& callee) { return plain_symbol(callee.symbol); });
      if (same == kernel.callees.end()) {
        kernel.callees.push_back(known);
      } else if (!same->registers) {
        *same = known;
      }
    }
    m_sweep.has_unseen_callees =
        m_sweep.has_unseen_callees ||
        (m_build.kernel->provisional && std::ranges::any_of(kernel.callees, [](const Callee& c) {
           return !c.registers && !c.spill_stores;
         }));
  }

  SweepPoint point_of(Trial trial, const CapAttribute& attribute) {
    SweepPoint point{.attribute = attribute, .problem = std::move(trial.problem)};
    if (!trial.kernel) {
      return point;
    }
    Kernel& kernel = *trial.kernel;
    add_linked_callees(kernel);
    point.registers = kernel.registers;
    const auto widest = std::ranges::max_element(kernel.callees, {}, &Callee::registers);
    if (widest != kernel.callees.end() && widest->registers > point.registers) {
      point.registers = widest->registers;
      if (attribute.cap != 0 && point.registers > attribute.cap) {
        point.problem = sprint("would not link: {} is compiled separately, with {} registers",
                               short_name(demangle(widest->symbol), 40), point.registers.value_or(0));
      }
    }
    point.spill_stores = whole(kernel, MetricId::spill_stores);
    point.spill_loads = whole(kernel, MetricId::spill_loads);
    // Before a link the stack has no total, but with no calls it is the frame.
    point.stack =
        kernel.provisional && kernel.callees.empty() ? kernel.stack_frame : whole(kernel, MetricId::stack);
    point.occupancy = occupancy_with(m_sweep.launch.demand, point.registers.value_or(0));
    return point;
  }

  /// Only a sweep that goes up to the hardware's limit shows what cannot be avoided.
  void find_least_spills() {
    m_sweep.least_spills = m_options.caps.empty() ? m_sweep.current.spills() : 0;
    for (const SweepPoint& point : m_sweep.points) {
      if (point.problem.empty()) {
        m_sweep.least_spills = std::min(m_sweep.least_spills, point.spills());
      }
    }
  }

  bool is_clean(const SweepPoint& point) const {
    return point.problem.empty() && point.blocks() > 0 && point.spills() <= m_sweep.least_spills;
  }

  void choose_from(std::size_t first) {
    const std::span<const SweepPoint> rest = std::span(m_sweep.points).subspan(first);
    const auto found = std::ranges::find_if(rest, [&](const SweepPoint& point) { return is_clean(point); });
    m_sweep.best.reset();
    m_sweep.already_best = false;
    if (found == rest.end()) {
      return;
    }
    m_sweep.best = first + static_cast<std::size_t>(found - rest.begin());
    const SweepPoint& now = m_sweep.current;
    const std::int64_t limit = register_limit(m_build).value_or(k_most_registers);
    const bool meets_budget = now.registers > limit && found->registers <= limit;
    m_sweep.already_best = is_clean(now) && now.blocks() >= found->blocks() && !meets_budget &&
                           (m_options.caps.empty() || now.registers <= found->attribute.cap);
  }

  void confirm() {
    while (m_sweep.best && !m_sweep.already_best && m_sweep.compiled.size() < k_most_confirmations) {
      const std::size_t index = m_sweep.best.value_or(0);
      const CapAttribute& attribute = m_sweep.points[index].attribute;
      const SweepPoint& real =
          m_sweep.compiled.emplace_back(point_of(m_workbench.compile(attribute), attribute));
      m_sweep.confirmed = is_clean(real);
      // A compile that fails says nothing against the estimate: the attribute may not suit another kernel.
      if (m_sweep.confirmed || !real.registers) {
        return;
      }
      choose_from(index + 1);
    }
  }

  void compile_source() {
    std::optional<Trial> fast;
    parallel_for(
        2,
        [&](std::size_t job) {
          if (job == 0) {
            confirm();
          } else if (!m_workbench.replay().fast_math) {
            fast = m_workbench.compile_with_fast_math();
          }
        },
        [&](std::size_t, std::size_t) { advance(); });
    if (fast) {
      m_sweep.fast_math = point_of(std::move(*fast), {});
    }
  }

  const KernelBuild& m_build;
  Workbench& m_workbench;
  const SweepOptions& m_options;
  Sweep m_sweep;
  std::size_t m_steps = 0;
  std::size_t m_done = 0;
};

} // namespace

std::vector<CapAttribute> choose_caps(const KernelBuild& build, const Demand& demand,
                                      std::string_view toolkit, std::vector<std::int64_t> caps) {
  const Kernel& kernel = *build.kernel;
  std::vector<RegisterBand> bands = register_bands(demand);
  std::erase_if(bands, [](const RegisterBand& band) { return band.occupancy.blocks_per_sm == 0; });
  if (caps.empty()) {
    // More room than it has now can only help a kernel that spills.
    const std::int64_t reach = spill_total(kernel) > 0 ? k_most_registers : demand.registers;
    for (const RegisterBand& band : bands) {
      if (band.least <= reach && band.most >= k_lowest_cap) {
        caps.push_back(band.most);
      }
    }
    if (const std::int64_t limit = register_limit(build).value_or(0);
        limit >= k_lowest_cap && limit < reach) {
      caps.push_back(limit);
    }
  }
  std::ranges::sort(caps);
  caps.erase(std::ranges::unique(caps).begin(), caps.end());
  std::vector<CapAttribute> attributes;
  for (const std::int64_t cap : caps) {
    // Launch bounds can only ask for a cap at which the occupancy changes, and exclude __maxnreg__.
    const auto band = std::ranges::find(bands, cap, &RegisterBand::most);
    if (band != bands.end() && (kernel.launch_bound || !has_maxnreg(toolkit))) {
      attributes.push_back(
          {CapAttribute::Form::launch_bounds, cap, demand.block_size, band->occupancy.blocks_per_sm});
    } else {
      attributes.push_back(
          {has_maxnreg(toolkit) ? CapAttribute::Form::maxnreg : CapAttribute::Form::flag, cap});
    }
  }
  return attributes;
}

Sweep run_sweep(const KernelBuild& build, const AssumedLaunch& launch, Workbench& workbench,
                const SweepOptions& options) {
  return Sweeper(build, launch, workbench, options).run();
}

} // namespace kb
