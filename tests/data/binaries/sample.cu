#include <cstdio>
#define KEEP _Pragma("unroll") for (int i = 0; i < 24; ++i)
extern "C" {
__device__ __noinline__ int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
__global__ void recurse(int* p) { printf("%d", fib(*p)); }
__global__ void __launch_bounds__(256) tile(float* p) {
  __shared__ float s[100];
  s[threadIdx.x] = *p;
  __syncthreads();
  *p = s[7];
}
__global__ void spill(float* p, int n) {
  float a[24];
  KEEP a[i] = p[i + threadIdx.x];
#pragma unroll 1
  for (int k = 0; k < n; ++k)
    KEEP a[i] = (i == 0 ? __shfl_xor_sync(~0u, a[5], 1) : a[i]) * a[(i + 1) % 24];
  KEEP p[i] = a[i];
}
}
