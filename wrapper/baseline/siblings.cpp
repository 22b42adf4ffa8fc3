#include "baseline/siblings.hpp"

#include "baseline/signature.hpp"
#include "sys/text.hpp"

#include <array>
#include <unordered_map>

namespace kb {

namespace {

/// Far worse is at least twice as much, and more by this margin. Shared memory is left out: it follows the
/// size of a tile, which is what instances are meant to differ in.
struct Margin {
  MetricId metric;
  double amount;
};
constexpr std::array<Margin, 3> k_margins{
    {{MetricId::spill_bytes, 16}, {MetricId::stack, 64}, {MetricId::registers, 24}}};

/// For each margin, the instance with the most.
using Largest = std::array<const BaselineRow*, k_margins.size()>;

/// Empty for a plain kernel, and for one that runs a lambda: its siblings run other code.
std::string_view template_of(const BaselineRow& row) {
  const Signature name = signature_of(row.name);
  return row.is_function || name.arguments.empty() || contains(name.arguments, "#") ? "" : name.base;
}

void note_sibling(const BaselineRow& row, Largest& largest) {
  for (std::size_t i = 0; i < k_margins.size(); ++i) {
    const MetricId id = k_margins[i].metric;
    if (largest[i] == nullptr || row.figures[id].value > largest[i]->figures[id].value) {
      largest[i] = &row;
    }
  }
}

Outlier outlier_against(const Largest& largest, const BaselineRow& row) {
  for (std::size_t i = 0; i < k_margins.size(); ++i) {
    const Margin& margin = k_margins[i];
    if (largest[i] == nullptr || largest[i]->provisional != row.provisional) {
      continue;
    }
    const Amount most = largest[i]->figures[margin.metric].exact();
    if (most && row.figures[margin.metric].value >= std::max(2 * *most, *most + margin.amount)) {
      return {&metric(margin.metric), largest[i]};
    }
  }
  return {};
}

} // namespace

std::vector<Outlier> find_outliers(const Rows& earlier, const Rows& present, const Pairing& pairing) {
  std::unordered_map<std::string_view, Largest> templates;
  std::vector<std::pair<std::size_t, const Largest*>> new_instances;
  for (std::size_t i = 0; i < present.size(); ++i) {
    const std::string_view name = pairing.matches[i].row == nullptr ? template_of(*present[i]) : "";
    if (!name.empty()) {
      new_instances.emplace_back(i, &templates[name]);
    }
  }
  for (std::size_t i = 0; i < earlier.size() && !templates.empty(); ++i) {
    if (const auto found = templates.find(template_of(*earlier[i])); found != templates.end()) {
      note_sibling(*earlier[i], found->second);
    }
  }
  std::vector<Outlier> outliers(present.size());
  for (const auto& [i, largest] : new_instances) {
    outliers[i] = outlier_against(*largest, *present[i]);
  }
  return outliers;
}

} // namespace kb
