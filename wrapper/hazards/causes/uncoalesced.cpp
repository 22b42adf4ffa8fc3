#include "hazards/cures/cures.hpp"

namespace kb::hazards {
namespace {

void find_uncoalesced(const Profile& profile, Tally& tally) {
  for (const Site& site : profile.memory_sites) {
    if (!site.uses_global_memory() || site.is_atomic()) {
      continue;
    }
    const Access& access = *site.access;
    const Cost waste = excess(access.cost, access.ideal) * site.runs;
    if (access.shape == Shape::strided && access.stride <= site.instruction->memory.bytes) {
      tally.add(site, waste, {"a warp's lanes are spread over several rows"});
    } else if (access.shape == Shape::strided) {
      tally.add(site, waste,
                {"the lanes' addresses are {} bytes or more apart", static_cast<double>(access.stride)});
    } else if (access.shape == Shape::pitched) {
      tally.add(site, waste, {"the lanes' addresses are a run-time stride apart, as in a column"});
    } else if (access.shape == Shape::scattered) {
      tally.add(site, waste, {"each lane picks its own place in a large table"});
    }
  }
}

std::optional<WorkedCure> cure_uncoalesced(const Profile& profile, const Demand& demand) {
  const std::optional<WorkedCure> shape = cure_by_block_shape(profile, demand);
  const std::optional<WorkedCure> alignment = cure_by_alignment(profile, demand, Shape::strided);
  return alignment && (!shape || alignment->time < shape->time) ? alignment : shape;
}

} // namespace

extern const Rule k_uncoalesced_rule = {
    .cause =
        {.key = "uncoalesced",
         .kind = Kind::hazard,
         .title = "uncoalesced global memory access",
         .cure =
             "let neighbouring threads use neighbouring addresses, or stage the data through shared memory"},
    .find = find_uncoalesced,
    .work_out = cure_uncoalesced,
};

} // namespace kb::hazards
