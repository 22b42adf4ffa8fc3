// Times the units of a GPU, one at a time. measure.py builds and runs this, and fits the machine's figures.
//
// Each experiment is a launch that does a known count of one operation and little else. It is timed at one to four
// times that count, so the slope is the operation's cost, free of the launch's. A line of output has the experiment's
// name, its size (or "-"), the count, and the four times in nanoseconds.
#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

namespace {

constexpr int k_warp = 32;
constexpr int k_full_block = 1024;
constexpr int k_line = 128;
constexpr int k_sector = 32;
constexpr int k_no_size = -1;

void check(cudaError_t status) {
  if (status != cudaSuccess) {
    std::fprintf(stderr, "CUDA: %s\n", cudaGetErrorString(status));
    std::exit(1);
  }
}

struct Gpu {
  int sms = 0;
  int threads_per_sm = 0;
  int major = 0;
  size_t cached_bytes = 0;   // a power of two that stays in L2
  size_t uncached_bytes = 0; // a power of two that is far larger than L2, and the size of both buffers
  char* data = nullptr;
  char* ring = nullptr;
};

// ---- Timing

template <class Launch> double median_nanoseconds(Launch launch) {
  cudaEvent_t start, stop;
  check(cudaEventCreate(&start));
  check(cudaEventCreate(&stop));
  launch();
  std::vector<float> milliseconds(5);
  for (float& elapsed : milliseconds) {
    check(cudaEventRecord(start));
    launch();
    check(cudaEventRecord(stop));
    check(cudaEventSynchronize(stop));
    check(cudaGetLastError());
    check(cudaEventElapsedTime(&elapsed, start, stop));
  }
  check(cudaEventDestroy(start));
  check(cudaEventDestroy(stop));
  std::sort(milliseconds.begin(), milliseconds.end());
  return 1e6 * milliseconds[milliseconds.size() / 2];
}

// `launch(times)` must do `times * count` operations.
template <class Launch> void sample(const std::string& name, int size, double count, Launch launch) {
  std::printf("%s %s %.0f", name.c_str(), size == k_no_size ? "-" : std::to_string(size).c_str(), count);
  for (int times = 1; times <= 4; ++times) {
    std::printf(" %.0f", median_nanoseconds([&] { launch(times); }));
  }
  std::printf("\n");
  std::fflush(stdout);
}

// Results go here, so that the compiler keeps the work.
__device__ uint64_t g_result[k_full_block];

__global__ void spin(long long cycles) {
  const long long start = clock64();
  while (clock64() - start < cycles) {
  }
}

void time_clock(const char* name) {
  constexpr long long cycles = 4'000'000;
  sample(name, k_no_size, cycles, [](int times) { spin<<<1, 1>>>(times * cycles); });
}

// ---- Arithmetic. Each step is one machine instruction, whose result is the next one's input.

#define OPERATION(Name, Type, constraint, ptx)                                                                         \
  struct Name {                                                                                                        \
    using Value = Type;                                                                                                \
    static __device__ void step(Value& x, uint32_t y) { asm volatile(ptx : "+" constraint(x) : "r"(y)); }              \
  }

OPERATION(Fp32Fma, uint32_t, "r", "fma.rn.f32 %0, %0, %1, %0;");
OPERATION(Half2Fma, uint32_t, "r", "fma.rn.f16x2 %0, %0, %1, %0;");
OPERATION(Fp64Fma, uint64_t, "l", "fma.rn.f64 %0, %0, %0, %0;");
// ptxas moves additions to the multiplier and merges logic, but leaves a funnel shift as it is.
OPERATION(IntegerAlu, uint32_t, "r", "shf.l.wrap.b32 %0, %0, %1, %0;");
OPERATION(Imad, uint32_t, "r", "mad.lo.u32 %0, %0, %0, %1;");
OPERATION(ImadHi, uint32_t, "r", "mul.hi.u32 %0, %0, %1;");
OPERATION(ImadWide, uint64_t, "l", "{.reg .b32 a, b; mov.b64 {a, b}, %0; mul.wide.u32 %0, a, b;}");
OPERATION(Mufu, uint32_t, "r", "ex2.approx.ftz.f32 %0, %0;");
OPERATION(ToDouble, uint64_t, "l", "{.reg .b32 a, b; mov.b64 {a, b}, %0; cvt.f64.f32 %0, b;}");
OPERATION(FromDouble, uint64_t, "l",
          "{.reg .b32 a, b; mov.b64 {a, b}, %0; cvt.rn.f32.f64 a, %0; mov.b64 %0, {a, b};}");
// From sm_86 on, rounding to nearest is I2FP, on another unit than the I2F that an integer division starts with.
OPERATION(ToFloat, uint32_t, "r", "cvt.rn.f32.s32 %0, %0;");
OPERATION(ToFloatUpward, uint32_t, "r", "cvt.rp.f32.s32 %0, %0;");
OPERATION(ToInteger, uint32_t, "r", "cvt.rzi.s32.f32 %0, %0;");
OPERATION(Popc, uint32_t, "r", "popc.b32 %0, %0;");
OPERATION(Shuffle, uint32_t, "r", "shfl.sync.bfly.b32 %0, %0, %1, 31, -1;");

struct Hmma {
  struct Value {
    float sums[4];
    __device__ Value(uint32_t seed = 0) : sums{float(seed), 1, 2, 3} {}
    __device__ operator uint64_t() const { return sums[0] + sums[1] + sums[2] + sums[3]; }
  };
  static __device__ void step([[maybe_unused]] Value& x, [[maybe_unused]] uint32_t y) {
#if __CUDA_ARCH__ >= 800
    asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%4,%4,%4}, {%4,%4}, "
                 "{%0,%1,%2,%3};"
                 : "+f"(x.sums[0]), "+f"(x.sums[1]), "+f"(x.sums[2]), "+f"(x.sums[3])
                 : "r"(y));
#endif
  }
};

