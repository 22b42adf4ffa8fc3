#include "model/occupancy.hpp"

#include "sys/file.hpp"
#include "sys/text.hpp"

#include <cuda_occupancy.h>
#include <doctest/doctest.h>

#include <array>
#include <climits>

using namespace kb;

namespace {

/// What NVIDIA's calculator must be told about a device, from the CUDA Programming Guide. It knows the rest.
struct Specification {
  std::vector<int> archs;
  int threads;
  std::size_t shared_kib;
  std::size_t opt_in_kib;
};

const std::vector<Specification> k_specifications{
    {{50, 53, 60, 62}, 2048, 64, 48}, {{52, 61}, 2048, 96, 48},
    {{70, 72}, 2048, 96, 96},         {{75}, 1024, 64, 64},
    {{80}, 2048, 164, 163},           {{86, 88, 89, 120, 121}, 1536, 100, 99},
    {{87}, 1536, 164, 163},           {{90, 100, 103}, 2048, 228, 227},
    {{101, 110}, 1536, 228, 227},
};

/// Empty if the header does not know the architecture.
std::optional<cudaOccResult> ask_nvidia(const Specification& specification, const Demand& demand) {
  cudaOccDeviceProp device;
  device.computeMajor = demand.arch / 10;
  device.computeMinor = demand.arch % 10;
  device.maxThreadsPerBlock = 1024;
  device.maxThreadsPerMultiprocessor = specification.threads;
  device.regsPerBlock = demand.arch == 53 || demand.arch == 62 ? 32768 : 65536;
  device.regsPerMultiprocessor = 65536;
  device.warpSize = 32;
  device.sharedMemPerBlock = 48 << 10;
  device.sharedMemPerMultiprocessor = specification.shared_kib << 10;
  device.sharedMemPerBlockOptin = specification.opt_in_kib << 10;
  device.reservedSharedMemPerBlock = demand.arch >= 80 ? 1024 : 0;
  device.numSms = 1;
  cudaOccFuncAttributes function;
  function.maxThreadsPerBlock = INT_MAX;
  function.numRegs = static_cast<int>(demand.registers);
  function.sharedSizeBytes = demand.static_shared;
  function.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
  function.maxDynamicSharedSizeBytes = device.sharedMemPerBlockOptin - demand.static_shared;
  function.numBlockBarriers = static_cast<int>(demand.barriers);
  const cudaOccDeviceState state;
  cudaOccResult result{};
  const cudaOccError status = cudaOccMaxActiveBlocksPerMultiprocessor(
      &result, &device, &function, &state, static_cast<int>(demand.block_size), demand.dynamic_shared);
  return status == CUDA_OCC_SUCCESS ? std::optional(result) : std::nullopt;
}

unsigned nvidia_factor(std::string_view limiter) {
  return limiter == "warps"           ? OCC_LIMIT_WARPS
         : limiter == "blocks"        ? OCC_LIMIT_BLOCKS
         : limiter == "registers"     ? OCC_LIMIT_REGISTERS
         : limiter == "shared_memory" ? OCC_LIMIT_SHARED_MEMORY
         : limiter == "barriers"      ? OCC_LIMIT_BARRIERS
                                      : 0;
}

/// Each resource in fine steps against several block sizes, then all of them together in coarse steps.
std::vector<Demand> demands_to_try(int arch) {
  std::vector<Demand> demands;
  const auto add = [&](int registers, int fixed, int dynamic, int barriers, int block_size) {
    demands.push_back({arch, registers, fixed, dynamic, barriers, block_size});
  };
  for (int block_size = 32; block_size <= 1056; block_size += 32) {
    for (int registers = 0; registers <= 255; ++registers) {
      add(registers, 0, 0, 1, block_size - registers % 2 * 31);
    }
    for (int barriers = 0; barriers <= 16; ++barriers) {
      add(16, 0, 0, barriers, block_size);
    }
  }
  for (int bytes = 0; bytes <= 230 << 10; bytes += 128) {
    add(16, 0, bytes, 0, 32);
    add(16, 1, bytes, 0, 32);
  }
  for (const int block_size : {1, 33, 96, 128, 200, 256, 512, 1000, 1024}) {
    for (const int registers : {8, 32, 33, 64, 81, 129, 255}) {
      for (const int fixed : {0, 400, 16384, 49152}) {
        for (const int dynamic : {0, 1000, 50000, 150000}) {
          add(registers, fixed, dynamic, 1 + registers % 5, block_size);
        }
      }
    }
  }
  return demands;
}

Kernel kernel_for(std::string arch, Figure registers, Figure shared_memory) {
  Kernel kernel;
  kernel.arch = std::move(arch);
  kernel.registers = registers;
  kernel.shared_memory = shared_memory;
  return kernel;
}

/// The steps that trying every amount finds.
template <class Blocks>
void check_steps(const Steps& steps, std::int64_t present, std::int64_t least, std::int64_t most,
                 const Blocks& blocks) {
  std::int64_t up = present - 1;
  while (up >= least && blocks(up) == blocks(present)) {
    --up;
  }
  std::int64_t down = present + 1;
  while (down <= most && blocks(down) == blocks(present)) {
    ++down;
  }
  REQUIRE(steps.up.has_value() == (up >= least));
  REQUIRE(steps.down.has_value() == (down <= most));
  if (steps.up) {
    CHECK(steps.up->amount == up);
    CHECK(steps.up->blocks_per_sm == blocks(up));
  }
  if (steps.down) {
    CHECK(steps.down->amount == down);
    CHECK(steps.down->blocks_per_sm == blocks(down));
  }
}

} // namespace

