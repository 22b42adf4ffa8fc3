#include "budget/budget_file.hpp"
#include "model/name.hpp"
#include "model/version.hpp"
#include "report/digest.hpp"
#include "report/formats.hpp"
#include "sys/hash.hpp"
#include "sys/json.hpp"
#include "sys/text.hpp"

#include <algorithm>
#include <map>
#include <set>

// SARIF 2.1.0. Section numbers are those of the OASIS standard.

namespace kb {

namespace {

/// GitHub refuses a run with more.
constexpr std::size_t k_max_results = 25000;

struct RuleText {
  std::string_view problem;
  std::string_view remedy;
};

RuleText rule_text(Finding::Kind kind) {
  using enum Finding::Kind;
  constexpr std::string_view k_accept =
      "If the change is intended, run `kernel-budget baseline accept BUILD_DIR`.";
  switch (kind) {
  case budget:
    return {"A kernel is over its budget",
            "Run `kernel-budget explain` on it, or give it a rule with a higher limit and a reason."};
  case regression:
    return {"A kernel is worse than the baseline", k_accept};
  case ambiguous:
    return {"A kernel is worse than a baseline row that it may be", k_accept};
  case launch:
    return {"A kernel cannot launch as the budget declares", "Launch smaller blocks, or use less in each."};
  case advisory:
    return {"ptxas has a performance advisory",
            "Follow the advisory, accept it, or set `advisories` for the kernel."};
  case hazard:
    return {"A kernel does something slow, or has lost something fast", k_accept};
  case unmatched:
    return {"A rule matches no kernel", "Fix or remove the rule; for part of a build, use --partial."};
  case unmeasured:
    return {"A figure is unknown", "The message says what would make it known."};
  case no_record:
    return {"An object was built without kernel-budget", "Build it again through kernel-budget."};
  case no_baseline:
    return {"The baseline has no rows for this build", k_accept};
  case not_compared:
    return {"A kernel could not be compared with the baseline",
            "The message gives the reason and its remedy."};
  case no_kernels:
    break;
  }
  return {"There are no kernels to check", "Give a build that ran through kernel-budget, a binary or a log."};
}

/// "budget/registers", "launch"
std::string rule_id(const Finding& finding) {
  return finding.topic().empty() ? std::string(finding.kind_name())
                                 : sprint("{}/{}", finding.kind_name(), finding.topic());
}

/// Braces would be placeholders (3.11.5), and "[a](b)" a link (3.11.6).
std::string message_string(std::string_view text) {
  std::string result = replace_all(replace_all(text, "{", "{{"), "}", "}}");
  return contains(result, "](")
             ? replace_all(replace_all(replace_all(result, "\\", "\\\\"), "[", "\\["), "]", "\\]")
             : result;
}

std::string uri_of(std::string_view path) {
  std::string uri;
  for (const char c : path) {
    uri += is_word(c) || contains("-./~", {&c, 1}) ? std::string(1, c)
                                                   : sprint("%{:02X}", static_cast<unsigned char>(c));
  }
  return uri;
}

std::string without_figures(std::string_view message) {
  std::string words;
  for (const std::string_view word : split(message, ' ')) {
    words += is_digit(word[0]) ? "#" : word;
  }
  return words;
}

/// What tells a finding from the others, without a line, a figure or the toolkit's version.
std::string finding_key(const Finding& finding) {
  using enum Finding::Kind;
  const Kernel* kernel = finding.kernel;
  const std::string subject = kernel == nullptr ? finding.place.file : kernel_id(*kernel) + kernel->variant;
  std::string detail;
  if (finding.kind == unmatched || finding.kind == no_baseline) {
    detail = finding.message;
  } else if (finding.kind == advisory || kernel == nullptr) {
    detail = without_figures(finding.message);
  }
  return sprint("{}\n{}\n{}\n{}", rule_id(finding), subject, finding.arch, detail);
}

void write_text(JsonWriter& json, std::string_view key, std::string_view text) {
  json.key(key).begin_object().key("text").text(text).end_object();
}

void write_physical_location(JsonWriter& json, const Location& place) {
  json.key("physicalLocation").begin_object().key("artifactLocation").begin_object();
  json.key("uri").text(uri_of(place.file)).key("uriBaseId").text("%SRCROOT%").end_object();
  // Code scanning shows no result without a line.
  json.key("region").begin_object().key("startLine").number(std::max<std::int64_t>(place.line, 1));
  json.end_object().end_object();
}

void write_locations(JsonWriter& json, const Location& place, const Finding& finding,
                     const Context& context) {
  json.key("locations").begin_array().begin_object();
  // GitHub refuses a whole upload over one result with no file.
  write_physical_location(json, place.file.empty() ? Location{std::string(k_budget_name)} : place);
  if (finding.kernel != nullptr) {
    json.key("logicalLocations").begin_array().begin_object().key("kind").text("function");
    json.key("fullyQualifiedName")
        .text(finding.kernel->name)
        .key("decoratedName")
        .text(finding.kernel->symbol);
    json.end_object().end_array();
  }
  json.end_object().end_array();
  const std::string budget = repository_path(context.budget.filename().native(), context);
  if (finding.rule_line != 0 && !budget.empty()) {
    write_physical_location(json.key("relatedLocations").begin_array().begin_object(),
                            {budget, finding.rule_line});
    write_text(json, "message", "set here");
    json.end_object().end_array();
  }
}

void write_result(JsonWriter& json, const Finding& finding, const std::string& fingerprint,
                  const Context& context) {
  const Location place = repository_place(finding, context);
  std::vector<std::string> lines = finding_details(finding, context);
  lines.insert(lines.begin(), message_at(place, finding, context));
  json.new_line().begin_object().key("ruleId").text(rule_id(finding));
  json.key("level").text(finding.is_error ? "error" : "warning");
  write_text(json, "message", message_string(join(lines, "\n")));
  write_locations(json, place, finding, context);
  json.key("partialFingerprints").begin_object().key("kernelBudget/v1").text(fingerprint).end_object();
  json.key("properties").begin_object().key("arch").text_or_null(finding.arch);
  json.key("value").number(finding.value).key("limit").number(finding.limit).end_object().end_object();
}

void write_invocation(JsonWriter& json, const Verdict& verdict) {
  json.key("invocations").begin_array().begin_object();
  json.key("executionSuccessful").boolean(verdict.outcome() != Outcome::could_not_tell);
  if (const std::size_t count = verdict.findings.size(); count > k_max_results) {
    json.key("toolExecutionNotifications").begin_array().begin_object().key("level").text("warning");
    write_text(
        json, "message",
        sprint("These are the worst {} of {} results; --format json has them all.", k_max_results, count));
    json.end_object().end_array();
  }
  json.end_object().end_array();
}

void write_tool(JsonWriter& json, const std::set<const Finding*>& findings) {
  std::map<std::string, const Finding*> rules;
  for (const Finding* finding : findings) {
    rules.emplace(rule_id(*finding), finding);
  }
  json.key("tool").begin_object().key("driver").begin_object().key("name").text("kernel-budget");
  json.key("semanticVersion").text(tool_version()).key("rules").begin_array();
  for (const auto& [id, finding] : rules) {
    const auto [problem, remedy] = rule_text(finding->kind);
    const Metric* metric = finding->metric;
    json.new_line().begin_object().key("id").text(id);
    write_text(json, "shortDescription",
               finding->topic().empty() ? std::string(problem)
                                        : sprint("{}: {}", problem, replace_all(finding->topic(), "_", " ")));
    write_text(json, "fullDescription",
               trim(sprint("{}. {}", problem, metric == nullptr ? "" : metric->help)));
    write_text(json, "help",
               finding->cause == nullptr ? std::string(remedy)
                                         : sprint("The usual cure: {}. {}", finding->cause->cure, remedy));
    json.end_object();
  }
  json.end_array().end_object().end_object();
}

} // namespace

std::string render_sarif(const View& view) {
  JsonWriter json;
  json.begin_object().key("$schema").text(
      "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json");
  json.key("version").text("2.1.0").key("runs").begin_array().begin_object();
  std::vector<const Finding*> worst = worst_first(view.verdict);
  worst.resize(std::min(worst.size(), k_max_results));
  const std::set<const Finding*> kept(worst.begin(), worst.end());
  write_tool(json, kept);
  write_invocation(json, view.verdict);
  json.key("properties").begin_object().key("summary").text(view.verdict.summary.text()).end_object();
  json.key("results").begin_array();
  // In the verdict's order, which no figure moves, as equal keys are numbered.
  std::map<std::string, int> occurrences;
  for (const Finding& finding : view.verdict.findings) {
    const std::string hash = hash_hex(finding_key(finding));
    const std::string fingerprint = sprint("{}:{}", hash, ++occurrences[hash]);
    if (kept.contains(&finding)) {
      write_result(json, finding, fingerprint, view.context);
    }
  }
  return json.new_line().end_array().end_object().end_array().end_object().take();
}

} // namespace kb
