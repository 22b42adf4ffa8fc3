#include "budget/budget_file.hpp"

#include "sys/error.hpp"

#define TOML_ENABLE_FORMATTERS 0
#include <toml++/toml.h>

#include <algorithm>
#include <charconv>
#include <cmath>

namespace kb {

namespace {

using Words = std::vector<std::string_view>;

constexpr std::ptrdiff_t k_max_dots_in_line = 1024;
constexpr std::string_view k_no_break_space = "\xC2\xA0"; // It comes with text pasted from a web page.

/// A problem at a line of the file; parse_budget() adds the file's name.
struct Problem {
  std::int64_t line;
  std::string text;
};

/// A key and its value.
struct Entry {
  std::string_view key;
  const toml::node& node;
  std::int64_t line;

  [[noreturn]] void expected(std::string_view what) const {
    throw Problem{line, sprint("'{}' should be {}", key, what)};
  }
  std::optional<std::string> lower_text() const {
    return node.is_string()
               ? std::optional(lowercase(trim(replace_all(node.as_string()->get(), k_no_break_space, " "))))
               : std::nullopt;
  }
};

std::string quoted_list(const Words& words) {
  std::string text;
  for (const std::string_view& word : words) {
    text += sprint("{}\"{}\"", text.empty() ? "" : &word == &words.back() ? " or " : ", ", word);
  }
  return text;
}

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

const toml::table& table_of(const Entry& entry) {
  if (!entry.node.is_table()) {
    entry.expected(entry.key == "tolerance" ? "a table, such as { stack = 16 }"
                                            : sprint("a table: write [{}]", entry.key));
  }
  return *entry.node.as_table();
}

std::string text_of(const Entry& entry) {
  if (!entry.node.is_string() || trim(entry.node.as_string()->get()).empty()) {
    entry.expected("a string in quotes, and not an empty one");
  }
  return entry.node.as_string()->get();
}

/// One value, or each of a list.
void for_each_value(const Entry& entry, const std::function<void(const Entry&)>& visit) {
  if (!entry.node.is_array()) {
    visit(entry);
    return;
  }
  if (entry.node.as_array()->empty() && entry.key != "excuse") {
    entry.expected("a list with at least one entry");
  }
  for (const toml::node& node : *entry.node.as_array()) {
    visit({entry.key, node, node.source().begin.line});
  }
}

std::size_t choice_of(const Entry& entry, const Words& choices) {
  const auto found = std::ranges::find(choices, entry.lower_text().value_or(""));
  if (found == choices.end()) {
    entry.expected(quoted_list(choices));
  }
  return static_cast<std::size_t>(found - choices.begin());
}

Level level_of(const Entry& entry, bool may_allow) {
  const auto text = entry.lower_text();
  if (text == "warn" || text == "warning") {
    return Level::warn;
  }
  const std::string_view warn = entry.key == "severity" ? "warning" : "warn";
  return choice_of(entry, may_allow ? Words{"error", warn, "allow"} : Words{"error", warn}) == 0
             ? Level::error
             : Level::allow;
}

/// A number, and the `suffix` after it.
Amount leading_number(const std::string& text, std::string& suffix) {
  double value = 0;
  const auto [end, error] =
      std::from_chars(text.data(), text.data() + text.size(), value, std::chars_format::fixed);
  suffix = trim(end);
  return error == std::errc{} ? Amount(value) : Amount();
}

Amount number_of(const Entry& entry, std::string& suffix) {
  if (const auto text = entry.lower_text()) {
    return leading_number(*text, suffix);
  }
  return entry.node.is_number() ? entry.node.value<double>() : Amount();
}

bool is_whole(double value) {
  return value >= 0 && value <= static_cast<double>(k_max_figure) && value == std::floor(value);
}

/// Sizes are binary whether written KiB or KB, as in NVIDIA's manuals.
Amount bytes_in(std::string_view unit) {
  if (unit.empty() || unit == "b" || unit == "byte" || unit == "bytes") {
    return 1;
  }
  const bool known = unit.size() == 1 || unit.substr(1) == "b" || unit.substr(1) == "ib";
  return known && unit[0] == 'k' ? Amount(1024) : known && unit[0] == 'm' ? Amount(1024 * 1024) : Amount();
}

double amount_of(const Entry& entry, Unit unit, std::string_view alternative) {
  std::string suffix;
  const Amount number = number_of(entry, suffix);
  const Amount factor = unit == Unit::bytes ? bytes_in(suffix) : Amount(1);
  const double value = number && factor ? *number * *factor : -1;
  if (unit == Unit::percent && !(value >= 0 && value <= 100 && (suffix.empty() || suffix == "%"))) {
    entry.expected(sprint("a number of per cent, from 0 to 100{}", alternative));
  }
  if (unit == Unit::percent && value > 0 && value < 1) {
    entry.expected(sprint("in per cent: write {} rather than {}", value * 100, value));
  }
  const bool whole = is_whole(value);
  if (unit == Unit::bytes && !whole) {
    entry.expected(sprint("a whole number of bytes, or a size such as \"32 KiB\"{}", alternative));
  }
  if (unit == Unit::count && (!whole || entry.node.is_string())) {
    entry.expected(sprint("a whole number of zero or more, without quotes{}", alternative));
  }
  return value;
}

Amount limit_of(const Entry& entry, Unit unit) {
  return entry.lower_text() == "none" ? Amount() : amount_of(entry, unit, ", or \"none\"");
}

Condition condition_of(const Entry& entry, Condition::Kind kind) {
  const bool is_arch = kind == Condition::Kind::architecture;
  const std::string text = entry.node.is_integer() ? std::to_string(entry.node.as_integer()->get())
                                                   : entry.lower_text().value_or("");
  const auto condition = Condition::parse(text, kind);
  // A kernel's toolkit is known only to its minor version.
  if (!condition || condition->precision() > 2) {
    entry.expected(is_arch ? R"(like "sm_90", ">=sm_80" or ["sm_80", "sm_90a"])"
                           : R"(a version in quotes, with at most two parts, like "12.8" or ">=12.8")");
  }
  return *condition;
}

void read_policy_key(const Entry& entry, const std::string& reason, Policy& policy) {
  if (const Metric* metric = find_metric(entry.key)) {
    policy.limits[metric->id] = {limit_of(entry, metric->unit), entry.line, reason};
  } else if (entry.key == "block_size") {
    policy.block_size = {limit_of(entry, Unit::count), entry.line, reason};
    if (policy.block_size.value == 0 || policy.block_size.value > 1024) {
      entry.expected("a number of threads from 1 to 1024");
    }
  } else if (entry.key == "dynamic_shared_memory") {
    policy.dynamic_shared_memory = {limit_of(entry, Unit::bytes), entry.line, reason};
  } else if (entry.key == "advisories") {
    policy.advisories = {level_of(entry, true), entry.line, reason};
  } else if (entry.key == "severity") {
    policy.severity = {level_of(entry, false), entry.line, reason};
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
      for_each_value(entry, [&](const Entry& value) {
        rule.architectures.push_back(condition_of(value, Condition::Kind::architecture));
      });
    } else if (entry.key == "toolkit") {
      for_each_value(entry, [&](const Entry& value) {
        rule.toolkits.push_back(condition_of(value, Condition::Kind::version));
      });
    } else {
      read_policy_key(entry, reason, rule.policy);
    }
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
    if (rule.names.size() + rule.symbols.size() + rule.sources.size() + rule.architectures.size() +
            rule.toolkits.size() ==
        0) {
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

void read_baseline_key(const Entry& entry, const fs::path& folder, BaselinePolicy& policy) {
  if (entry.key == "file") {
    policy.file = (folder / text_of(entry)).lexically_normal();
  } else if (entry.key == "missing") {
    policy.missing = level_of(entry, false);
  } else if (entry.key == "registers" &&
             (entry.node.is_number() || entry.lower_text().value_or("").ends_with('%'))) {
    policy.tolerance[MetricId::registers] = tolerance_of(entry, Unit::count);
  } else if (entry.key == "registers") {
    const Words choices{"any", "step", "occupancy"};
    if (std::ranges::count(choices, entry.lower_text().value_or("")) == 0) {
      entry.expected(R"("any", "step", "occupancy", a number of registers, or a share such as "5%")");
    }
    policy.registers = static_cast<BaselinePolicy::Registers>(choice_of(entry, choices));
  } else if (entry.key == "excuse") {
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
      budget.unmeasured = level_of(entry, true);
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
  std::string unit;
  const Amount number = leading_number(lowercase(trim(text)), unit);
  const Amount factor = bytes_in(unit);
  return number && factor && is_whole(*number * *factor) ? Figure(*number * *factor) : Figure();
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
              {"block_size", "dynamic_shared_memory", "advisories", "severity", "reason", "ignore"});
  return keys;
}

Words rule_keys() {
  Words keys = defaults_keys();
  keys.insert(keys.end(), {"name", "symbol", "source", "arch", "toolkit"});
  return keys;
}

Words baseline_keys() {
  return {"file", "registers", "excuse", "missing", "tolerance"};
}

} // namespace kb
