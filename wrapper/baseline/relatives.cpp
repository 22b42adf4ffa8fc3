#include "baseline/relatives.hpp"

#include "baseline/hazard_changes.hpp"
#include "baseline/signature.hpp"

namespace kb {

namespace {

/// Far worse is at least twice as much, and more by this margin. Shared memory is left out: it follows the
/// size of a tile, which is what instances are meant to differ in.
constexpr std::pair<MetricId, double> k_margins[] = {
    {MetricId::spill_bytes, 16}, {MetricId::stack, 64}, {MetricId::registers, 24}};

void add_relative(const BaselineRow& row, Relatives& relatives) {
  for (const HazardSummary& summary : known_summaries(row.hazards)) {
    for (const HazardSummary::Entry& entry : summary.entries) {
      relatives.faults.insert(entry.cause);
    }
  }
  if (row.advisories) {
    relatives.faults.insert(row.advisories->begin(), row.advisories->end());
  }
  for (const Metric& metric : metrics()) {
    const BaselineRow*& largest = relatives.largest[metric.id];
    if (largest == nullptr || row.figures[metric.id].value > largest->figures[metric.id].value) {
      largest = &row;
    }
  }
}

} // namespace

std::string_view template_of(const BaselineRow& row) {
  const std::string_view base = signature_of(row.name).base;
  return base.substr(0, base.find('#'));
}

RelativesByTemplate relatives_among(const Rows& rows) {
  RelativesByTemplate all;
  for (const BaselineRow* row : rows) {
    std::shared_ptr<Relatives>& relatives = all[template_of(*row)];
    relatives = relatives ? relatives : std::make_shared<Relatives>();
    add_relative(*row, *relatives);
  }
  return all;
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
