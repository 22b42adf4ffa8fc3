// Each space and width of memory, atomics, textures, and what warps and blocks do together.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cuda_fp16.h>

__constant__ float4 table[64];
__device__ int counter;

template <class T>
__global__ void spaces(const T* __restrict__ in, T* out, T** anywhere, int n, int k) {
  __shared__ T tile[256];
  T own[24];
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  tile[threadIdx.x] = in[i];
  for (int j = 0; j < n; ++j) {
    own[j] = out[i + j * k];
  }
  __syncthreads();
  T* generic = k > i ? anywhere[i] : tile;
  generic[i] = own[k];
  out[i] = generic[k];
  out[i + 1] = tile[k];
  out[i - 70] = tile[threadIdx.x + k];
  out[k] = own[i];
  tile[n] = reinterpret_cast<const T*>(table)[i];
  out[n] = reinterpret_cast<const T*>(table)[k];
  __syncthreads();
  out[2 * i] = tile[i ^ 5];
}
#define SPACES(T) template __global__ void spaces(const T*, T*, T**, int, int);
SPACES(signed char)
SPACES(unsigned short)
SPACES(float)
SPACES(double)
SPACES(float4)

__global__ void cache_hints(float* p, volatile int* flag, volatile long long* wide) {
  const unsigned i = threadIdx.x;
  __stcs(p + i, __ldcg(p + i + 1) + __ldcs(p + i + 2) + __ldlu(p + i + 3) + __ldg(p + i + 4));
  asm volatile("prefetch.global.L2 [%0];" ::"l"(p + 512 + i));
  __threadfence();
  while (*flag == 0) {
    __nanosleep(20);
  }
  __threadfence_system();
  *wide = clock64() + clock();
  __threadfence_block();
  flag[i] = __isShared(p) + __isGlobal((void*)wide[1]);
}

template <class T>
__global__ void adds(T* p, T** anywhere, T x) {
  __shared__ T bins[64];
  const unsigned i = threadIdx.x;
  bins[i] = p[i];
  __syncthreads();
  atomicAdd(p + i, x);
  atomicAdd(p, p[i + 9]);
  atomicAdd(bins + i % 7, x);
  p[i + 64] = atomicAdd(p + 2 * i, x) + atomicAdd(bins + i / 2, x) + atomicAdd(anywhere[i], x);
}
template __global__ void adds(int*, int**, int);
template __global__ void adds(unsigned long long*, unsigned long long**, unsigned long long);
template __global__ void adds(float*, float**, float);
template __global__ void adds(double*, double**, double);
template __global__ void adds(__half2*, __half2**, __half2);

template <class T>
__global__ void exchanges(T* p, T** anywhere, T x) {
  __shared__ T bins[64];
  const unsigned i = threadIdx.x;
  T sum = 0;
#pragma unroll
  for (int space = 0; space < 3; ++space) {
    T* at = (space == 0 ? p : space == 1 ? bins : anywhere[i]) + i;
    sum += atomicCAS(at, x, sum) + atomicExch(at + 1, x) + atomicMin(at + 2, x) + atomicXor(at + 3, x);
    atomicMax(at + 4, sum);
    atomicOr(at + 5, sum);
    atomicAnd(at + 6, sum);
  }
  p[i] = sum + atomicInc((unsigned*)p, 9) + atomicDec((unsigned*)bins, 9) + atomicAdd(&counter, 1);
  atomicAdd((unsigned*)bins + p[i + 1], 1);
}
template __global__ void exchanges(unsigned*, unsigned**, unsigned);
template __global__ void exchanges(unsigned long long*, unsigned long long**, unsigned long long);

__global__ void warps(int* p, double* d, int lane, unsigned mask) {
  const unsigned i = threadIdx.x;
  int x = p[i];
  x += __shfl_sync(~0u, x, lane) + __shfl_up_sync(~0u, x, 1) + __shfl_down_sync(mask, x, x, 8);
  x += __shfl_sync(~0u, x, x, lane) + __shfl_sync(~0u, x, 3, lane);
  d[i] = __shfl_xor_sync(~0u, d[i], 16);
  if (x > 3) {
    x += __ballot_sync(mask, x & 1) + __any_sync(mask, x > 9) + __all_sync(mask, x < 99) + __activemask();
    __syncwarp(mask);
  }
  int same;
  x += __match_any_sync(~0u, x) + __match_all_sync(~0u, (long long)d[i], &same) + same;
#if __CUDA_ARCH__ >= 800
  x += __reduce_add_sync(~0u, x) + __reduce_max_sync(mask, x);
#endif
  x += __syncthreads_count(x > 1) + __syncthreads_or(x > 2) + __syncthreads_and(x > 3);
  asm volatile("bar.sync %0, 64; bar.arrive 2, %1; bar.sync %0, %1;" ::"r"(x & 3), "r"(lane));
  p[i] = x + threadIdx.y * blockIdx.z + gridDim.y;
}

