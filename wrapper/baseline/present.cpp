#include "baseline/present.hpp"

#include <algorithm>

namespace kb {

namespace {

/// An advisory that names no kernel could be about any of its file.
void add_file_advisories(const std::vector<FileAdvisory>& remarks, BaselineRow& row) {
  for (const FileAdvisory& remark :
       std::ranges::equal_range(remarks, row.source, {}, &FileAdvisory::source)) {
    if (row.advisories && (remark.arch.empty() || remark.arch == row.arch)) {
      row.advisories->insert(remark.advisory.code);
    }
  }
}

} // namespace

PresentRows::PresentRows(const Measurements& measurements, bool with_debug)
    : m_places(measurements.kernels.size()) {
  const std::vector<Kernel>& kernels = measurements.kernels;
  Baseline all(kernels.size());
  std::vector<std::size_t> order;
  for (std::size_t i = 0; i < kernels.size(); ++i) {
    if (with_debug || !kernels[i].debug) {
      all[i] = row_of(kernels[i]);
      add_file_advisories(measurements.advisories, all[i]);
      order.push_back(i);
    }
  }
  std::ranges::stable_sort(order, row_less, [&](std::size_t i) -> const BaselineRow& { return all[i]; });
  m_rows.reserve(order.size());
  for (auto first = order.begin(); first != order.end();) {
    const auto has_other_key = [&](std::size_t i) { return !same_key(all[i], all[*first]); };
    const auto has_other_facts = [&](std::size_t i) { return !same_facts(all[i], all[*first]); };
    const std::span namesakes(first, std::find_if(first + 1, order.end(), has_other_key));
    const bool is_shared = std::ranges::any_of(namesakes.subspan(1), has_other_facts);
    for (const std::size_t i : namesakes) {
      m_places[i] = m_rows.size();
      if (is_shared) {
        all[i].blind_spots.insert(BlindSpot::shared_row);
        m_sharers[i] = all[i];
      }
    }
    BaselineRow& row = m_rows.emplace_back(std::move(all[*first]));
    for (const std::size_t i : namesakes.subspan(1)) {
      take_worst(row, all[i]);
    }
    first += std::ssize(namesakes);
  }
}

const BaselineRow& PresentRows::own_row(std::size_t kernel) const {
  const auto sharer = m_sharers.find(kernel);
  return sharer != m_sharers.end() ? sharer->second : m_rows[m_places[kernel].value_or(0)];
}

} // namespace kb
