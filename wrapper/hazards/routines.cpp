#include "hazards/routines.hpp"

#include <algorithm>

namespace kb::hazards {
namespace {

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

constexpr std::uint32_t k_least_mark = std::ranges::min(k_routine_marks, {}, &RoutineMark::constant).constant;

constexpr Routine k_remainder = {"fmodf or remainderf", 24, 2};

/// fmodf corrects a rounded quotient by testing the remainder's bits, as an integer.
bool tests_a_remainder(const TracedFunction& traced, const Value& tested) {
  if (!traced.is_made_by(tested, Operation::ffma)) {
    return false;
  }
  return std::ranges::any_of(traced.inputs(tested.producer).sources, [&](const Value& factor) {
    return factor.producer != k_none &&
           std::string_view(traced.instruction(factor.producer).mnemonic) == "FRND";
  });
}

} // namespace

const Routine* routine_marked_by(const TracedFunction& traced, Index at) {
  const Operation operation = traced.instruction(at).operation;
  if (operation != Operation::ffma && operation != Operation::fmul && operation != Operation::fsetp &&
      operation != Operation::isetp) {
    return nullptr;
  }
  const auto& sources = traced.inputs(at).sources;
  if (operation == Operation::isetp && traced.instruction(at).comparison == sass::Comparison::ge &&
      tests_a_remainder(traced, sources[0])) {
    return &k_remainder;
  }
  for (const Value& source : std::span(sources).subspan(1, 2)) {
    if (source.base < k_least_mark || !source.is_constant()) {
      continue;
    }
    const auto mark = std::ranges::find(k_routine_marks, source.base, &RoutineMark::constant);
    if (mark != k_routine_marks.end() && mark->operation == operation) {
      return &mark->routine;
    }
  }
  return nullptr;
}

bool is_integer_reciprocal(const TracedFunction& traced, Index at) {
  // Added to a float's bits, this scales it by a little under 2^32.
  constexpr std::uint32_t k_scale_to_integer = 0x0ffffffe;
  const Value& scaled = traced.inputs(at).sources[0];
  if (traced.instruction(at).operation != Operation::convert ||
      !traced.is_made_by(scaled, Operation::iadd3)) {
    return false;
  }
  const Value& addend = traced.inputs(scaled.producer).sources[1];
  return addend.is_constant() && addend.base == k_scale_to_integer;
}

} // namespace kb::hazards