// A loop of `Length` instructions, in `Chains` that do not wait for each other.
template <class Operation, int Chains, int Length>
__global__ void __launch_bounds__(k_full_block) repeat(int passes, uint32_t operand) {
  typename Operation::Value values[Chains];
  for (int chain = 0; chain < Chains; ++chain) {
    values[chain] = g_result[(threadIdx.x + chain) % k_full_block];
  }
  operand *= threadIdx.x;
#pragma unroll 1
  for (int pass = 0; pass < passes; ++pass) {
#pragma unroll
    for (int round = 0; round < Length / Chains; ++round) {
#pragma unroll
      for (auto& value : values) {
        Operation::step(value, operand);
      }
    }
  }
  uint64_t sum = 0;
  for (const auto& value : values) {
    sum += value;
  }
  g_result[threadIdx.x] = sum;
}

constexpr int k_loop_length = 256;

template <class Operation> void time_latency(const std::string& name) {
  constexpr int passes = 200;
  sample(name + "_latency", k_no_size, passes * k_loop_length,
         [](int times) { repeat<Operation, 1, k_loop_length><<<1, k_warp>>>(times * passes, 1); });
}

template <class Operation> void time_throughput(const char* name) {
  constexpr int passes = 200;
  sample(name, k_no_size, passes * k_loop_length * (k_full_block / k_warp),
         [](int times) { repeat<Operation, 8, k_loop_length><<<1, k_full_block>>>(times * passes, 1); });
}

