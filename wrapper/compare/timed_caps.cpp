#include "compare/timed_caps.hpp"

#include "compare/build_copy.hpp"
#include "model/run.hpp"
#include "sys/error.hpp"
#include "sys/scratch.hpp"

namespace kb {

namespace {

std::int64_t launches_in(const Measurements& measurements) {
  std::int64_t count = 0;
  for (const Kernel& kernel : measurements.kernels) {
    count += total_of(kernel.launches).count;
  }
  return count;
}

void require_built(const std::string& problem) {
  if (!problem.empty()) {
    throw Error("{}", problem);
  }
}

class CapTimer {
public:
  CapTimer(const CapTrials& trials, RaceOptions options)
      : m_trials(trials), m_options(std::move(options)), m_demand(trials.demand) {
    // A rule says what its kernel may lose, and not what is worth gaining.
    m_options.pairing.budget.rules.clear();
    m_options.pairing.pattern = pattern_for(trials.kernel.kernel->name, true);
    m_options.is_settled = [](const TimeVerdict& verdict) {
      return verdict.whole.speed == Speed::faster || !may_be_faster(verdict.whole);
    };
  }

  TimedCaps run() {
    const BuildCopy copy(m_trials.build);
    // What is out of date must not be compiled under a cap.
    require_built(build(copy, {}));
    learn_launch();
    choose();
    if (!m_result.caps.empty()) {
      build_all(copy);
    }
    for (std::size_t i = 0; i < m_result.caps.size(); ++i) {
      TimedCap& cap = m_result.caps[i];
      if (cap.problem.empty()) {
        time_cap(cap, copy);
      }
      if (cap.time && cap.time->speed == Speed::faster &&
          (!m_result.best || cap.time->ratio->value < m_result.caps[*m_result.best].time->ratio->value)) {
        m_result.best = i;
      }
    }
    return std::move(m_result);
  }

private:
  /// Null if the profile does not have its code.
  const Kernel* kernel_in(const Measurements& measurements) const {
    const auto found = std::ranges::find(measurements.kernels, work_name(m_trials.kernel.kernel->symbol),
                                         [](const Kernel& kernel) { return work_name(kernel.symbol); });
    return found == measurements.kernels.end() ? nullptr : &*found;
  }

  void describe(TimedCap& cap, const Kernel& kernel) const {
    cap.registers = kernel.registers;
    cap.spills = spill_total(kernel);
    cap.blocks_per_sm = occupancy_with(m_demand, kernel.registers.value_or(0)).blocks_per_sm;
  }

  /// The caps that matter depend on the block size, and one run shows that.
  void learn_launch() {
    m_options.tell("running the command as it is built");
    const fs::path folder = new_scratch_path();
    run_once({"the command", m_trials.command}, folder, m_options);
    const Measurements measurements = m_options.read(folder);
    const Kernel* kernel = kernel_in(measurements);
    if (kernel == nullptr) {
      throw Error("the command does not launch it, or its code cannot be recorded; `kernel-budget profile` "
                  "shows what runs");
    }
    if (kernel->arch != m_trials.kernel.kernel->arch) {
      throw Error("the GPU runs its code for {0}; give --arch {0}, and build for that", kernel->arch);
    }
    const KernelLaunch launch = by_time(kernel->launches).front().first;
    m_demand.block_size = m_result.block_size = std::max<std::int64_t>(volume(launch.block), 1);
    m_demand.dynamic_shared = launch.dynamic_shared;
    m_demand.launch_bound.reset();
    describe(m_result.built, *kernel);
  }

  void choose() {
    const Kernel& kernel = *m_trials.kernel.kernel;
    for (const CapAttribute& attribute :
         choose_caps(m_trials.kernel, m_demand, kernel.toolkit, m_trials.caps)) {
      // Room that it does not use changes nothing.
      if (!m_trials.caps.empty() || attribute.cap < kernel.registers || spill_total(kernel) > 0) {
        m_result.caps.push_back({attribute});
      }
    }
  }

