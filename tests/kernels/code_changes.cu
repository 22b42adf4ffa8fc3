// Built three ways. With REFACTORED no kernel's code should change, and with EDITED each one's should, but for
// `bystander`. The edits leave the registers as they are.
#include <cassert>
#include <cstdio>

#ifdef EDITED
#define PICK(before, after) after
#else
#define PICK(before, after) before
#endif

#ifdef REFACTORED
#line 700
// These move the other variables in their banks.
__constant__ int unrelated_table[5] = {1};
__device__ int unrelated_counter;
#define renamed_kernel kernel_with_another_name
#define helper other_helper
#define checked_count count_with_another_name
#endif

namespace {
__constant__ float factors[2] = {2, PICK(3, 4)};
__device__ float table[3] = {5, 6, PICK(7, 8)};
__attribute__((used)) __device__ int hits, misses;
} // namespace

__device__ __noinline__ float inner(float x) { return x * x + PICK(3, 4); }
__device__ __noinline__ float outer(float x) { return inner(x) * inner(x + 1); }
__device__ __noinline__ void helper(float* p) { p[3] = PICK(5, 6); }
__device__ __noinline__ void marker(float* p) { p[4] = 7; }

#ifdef REFACTORED
__global__ void bystander(int* p) { p[0] = 1; }
#endif
__global__ void immediate(float* p) { p[0] = PICK(1, 2); }
__global__ void calls(float* p) { p[0] = outer(p[1]); }
__global__ void calls_two(float* p) { helper(p), marker(p); }
__global__ void reads_constant(float* p) { p[0] *= factors[1]; }
__global__ void reads_table(float* p, int n) { p[0] = table[n]; }
__global__ void counts() { atomicAdd(PICK(&hits, &misses), 1); }
__global__ void scales_double(double* p) { p[0] *= PICK(1.2345678912345, 1.2345678912346); }
__global__ void prints(int n) { printf(PICK("n is %d\n", "n = %d!\n"), n); }
__global__ void __launch_bounds__(PICK(128, 256)) bounded(float* p) { p[1] = 3; }
__global__ void renamed_kernel(int* p) { p[2] = PICK(5, 6); }

__global__ void asserts(float* p, int checked_count) {
  assert(checked_count > PICK(0, 1));
  p[0] = 1;
}

__global__ void gives_up(int* p) {
  if (p[0] == PICK(3, 4)) {
    printf("%s:%d: no such case\n", __FILE__, __LINE__);
    __trap();
  }
}

__global__ void shares(float* p, int n) {
  __shared__ float tile[PICK(64, 128)];
  tile[n] = p[0];
  __syncthreads();
  p[1] = tile[3];
}

#ifndef REFACTORED
__global__ void bystander(int* p) { p[0] = 1; }
#endif

template <class Work>
__global__ void each(Work work, int* p) { work(p); }

void run(int* p) {
#ifdef REFACTORED
  auto unused = [] __device__(int*) {};
  (void)unused;
#endif
  each<<<1, 1>>>([] __device__(int* q) { q[0] = PICK(10, 11); }, p);
  each<<<1, 1>>>([] __device__(int* q) { q[1] = PICK(20, 21); }, p);
}
