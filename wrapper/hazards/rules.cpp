#include "hazards/rule.hpp"

#include <algorithm>

namespace kb::hazards {

extern const Rule k_fp64_rule;
extern const Rule k_local_memory_rule;
extern const Rule k_call_rule;
extern const Rule k_division_rule;
extern const Rule k_precise_math_rule;
extern const Rule k_uncoalesced_rule;
extern const Rule k_bank_conflicts_rule;
extern const Rule k_memory_in_loop_rule;
extern const Rule k_atomics_rule;
extern const Rule k_synchronisation_rule;
extern const Rule k_narrow_access_rule;
extern const Rule k_serial_loads_rule;
extern const Rule k_divergence_rule;
extern const Rule k_constant_index_rule;
extern const Rule k_uncached_rule;
extern const Rule k_generic_access_rule;
extern const Rule k_conversions_rule;
extern const Rule k_wide_integers_rule;
extern const Rule k_unfused_math_rule;
extern const Rule k_rolled_loop_rule;
extern const Rule k_large_loop_rule;
extern const Rule k_tensor_cores_rule;
extern const Rule k_async_copy_rule;
extern const Rule k_packed_math_rule;
extern const Rule k_wide_access_rule;
extern const Rule k_read_only_loads_rule;
extern const Rule k_shared_tiles_rule;
extern const Rule k_shuffles_rule;
extern const Rule k_warp_reduce_rule;
extern const Rule k_bit_instructions_rule;

std::span<const Rule* const> rules() {
  static constexpr std::array k_rules = {
      &k_fp64_rule,         &k_local_memory_rule,     &k_call_rule,           &k_division_rule,
      &k_precise_math_rule, &k_uncoalesced_rule,      &k_bank_conflicts_rule, &k_memory_in_loop_rule,
      &k_atomics_rule,      &k_synchronisation_rule,  &k_narrow_access_rule,  &k_serial_loads_rule,
      &k_divergence_rule,   &k_constant_index_rule,   &k_uncached_rule,       &k_generic_access_rule,
      &k_conversions_rule,  &k_wide_integers_rule,    &k_unfused_math_rule,   &k_rolled_loop_rule,
      &k_large_loop_rule,   &k_tensor_cores_rule,     &k_async_copy_rule,     &k_packed_math_rule,
      &k_wide_access_rule,  &k_read_only_loads_rule,  &k_shared_tiles_rule,   &k_shuffles_rule,
      &k_warp_reduce_rule,  &k_bit_instructions_rule,
  };
  return k_rules;
}

std::span<const Cause> causes() {
  static const std::vector<Cause> all = [] {
    std::vector<Cause> rows;
    for (const Rule* rule : rules()) {
      rows.push_back(rule->cause);
    }
    rows.push_back(
        {k_low_occupancy, Kind::loss, "fewer resident warps to hide its waits",
         "use fewer registers or less shared memory, or bound the registers with __launch_bounds__"});
    rows.push_back({k_more_work, Kind::loss, "more work, or longer waits, for the same amount of data",
                    "compare the two versions with kernel-budget explain; if the work is needed, accept it"});
    return rows;
  }();
  return all;
}

const Cause* find_cause(std::string_view key) {
  const auto all = causes();
  const auto cause = std::ranges::find(all, key, &Cause::key);
  return cause == all.end() ? nullptr : &*cause;
}

} // namespace kb::hazards
