#include "hazards/rule.hpp"

namespace kb::hazards {
namespace {

void find_async_copy(const Profile& profile, Tally& tally) {
  for (const Site& site : profile.sites) {
    if (site.is(Operation::copy)) {
      // One lane starts a bulk copy for the whole block, so each warp would wait in its place.
      const double waits =
          site.access != nullptr ? site.runs : site.runs * static_cast<double>(profile.setting.warps());
      // Outside a loop there is little work for the copy to overlap.
      const Cost wait = site.loop != k_none ? wait_for_memory(profile) : slots(1);
      tally.add(site, wait * waits, {.text = "{}", .name = site.instruction->mnemonic});
    }
  }
}

} // namespace

extern const Rule k_async_copy_rule = {
    .cause = {.key = "async_copy",
              .kind = Kind::asset,
              .title = "asynchronous copies",
              .cure = "copy with cp.async, memcpy_async or the tensor memory accelerator, at the size and "
                      "alignment that they need"},
    .find = find_async_copy,
    .is_decisive = true,
};

} // namespace kb::hazards
