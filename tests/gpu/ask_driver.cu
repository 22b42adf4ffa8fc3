// Prints what the driver says of the example kernels, and whether each launch works.
#include "../../examples/adoption/solver.cu"
#include "../../examples/cmake/src/blur.cu"
#include "../../examples/cmake/src/histogram.cu"

#include <cstdio>

#ifndef __CUDACC_RDC__
#include "callee.cu"
#endif
__device__ float heavy(float* p, int n);

// With -rdc, its registers and shared memory are only known after the device link.
__global__ void caller(float* p, int n) {
  __shared__ float s[64];
  s[threadIdx.x % 64] = n;
  __syncthreads();
  if (n != 0) {
    p[threadIdx.x] = heavy(p, n) + s[n % 64];
  }
}

template <class... Parameters, class... Arguments>
void ask(const char* name, void (*kernel)(Parameters...), Arguments... arguments) {
  cudaFuncAttributes attributes{};
  cudaFuncGetAttributes(&attributes, kernel);
  for (const int block : {64, 256, 1024}) {
    int blocks = -1;
    cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, block, 0);
    cudaGetLastError();
    kernel<<<1, block>>>(arguments...);
    const bool launched = cudaGetLastError() == cudaSuccess && cudaDeviceSynchronize() == cudaSuccess;
    std::printf("%s %d %d %zu %d %d %d\n", name, block, attributes.numRegs, attributes.sharedSizeBytes, blocks,
                attributes.maxThreadsPerBlock, launched);
  }
}

int main() {
  float* memory = nullptr;
  cudaMalloc(&memory, 1 << 20);
  ask("filters::blur", filters::blur, memory, memory, 0, 0);
  ask("filters::histogram", filters::histogram, nullptr, reinterpret_cast<unsigned*>(memory), 0);
  ask("react", react, memory, 0);
  ask("collide", collide, memory, 0);
  ask("caller", caller, memory, 0);
}
