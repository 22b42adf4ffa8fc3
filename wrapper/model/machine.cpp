#include "model/machine.hpp"

#include <algorithm>
#include <array>

namespace kb {

namespace {

// Limits: the CUDA Programming Guide's "Technical Specifications per Compute Capability".
// Rates: the Best Practices Guide's table of throughput, and for products the board's data sheet.
// Boards: their data sheets. The rates and the clock of sm_90 are measured, but for its group product.
//
// sm_107 is from CCCL's cuda/__device/arch_traits.h, but for what a block may have in its "oversized" mode
// and its tensor memory, which are as kernel libraries for it have them. Its barriers are taken to be two for
// each block, as cuda_occupancy.h has it for other chips of its family, and its rates and board those of
// sm_100. sm_88 is taken to be as fast as sm_87.
// clang-format off
constexpr auto k_machines = std::to_array<Machine>({
  {50,  {2048, 64,  48,  32}},
  {52,  {2048, 96,  48,  32}},
  {53,  {2048, 64,  48,  32}},
  {60,  {2048, 64,  48,  32}},
  {61,  {2048, 96,  48,  32}},
  {62,  {2048, 64,  48,  32}},
  {70,  {2048, 96,  96,  32}},
  {72,  {2048, 96,  96,  32}},
  {75,  {1024, 64,  64,  16},          {0.5,  0.5,  16,  16, 4},         {40,  1590, 320,  4}},   // T4
  {80,  {2048, 164, 163, 32},          {0.5,  0.25, 1,   2,  2},         {108, 1410, 2039, 40}},  // A100
  {86,  {1536, 100, 99,  16},          {0.25, 0.5,  16,  16, 4},         {72,  1695, 600,  6}},   // A10
  {87,  {1536, 164, 163, 16},          {0.25, 0.5,  16,  16, 2},         {16,  1300, 205,  4}},   // AGX Orin
  {88,  {1536, 100, 99,  16},          {0.25, 0.5,  16,  16, 2},         {16,  1300, 205,  4}},
  {89,  {1536, 100, 99,  24},          {0.25, 0.5,  16,  16, 4},         {142, 2520, 864,  96}},  // L40S
  {90,  {2048, 228, 227, 32, 64},      {0.25, 0.25, 0.5, 2,  1.62, 1},   {132, 1975, 3350, 50}},  // H100
  {100, {2048, 228, 227, 32, 64, 512}, {0.25, 0.5,  0.5, 2,  1.62, 0.5}, {148, 1965, 8000, 126}}, // B200
  {103, {2048, 228, 227, 32, 64, 512}, {0.25, 0.5,  16,  16, 1.62, 0.5}, {148, 1965, 8000, 126}}, // B300
  {107, {1024, 228, 327, 16, 32, 576}, {0.25, 0.5,  0.5, 2,  1.62, 0.5}, {148, 1965, 8000, 126}},
  {110, {1536, 228, 227, 24, 24, 512}, {0.25, 0.5,  16,  16, 1.62, 0.5}, {20,  1575, 273,  32}},  // AGX Thor
  {120, {1536, 100, 99,  24, 24},      {0.25, 0.25, 16,  16, 4},         {170, 2407, 1792, 96}},  // RTX 5090
  {121, {1536, 100, 99,  24, 24},      {0.25, 0.25, 16,  16, 4},         {48,  2500, 273,  24}},  // GB10
});
// clang-format on

/// CUDA 13 renamed sm_101 to sm_110.
int present_name(int arch) {
  return arch == 101 ? 110 : arch;
}

} // namespace

const Limits* find_limits(int arch) {
  const auto* machine = std::ranges::find(k_machines, present_name(arch), &Machine::arch);
  return machine == k_machines.end() ? nullptr : &machine->limits;
}

const Machine& machine_for(int arch) {
  constexpr int k_oldest_with_rates = 75;
  const int known = std::max(present_name(arch), k_oldest_with_rates);
  return *std::prev(std::ranges::upper_bound(k_machines, known, {}, &Machine::arch));
}

} // namespace kb
