#include "hazards/cures/cures.hpp"
#include "sys/text.hpp"

#include <algorithm>

namespace kb::hazards {
namespace {

constexpr std::uint64_t k_widest_access = 16;

/// The accesses that could be one.
struct Pieces {
  std::vector<const Site*> sites;
  std::uint64_t width = 0;
  std::uint64_t bytes = 0; ///< A bit for each that they use.

  /// A load may take bytes that it does not need, and a store may not.
  bool can_be_joined() const {
    const bool is_whole = static_cast<std::uint64_t>(std::popcount(bytes)) == width;
    return sites.size() > 1 && (is_whole || sites[0]->is(Operation::load));
  }
};

std::vector<Pieces> find_pieces(const Profile& profile, Shape shape) {
  using Key = std::tuple<Index, Index, Operation, std::uint32_t, std::uint64_t>;
  std::map<Key, Pieces> found;
  for (const Site& site : profile.memory_sites) {
    if (site.access->shape != shape || !site.loads_or_stores() || timing::is_faint(site.runs)) {
      continue;
    }
    const std::uint64_t width = std::min(site.lane_steps & -site.lane_steps, k_widest_access);
    const std::uint64_t own = site.instruction->memory.bytes;
    if (width > own) {
      Pieces& pieces = found[{site.function, site.loop, site.instruction->operation, site.address.buffers,
                              site.first_lane / width * width}];
      pieces.sites.push_back(&site);
      pieces.width = width;
      pieces.bytes |= ((std::uint64_t{1} << own) - 1) << site.first_lane % width;
    }
  }
  std::vector<Pieces> all;
  for (auto& [key, pieces] : found) {
    if (pieces.can_be_joined()) {
      all.push_back(std::move(pieces));
    }
  }
  return all;
}

} // namespace

std::optional<WorkedCure> cure_by_alignment(const Profile& profile, const Demand& demand, Shape shape) {
  const std::vector<Pieces> all = find_pieces(profile, shape);
  if (all.empty()) {
    return std::nullopt;
  }
  timing::Setting setting = profile.setting;
  for (const Pieces& pieces : all) {
    for (const Site* site : pieces.sites) {
      setting.rewrite.widths[profile.number_of(*site)] =
          static_cast<std::uint8_t>(site == pieces.sites[0] ? pieces.width : 0);
    }
  }
  return WorkedCure{
      sprint("let each thread move {0} bytes at once, through a type with alignas({0}), so that "
             "{1} accesses become {2}",
             std::ranges::max_element(all, {}, &Pieces::width)->width, setting.rewrite.widths.size(),
             all.size()),
      time_under(profile, demand, setting)};
}

} // namespace kb::hazards
