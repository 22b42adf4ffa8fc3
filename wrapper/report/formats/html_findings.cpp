#include "report/formats/html_findings.hpp"

#include "report/digest.hpp"
#include "report/next_step.hpp"

#include <unordered_set>

namespace kb {

namespace {

void write_next_steps(JsonWriter& json, const std::vector<NextStep>& steps) {
  json.begin_array();
  for (const NextStep& step : steps) {
    json.begin_object().key("text").text(step.words).key("command").text(step.command).end_object();
  }
  json.end_array();
}

} // namespace

HtmlFindings::HtmlFindings(const View& view, HtmlParts& parts,
                           const std::unordered_map<const Kernel*, std::size_t>& row_numbers)
    : m_context(view.context), m_parts(parts), m_row_numbers(row_numbers),
      m_worst_first(worst_first(view.verdict)) {
  for (const Finding* finding : m_worst_first) {
    m_by_kernel[finding->kernel].push_back(finding);
  }
}

std::span<const Finding* const> HtmlFindings::about(const Kernel& kernel) const {
  const auto own = m_by_kernel.find(&kernel);
  return own == m_by_kernel.end() ? std::span<const Finding* const>() : own->second;
}

void HtmlFindings::write_of(JsonWriter& json, const Kernel& kernel) {
  json.begin_array();
  if (const auto own = m_by_kernel.find(&kernel); own != m_by_kernel.end()) {
    for (const FindingGroup& group : fold_findings(own->second, false)) {
      write_group(json, group);
    }
  }
  json.end_array();
}

std::vector<std::string> HtmlFindings::of_all_subjects() {
  std::vector<std::string> subjects;
  for (const FindingGroup& group : fold_findings(m_worst_first, false)) {
    subjects.push_back(json_of([&](JsonWriter& json) { write_group(json, group); }));
  }
  return subjects;
}

void HtmlFindings::write_group(JsonWriter& json, const FindingGroup& group) {
  json.begin_object().key("messages").begin_array();
  for (const FoldedFinding& message : group.messages) {
    json.number(m_parts.add([&](JsonWriter& part) { write_message(part, message); }));
  }
  const std::vector<NextStep> steps = next_steps(group.findings, m_context);
  json.end_array().key("steps").number(m_parts.add([&](JsonWriter& part) { write_next_steps(part, steps); }));
  write_rows(json.key("rows"), group);
  json.end_object();
}

void HtmlFindings::write_message(JsonWriter& json, const FoldedFinding& message) {
  const Finding& finding = message.shown;
  const auto row = m_row_numbers.find(finding.kernel);
  json.begin_object().key("severity").text(finding.is_error ? "error" : "warning");
  json.key("text").text(finding.message).key("place").text(place_text(finding.place));
  json.key("row").number(row == m_row_numbers.end() ? Amount() : row->second);
  json.key("details").begin_array();
  for (const auto& lines : {finding_details(finding, m_context), message.rest}) {
    for (const std::string& line : lines) {
      json.number(m_parts.add_text(line));
    }
  }
  json.end_array().end_object();
}

/// Each entry of the group once, worst first.
void HtmlFindings::write_rows(JsonWriter& json, const FindingGroup& group) const {
  std::unordered_set<const Kernel*> written;
  json.begin_array();
  for (const Finding* finding : group.findings) {
    const auto row = m_row_numbers.find(finding->kernel);
    if (row != m_row_numbers.end() && written.insert(finding->kernel).second) {
      json.number(row->second);
    }
  }
  json.end_array();
}

} // namespace kb
