#include "explain/register_bands.hpp"

namespace kb {

std::optional<AssumedLaunch> assumed_launch(const Assessment& assessment) {
  if (!assessment.demand) {
    return std::nullopt;
  }
  AssumedLaunch launch{*assessment.demand, assessment.demand->block_size == 0};
  if (launch.guessed) {
    launch.demand.block_size = k_usual_block_size;
  }
  return launch;
}

Occupancy occupancy_with(Demand demand, std::int64_t registers) {
  demand.registers = registers;
  return occupancy(demand);
}

std::vector<RegisterBand> register_bands(const Demand& demand) {
  std::vector<RegisterBand> bands;
  for (std::int64_t registers = 1; registers <= k_most_registers; ++registers) {
    const Occupancy now = occupancy_with(demand, registers);
    if (bands.empty() || bands.back().occupancy.blocks_per_sm != now.blocks_per_sm) {
      bands.push_back({registers, registers, now});
    }
    bands.back().most = registers;
  }
  return bands;
}

} // namespace kb
