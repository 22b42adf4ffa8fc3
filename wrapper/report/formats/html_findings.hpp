#pragma once

#include "report/folding.hpp"
#include "report/formats/html_parts.hpp"
#include "report/view.hpp"

namespace kb {

/// Writes findings as the terminal folds them: the messages about one subject, then its next steps.
class HtmlFindings {
public:
  /// `row_numbers` says where each listed kernel is among the page's rows. All three must outlive it.
  HtmlFindings(const View& view, HtmlParts& parts,
               const std::unordered_map<const Kernel*, std::size_t>& row_numbers);

  /// Worst first.
  std::span<const Finding* const> about(const Kernel& kernel) const;

  /// A list of what was found in one entry; it is empty if nothing was.
  void write_of(JsonWriter& json, const Kernel& kernel);

  /// What was found in each kernel or template, worst first, as JSON values.
  std::vector<std::string> of_all_subjects();

private:
  void write_group(JsonWriter& json, const FindingGroup& group);
  void write_message(JsonWriter& json, const FoldedFinding& message);
  void write_rows(JsonWriter& json, const FindingGroup& group) const;

  const Context& m_context;
  HtmlParts& m_parts;
  const std::unordered_map<const Kernel*, std::size_t>& m_row_numbers;
  const std::vector<const Finding*> m_worst_first;
  std::unordered_map<const Kernel*, std::vector<const Finding*>> m_by_kernel;
};

} // namespace kb
