#include "hazards/cures/cures.hpp"
#include "sys/text.hpp"

#include <algorithm>

namespace kb::hazards {
namespace {

using timing::k_bank_row;
using timing::Relayout;
using timing::SharedUse;

constexpr std::int64_t k_most_static_shared = 48 << 10;
constexpr std::uint64_t k_shortest_row = 32;
/// Padding is the simpler edit, so a swizzle must take no more than this part of its time.
constexpr double k_swizzle_margin = 0.9;

/// A cubin does not say where its arrays lie, so accesses whose ranges overlap are taken to be to one.
struct SharedArray {
  std::uint64_t first = 0;
  std::uint64_t end = 0;
  std::vector<const SharedUse*> uses;
};

/// In bytes.
struct AccessWidths {
  std::uint64_t narrowest = 16; ///< Taken to be an element.
  std::uint64_t widest = 0; ///< What must stay together and aligned; zero if the hardware sets the layout.
};

const Site& site_of(const Profile& profile, const SharedUse& use) {
  return profile.sites[profile.site_of[use.site]];
}

SharedArray range_of(const Profile& profile, const SharedUse& use) {
  SharedArray range = {.first = UINT64_MAX, .uses = {&use}};
  for (std::size_t lane = 0; lane <= timing::k_far_warp; ++lane) {
    if (timing::has(use.lanes, lane)) {
      range.first = std::min(range.first, use.addresses[lane]);
      range.end = std::max(range.end, use.addresses[lane] + site_of(profile, use).instruction->memory.bytes);
    }
  }
  return range;
}

std::vector<SharedArray> find_arrays(const Profile& profile) {
  std::vector<SharedArray> ranges;
  for (const SharedUse& use : profile.shared_uses) {
    // An address that comes from data or from a guess says nothing of where the array is.
    if (const Value& address = site_of(profile, use).address;
        !address.is(timing::k_loaded) && address.arguments == 0 && use.lanes != 0) {
      ranges.push_back(range_of(profile, use));
    }
  }
  std::ranges::sort(ranges, {}, &SharedArray::first);
  std::vector<SharedArray> arrays;
  for (const SharedArray& range : ranges) {
    if (arrays.empty() || range.first >= arrays.back().end) {
      arrays.push_back({range.first});
    }
    arrays.back().end = std::max(arrays.back().end, range.end);
    arrays.back().uses.push_back(range.uses[0]);
  }
  return arrays;
}

double wasted_cycles(const Profile& profile, const SharedUse& use, const Relayout& layout = {}) {
  const Site& site = site_of(profile, use);
  const auto [cycles, least] =
      timing::use_of_banks(layout.applied_to(use.addresses), use.lanes, site.instruction->memory);
  return (cycles - least) * site.runs;
}

double wasted_cycles(const Profile& profile, const SharedArray& array, const Relayout& layout = {}) {
  double cycles = 0;
  for (const SharedUse* use : array.uses) {
    cycles += wasted_cycles(profile, *use, layout);
  }
  return cycles;
}

AccessWidths widths_in(const Profile& profile, const SharedArray& array) {
  AccessWidths widths;
  const auto add = [&](std::uint64_t bytes) {
    widths = {std::min(widths.narrowest, bytes), std::max(widths.widest, bytes)};
  };
  for (const SharedUse* use : array.uses) {
    const sass::Memory& memory = site_of(profile, *use).instruction->memory;
    add(memory.is_matrix ? 16 : memory.bytes);
  }
  for (const Site& site : profile.sites) {
    // The model does not follow where a copy writes, so it may be to this array.
    if (site.is(Operation::copy) && site.access == nullptr) {
      return {};
    }
    if (site.is(Operation::copy)) {
      add(site.instruction->memory.bytes);
    }
  }
  return widths;
}

/// The first long step from one lane to the next is a row. Where there is none, the banks make the rows.
std::uint64_t row_in(const SharedUse& use) {
  for (std::size_t lane = 1; lane < timing::k_lanes; ++lane) {
    const std::uint64_t step = use.addresses[lane] - use.addresses[0];
    const bool is_jump = use.addresses[lane] >= use.addresses[lane - 1] + k_shortest_row;
    if (is_jump && use.addresses[lane] >= use.addresses[0] + k_shortest_row && timing::has(use.lanes, lane)) {
      return step;
    }
  }
  return k_bank_row;
}

Relayout best_padding(const Profile& profile, const SharedArray& array, Relayout layout, std::uint64_t step) {
  std::vector<std::pair<double, std::uint64_t>> trials;
  for (layout.padding = step; layout.padding <= k_bank_row / 2; layout.padding += step) {
    trials.emplace_back(wasted_cycles(profile, array, layout), layout.padding);
  }
  layout.padding = std::ranges::min(trials).second;
  return layout;
}

std::string layout_text(const Relayout& layout, std::uint64_t element) {
  const std::uint64_t columns = layout.row / element;
  if (layout.piece == 0) {
    return sprint("pad the array that this line uses by column: rows of {} {}-byte elements become {}",
                  columns, element, (layout.row + layout.padding) / element);
  }
  const std::string step = layout.rows_a_step() > 1 ? sprint(" / {}", layout.rows_a_step()) : "";
  const std::string piece = layout.piece > element ? sprint(" * {}", layout.piece / element) : "";
  return sprint("swizzle the array that this line uses by column: with rows of {} {}-byte elements, write "
                "[row][column ^ (row{} % {}{})] at every access",
                columns, element, step, layout.pieces(), piece);
}

WorkedCure try_layout(const Profile& profile, Demand demand, const Relayout& layout, std::uint64_t element) {
  timing::Setting setting = profile.setting;
  setting.rewrite.layout = layout;
  demand.static_shared += static_cast<std::int64_t>(layout.added_bytes());
  return {layout_text(layout, element), time_under(profile, demand, setting)};
}

} // namespace

std::optional<WorkedCure> cure_by_layout(const Profile& profile, const Demand& demand) {
  const std::vector<SharedArray> arrays = find_arrays(profile);
  const auto waste = [&](const auto& part) { return wasted_cycles(profile, part); };
  const auto array = std::ranges::max_element(arrays, {}, waste);
  const auto [element, widest] = array == arrays.end() ? AccessWidths() : widths_in(profile, *array);
  if (widest == 0) {
    return std::nullopt;
  }
  const SharedUse* worst =
      std::ranges::max(array->uses, {}, [&](const SharedUse* use) { return waste(*use); });
  Relayout layout = {.first = array->first, .end = array->end, .row = row_in(*worst)};
  if (layout.row % widest != 0) {
    return std::nullopt;
  }
  std::optional<WorkedCure> cure;
  const Relayout padded = best_padding(profile, *array, layout, widest);
  if (demand.static_shared + static_cast<std::int64_t>(padded.added_bytes()) <= k_most_static_shared ||
      demand.dynamic_shared > 0) {
    cure = try_layout(profile, demand, padded, element);
  }
  if (layout.row % k_bank_row == 0 || std::has_single_bit(layout.row)) {
    layout.piece = std::max<std::uint64_t>(widest, 4);
    const WorkedCure swizzled = try_layout(profile, demand, layout, element);
    cure = cure && swizzled.time > k_swizzle_margin * cure->time ? cure : swizzled;
  }
  return cure;
}

} // namespace kb::hazards
