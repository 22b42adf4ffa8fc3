#include "cli/session.hpp"

#include "baseline/lock_file.hpp"
#include "budget/budget_file.hpp"
#include "budget/launches.hpp"
#include "cli/architectures.hpp"
#include "cli/console.hpp"
#include "cli/pasted_paths.hpp"
#include "cli/settings.hpp"
#include "inputs/decoding.hpp"
#include "model/arch.hpp"
#include "sys/error.hpp"
#include "sys/log.hpp"

#include <unistd.h>

#include <algorithm>
#include <numeric>

namespace kb {

namespace {

/// The same budget in two checkouts is one budget.
fs::path only_budget(std::vector<fs::path> budgets) {
  std::erase_if(budgets, [](const fs::path& path) { return !is_file(path); });
  for (const fs::path& other : budgets) {
    if (other != budgets[0] && file_hash(other) != file_hash(budgets[0])) {
      throw Error("the inputs were built under two budgets, {} and {}; pick one with --budget",
                  display_path(budgets[0]), display_path(other));
    }
  }
  return budgets.empty() ? "" : budgets[0];
}

bool judges_hazards(const Budget& budget) {
  return budget.has_stances() ||
         (budget.weighs_hazards() && (budget.baseline.declared || is_file(budget.baseline.file)));
}

void decode(std::vector<Record>& records) {
  ProgressBar bar("decoding");
  if (records.size() == 1) {
    add_code_facts(records[0], bar.callback());
  } else {
    parallel_for(
        records.size(), [&](std::size_t i) { add_code_facts(records[i]); }, bar.callback());
  }
}

bool may_know_launches(const Session& session, const Options& options, const std::optional<Baseline>& rows) {
  const auto declares = [](const Rule& rule) { return rule.policy.declares_launch(); };
  const auto has_learnt = [](const BaselineRow& row) { return row.usage.has_value(); };
  return options.block_size || options.dynamic_shared_memory ||
         (rows && std::ranges::any_of(*rows, has_learnt)) ||
         (session.budget && (session.budget->defaults.declares_launch() ||
                             std::ranges::any_of(session.budget->rules, declares)));
}

/// It takes a verdict on all the inputs together to say how each kernel is launched.
void fit_to_launches(Session& session, const Options& options, std::vector<Record>& records,
                     bool has_profile) {
  static const std::optional<Baseline> k_no_rows;
  const std::optional<Baseline>* rows = &k_no_rows;
  try {
    rows = &session.baseline.get();
  } catch (const Error& error) {
    log_debug(error.what()); // A command that needs the baseline reports it.
  }
  KnownLaunches known;
  if (has_profile || may_know_launches(session, options, *rows)) {
    session.inputs = combine(records, session.context.roots, working_tree());
    known = known_launches(session.inputs.measurements.kernels,
                           session.verdict(*rows, session.judge_options(options, *rows)));
  }
  parallel_for(records.size(), [&](std::size_t i) { fit_code_facts(records[i], known); });
}

/// The inputs as they were typed, but with absolute paths shortened. The user of a build's step is not where
/// we are.
std::string suggested_inputs(const Options& options, Argv words, const fs::path& project) {
  for (const auto& [flag, value] :
       {std::pair("--variant", options.variant), std::pair("--budget", options.budget)}) {
    if (value && !value->empty()) {
      words.insert(words.begin(), {flag, *value});
    }
  }
  const fs::path folder = options.cmake_build ? checkout_top(project) : fs::current_path();
  std::ranges::transform(words, words.begin(),
                         [&](const std::string& word) { return short_operand(word, folder); });
  return command_text(words);
}

bool goes_to_file(const Options& options) {
  return options.output && options.output != "-";
}

} // namespace

const Budget& Session::required_budget() const {
  if (!budget) {
    throw Error(
        "no {} in or above this folder; `kernel-budget init {}` writes one, or name one with --budget",
        k_budget_name, context.inputs);
  }
  return *budget;
}

JudgeOptions Session::judge_options(const Options& options, const std::optional<Baseline>& rows) const {
  return {.completeness = options.partial ? Completeness::part_of_build : Completeness::whole_build,
          .block_size = options.block_size,
          .dynamic_shared_memory = options.dynamic_shared_memory,
          .gone_sources =
              rows ? gone_sources(*rows, inputs.measurements, context.roots, working_tree()) : SourceNames(),
          .other_names = other_names,
          .may_lack_members = options.partial};
}

Verdict Session::verdict(const std::optional<Baseline>& rows, const JudgeOptions& options) const {
  const Budget no_limits;
  return judge(inputs.measurements, budget ? *budget : no_limits, rows ? &*rows : nullptr, options);
}

View Session::view(const Verdict& verdict) const {
  std::vector<std::size_t> order(verdict.assessments.size());
  std::iota(order.begin(), order.end(), 0);
  return {
      .measurements = inputs.measurements, .verdict = verdict, .order = std::move(order), .context = context};
}

void Session::narrow(const std::optional<std::string>& pattern, const Options& options) {
  std::vector<Kernel>& kernels = inputs.measurements.kernels;
  const auto keep = [&](const auto& is_wanted) {
    return std::erase_if(kernels, [&](const Kernel& kernel) {
      const bool drops = !is_wanted(kernel);
      if (drops) {
        other_names.push_back(kernel.name);
      }
      return drops;
    });
  };
  const std::optional<Pattern> named =
      pattern ? std::optional(Pattern(Labels(kernels).pattern(*pattern))) : std::nullopt;
  if (options.arch) {
    const ArchitectureChoice wanted(*options.arch);
    context.narrowed = keep([&](const Kernel& kernel) { return wanted.holds(kernel.arch); }) > 0;
    std::ranges::move(wanted.absent_from(inputs.measurements),
                      std::back_inserter(inputs.measurements.unmeasured));
  }
  if (named) {
    const auto source = source_named_in(*pattern);
    keep(
        [&](const Kernel& kernel) { return named->matches(kernel) && (!source || kernel.source == source); });
  }
}

std::optional<std::string> Session::source_named_in(std::string_view label) const {
  const std::optional<std::string> named = source_in_label(label);
  if (!named) {
    return std::nullopt;
  }
  for (const Kernel& kernel : inputs.measurements.kernels) {
    if (kernel.source == named || context.roots.display(kernel.source) == named) {
      return kernel.source;
    }
  }
  throw Error("no kernel is in '{}'; `kernel-budget report {}` shows the sources", printable(*named),
              context.inputs);
}

void Session::suggest_same_architectures(const Options& options) {
  if (options.arch) {
    context.inputs = sprint("--arch {} {}", shell_quote(*options.arch), context.inputs);
  }
}

std::string Session::why_no_kernels() const {
  const std::vector<Unmeasured>& gaps = inputs.measurements.unmeasured;
  if (gaps.empty()) {
    return std::string(k_give_kernels);
  }
  return printable(sprint("{}{}{}", context.roots.display(gaps[0].source), gaps[0].source.empty() ? "" : ": ",
                          gaps[0].reason));
}

Decoding decoding_for(const Format& format, const Options& options) {
  if (options.embed_source && format.name != "html") {
    throw Error("--embed-source is for the HTML report; add --format html");
  }
  const bool needs_facts = format.name == "json" || options.hazards || options.embed_source;
  return needs_facts ? Decoding::always : Decoding::if_judged;
}

std::optional<Baseline> read_baseline_of(const BaselinePolicy& policy) {
  if (!is_file(policy.file)) {
    return policy.declared ? std::optional(Baseline()) : std::nullopt;
  }
  return read_baseline(policy.file);
}

RawInputs read_named_inputs(const Options& options, const std::vector<std::string>& names) {
  ProgressBar bar("reading");
  const Chosen<std::string> variant = choose_variant(options);
  RawInputs inputs =
      read_inputs(names, {.variant = variant.origin.empty() ? std::nullopt : std::optional(variant.value),
                          .arch = parse_arch(options.arch.value_or("")).value_or(Arch{}).number,
                          .ptx_targets = ptx_targets(options),
                          .with_libraries = !options.cmake_build,
                          .with_records = !options.bytes_alone,
                          .progress = bar.callback()});
  // Not for the environment variable: one that was set for a build must not hide other builds from `check`.
  if (options.variant && !options.variant->empty()) {
    keep_variant(inputs, *options.variant);
  }
  return inputs;
}

fs::path budget_of(const Options& options, const RawInputs& inputs) {
  fs::path budget = named_budget(options).value;
  budget = budget.empty() ? only_budget(inputs.budgets) : budget;
  return budget.empty() ? nearest_budget(inputs.first_source).value : budget;
}

Session make_session(const Options& options, const std::vector<std::string>& names, RawInputs inputs,
                     const fs::path& budget, Decoding decoding, std::launch baseline) {
  Session session{.only_records = inputs.only_records};
  Context& context = session.context;
  context.roots = {budget.empty() ? fs::current_path() : budget.parent_path(), inputs.build, !budget.empty()};
  if (file_state(budget.c_str())) {
    session.budget = read_budget(budget);
    context.budget = budget;
  }
  const BaselinePolicy policy = session.budget ? session.budget->baseline : BaselinePolicy();
  session.baseline =
      std::async(is_file(policy.file) ? baseline : std::launch::deferred, read_baseline_of, policy);
  context.inputs = suggested_inputs(options, names, context.roots.project);
  context.partial = options.partial;
  context.terminal = output_terminal(options);
  context.repository = repository_root(context.roots.project);
  // A profile has few kernels, and its report shows their hazards.
  const bool has_profile =
      std::ranges::any_of(inputs.records, [](const Record& r) { return r.measurements.run.has_value(); });
  if (decoding == Decoding::always || has_profile ||
      (decoding == Decoding::if_judged && session.budget && judges_hazards(*session.budget))) {
    decode(inputs.records);
    fit_to_launches(session, options, inputs.records, has_profile);
  }
  session.inputs = combine(std::move(inputs.records), context.roots, working_tree());
  return session;
}

Session open_session(const Options& options, const std::vector<std::string>& names, Decoding decoding,
                     std::launch baseline) {
  named_budget(options); // A misspelt path should not cost a long read first.
  RawInputs inputs = read_named_inputs(options, names);
  const fs::path budget = budget_of(options, inputs);
  CodeFiles code_files(names, inputs);
  Session session = make_session(options, names, std::move(inputs), budget, decoding, baseline);
  session.code_files = std::move(code_files);
  return session;
}

void require_whole_build(const Session& session, const Options& options, bool may_be_unbuilt) {
  std::vector<Unmeasured> gaps = session.inputs.measurements.unmeasured;
  std::erase_if(gaps, [&](const Unmeasured& gap) {
    return gap.kind != Gap::no_record && (gap.kind != Gap::not_built || may_be_unbuilt);
  });
  if (!gaps.empty() && !options.partial) {
    throw Error("{}: {}{}. Finish the build first (KERNEL_BUDGET_MODE=record lets it pass), or use --partial",
                session.context.roots.display(gaps[0].source), gaps[0].reason,
                gaps.size() > 1 ? sprint(" (and {} more)", gaps.size() - 1) : "");
  }
}

Terminal output_terminal(const Options& options) {
  return goes_to_file(options) ? Terminal{} : terminal_of(STDOUT_FILENO);
}

void emit(const Options& options, std::string text) {
  text = valid_utf8(std::move(text));
  goes_to_file(options) ? write_file(options.output.value_or(""), text) : print(text);
}

} // namespace kb
