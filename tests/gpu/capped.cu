// A register cap speeds one of these kernels up, and slows the other down.
#include "../kernels/pressure.cuh"

// It waits on memory, and its registers go to a path that is never taken.
__global__ void gains(float* p, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  p[i] = n > 0 ? pressure<100>(p, n) : p[i] * 2;
}

// It needs its registers in its loop.
__global__ void loses(float* p, int n) {
  p[(1 << 20) + blockIdx.x * blockDim.x + threadIdx.x] = pressure<100>(p, n);
}

int main() {
  constexpr int k_count = 1 << 26;
  float* p = nullptr;
  cudaMalloc(&p, k_count * sizeof(float));
  cudaMemset(p, 0, k_count * sizeof(float));
  for (int pass = 0; pass < 10; ++pass) {
    gains<<<k_count / 256, 256>>>(p, 0);
    loses<<<2048, 256>>>(p, 64);
  }
  return cudaGetLastError() != cudaSuccess || cudaDeviceSynchronize() != cudaSuccess;
}
