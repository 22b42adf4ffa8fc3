#include "budget/budget_file.hpp"
#include "cli/commands.hpp"
#include "cli/session.hpp"
#include "cli/settings.hpp"
#include "doctor/setup.hpp"
#include "sys/error.hpp"

#include <algorithm>

namespace kb {

namespace {

class Doctor {
public:
  explicit Doctor(const Options& options) : m_options(options) {
    if (!options.operands.empty()) {
      m_build = options.operands[0];
      if (!is_folder(m_build)) {
        throw Error("{}: not a directory; give the build directory", m_build.native());
      }
      m_module = read_module_settings(m_build);
      attempt([&] { m_inputs = read_named_inputs(options, options.operands); });
    }
  }

  int run() {
    fact("version", tool_version(), own_executable().native());
    attempt([&] { describe_compiler(); });
    attempt([&] { describe_budget(); });
    attempt([&] {
      const Chosen<Mode> mode = choose_mode(m_options, m_module);
      fact("mode", mode_name(mode.value), mode.origin);
    });
    const Chosen<std::string> variant = choose_variant(m_options);
    if (variant.origin.empty() && m_module && m_module->variants != std::vector<std::string>{""}) {
      fact("variant", join(m_module->variants, ", "), "the CMake module");
    } else {
      fact("variant", variant.value.empty() ? "none" : variant.value,
           variant.origin.empty() ? "the default" : variant.origin);
    }
    if (contains(environment("CCACHE_PREFIX"), "kernel-budget")) {
      m_problems.emplace_back(
          "CCACHE_PREFIX puts ccache outside kernel-budget, so its hits are never checked. Unset it, "
          "and run kernel-budget ccache nvcc");
    }
    if (!m_build.empty()) {
      attempt([&] { describe_build(); });
    }
    for (const std::string& problem : m_problems) {
      m_text += sprint("problem: {}\n", problem);
    }
    emit(m_options, m_text + (m_problems.empty() ? "No problems found.\n" : ""));
    return m_problems.empty() ? k_within_budget : k_violation;
  }

private:
  void attempt(const std::function<void()>& step) {
    try {
      step();
    } catch (const Error& error) {
      m_problems.emplace_back(error.what());
    }
  }

  void fact(std::string_view label, std::string_view value, std::string_view why) {
    m_text += printable(sprint("{:<9} {} ({})", sprint("{}:", label), value, why)) + "\n";
  }

  void describe_compiler() {
    Launch launch{.compiler = m_build.empty() ? "" : cmake_cache_value(m_build, "CMAKE_CUDA_COMPILER")};
    std::string why = "CMAKE_CUDA_COMPILER";
    if (launch.compiler.empty() || is_wrapper(launch.compiler)) {
      launch.compiler = real_nvcc();
      why = environment("KERNEL_BUDGET_NVCC").empty() ? "the first real nvcc on PATH" : "KERNEL_BUDGET_NVCC";
    }
    const std::string toolkit = ask_toolkit(split_launch({launch.compiler}));
    fact("compiler", toolkit.empty() ? launch.compiler : sprint("{}, CUDA {}", launch.compiler, toolkit),
         why);
  }

  void describe_budget() {
    Chosen<fs::path> budget = named_budget(m_options);
    if (m_module && !m_options.budget) {
      budget = {m_module->budget, "the CMake module"};
    } else if (budget.value.empty()) {
      budget.value = budget_of(m_options, m_inputs);
      const bool named = std::ranges::count(m_inputs.budgets, budget.value) > 0;
      budget.origin = named ? "named by the build's records" : nearest_budget(m_inputs.first_source).origin;
    }
    if (!is_file(budget.value)) {
      fact("budget", "none",
           sprint("no {}, so compiles only record; `kernel-budget init` writes one",
                  budget.value.empty() ? sprint("{} in or above this folder", k_budget_name)
                                       : display_path(budget.value)));
      return;
    }
    fact("budget", display_path(budget.value), budget.origin);
    m_budget = budget.value;
    const Budget rules = read_budget(budget.value);
    const fs::path& lock = rules.baseline.file;
    const auto rows = read_baseline_of(rules.baseline);
    const bool enforces_nothing = !rows && !rules.has_limits();
    const std::string absence =
        sprint("no {}{}", display_path(lock),
               enforces_nothing ? "; the budget has no limits either, so nothing is enforced" : "");
    fact("baseline", is_file(lock) ? display_path(lock) : "none",
         rows && is_file(lock) ? count_of(std::ssize(*rows), "row") : absence);
  }

  void describe_build() {
    const auto records =
        std::ranges::count_if(m_inputs.records, [](const Record& record) { return !record.output.empty(); });
    if (!m_budget.empty() && m_inputs.predates_budget()) {
      m_problems.emplace_back("some objects were compiled with no budget, so their build does not notice "
                              "edits to it. Rebuild them once");
    }
    const Session session = make_session(m_options, m_options.operands, std::move(m_inputs), m_budget);
    const Measurements& measurements = session.inputs.measurements;
    const std::optional<Baseline>& baseline = session.baseline.get();
    const Verdict verdict = session.verdict(baseline, session.judge_options(m_options, baseline));
    for (const Finding& finding : verdict.findings) {
      if (finding.kind == Finding::Kind::no_baseline) {
        m_problems.push_back(finding.message + ". Run `kernel-budget baseline accept BUILD_DIR`");
      }
    }
    fact("build",
         sprint("{}, {} not built", count_of(records, "record"),
                count_of(std::ranges::count(measurements.unmeasured, Gap::not_built, &Unmeasured::kind),
                         "object")),
         m_module ? "managed by the CMake module" : "not managed by the CMake module");
    std::ranges::move(setup_problems(absolute_path(m_build), measurements), std::back_inserter(m_problems));
  }

  const Options& m_options;
  fs::path m_build;
  fs::path m_budget;
  std::optional<ModuleSettings> m_module;
  RawInputs m_inputs;
  std::string m_text;
  std::vector<std::string> m_problems;
};

int run_doctor(const Options& options) {
  return Doctor(options).run();
}

} // namespace

extern const Command k_doctor_command{
    .name = "doctor",
    .operands = "[BUILD_DIR]",
    .least_operands = 0,
    .most_operands = 1,
    .options = "budget mode variant output",
    .summary = "say what would be used and why, and find wrong set-ups",
    .examples = "  kernel-budget doctor build\n",
    .run = run_doctor,
};

} // namespace kb
