#include "budget/triton_cures.hpp"

#include <algorithm>

namespace kb {

namespace {

struct TritonCure {
  std::string_view cause;
  std::string_view text;
};

constexpr TritonCure k_triton_cures[] = {
    {"async_copy", "raise num_stages above 1, and keep the loop's loads contiguous and aligned to 16 bytes"},
    {"atomics", "reduce within the block with tl.sum first, and use a type that has a native atomic"},
    {"call", "drop noinline=True, and keep tl.device_print and tl.device_assert off the hot path"},
    {"division",
     "make the divisor a tl.constexpr or multiply by its reciprocal, and keep indices to 32 bits"},
    {"fp64", "keep values in tl.float32, and check for a float64 tensor among the arguments"},
    {"large_loop", "use a smaller tile, or range in place of tl.static_range"},
    {"local_memory", k_triton_register_cure},
    {"memory_in_loop", "load what does not change before the loop, and store after it"},
    {"narrow_access",
     "make the last index contiguous and its stride a multiple of 16, or say so with tl.multiple_of"},
    {"precise_math", "use tl.exp2, tl.rsqrt or a fast_ function of libdevice if its accuracy will do"},
    {"serial_loads", "use a larger block, or raise num_stages, so that several loads are under way at once"},
    {"synchronisation", "use fewer reductions and transposes across warps, or a lower num_warps"},
    {"tensor_cores", "multiply with tl.dot, in a 16-bit type or with input_precision=\"tf32\""},
    {"uncached", "drop volatile=True or the cache_modifier where no other block writes the data"},
    {"uncoalesced",
     "let one tl.arange step through neighbouring addresses, with a stride that Triton knows to be 1"},
    {"unfused_math", "leave enable_fp_fusion on where the rounding may differ"},
    {"wide_access",
     "keep pointers, strides and the bounds of masks multiples of 16, or say so with tl.multiple_of"},
    {"wide_integers", "keep offsets in tl.int32 where they fit"},
};

/// For what Triton's compiler decides alone, such as the layout of shared memory.
constexpr std::string_view k_indirect_cure =
    "Triton decides this, so try another tile shape, type or num_warps";

} // namespace

std::string_view cure_for(const Kernel& kernel, const hazards::Cause& cause) {
  if (!kernel.triton) {
    return cause.cure;
  }
  const auto* found = std::ranges::find(k_triton_cures, cause.key, &TritonCure::cause);
  return found == std::end(k_triton_cures) ? k_indirect_cure : found->text;
}

} // namespace kb
