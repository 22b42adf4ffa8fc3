// Loops, jump tables, calls and spills.
#include "../kernels/pressure.cuh"

#include <cassert>
#include <cstdio>

__global__ void nested(float* p, int rows, int columns) {
  float sum = 0;
#pragma unroll 1
  for (int row = 0; row < rows; ++row) {
#pragma unroll 1
    for (int column = 0; column < columns; ++column) {
      sum += p[row * columns + column + threadIdx.x];
    }
    p[row] = sum;
  }
}

__global__ void two_entries(volatile int* p) {
  int x = p[threadIdx.x];
  if (x & 1) {
    goto middle;
  }
  while (x < p[1]) {
    x = x * 3 + p[x];
  middle:
    x += p[x + 2];
  }
  p[0] = x;
}

#define CASE(n) \
  case n: \
    x = x * (n + 2.5f) + p[n * at]; \
    p[n + at] = x; \
    break;

__device__ __forceinline__ float interpret(const int* program, float* p, int n) {
  float x = 0;
#pragma unroll 1
  for (int at = 0; at < n; ++at) {
    switch (program[at]) {
      CASE(0) CASE(1) CASE(2) CASE(3) CASE(4) CASE(5) CASE(6) CASE(7) CASE(8) CASE(9) CASE(10) CASE(11)
    }
  }
  return x;
}

__global__ void uniform_switch(const int* __restrict__ program, float* p, int n) {
  p[0] = interpret(program, p, n);
}

__global__ void divergent_switch(const int* program, float* p, int n) {
  p[0] = interpret(program + threadIdx.x, p, n);
}

// nvcc turns most switches into trees of branches, so this one asks for a table.
__global__ void jump_table(const int* program, int* out, int n) {
  int x = threadIdx.x;
#pragma unroll 1
  for (int at = 0; at < n; ++at) {
    asm volatile("{ targets: .branchtargets zero, one, two; brx.idx %1, targets;"
                 "zero: mul.lo.s32 %0, %0, %0; bra done; one: st.global.s32 [%2], %0; bra done;"
                 "two: ld.global.s32 %0, [%2]; done: }"
                 : "+r"(x)
                 : "r"(program[at + threadIdx.x]), "l"(out));
  }
  out[1] = x;
}

__device__ __noinline__ float polynomial(float x, float y) {
  return (x * y + 1) / (x + y);
}

__device__ __noinline__ float twice(float x, float y) {
  return polynomial(x, y) * polynomial(y, 2);
}

__device__ int fibonacci(int n) {
  return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

__device__ float (*functions[])(float, float) = {polynomial, twice};

__global__ void calls(float* p, int n) {
  for (int i = 0; i < n; ++i) {
    p[i] = twice(p[i], p[threadIdx.x]);
  }
}

__global__ void calls_without_loop(float* p) {
  p[0] = polynomial(p[1], p[2]);
  p[3] = polynomial(p[4], p[5]);
}

__global__ void recursion(int* p) {
  p[threadIdx.x] = fibonacci(p[threadIdx.x]);
}

__global__ void pointer_call(float* p, int which) {
  p[threadIdx.x] = functions[which](p[0], p[threadIdx.x]);
}

__global__ void driver_calls(int** p, int n) {
  assert(n > 0);
  p[threadIdx.x] = static_cast<int*>(malloc(n));
  printf("%d %f\n", n, 1.5);
  if (n == 7) {
    __trap();
  }
}

template <int Live>
__global__ void holds(float* p, int n) {
  p[0] = pressure<Live>(p, n);
}
template __global__ void holds<24>(float*, int);
template __global__ void holds<120>(float*, int);

__global__ void __launch_bounds__(1024) spills(float* p, int n) {
  p[0] = pressure<80>(p, n);
}