void time_arithmetic(const Gpu& gpu) {
  time_latency<Fp32Fma>("fp32");
  time_latency<Fp64Fma>("fp64");
  time_latency<Mufu>("mufu");
  time_latency<Shuffle>("shuffle");
  time_throughput<Fp32Fma>("fp32_fma");
  time_throughput<Half2Fma>("half2_fma");
  time_throughput<Fp64Fma>("fp64_fma");
  time_throughput<IntegerAlu>("integer_alu");
  time_throughput<Imad>("imad");
  time_throughput<ImadHi>("imad_hi");
  time_throughput<ImadWide>("imad_wide");
  time_throughput<Mufu>("mufu");
  time_throughput<ToDouble>("f2f_to_double");
  time_throughput<FromDouble>("f2f_from_double");
  time_throughput<ToFloat>("i2f_nearest");
  time_throughput<ToFloatUpward>("i2f");
  time_throughput<ToInteger>("f2i");
  time_throughput<Popc>("popc");
  time_throughput<Shuffle>("shuffle");
  if (gpu.major >= 8) {
    time_latency<Hmma>("hmma");
    time_throughput<Hmma>("hmma");
  }
}

// Every SM runs the loop, because some share a level of the instruction cache. CUDA 13.0 unrolls 256 KB at most.
template <int... Kilobytes> void time_long_loops(const Gpu& gpu, int warps) {
  constexpr int instructions = 3 << 17;
  constexpr int per_kilobyte = 1024 / 16;
  const std::string name = "long_loop_" + std::to_string(warps) + "_warps";
  (sample(name, Kilobytes, instructions * warps,
          [&](int times) {
            constexpr int length = Kilobytes * per_kilobyte;
            repeat<Fp32Fma, 8, length><<<gpu.sms, warps * k_warp>>>(times * instructions / length, 1);
          }),
   ...);
}

// ---- The latency of loads. Each load gives the address of the next.

// A walk goes on where the last one stopped, so that it finds nothing of a large ring in a cache.
__device__ char* g_cursor;
__device__ volatile int g_finished_walk;
__constant__ uint32_t g_constant_ring[k_warp];

__global__ void link_ring(char* ring, size_t links, size_t stride) {
  for (size_t link = threadIdx.x; link < links; link += blockDim.x) {
    *reinterpret_cast<char**>(ring + link * stride) = ring + (link + 1) % links * stride;
  }
  g_cursor = ring;
}

__device__ void walk_ring(int steps) {
  char* at = g_cursor;
#pragma unroll 16
  for (int step = 0; step < steps; ++step) {
    asm volatile("ld.global.ca.u64 %0, [%0];" : "+l"(at));
  }
  g_cursor = at;
}

__global__ void walk_global(int steps) {
  walk_ring(steps);
}

// One warp walks. Until it is done, every other thread keeps one load of a `Word` from DRAM in flight.
template <class Word> __global__ void walk_under_load(int steps, int walk, const Word* data, size_t words) {
  size_t index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index < k_warp) {
    walk_ring(steps);
    g_finished_walk = walk;
    return;
  }
  uint32_t sum = 0;
  while (g_finished_walk != walk) {
#pragma unroll 1
    for (int load = 0; load < 64; ++load) {
      const Word word = __ldcg(data + (index & (words - 1)));
      for (size_t part = 0; part < sizeof(Word) / 4; ++part) {
        sum += reinterpret_cast<const uint32_t*>(&word)[part];
      }
      index += gridDim.x * blockDim.x;
    }
  }
  g_result[threadIdx.x] = sum;
}

__global__ void walk_shared(int steps) {
  __shared__ uint32_t ring[k_warp];
  uint32_t at = __cvta_generic_to_shared(ring + threadIdx.x);
  ring[threadIdx.x] = at;
  __syncthreads();
#pragma unroll 16
  for (int step = 0; step < steps; ++step) {
    asm volatile("ld.volatile.shared.u32 %0, [%0];" : "+r"(at));
  }
  g_result[threadIdx.x] = at;
}

__global__ void walk_constant(int steps) {
  uint32_t offset = threadIdx.x;
#pragma unroll 16
  for (int step = 0; step < steps; ++step) {
    offset = *reinterpret_cast<const uint32_t*>(reinterpret_cast<const char*>(g_constant_ring) + offset);
  }
  g_result[0] = offset;
}

