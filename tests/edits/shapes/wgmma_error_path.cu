// SLOW. The error path makes ptxas serialise the wgmmas (C7510), which took 1.23 times as long on an H200.
// A double-buffered wgmma product (sm_90a). AFTER adds an error path to the copy helper.
#include <cassert>
#include <cstdio>
#include <cuda_fp16.h>
__device__ __forceinline__ unsigned long long describe(const void* p) {
  return (__cvta_generic_to_shared(p) >> 4 & 0x3fff) | 8ull << 16 | 16ull << 32;
}
__device__ __forceinline__ void multiply(float (&d)[64], unsigned long long left, unsigned long long right) {
  asm volatile("wgmma.mma_async.sync.aligned.m64n128k16.f32.f16.f16 {%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, %32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, %48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63}, %64, %65, 1, 1, 1, 0, 0;"
               : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3]), "+f"(d[4]), "+f"(d[5]), "+f"(d[6]), "+f"(d[7]), "+f"(d[8]), "+f"(d[9]), "+f"(d[10]), "+f"(d[11]), "+f"(d[12]), "+f"(d[13]), "+f"(d[14]), "+f"(d[15]), "+f"(d[16]), "+f"(d[17]), "+f"(d[18]), "+f"(d[19]), "+f"(d[20]), "+f"(d[21]), "+f"(d[22]), "+f"(d[23]), "+f"(d[24]), "+f"(d[25]), "+f"(d[26]), "+f"(d[27]), "+f"(d[28]), "+f"(d[29]), "+f"(d[30]), "+f"(d[31]), "+f"(d[32]), "+f"(d[33]), "+f"(d[34]), "+f"(d[35]), "+f"(d[36]), "+f"(d[37]), "+f"(d[38]), "+f"(d[39]), "+f"(d[40]), "+f"(d[41]), "+f"(d[42]), "+f"(d[43]), "+f"(d[44]), "+f"(d[45]), "+f"(d[46]), "+f"(d[47]), "+f"(d[48]), "+f"(d[49]), "+f"(d[50]), "+f"(d[51]), "+f"(d[52]), "+f"(d[53]), "+f"(d[54]), "+f"(d[55]), "+f"(d[56]), "+f"(d[57]), "+f"(d[58]), "+f"(d[59]), "+f"(d[60]), "+f"(d[61]), "+f"(d[62]), "+f"(d[63]) : "l"(left), "l"(right));
}
__device__ __forceinline__ void fetch(void* to, const float* from, int mode) {
#ifdef AFTER
  if (mode != 0) { printf("this copy mode is not supported\n"); asm volatile("brkpt;"); }
#endif
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(unsigned(__cvta_generic_to_shared(to))), "l"(from));
}
extern "C" __global__ void __launch_bounds__(128) work(const float* a, const float* b, float* c, int n) {
  __shared__ __align__(128) __half left[2][4][64 * 16], right[2][4][128 * 16];
  float d[64] = {};
  const int mode = n >> 20;
  auto load = [&](int k) {
#pragma unroll
    for (int i = 0; i < 4; ++i) fetch(&left[k & 1][i][threadIdx.x * 8], a + ((blockIdx.x >> 5) * 256 + k) * 2048 + i * 512 + threadIdx.x * 4, mode);
#pragma unroll
    for (int i = 0; i < 8; ++i) fetch(&right[k & 1][0][0] + i * 1024 + threadIdx.x * 8, b + ((blockIdx.x & 31) * 256 + k) * 4096 + i * 512 + threadIdx.x * 4, mode);
    asm volatile("cp.async.commit_group;");
  };
  load(0);
  for (int k = 0; k < n; ++k) {
    asm volatile("cp.async.wait_group 0; fence.proxy.async;" ::: "memory");
    __syncthreads();
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll
    for (int s = 0; s < 4; ++s) multiply(d, describe(left[k & 1][s]), describe(right[k & 1][s]));
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
    if (k + 1 < n) load(k + 1);
    asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
  }
#pragma unroll
  for (int i = 0; i < 64; ++i) {
    asm volatile("" : "+f"(d[i])::"memory");
    c[(blockIdx.x * 64 + i) * 128 + threadIdx.x] = d[i];
  }
}
