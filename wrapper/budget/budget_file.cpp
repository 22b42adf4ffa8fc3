#include "budget/budget_file.hpp"

#include "budget/toml_values.hpp"
#include "hazards/hazards.hpp"
#include "sys/error.hpp"

#include <algorithm>

namespace kb {

namespace {

using namespace toml_values;

constexpr std::ptrdiff_t k_max_dots_in_line = 1024;

std::string home_of(std::string_view key) {
  const auto among = [&](const Words& keys) { return std::ranges::count(keys, key) > 0; };
  if (among(top_level_keys())) {
    return "at the top of the file, before any table";
  }
  if (among(rule_keys())) {
    return among(defaults_keys()) ? "under [defaults] or [[kernel]]" : "under [[kernel]]";
  }
  return among(baseline_keys()) ? "under [baseline]" : "";
}

/// The entries of `table` in file order, all of whose keys are among `valid`.
std::vector<Entry> entries_of(const toml::table& table, const Words& valid) {
  std::vector<Entry> entries;
  std::vector<std::pair<std::int64_t, std::string_view>> order;
  for (const auto& [key, node] : table) {
    order.emplace_back(key.source().begin.line, key.str());
  }
  std::ranges::sort(order);
  for (const auto& [line, key] : order) {
    if (std::ranges::count(valid, key) == 0) {
      const std::string home = key.ends_with(nearest(key, valid)) ? "" : home_of(key);
      throw Problem{line, home.empty() ? sprint("unknown key '{}'; did you mean '{}'?",
                                                printable(key.substr(0, 80)), nearest(key, valid))
                                       : sprint("unknown key '{}' here; it belongs {}", key, home)};
    }
    entries.push_back({key, *table.get(key), line});
  }
  return entries;
}

/// How the values of a key that picks kernels are written.
struct ConditionForm {
  Condition::Kind kind;
  std::size_t most_parts;
  std::string_view expected;
};

constexpr ConditionForm k_architecture{Condition::Kind::architecture, 2,
                                       R"(like "sm_90", ">=sm_80" or ["sm_80", "sm_90a"])"};
/// A kernel's toolkit is known only to its minor version.
constexpr ConditionForm k_version{Condition::Kind::version, 2,
                                  R"(a version in quotes, with at most two parts, like "12.8" or ">=12.8")"};
constexpr ConditionForm k_count{Condition::Kind::version, 1,
                                R"(a whole number, a list of them, or a comparison like ">=8")"};

std::vector<Condition> conditions_of(const Entry& entry, const ConditionForm& form) {
  std::vector<Condition> conditions;
  for_each_value(entry, [&](const Entry& value) {
    const std::string text = value.node.is_integer() ? std::to_string(value.node.as_integer()->get())
                                                     : value.lower_text().value_or("");
    const auto condition = Condition::parse(text, form.kind);
    if (!condition || condition->precision() > form.most_parts) {
      value.expected(form.expected);
    }
    conditions.push_back(*condition);
  });
  return conditions;
}

Words cause_keys() {
  Words keys;
  std::ranges::transform(hazards::causes(), std::back_inserter(keys), &hazards::Cause::key);
  return keys;
}

const hazards::Cause& cause_named(std::string_view given, std::int64_t line) {
  const std::string key = replace_all(replace_all(lowercase(trim(given)), "-", "_"), " ", "_");
  const hazards::Cause* cause = hazards::find_cause(key);
  if (cause == nullptr) {
    throw Problem{line, sprint("'{}' is no hazard or asset; did you mean '{}'?",
                               printable(given.substr(0, 80)), nearest(key, cause_keys()))};
  }
  return *cause;
}

void read_stance(const Entry& entry, Stance stance, const std::string& reason, Policy& policy) {
  for_each_value(entry, [&](const Entry& value) {
    const hazards::Cause& cause = cause_named(text_of(value), value.line);
    const bool is_asset = cause.kind == hazards::Kind::asset;
    if (cause.kind == hazards::Kind::loss && stance != Stance::allow) {
      throw Problem{value.line,
                    sprint("'{}' is a change against the baseline, so it can only be allowed", cause.key)};
    }
    if (stance == (is_asset ? Stance::forbid : Stance::require)) {
      throw Problem{value.line, sprint("'{}' is {}, so it belongs under '{}'", cause.key,
                                       is_asset ? "an asset" : "a hazard", is_asset ? "require" : "forbid")};
    }
    Setting<Stance>& setting = policy.stances[cause.key];
    if (setting.value && setting.value != stance) {
      throw Problem{value.line, sprint("this rule both allows '{}' and {} it; keep one", cause.key,
                                       is_asset ? "requires" : "forbids")};
    }
    setting = {stance, value.line, reason};
  });
}

std::vector<std::int64_t> positions_of(const Entry& entry) {
  std::vector<std::int64_t> positions;
  for_each_value(entry, [&](const Entry& value) {
    positions.push_back(value.node.is_integer() ? value.node.as_integer()->get() : 0);
    if (positions.back() < 1) {
      value.expected("the place of a template argument, counted from 1, or a list of places to multiply");
    }
  });
  return positions;
}

/// A number, or a list of up to three. Empty for "none".
std::optional<Extent> extent_of(const Entry& entry, const Extent& most, std::string_view expected) {
  if (!entry.node.is_array() && !limit_of(entry, Unit::count)) {
    return std::nullopt;
  }
  Extent extent{1, 1, 1};
  std::size_t axis = 0;
  for_each_value(entry, [&](const Entry& value) {
    const double size = limit_of(value, Unit::count).value_or(0);
    if (axis == extent.size() || size < 1 || size > static_cast<double>(most[axis])) {
      value.expected(expected);
    }
    extent[axis++] = static_cast<std::int64_t>(size);
  });
  return extent;
}

std::optional<Extent> block_of(const Entry& entry) {
  constexpr std::string_view k_expected =
      "a number of threads from 1 to 1024, or a shape with so many, such as [32, 8]";
  const std::optional<Extent> block = extent_of(entry, k_largest_block_extent, k_expected);
  if (block && !is_possible_block(*block)) {
    entry.expected(k_expected);
  }
  return block;
}

std::optional<ArgumentValues> arguments_of(const Entry& entry) {
  const std::string expected = sprint(
      "a table like {{ 4 = 2048, 5 = true }}: whole numbers, by position from 1 to {}", k_last_argument);
  if (entry.lower_text() == "none") {
    return std::nullopt;
  }
  if (!entry.node.is_table()) {
    entry.expected(expected);
  }
  ArgumentValues values;
  for (const auto& [key, node] : *entry.node.as_table()) {
    const std::int64_t position = parse_integer(key.str()).value_or(0);
    if (position < 1 || position > k_last_argument || !(node.is_integer() || node.is_boolean())) {
      Entry{entry.key, node, key.source().begin.line}.expected(expected);
    }
    values[static_cast<int>(position)] = node.value<std::int64_t>().value_or(0);
  }
  return values;
}

Amount slowdown_of(const Entry& entry) {
  if (entry.lower_text() == "none") {
    return std::nullopt;
  }
  std::string suffix;
  const Amount percent = number_of(entry, suffix);
  if (!(percent >= 0 && percent <= 1e6) || suffix != "%") {
    entry.expected(R"(a share such as "10%", or "none")");
  }
  return *percent / 100;
}

void read_policy_key(const Entry& entry, const std::string& reason, Policy& policy) {
  if (const Metric* metric = find_metric(entry.key)) {
    policy.limits[metric->id] = {limit_of(entry, metric->unit), entry.line, reason};
  } else if (entry.key == "block_size") {
    policy.block_size = {block_of(entry), entry.line, reason};
  } else if (entry.key == "grid_size") {
    policy.grid_size = {
        extent_of(entry, k_largest_grid_extent,
                  "a number of blocks, or up to three such as [4096, 8]; only the first may be over 65535"),
        entry.line, reason};
  } else if (entry.key == "arguments") {
    policy.arguments = {arguments_of(entry), entry.line, reason};
  } else if (entry.key == "block_size_from_argument") {
    policy.block_size_from_argument = {positions_of(entry), entry.line, reason};
  } else if (entry.key == "forbid") {
    read_stance(entry, Stance::forbid, reason, policy);
  } else if (entry.key == "require") {
    read_stance(entry, Stance::require, reason, policy);
  } else if (entry.key == "allow") {
    read_stance(entry, Stance::allow, reason, policy);
  } else if (entry.key == "dynamic_shared_memory") {
    policy.dynamic_shared_memory = {limit_of(entry, Unit::bytes), entry.line, reason};
  } else if (entry.key == "max_slowdown") {
    policy.max_slowdown = {slowdown_of(entry), entry.line, reason};
  } else if (entry.key == "advisories") {
    policy.advisories = {level_of(entry, "allow"), entry.line, reason};
  } else if (entry.key == "severity") {
    policy.severity = {level_of(entry), entry.line, reason};
  } else if (entry.key == "ignore") {
    if (!entry.node.is_boolean()) {
      entry.expected("true or false, without quotes");
    }
    policy.ignore = {entry.node.as_boolean()->get(), entry.line, reason};
    if (policy.ignore.value == true && reason.empty()) {
      throw Problem{entry.line, "'ignore' needs a reason; add reason = \"...\" beside it"};
    }
  }
}

Rule read_rule(const toml::table& table, const Words& valid) {
  Rule rule{table.source().begin.line};
  const std::vector<Entry> entries = entries_of(table, valid);
  const auto given = std::ranges::find(entries, "reason", &Entry::key);
  const std::string reason = given == entries.end() ? "" : text_of(*given);
  for (const Entry& entry : entries) {
    if (entry.key == "name") {
      for_each_value(entry, [&](const Entry& value) { rule.names.emplace_back(text_of(value)); });
    } else if (entry.key == "symbol") {
      for_each_value(entry, [&](const Entry& value) { rule.symbols.emplace_back(trim(text_of(value))); });
    } else if (entry.key == "source") {
      for_each_value(entry, [&](const Entry& value) {
        rule.sources.push_back(replace_all(trim(text_of(value)), "\\", "/"));
      });
    } else if (entry.key == "arch") {
      rule.architectures = conditions_of(entry, k_architecture);
    } else if (entry.key == "toolkit") {
      rule.toolkits = conditions_of(entry, k_version);
    } else if (entry.key == "triton") {
      rule.triton_versions = conditions_of(entry, k_version);
    } else if (const auto* option = std::ranges::find(k_triton_options, entry.key, &TritonOption::key);
               option != std::end(k_triton_options)) {
      rule.triton_options.emplace_back(option, conditions_of(entry, k_count));
    } else {
      read_policy_key(entry, reason, rule.policy);
    }
  }
  if (rule.policy.block_size.value && rule.policy.block_size_from_argument.value) {
    throw Problem{rule.policy.block_size_from_argument.line,
                  "'block_size' and 'block_size_from_argument' both give the block size; keep one"};
  }
  return rule;
}

void read_rules(const Entry& entry, Budget& budget) {
  if (!entry.node.is_array() || !(entry.node.is_array_of_tables() || entry.node.as_array()->empty())) {
    entry.expected("a list of tables: write [[kernel]], with double brackets");
  }
  const Words valid = rule_keys();
  for (const toml::node& node : *entry.node.as_array()) {
    const Rule& rule = budget.rules.emplace_back(read_rule(*node.as_table(), valid));
    if (rule.sources.empty() && !rule.picks_beyond_source()) {
      throw Problem{rule.line, "this rule has no 'name', 'symbol', 'source', 'arch' or 'toolkit'; limits for "
                               "all kernels go under [defaults]"};
    }
  }
}

/// Calls `visit` for the metric of that name, or for all three spill metrics.
void for_each_metric(std::string_view name, const std::function<void(const Metric&)>& visit) {
  for (const Metric& metric : metrics()) {
    if (name == metric.name || name == metric.key || (name == "spills" && metric.is_spill)) {
      visit(metric);
    }
  }
}

Words metric_names(bool with_minimums) {
  Words names{"spills"};
  for (const Metric& metric : metrics()) {
    if (with_minimums || !metric.is_minimum()) {
      names.push_back(metric.name);
    }
  }
  return names;
}

Tolerance tolerance_of(const Entry& entry, Unit unit) {
  const bool percent = entry.lower_text().value_or("").ends_with('%');
  std::string suffix;
  const Amount share = number_of(entry, suffix);
  if (percent && share >= 0 && share <= 1e6 && suffix == "%") {
    return {*share, true};
  }
  return {amount_of(entry, unit, ", or a share such as \"5%\"")};
}

void read_hazard_levels(const Entry& entry, BaselinePolicy& policy) {
  if (!entry.node.is_table()) {
    policy.hazards = level_of(entry, "off");
    return;
  }
  for (const auto& [key, node] : table_of(entry)) {
    const Entry level{key.str(), node, key.source().begin.line};
    if (level.key == "default") {
      policy.hazards = level_of(level, "off");
    } else {
      policy.hazards_by_cause[cause_named(level.key, level.line).key] = level_of(level, "off");
    }
  }
}

void read_baseline_key(const Entry& entry, const fs::path& folder, BaselinePolicy& policy) {
  if (entry.key == "file") {
    policy.file = (folder / text_of(entry)).lexically_normal();
  } else if (entry.key == "hazards") {
    read_hazard_levels(entry, policy);
  } else if (entry.key == "missing") {
    policy.missing = level_of(entry);
  } else if (entry.key == "registers" &&
             (entry.node.is_number() || entry.lower_text().value_or("").ends_with('%'))) {
    policy.registers = BaselinePolicy::Registers::any;
    policy.tolerance[MetricId::registers] = tolerance_of(entry, Unit::count);
  } else if (entry.key == "registers") {
    const Words choices{"any", "step", "occupancy", "costly"};
    if (std::ranges::count(choices, entry.lower_text().value_or("")) == 0) {
      entry.expected(
          R"("costly", "any", "step", "occupancy", a number of registers, or a share such as "5%")");
    }
    policy.registers = static_cast<BaselinePolicy::Registers>(choice_of(entry, choices));
  } else if (entry.key == "excuse") {
    policy.excuse = {};
    for_each_value(entry, [&](const Entry& value) {
      const std::string name = lowercase(trim(text_of(value)));
      if (name != "spills" && find_metric(name) == nullptr) {
        throw Problem{value.line, sprint("cannot excuse '{}'; did you mean '{}'?", printable(name),
                                         nearest(name, metric_names(true)))};
      }
      for_each_metric(name, [&](const Metric& metric) { policy.excuse[metric.id] = true; });
    });
  } else {
    for (const Entry& value : entries_of(table_of(entry), metric_names(false))) {
      for_each_metric(value.key, [&](const Metric& metric) {
        policy.tolerance[metric.id] = tolerance_of(value, metric.unit);
      });
    }
  }
}

void read_document(const toml::table& document, Budget& budget) {
  // First, because a file for a newer version is likely to have keys that this one does not know.
  if (const toml::node* node = document.get("requires")) {
    const Entry entry{"requires", *node, node->source().begin.line};
    const std::string wanted = text_of(entry);
    const auto condition =
        Condition::parse(is_digit(trim(wanted)[0]) ? ">=" + wanted : wanted, Condition::Kind::version);
    if (!condition) {
      entry.expected("a version such as \">=0.1\"");
    }
    if (!condition->holds(tool_version())) {
      throw Problem{entry.line, sprint("this budget requires kernel-budget {}, and this is {}; upgrade it",
                                       wanted, tool_version())};
    }
  }
  for (const Entry& entry : entries_of(document, top_level_keys())) {
    if (entry.key == "unmeasured") {
      budget.unmeasured = level_of(entry, "allow");
    } else if (entry.key == "debug_builds") {
      budget.check_debug_builds = choice_of(entry, {"skip", "check"}) == 1;
    } else if (entry.key == "defaults") {
      budget.defaults = read_rule(table_of(entry), defaults_keys()).policy;
    } else if (entry.key == "kernel") {
      read_rules(entry, budget);
    } else if (entry.key == "baseline") {
      budget.baseline.declared = true;
      for (const Entry& key : entries_of(table_of(entry), baseline_keys())) {
        read_baseline_key(key, budget.path.parent_path(), budget.baseline);
      }
    }
  }
}

/// toml++ limits the nesting of values but not of dotted keys, which would overflow its stack.
void refuse_deep_keys(std::string_view text) {
  for (const std::string_view line : split(text, '\n')) {
    if (std::ranges::count(line, '.') > k_max_dots_in_line) {
      throw Problem{
          1 + std::count(text.data(), line.data(), '\n'),
          sprint("more than {} dots in one line; split a long list over several", k_max_dots_in_line)};
    }
  }
}

std::string_view syntax_hint(std::string_view text, std::int64_t line) {
  for (; line > 1; --line) {
    text.remove_prefix(text.find('\n') + 1);
  }
  text = text.substr(0, text.find('\n'));
  if (contains(text, "“") || contains(text, "”") || contains(text, "‘") || contains(text, "’")) {
    return "use straight quotes, not curly ones";
  }
  if (contains(text, k_no_break_space)) {
    return "this line has a no-break space; type an ordinary one";
  }
  return contains(text, "\\") ? "put text with a backslash in single quotes"
                              : "a line is a [table], key = number, key = \"text\" or a # comment";
}

} // namespace

Budget parse_budget(std::string_view text, const fs::path& path) {
  Budget budget{.path = path, .baseline = {.file = path.parent_path() / k_baseline_name}};
  require_utf8(text, path.native());
  try {
    refuse_deep_keys(text);
    read_document(toml::parse(text), budget);
  } catch (const toml::parse_error& error) {
    const std::int64_t line = error.source().begin.line;
    throw Error("{}:{}: not valid TOML ({}); {}", display_path(path), line, printable(error.description()),
                syntax_hint(text, line));
  } catch (const Problem& problem) {
    throw Error("{}:{}: {}", display_path(path), problem.line, problem.text);
  }
  return budget;
}

Budget read_budget(const fs::path& path) {
  return parse_budget(read_file(path, k_max_budget_bytes), path);
}

Figure parse_size(std::string_view text) {
  return size_in(text);
}

fs::path find_budget_above(fs::path folder) {
  for (; !is_file(folder / k_budget_name); folder = folder.parent_path()) {
    if (folder == folder.parent_path()) {
      return {};
    }
  }
  return folder / k_budget_name;
}

Words top_level_keys() {
  return {"requires", "unmeasured", "debug_builds", "defaults", "kernel", "baseline"};
}

Words defaults_keys() {
  Words keys;
  for (const Metric& metric : metrics()) {
    keys.push_back(metric.key);
  }
  keys.insert(keys.end(),
              {"block_size", "block_size_from_argument", "grid_size", "arguments", "dynamic_shared_memory",
               "forbid", "require", "allow", "max_slowdown", "advisories", "severity", "reason", "ignore"});
  return keys;
}

Words rule_keys() {
  Words keys = defaults_keys();
  keys.insert(keys.end(), {"name", "symbol", "source", "arch", "toolkit", "triton"});
  std::ranges::transform(k_triton_options, std::back_inserter(keys), &TritonOption::key);
  return keys;
}

Words baseline_keys() {
  return {"file", "registers", "hazards", "excuse", "missing", "tolerance"};
}

} // namespace kb