void lay_ring(const Gpu& gpu, size_t bytes, size_t stride) {
  link_ring<<<1, k_full_block>>>(gpu.ring, bytes / stride, stride);
  check(cudaMemset(gpu.data, 0, gpu.uncached_bytes)); // drives the ring out of L2
}

// An odd number of lines, so that a walk visits every channel.
constexpr size_t k_dram_stride = 17 * k_line;
constexpr int k_dram_steps = 1024;

template <class Word> void time_latency_under_load(const Gpu& gpu) {
  constexpr int block = 256;
  const int blocks = gpu.sms * (gpu.threads_per_sm / block);
  int walk = 0;
  lay_ring(gpu, gpu.uncached_bytes, k_dram_stride);
  sample("dram_latency_loaded", sizeof(Word), k_dram_steps, [&](int times) {
    walk_under_load<<<blocks, block>>>(times * k_dram_steps, ++walk, reinterpret_cast<const Word*>(gpu.data),
                                       gpu.uncached_bytes / sizeof(Word));
  });
}

void time_load_latencies(const Gpu& gpu) {
  constexpr int steps = 16384;
  sample("shared_latency", k_no_size, steps, [](int times) { walk_shared<<<1, k_warp>>>(times * steps); });
  sample("constant_latency", k_no_size, steps, [](int times) { walk_constant<<<1, 1>>>(times * steps); });
  lay_ring(gpu, 8192, k_line);
  sample("l1_latency", k_no_size, steps, [](int times) { walk_global<<<1, 1>>>(times * steps); });
  lay_ring(gpu, gpu.cached_bytes, k_line);
  walk_global<<<1, 1>>>(gpu.cached_bytes / k_line);
  sample("l2_latency", k_no_size, steps, [](int times) { walk_global<<<1, 1>>>(times * steps); });
  lay_ring(gpu, gpu.uncached_bytes, k_dram_stride);
  sample("dram_latency", k_no_size, k_dram_steps, [](int times) { walk_global<<<1, 1>>>(times * k_dram_steps); });
  time_latency_under_load<uint32_t>(gpu);
  time_latency_under_load<uint2>(gpu);
  time_latency_under_load<uint4>(gpu);
}

// ---- One access to memory, for the two sections below. It returns something of what it read.

using Access = uint32_t(char*);

__device__ uint32_t load_word(char* at) {
  return *reinterpret_cast<uint32_t*>(at);
}

__device__ uint32_t load_word_past_l1(char* at) {
  return __ldcg(reinterpret_cast<uint32_t*>(at));
}

__device__ uint32_t load_vector_past_l1(char* at) {
  const uint4 words = __ldcg(reinterpret_cast<uint4*>(at));
  return words.x + words.y + words.z + words.w;
}

template <class Word> __device__ uint32_t store(char* at) {
  *reinterpret_cast<Word*>(at) = Word{threadIdx.x};
  return 0;
}

template <class Number> __device__ uint32_t add_atomically(char* at) {
  atomicAdd(reinterpret_cast<Number*>(at), Number(threadIdx.x + 1));
  return 0;
}

// ---- L1 and shared memory: one SM, whose warps each touch `ways` places that lie `apart` bytes from each other.

constexpr int k_tiles = 8;
constexpr int k_tile_bytes = 33 * k_line;

// `drift` is zero, which the compiler must not know.
template <Access access, bool InShared> __global__ void touch(char* data, int ways, int apart, int drift, int passes) {
  __shared__ __align__(k_line) char tiles[InShared ? k_tiles * k_tile_bytes : 1];
  const int lane = threadIdx.x % k_warp;
  char* at = (InShared ? tiles : data) + lane % ways * apart + lane / ways * 4;
  uint32_t sum = 0;
#pragma unroll 4
  for (int pass = 0; pass < passes; ++pass) {
#pragma unroll
    for (int tile = 0; tile < k_tiles; ++tile) {
      sum += access(at + tile * k_tile_bytes);
    }
    at += drift;
  }
  g_result[threadIdx.x] = sum;
}