  /// Empty, or what the build failed with.
  std::string build(const BuildCopy& copy, const Argv& flags) const {
    const std::string all_flags = environment("NVCC_APPEND_FLAGS") + " " + join(flags, " ");
    // A compiler cache may not see these flags, and would then keep a capped object for the real build.
    const Variables variables{{"NVCC_APPEND_FLAGS", std::string(trim(all_flags))},
                              {"CCACHE_DISABLE", "1"},
                              {"SCCACHE_NO_CACHE", "1"},
                              {"KERNEL_BUDGET_MODE", "record"},
                              {"KERNEL_BUDGET_RECORDS", ""}};
    const Captured result =
        run_captured({"/bin/sh", "-c", m_trials.build_command}, {}, variables, &copy.guardian());
    return result.exit.ok() ? "" : "the build fails: " + first_complaint(result.both());
  }

  std::string build_with(const CapAttribute& attribute, const BuildCopy& copy) const {
    std::ranges::for_each(m_trials.objects, remove_file);
    if (attribute.cap == 0) {
      return build(copy, {});
    }
    const fs::path header = new_scratch_path().concat(".h");
    write_file(header, attribute.header());
    return build(copy,
                 {"-include", header, attribute.form == CapAttribute::Form::flag ? attribute.text() : ""});
  }

  void build_all(const BuildCopy& copy) {
    const std::int64_t start = now();
    for (TimedCap& cap : m_result.caps) {
      m_options.tell("building with " + cap.attribute.text());
      cap.problem = build_with(cap.attribute, copy);
      copy.keep(std::to_string(cap.attribute.cap), start);
    }
    // This is last, so that what the build writes outside its directory is left without a cap.
    m_options.tell("building with no cap");
    require_built(build_with({}, copy));
    copy.keep("none", start);
  }

  void time_cap(TimedCap& cap, const BuildCopy& copy) {
    m_options.tell("timing " + cap.attribute.text());
    std::vector<Measurements> sides;
    RaceOptions options = m_options;
    options.read = [&](const fs::path& folder) { return sides.emplace_back(m_options.read(folder)); };
    try {
      const TimeVerdict verdict =
          race({"the command", m_trials.command, {}, [&] { copy.bring_back("none"); }},
               {"the capped command",
                m_trials.command,
                {},
                [&] { copy.bring_back(std::to_string(cap.attribute.cap)); }},
               options);
      m_result.gpu = verdict.gpu;
      cap.time = verdict.whole;
    } catch (const Error& error) {
      const std::string_view message = error.what();
      cap.problem = message.substr(0, message.find('\n'));
      return;
    }
    if (const Kernel* kernel = kernel_in(sides.back())) {
      describe(cap, *kernel);
    }
    if (cap.registers > cap.attribute.cap) {
      throw Error(
          "the command ran it with {} registers under {}; it must run the program or library that is in {}",
          cap.registers.value_or(0), cap.attribute.text(), display_path(m_trials.build));
    }
    if (launches_in(sides.back()) < launches_in(sides.front())) {
      cap.time.reset();
      cap.problem = "some launches are missing: the cap may not suit another kernel of its source";
    }
  }

  const CapTrials& m_trials;
  RaceOptions m_options;
  Demand m_demand;
  TimedCaps m_result;
};

} // namespace

bool may_be_faster(const TimedRow& row) {
  return row.ratio && row.ratio->low * (1 + row.pair.threshold.value_or(0)) < 1;
}

bool TimedCaps::is_open() const {
  const auto may_gain = [](const TimedCap& cap) { return cap.time && may_be_faster(*cap.time); };
  const auto is_timed = [](const TimedCap& cap) { return cap.time.has_value(); };
  return !best && !caps.empty() &&
         (std::ranges::any_of(caps, may_gain) || std::ranges::none_of(caps, is_timed));
}

TimedCaps time_caps(const CapTrials& trials, RaceOptions options) {
  return CapTimer(trials, std::move(options)).run();
}

} // namespace kb