TEST_CASE("occupancy agrees with the toolkit's calculator on every architecture that it knows") {
  int compared = 0;
  for (const Specification& specification : k_specifications) {
    for (const int arch : specification.archs) {
      REQUIRE(demand_of(kernel_for(sprint("sm_{}", arch), 8, 0), 32, 0));
      if (!ask_nvidia(specification, {.arch = arch, .block_size = 32})) {
        MESSAGE("skipped: this toolkit's cuda_occupancy.h does not know sm_", arch);
        continue;
      }
      ++compared;
      for (const Demand& demand : demands_to_try(arch)) {
        const Occupancy ours = occupancy(demand);
        const cudaOccResult theirs = ask_nvidia(specification, demand).value();
        if (ours.blocks_per_sm != theirs.activeBlocksPerMultiprocessor ||
            (theirs.limitingFactors & nvidia_factor(ours.limiter)) == 0) {
          FAIL_CHECK(sprint(
              "sm_{}, {} registers, {}+{} shared, {} barriers, {} threads: {} blocks ({}), not {}", arch,
              demand.registers, demand.static_shared, demand.dynamic_shared, demand.barriers,
              demand.block_size, ours.blocks_per_sm, ours.limiter, theirs.activeBlocksPerMultiprocessor));
          break;
        }
      }
    }
  }
  CHECK(compared >= 14); // As many as CUDA 12.0 knows.
}

TEST_CASE("sm_107 holds 32 warps or 16 blocks, and one oversized block") {
  const auto blocks = [](std::int64_t registers, std::int64_t threads, std::int64_t shared) {
    return occupancy(demand_of(kernel_for("sm_107a", registers, 0), threads, shared).value()).blocks_per_sm;
  };
  CHECK(blocks(16, 256, 0) == 4);
  CHECK(blocks(16, 32, 0) == 16);
  CHECK(blocks(200, 1024, 0) == 0);
  CHECK(blocks(16, 32, 113 << 10) == 2);
  CHECK(blocks(16, 32, 327 << 10) == 1);
  CHECK(blocks(16, 32, 328 << 10) == 0);
}

TEST_CASE("blocks share the 512 columns of tensor memory") {
  Kernel kernel = kernel_for("sm_100a", 32, 0);
  for (const auto& [columns, blocks] : {std::pair(0, 16), {128, 4}, {512, 1}, {1024, 0}}) {
    kernel.triton = TritonFacts{.num_warps = 4, .tensor_memory = columns};
    const Demand demand = demand_of(kernel, {}, {}).value();
    CHECK(occupancy(demand).blocks_per_sm == blocks);
    CHECK(contains(launch_failure(demand), "1024 columns of tensor memory") == (blocks == 0));
  }
}

