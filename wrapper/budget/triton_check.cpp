#include "budget/triton_check.hpp"

#include "budget/triton_cures.hpp"
#include "sys/text.hpp"

#include <fmt/ranges.h>

#include <algorithm>

namespace kb {

namespace {

std::string_view triton_cure_of(const Finding& finding) {
  const bool has_figure = finding.metric != nullptr && finding.value;
  if (has_figure && (finding.metric->is_spill || finding.metric->id == MetricId::registers)) {
    return k_triton_register_cure;
  }
  if (finding.kind == Finding::Kind::launch ||
      (has_figure && finding.metric->id == MetricId::shared_memory)) {
    return k_triton_shared_cure;
  }
  return "";
}

} // namespace

void add_triton_notes(const Kernel& kernel, std::vector<Finding>& findings) {
  if (!kernel.triton || findings.empty()) {
    return;
  }
  const std::vector<std::int64_t>& tiles = kernel.triton->tiles;
  const std::string parameters = kernel.name.substr(split_name(kernel.name).arguments_end);
  findings.front().notes.push_back(
      printable(sprint("this is {}{}{}{}", kernel.symbol, parameters,
                       tiles.empty() ? "" : " with tl.arange of ", fmt::to_string(fmt::join(tiles, ", ")))));
  std::vector<std::string_view> given{""};
  for (Finding& finding : findings) {
    if (const std::string_view cure = triton_cure_of(finding); std::ranges::count(given, cure) == 0) {
      finding.notes.push_back(sprint("the usual cure: {}", cure));
      given.push_back(cure);
    }
  }
}

std::vector<Finding> warnings_for_loser(std::vector<Finding> findings) {
  const auto worsening = std::ranges::find_if(findings, [](const Finding& finding) {
    const bool is_new_hazard = finding.kind == Finding::Kind::hazard && finding.excusable;
    return finding.is_error && (finding.kind == Finding::Kind::regression || is_new_hazard);
  });
  if (worsening == findings.end()) {
    return {};
  }
  worsening->is_error = false;
  worsening->notes.emplace_back("only a warning, as it lost the autotuning; it may have won before");
  return {std::move(*worsening)};
}

} // namespace kb
