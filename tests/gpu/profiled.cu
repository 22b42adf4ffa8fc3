// The program that tests/gpu/confirm_profile.py runs. Usage: profiled MODE [COUNT]
// It prints "NAME MICROSECONDS" for whatever it times with CUDA events or the clock.
#include <cooperative_groups.h>
#include <nvtx3/nvToolsExt.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>
#include <vector>

constexpr int k_elements = 1 << 24;
constexpr unsigned k_seed = 987654321;

__global__ void noisy(float* out, int n, int stride, unsigned seed, bool doubles) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) {
    const unsigned random = (i ^ seed) * 2654435761u;
    out[i * stride] = doubles ? 2.0f * random : out[i * stride] + random;
  }
}

__global__ void wait_for(long long nanoseconds) {
  long long start, now;
  asm volatile("mov.u64 %0, %globaltimer;" : "=l"(start));
  do {
    asm volatile("mov.u64 %0, %globaltimer;" : "=l"(now));
  } while (now - start < nanoseconds);
}

__global__ void repeat(float* out, int passes) {
  float value = out[threadIdx.x];
  for (int pass = 0; pass < passes; ++pass) {
    value = value * 0.999f + 1;
  }
  out[threadIdx.x] = value;
}

__global__ void __cluster_dims__(2, 1, 1) clustered(float* out) {
  extern __shared__ float tile[];
  tile[threadIdx.x] = out[threadIdx.x];
  __syncthreads();
  out[threadIdx.x] = tile[threadIdx.x ^ 1];
}

__global__ void together() { cooperative_groups::this_grid().sync(); }

__global__ void empty(int step) {}

template <class Work>
void time_on_gpu(const char* name, cudaStream_t stream, const Work& work) {
  cudaEvent_t start, end;
  cudaEventCreate(&start);
  cudaEventCreate(&end);
  cudaEventRecord(start, stream);
  work();
  cudaEventRecord(end, stream);
  cudaEventSynchronize(end);
  float milliseconds = 0;
  cudaEventElapsedTime(&milliseconds, start, end);
  std::printf("%s %.1f\n", name, milliseconds * 1000);
}

template <class Launch>
void time_launches(int count, const Launch& launch) {
  launch(0);
  cudaDeviceSynchronize();
  const auto start = std::chrono::steady_clock::now();
  for (int i = 1; i < count; ++i) {
    launch(i);
  }
  cudaDeviceSynchronize();
  const std::chrono::duration<double, std::micro> time = std::chrono::steady_clock::now() - start;
  rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  std::printf("each %.3f\npeak_kib %ld\n", time.count() / (count - 1), usage.ru_maxrss);
}

void run_plain(float* data) {
  repeat<<<1, 32>>>(data, 1);
  nvtxRangePushA("measured");
  time_on_gpu("repeat", nullptr, [&] {
    for (int i = 0; i < 20; ++i) {
      repeat<<<1, 32>>>(data, 200000);
    }
  });
  cudaMemsetAsync(data, 0, 4096);
  nvtxRangePop();
  noisy<<<dim3(4096), 256>>>(data, 1 << 20, 3, k_seed, true);
  clustered<<<8, 64, 2048>>>(data);
  cudaLaunchCooperativeKernel(reinterpret_cast<void*>(together), 2, dim3(8, 4), nullptr);
  std::vector<float> host(1024);
  cudaMemcpy(host.data(), data, 4096, cudaMemcpyDeviceToHost);
}

void run_graphs(float* data) {
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  cudaGraph_t graph;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  repeat<<<1, 32, 0, stream>>>(data, 100000);
  repeat<<<1, 32, 0, stream>>>(data, 300000);
  usleep(600000); // The recorder saves meanwhile, which must not spoil the capture.
  cudaStreamEndCapture(stream, &graph);
  int n = 512, stride = 2;
  unsigned seed = k_seed;
  bool doubles = false;
  float* other = data + 4096;
  void* arguments[] = {&other, &n, &stride, &seed, &doubles};
  const cudaKernelNodeParams by_hand{reinterpret_cast<void*>(noisy), 4, 128, 0, arguments, nullptr};
  cudaGraphNode_t node;
  cudaGraphAddKernelNode(&node, graph, nullptr, 0, &by_hand);
  cudaGraphExec_t ready;
  cudaGraphInstantiate(&ready, graph);
  cudaGraphDestroy(graph);
  cudaGraphLaunch(ready, stream);
  nvtxRangePushA("measured");
  time_on_gpu("repeat", stream, [&] {
    for (int i = 0; i < 10; ++i) {
      cudaGraphLaunch(ready, stream);
    }
  });
  nvtxRangePop();
}

void run_threads(float* data) {
  std::vector<std::thread> threads;
  for (int passes = 1; passes <= 4; ++passes) {
    threads.emplace_back([=] {
      for (int i = 0; i < 20000; ++i) {
        repeat<<<1, 32, 0, cudaStreamPerThread>>>(data + 32 * passes, passes);
      }
      cudaStreamSynchronize(cudaStreamPerThread);
    });
  }
  for (std::thread& thread : threads) {
    thread.join();
  }
}

int main(int argc, char** argv) {
  const std::string mode = argv[1];
  const int count = argc > 2 ? std::atoi(argv[2]) : 0;
  float* data = nullptr;
  cudaMalloc(&data, k_elements * sizeof(float));
  if (mode == "graphs") {
    run_graphs(data);
  } else if (mode == "threads") {
    run_threads(data);
  } else if (mode == "empty") {
    time_launches(count, [](int step) { empty<<<1, 32>>>(step); });
  } else if (mode == "busy") {
    time_launches(count, [&](int) { repeat<<<132, 256>>>(data, 20000); });
  } else if (mode != "idle") {
    run_plain(data);
  }
  const cudaError_t error = cudaDeviceSynchronize();
  std::fflush(stdout);
  if (mode == "_exit") {
    _exit(0);
  } else if (mode == "kill") {
    std::raise(SIGKILL);
  } else if (mode == "reset") {
    cudaDeviceReset();
  } else if (mode == "unfinished") {
    wait_for<<<1, 1>>>(500000000);
  } else if (mode == "fork" && fork() == 0) {
    std::exit(0);
  }
  wait(nullptr);
  return error;
}
