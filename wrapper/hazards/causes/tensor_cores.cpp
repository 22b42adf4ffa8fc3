#include "hazards/rule.hpp"

namespace kb::hazards {
namespace {

/// A 16x8x16 product is 64 multiply-adds for each lane.
constexpr double k_fmas_a_product = 64;
/// Scalar code also has to load its operands again and again, even with a tile of sums in registers.
constexpr double k_loads_an_fma = 0.5;

void find_tensor_cores(const Profile& profile, Tally& tally) {
  for (const Site& site : profile.sites) {
    if (site.is(Operation::mma)) {
      const double products = std::max(site.cost.tensor / profile.rates->product, site.runs);
      const Cost fma = {.issue = profile.rates->fp32, .l1 = k_loads_an_fma};
      tally.add(site, fma * (products * k_fmas_a_product),
                {.text = "{}", .name = site.instruction->mnemonic});
    }
  }
}

} // namespace

extern const Rule k_tensor_cores_rule = {
    .cause =
        {.key = "tensor_cores",
         .kind = Kind::asset,
         .title = "tensor core instructions",
         .cure =
             "check that the code's conditions on architecture, type and shape still choose the matrix path"},
    .find = find_tensor_cores,
    .is_decisive = true,
};

} // namespace kb::hazards
