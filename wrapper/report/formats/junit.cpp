#include "report/digest.hpp"
#include "report/formats.hpp"
#include "sys/text.hpp"

#include <algorithm>
#include <map>

// JUnit XML as GitLab and Jenkins read it: a test case for each kernel and architecture, and one for each
// finding that is about no kernel.

namespace kb {

namespace {

using Findings = std::vector<const Finding*>;

class Suite {
public:
  explicit Suite(const Context& context) : m_context(context) {}

  /// `skipped` is the reason, if it was not checked.
  void add(const std::string& source, std::string name, const Findings& findings, std::string_view skipped) {
    // Jenkins takes all before the last dot for a package, and would show every class as "cu".
    const std::string group = source.empty() ? "kernel-budget" : replace_all(source, ".", "_");
    // GitLab keeps only one of the cases that share a name.
    if (const int count = ++m_names[group + '\n' + name]; count > 1) {
      name += sprint(" #{}", count);
    }
    const std::string file = repository_path(source, m_context);
    std::string body = outcome(findings);
    if (!skipped.empty()) {
      body.insert(0, sprint("<skipped message=\"{}\"/>", markup_text(skipped)));
      ++m_skipped;
    }
    m_cases += sprint("    <testcase classname=\"{}\" name=\"{}\"{}>{}</testcase>\n", markup_text(group),
                      markup_text(name), file.empty() ? "" : sprint(" file=\"{}\"", markup_text(file)), body);
    ++m_tests;
  }

  std::string document(std::string_view summary) const {
    return sprint(
        R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuites {0}>
  <testsuite {0} skipped="{1}">
{2}    <system-out>{3}</system-out>
  </testsuite>
</testsuites>
)",
        sprint(R"(name="kernel-budget" tests="{}" failures="{}" errors="{}")", m_tests, m_failures, m_errors),
        m_skipped, m_cases, markup_text(summary));
  }

private:
  std::string outcome(const Findings& findings) {
    std::string text;
    for (const Finding* finding : findings) {
      const std::string place = place_text(finding->place);
      text += markup_text(sprint("{}{}{}: {}", place, place.empty() ? "" : ": ",
                                 finding->is_error ? "error" : "warning", finding->message)) +
              "\n";
      for (const std::string& line : finding_details(*finding, m_context)) {
        text += sprint("  {}\n", markup_text(line));
      }
    }
    if (findings.empty() || !findings[0]->is_error) {
      return text.empty() ? "" : sprint("<system-out>{}</system-out>", text);
    }
    const Finding& worst = *findings[0];
    ++(worst.is_violation() ? m_failures : m_errors);
    return sprint(R"(<{0} type="{1}" message="{2}">{3}</{0}>)", worst.is_violation() ? "failure" : "error",
                  worst.kind_name(), markup_text(worst.message), text);
  }

  const Context& m_context;
  std::string m_cases;
  std::map<std::string, int> m_names;
  std::int64_t m_tests = 0;
  std::int64_t m_failures = 0;
  std::int64_t m_errors = 0;
  std::int64_t m_skipped = 0;
};

std::string why_skipped(const Assessment& assessment, const Findings& findings, const Context& context) {
  if (context.budget.empty()) {
    return findings.empty() ? "there is no budget" : "";
  }
  if (assessment.status == Assessment::Status::ignored) {
    return "ignored: " + assessment.policy->ignore.reason;
  }
  return assessment.status == Assessment::Status::skipped ? "a debug build" : "";
}

} // namespace

std::string render_junit(const View& view) {
  std::map<const Kernel*, Findings> by_kernel;
  for (const Finding* finding : worst_first(view.verdict)) {
    by_kernel[finding->kernel].push_back(finding);
  }
  Suite suite(view.context);
  for (const Finding* finding : by_kernel[nullptr]) {
    suite.add(finding->place.file, finding->message, {finding}, finding->is_error ? "" : finding->message);
  }
  for (const std::size_t i : view.order) {
    const Kernel& kernel = view.measurements.kernels[i];
    if (const Findings& findings = by_kernel[&kernel]; !kernel.is_function || !findings.empty()) {
      const std::string build = sprint("{} {}", kernel.arch, kernel.variant);
      suite.add(kernel.source,
                trim(build).empty() ? kernel.name : sprint("{} [{}]", kernel.name, trim(build)), findings,
                why_skipped(view.verdict.assessments[i], findings, view.context));
    }
  }
  return suite.document(view.verdict.summary.text());
}

} // namespace kb