TEST_CASE("occupancy agrees with the driver of an H200") {
  const std::string table = read_file(KB_TESTS_DIR "/data/h200_occupancy.csv", k_mib);
  const auto lines = split(table, '\n');
  REQUIRE(lines.size() > 100);
  for (const std::string_view line : std::span(lines).subspan(1)) {
    INFO(std::string(line));
    std::array<std::int64_t, 7> row{};
    const auto cells = split(line, ',');
    REQUIRE(cells.size() == row.size());
    std::ranges::transform(cells, row.begin(), [](auto cell) { return parse_integer(trim(cell)).value(); });
    const auto [registers, fixed, dynamic, block_size, blocks, max_block_size, launched] = row;

    const Demand demand = demand_of(kernel_for("sm_90", registers, fixed), block_size, dynamic).value();
    CHECK((occupancy(demand).blocks_per_sm == blocks));
    CHECK((launch_failure(demand).empty() == (launched == 1)));
    // The driver's largest block is a property of the kernel, so dynamic shared memory plays no part.
    CHECK(
        (largest_block(demand_of(kernel_for("sm_90", registers, fixed), {}, {}).value()) == max_block_size));
  }
}

TEST_CASE("occupancy in per cent counts resident warps") {
  CHECK(occupancy({.arch = 90, .registers = 40, .block_size = 256}).percent == 75);
  CHECK(occupancy({.arch = 86, .registers = 40, .block_size = 256}).percent == 100);
  CHECK(occupancy({.arch = 80, .registers = 8, .block_size = 1}).percent == 50);
}

TEST_CASE("the steps are the nearest amounts at which the number of blocks changes") {
  for (const int arch : {61, 75, 90, 120}) {
    for (const int block_size : {32, 256, 1024}) {
      for (const int registers : {1, 32, 33, 65, 168, 255}) {
        CAPTURE(arch);
        CAPTURE(block_size);
        CAPTURE(registers);
        const Demand demand{arch, registers, 400, std::int64_t{registers} * 150, 1, block_size};
        check_steps(register_steps(demand), registers, 1, 255, [&](std::int64_t amount) {
          return occupancy({arch, amount, 400, demand.dynamic_shared, 1, block_size}).blocks_per_sm;
        });
      }
    }
    const Demand demand{arch, 32, 400, 20000, 1, 128};
    check_steps(shared_memory_steps(demand), 20400, 0, 1 << 18, [&](std::int64_t amount) {
      return occupancy({arch, 32, 0, amount, 1, 128}).blocks_per_sm;
    });
  }
}

TEST_CASE("a launch that fails says why") {
  CHECK(launch_failure({.arch = 90, .registers = 81, .block_size = 640}) == "");
  CHECK(launch_failure({.arch = 90, .registers = 81, .block_size = 641}) ==
        "its 81 registers allow at most 640 threads");
  CHECK(launch_failure({.arch = 90, .registers = 8, .block_size = 1025}) ==
        "a block has at most 1024 threads");
  CHECK(launch_failure({.arch = 90, .registers = 8, .block_size = 256, .launch_bound = 128}) ==
        "its launch bounds allow at most 128 threads");
  CHECK(launch_failure({.arch = 86, .static_shared = 400, .dynamic_shared = 101000, .block_size = 32}) ==
        "it needs 101400 bytes of shared memory (400 static, 101000 dynamic) and a block can have 101376");
}

TEST_CASE("too many registers are blamed with the right limit even if shared memory is short too") {
  CHECK(launch_failure({.arch = 90, .registers = 81, .dynamic_shared = 1 << 20, .block_size = 1024}) ==
        "its 81 registers allow at most 640 threads");
}

TEST_CASE("the launch bound stands in for the block size, and limits the largest block") {
  Kernel kernel = kernel_for("sm_90a", 32, 0);
  kernel.launch_bound = 200;
  CHECK(demand_of(kernel, {}, {})->block_size == 200);
  CHECK(demand_of(kernel, 64, {})->block_size == 64);
  CHECK(largest_block(*demand_of(kernel, {}, {})) == 200);
  CHECK(largest_block(*demand_of(kernel, {}, 1 << 20)) == 0);
}

TEST_CASE("occupancy is unknown for an unknown architecture or figure") {
  for (const char* arch : {"", "sm_35", "sm_91", "sm_130", "gfx90a"}) {
    CHECK_FALSE(demand_of(kernel_for(arch, 32, 0), 128, 0));
  }
  CHECK_FALSE(demand_of(kernel_for("sm_90", {}, 0), 128, 0));
  CHECK_FALSE(demand_of(kernel_for("sm_90", 32, {}), 128, 0));
  Kernel function = kernel_for("sm_90", 32, 0);
  function.is_function = true;
  CHECK_FALSE(demand_of(function, 128, 0));
}
