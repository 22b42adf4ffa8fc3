#include "report/digest.hpp"
#include "report/formats.hpp"
#include "report/formats/junit_document.hpp"
#include "sys/text.hpp"

#include <algorithm>
#include <map>

// JUnit XML: a test case for each kernel and architecture, and one for each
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
    const std::string skip = skipped.empty() ? "" : m_document.skip(skipped);
    m_document.add(group, std::move(name), repository_path(source, m_context), skip + outcome(findings));
  }

  std::string document(std::string_view summary) const { return m_document.text(summary); }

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
    return m_document.fault(worst.is_violation(), worst.kind_name(), worst.message, text);
  }

  const Context& m_context;
  JunitDocument m_document;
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