enum class Places { one_bank, own_banks, one_address };

template <Access access, bool InShared> void time_ways(const Gpu& gpu, const char* name, Places places, int passes) {
  for (int ways = 1; ways <= k_warp; ways *= 2) {
    const int shift = places == Places::own_banks ? k_line / ways : 0;
    const int apart = places == Places::one_address ? 0 : k_line + shift;
    sample(name, ways, passes * k_tiles * (k_full_block / k_warp),
           [&](int times) { touch<access, InShared><<<1, k_full_block>>>(gpu.data, ways, apart, 0, times * passes); });
  }
}

void time_l1(const Gpu& gpu) {
  time_ways<load_word, false>(gpu, "l1_load", Places::one_bank, 512);
  time_ways<load_word, false>(gpu, "l1_load_own_banks", Places::own_banks, 512);
  time_ways<load_word, true>(gpu, "shared_load", Places::one_bank, 512);
  time_ways<add_atomically<int>, true>(gpu, "shared_atomic_bank", Places::one_bank, 256);
  time_ways<add_atomically<int>, true>(gpu, "shared_atomic_address", Places::one_address, 256);
  time_ways<add_atomically<float>, true>(gpu, "shared_atomic_float_address", Places::one_address, 16);
}

// ---- L2 and DRAM: the whole GPU, whose neighbouring threads are `stride` bytes apart.

template <Access access> __global__ void sweep(char* data, size_t bytes, size_t stride, int passes) {
  size_t offset = (blockIdx.x * blockDim.x + threadIdx.x) * stride;
  uint32_t sum = 0;
#pragma unroll 4
  for (int pass = 0; pass < passes; ++pass) {
    sum += access(data + (offset & (bytes - 1)));
    offset += gridDim.x * blockDim.x * stride;
  }
  if (sum == 1) {
    g_result[0] = sum;
  }
}

struct Sweep {
  size_t bytes;
  size_t stride;
  int passes;
  int block = 256;
};

template <Access access> void time_sweep(const Gpu& gpu, const std::string& name, double count, const Sweep& shape) {
  const int blocks = gpu.sms * (gpu.threads_per_sm / Sweep{}.block);
  sample(name, k_no_size, count, [&](int times) {
    sweep<access><<<blocks, shape.block>>>(gpu.data, shape.bytes, shape.stride, times * shape.passes);
  });
}

template <Access access> void time_sectors(const Gpu& gpu, const std::string& name, size_t stride) {
  constexpr int passes = 256;
  const double sectors = 1.0 * passes * gpu.threads_per_sm * std::min<size_t>(stride, k_sector) / k_sector;
  time_sweep<access>(gpu, "l2_" + name, sectors, {gpu.cached_bytes, stride, passes});
  time_sweep<access>(gpu, "dram_" + name, sectors, {gpu.uncached_bytes, stride, passes});
}

void time_memory(const Gpu& gpu) {
  time_sectors<load_vector_past_l1>(gpu, "read", sizeof(uint4));
  time_sectors<load_word_past_l1>(gpu, "read_lone", k_line);
  time_sectors<store<uint4>>(gpu, "write", sizeof(uint4));
  time_sectors<store<uint1>>(gpu, "write_partial", k_sector);
  time_sectors<store<uint1>>(gpu, "write_partial_lone", k_line);
}

template <class Number> void time_global_atomics(const Gpu& gpu, const std::string& name) {
  constexpr auto add = add_atomically<Number>;
  constexpr int passes = 256;
  const int warps = gpu.threads_per_sm / k_warp;
  const int blocks = gpu.sms * (gpu.threads_per_sm / Sweep{}.block);
  time_sweep<add>(gpu, name + "_one_address", gpu.sms * warps * 4, {gpu.cached_bytes, 0, 4});
  time_sweep<add>(gpu, name + "_one_address_one_lane", blocks * passes, {gpu.cached_bytes, 0, passes, 1});
  time_sweep<add>(gpu, name + "_consecutive", warps * passes, {gpu.cached_bytes, sizeof(Number), passes});
  time_sweep<add>(gpu, name + "_scattered", warps * passes, {gpu.cached_bytes, 40503 * sizeof(Number), passes});
}

