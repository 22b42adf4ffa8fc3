#include "hazards/routines.hpp"

#include <algorithm>

namespace kb::hazards {
namespace {

using sass::Operation;

struct RoutineMark {
  Operation operation;
  std::uint32_t constant;
  Routine routine;
};

constexpr std::uint32_t bits_of(float number) {
  return std::bit_cast<std::uint32_t>(number);
}

constexpr auto k_routine_marks = std::to_array<RoutineMark>({
    {Operation::fsetp, bits_of(105615.0F), {"sinf, cosf or tanf", 23, 0}},
    {Operation::ffma, bits_of(-1.3345603942871094F), {"sinpif or cospif", 18, 1}},
    {Operation::ffma, bits_of(1.925963033500011e-08F), {"expf", 6, 0}},
    {Operation::ffma, bits_of(7.059536955011936e-08F), {"exp10f", 6, 0}},
    {Operation::ffma, bits_of(0.008382412604987621F), {"expm1f", 24, 1}},
    {Operation::ffma, bits_of(-0.12148627638816833F), {"logf or log10f", 21, 0}},
    {Operation::ffma, bits_of(0.171688705682754517F), {"log2f", 22, 0}},
    {Operation::ffma, bits_of(-0.13229703903198242F), {"log1pf", 22, 0}},
    {Operation::ffma, bits_of(0.018033718690276146F), {"powf", 66, 2}},
    {Operation::ffma, bits_of(0.13315297663211823F), {"tanhf", 15, 1}},
    {Operation::ffma, bits_of(1.9046542121259336e-09F), {"sinhf, coshf or erfcf", 16, 1}},
    {Operation::fsetp, bits_of(1.0029599666595459F), {"erff", 24, 0}},
    {Operation::ffma, bits_of(-0.07252974808216095F), {"atanf", 22, 0}},
    {Operation::ffma, bits_of(-0.07479298114776611F), {"atan2f", 34, 1}},
    {Operation::ffma, bits_of(0.046769052743911743F), {"asinf", 26, 0}},
    {Operation::ffma, bits_of(0.044709417968988419F), {"acosf", 26, 0}},
    {Operation::fmul, bits_of(-0.66666668653488159F), {"cbrtf", 16, 0}},
    {Operation::isetp, 0x727fffff, {"sqrtf", 8, 0}},
    // CUDA 12 has other series for these.
    {Operation::fmul, bits_of(1.5099580252808664e-07F), {"sinpif or cospif", 18, 1}},
    {Operation::ffma, bits_of(-0.3333333432674408F), {"cbrtf", 16, 0}},
    {Operation::ffma, bits_of(-5.674867153167725F), {"atanf or atan2f", 24, 1}},
    // And CUDA 13.2 for these.
    {Operation::fsetp, bits_of(1.003758430480957F), {"erff", 24, 0}},
    {Operation::ffma, bits_of(0.008366426452994347F), {"expm1f", 24, 1}},
});

} // namespace

const Routine* routine_marked_by(const timing::Site& site) {
  for (const timing::Value& source : std::span(site.inputs).subspan(1)) {
    if (!source.is_constant() || source.bits == 0) {
      continue;
    }
    const auto* mark = std::ranges::find(k_routine_marks, source.bits, &RoutineMark::constant);
    if (mark != k_routine_marks.end() && site.is(mark->operation)) {
      return &mark->routine;
    }
  }
  return nullptr;
}

bool is_integer_reciprocal(const timing::Profile& profile, const timing::Site& site) {
  // Added to a float's bits, this scales it by a little under 2^32.
  constexpr std::uint32_t k_scale_to_integer = 0x0ffffffe;
  const timing::Site* sum =
      site.is(Operation::convert) ? profile.writer_of(site.inputs[0], Operation::iadd3) : nullptr;
  return sum != nullptr && sum->inputs[1].is_constant() && sum->inputs[1].bits == k_scale_to_integer;
}

} // namespace kb::hazards
