#include "baseline/relatives.hpp"

#include "baseline/hazard_changes.hpp"
#include "baseline/signature.hpp"

namespace kb {

namespace {

/// Far worse is at least twice as much, and more by this margin. Shared memory is left out: it follows the
/// size of a tile, which is what instances are meant to differ in.
constexpr std::pair<MetricId, double> k_margins[] = {
    {MetricId::spill_bytes, 16}, {MetricId::stack, 64}, {MetricId::registers, 24}};

Relatives summarise(const Rows& rows) {
  Relatives relatives;
  for (const BaselineRow* row : rows) {
    for (const HazardSummary& summary : current_summaries(row->hazards)) {
      for (const HazardSummary::Entry& entry : summary.entries) {
        relatives.faults.insert(entry.cause);
      }
    }
    if (row->advisories) {
      relatives.faults.insert(row->advisories->begin(), row->advisories->end());
    }
    for (const Metric& metric : metrics()) {
      const BaselineRow*& largest = relatives.largest[metric.id];
      if (largest == nullptr || row->figures[metric.id].value > largest->figures[metric.id].value) {
        largest = row;
      }
    }
  }
  return relatives;
}

/// The name before the template arguments, and before the number of a namesake in a folder.
std::string_view template_of(const BaselineRow& row) {
  const std::string_view base = signature_of(row.name).base;
  return base.substr(0, base.find('#'));
}

} // namespace

RelativesIndex::RelativesIndex(const Rows& rows) {
  for (const BaselineRow* row : rows) {
    m_templates[template_of(*row)].rows.push_back(row);
  }
}

std::shared_ptr<const Relatives> RelativesIndex::of(const BaselineRow& row) {
  Family& family = m_templates[template_of(row)];
  if (!family.rows.empty() && !family.summary) {
    family.summary = std::make_shared<Relatives>(summarise(family.rows));
  }
  return family.summary;
}

const Metric* outlying_figure(const Relatives& relatives, const BaselineRow& row) {
  if (row.is_function || signature_of(row.name).arguments.empty()) {
    return nullptr;
  }
  for (const auto& [id, margin] : k_margins) {
    const Amount most = relatives.largest[id]->figures[id].exact();
    if (most && relatives.largest[id]->provisional == row.provisional &&
        row.figures[id].value >= std::max(2 * *most, *most + margin)) {
      return &metric(id);
    }
  }
  return nullptr;
}

} // namespace kb