// ---- Barriers, fences and launches

__global__ void synchronise(int passes) {
#pragma unroll 16
  for (int pass = 0; pass < passes; ++pass) {
    __syncthreads();
  }
}

__global__ void store_and_fence(volatile int* data, int passes) {
  for (int pass = 0; pass < passes; ++pass) {
    data[blockIdx.x * blockDim.x + threadIdx.x] = pass;
    __threadfence();
  }
}

__global__ void do_nothing() {}

void time_blocks(const Gpu& gpu) {
  constexpr int barriers = 16384;
  constexpr int fences = 512;
  constexpr int blocks = 2048;
  int* const data = reinterpret_cast<int*>(gpu.data);
  for (int warps = 1; warps <= k_full_block / k_warp; warps *= 2) {
    const int threads = warps * k_warp;
    sample("syncthreads", warps, barriers, [&](int times) { synchronise<<<1, threads>>>(times * barriers); });
    sample("threadfence", warps, fences,
           [&](int times) { store_and_fence<<<gpu.sms, threads>>>(data, times * fences); });
    sample("block_start", threads, blocks, [&](int times) { do_nothing<<<times * blocks * gpu.sms, threads>>>(); });
  }
}

void time_launches() {
  constexpr int launches = 100;
  const auto launch_all = [](int times) {
    for (int launch = 0; launch < times * launches; ++launch) {
      do_nothing<<<1, k_warp>>>();
    }
  };
  sample("launch", k_no_size, launches, launch_all);
  // Behind a long kernel the launches queue up, so the host's speed does not count.
  sample("launch_queued", k_no_size, launches, [&](int times) {
    spin<<<1, 1>>>(10'000'000);
    launch_all(times);
  });
}

size_t power_of_two_within(size_t limit) {
  return size_t{1} << (63 - __builtin_clzll(limit));
}

Gpu open_gpu() {
  cudaDeviceProp device;
  check(cudaGetDeviceProperties(&device, 0));
  std::printf("# gpu %s\n# arch sm_%d%d\n", device.name, device.major, device.minor);
  std::printf("# cuda %d.%d\n", __CUDACC_VER_MAJOR__, __CUDACC_VER_MINOR__);
  std::printf("# sms %d\n# l2_bytes %d\n", device.multiProcessorCount, device.l2CacheSize);
  Gpu gpu{device.multiProcessorCount, device.maxThreadsPerMultiProcessor, device.major};
  gpu.cached_bytes = power_of_two_within(device.l2CacheSize / 3);
  gpu.uncached_bytes = power_of_two_within(std::min(device.totalGlobalMem / 4, size_t{1} << 30));
  check(cudaMalloc(&gpu.data, gpu.uncached_bytes));
  check(cudaMalloc(&gpu.ring, gpu.uncached_bytes));
  return gpu;
}

} // namespace

int main() {
  const Gpu gpu = open_gpu();
  spin<<<gpu.sms, k_warp>>>(1'000'000'000); // an idle GPU takes a moment to raise its clock
  time_clock("clock");
  time_load_latencies(gpu);
  time_arithmetic(gpu);
  time_l1(gpu);
  time_memory(gpu);
  time_global_atomics<int>(gpu, "atomic_int");
  time_global_atomics<float>(gpu, "atomic_float");
  time_blocks(gpu);
  time_launches();
  time_long_loops<16, 32, 64, 96, 128, 192, 256>(gpu, 4);
  time_long_loops<16, 32, 64, 96, 128, 192, 256>(gpu, 32);
  time_clock("clock_afterwards");
}