__global__ void groups(float* p) {
  namespace cg = cooperative_groups;
  const auto tile = cg::tiled_partition<16>(cg::this_thread_block());
  float x = cg::reduce(tile, p[threadIdx.x], cg::plus<float>());
  if (x > 0) {
    x += cg::coalesced_threads().shfl(x, 0);
  }
  cg::this_grid().sync();
  p[threadIdx.x] = x;
}

template <class T>
__global__ void textures(cudaTextureObject_t t, const cudaTextureObject_t* many, T* out, const float4* at) {
  const float4 c = at[threadIdx.x];
  out += threadIdx.x * 16;
  out[0] = tex1Dfetch<T>(t, threadIdx.x);
  out[1] = tex1D<T>(t, c.x);
  out[2] = tex2D<T>(t, c.x, c.y);
  out[3] = tex3D<T>(t, c.x, c.y, c.z);
  out[4] = tex2DLod<T>(t, c.x, c.y, c.w);
  out[5] = tex2DLayered<T>(t, c.x, c.y, int(c.z));
  out[6] = texCubemap<T>(t, c.x, c.y, c.z);
  out[7] = tex2D<T>(many[threadIdx.x], c.y, c.x);
  out[8] = tex3DLod<T>(t, c.z, c.y, c.x, c.w);
}
#define TEXTURES(T) \
  template __global__ void textures(cudaTextureObject_t, const cudaTextureObject_t*, T*, const float4*);
TEXTURES(float)
TEXTURES(float2)
TEXTURES(float4)

__global__ void gathers(cudaTextureObject_t t, float4* out) {
  const float4 c = out[threadIdx.x];
  out[threadIdx.x] = tex2Dgather<float4>(t, c.x, c.y, 1);
}

template <class T>
__global__ void surfaces(cudaSurfaceObject_t s, int y) {
  const int x = threadIdx.x * sizeof(T);
  surf2Dwrite(surf1Dread<T>(s, x), s, x, y);
  surf3Dwrite(surf2Dread<T>(s, x, y), s, x, y, y + 1);
  surf1Dwrite(surf3Dread<T>(s, x, y, 2), s, x);
}
template __global__ void surfaces<unsigned char>(cudaSurfaceObject_t, int);
template __global__ void surfaces<float>(cudaSurfaceObject_t, int);
template __global__ void surfaces<float4>(cudaSurfaceObject_t, int);

#if __CUDA_ARCH__ >= 1000 && __CUDACC_VER_MAJOR__ >= 13
__global__ void widest(unsigned long long* p) {
  unsigned long long a, b, c, d;
  p += threadIdx.x * 4;
  asm volatile("ld.global.v4.b64 {%0,%1,%2,%3}, [%4+64];" : "=l"(a), "=l"(b), "=l"(c), "=l"(d) : "l"(p));
  asm volatile("st.global.v4.b64 [%4+-4096], {%0,%1,%2,%3};" ::"l"(a), "l"(b + 1), "l"(c), "l"(d), "l"(p));
  asm volatile("ld.global.nc.v4.b64 {%0,%1,%2,%3}, [%4];" : "=l"(a), "=l"(b), "=l"(c), "=l"(d) : "l"(p + a));
  *p = a + b + c + d;
}
#endif
#if __CUDA_ARCH__ >= 900 && __CUDACC_VER_MAJOR__ >= 13
__global__ void vector_atomics(float4* p, float2* q, __int128* wide) {
  p[1] = atomicAdd(p + threadIdx.x, p[2]);
  atomicAdd(q + threadIdx.x, q[2]);
  wide[1] = atomicCAS(wide + threadIdx.x, wide[2], wide[3]);
}
#endif

// The index is the same in every lane, so it stays in a uniform register.
__constant__ float taps[256];
__global__ void uniform_index(float* p, int n) {
  float sum = 0;
  for (int k = 0; k < n; ++k) {
    sum = sum * p[threadIdx.x] + taps[k];
  }
  p[threadIdx.x] = sum;
}
