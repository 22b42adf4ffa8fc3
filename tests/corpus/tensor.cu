// Tensor cores, asynchronous copies and clusters.
#include <cooperative_groups.h>
#include <cstdint>
#include <cuda_pipeline.h>
#include <mma.h>

using namespace nvcuda;

template <class In, class Stored, class Out, int M, int N, int K>
__global__ void product(const Stored* a, const Stored* b, Out* c, int n) {
  __shared__ __align__(32) Stored tile[1024];
  wmma::fragment<wmma::matrix_a, M, N, K, In, wmma::row_major> left;
  wmma::fragment<wmma::matrix_b, M, N, K, In, wmma::col_major> right;
  wmma::fragment<wmma::accumulator, M, N, K, Out> sum;
  wmma::fill_fragment(sum, Out(0));
#pragma unroll 2
  for (int k = 0; k < n; k += K) {
    tile[threadIdx.x] = b[k + threadIdx.x];
    __syncthreads();
    wmma::load_matrix_sync(left, a + k, n);
    wmma::load_matrix_sync(right, tile, 32);
    wmma::mma_sync(sum, left, right, sum);
  }
  wmma::store_matrix_sync(c, sum, n, wmma::mem_col_major);
}
#define PRODUCT(In, Stored, Out, M, N, K) \
  template __global__ void product<In, Stored, Out, M, N, K>(const Stored*, const Stored*, Out*, int);
PRODUCT(half, half, float, 16, 16, 16)
PRODUCT(half, half, half, 16, 16, 16)
PRODUCT(half, half, float, 32, 8, 16)
PRODUCT(signed char, signed char, int, 16, 16, 16)
PRODUCT(unsigned char, unsigned char, int, 8, 32, 16)

__device__ unsigned shared_address(const void* pointer) {
  return unsigned(__cvta_generic_to_shared(pointer));
}

__global__ void matrices(uint4* p) {
  __shared__ uint4 tile[64];
  tile[threadIdx.x] = p[threadIdx.x];
  __syncthreads();
  const unsigned at = shared_address(tile + threadIdx.x);
  uint4 r, s;
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
               : "=r"(r.x), "=r"(r.y), "=r"(r.z), "=r"(r.w) : "r"(at));
  asm volatile("ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 {%0,%1}, [%2+16];" : "=r"(s.x), "=r"(s.y) : "r"(at));
  asm volatile("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];" : "=r"(s.z) : "r"(at));
  asm volatile("movmatrix.sync.aligned.m8n8.trans.b16 %0, %1;" : "=r"(s.w) : "r"(r.x));
#if __CUDA_ARCH__ >= 900
  asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%4], {%0,%1,%2,%3};"
               ::"r"(s.x), "r"(s.y), "r"(s.z), "r"(s.w), "r"(at));
#endif
  p[threadIdx.x] = r;
  p[threadIdx.x + 32] = s;
}

#define MMA(name, text) \
  __global__ void name(uint4* p) { \
    const uint4 a = p[threadIdx.x], b = p[threadIdx.x + 32]; \
    uint4 c = p[threadIdx.x + 64]; \
    asm(text : "+r"(c.x), "+r"(c.y), "+r"(c.z), "+r"(c.w) \
        : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b.x), "r"(b.y), "r"(b.z), "r"(b.w)); \
    p[threadIdx.x] = c; \
  }
#define SUM "{%0,%1,%2,%3}"
MMA(f16_k8, "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 " SUM ", {%4,%5}, {%8}, " SUM ";")

#if __CUDA_ARCH__ >= 800
PRODUCT(__nv_bfloat16, __nv_bfloat16, float, 16, 16, 16)
PRODUCT(wmma::precision::tf32, float, float, 16, 16, 8)
PRODUCT(double, double, double, 8, 8, 4)
MMA(tf32_k4, "mma.sync.aligned.m16n8k4.row.col.f32.tf32.tf32.f32 " SUM ", {%4,%5}, {%8}, " SUM ";")
MMA(s8_k16, "mma.sync.aligned.m16n8k16.row.col.s32.s8.s8.s32 " SUM ", {%4,%5}, {%8}, " SUM ";")
MMA(s8_k32, "mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32 " SUM ", {%4,%5,%6,%7}, {%8,%9}, " SUM ";")

template <int Bytes>
__global__ void staged(const char* in, float* out, int n) {
  __shared__ __align__(16) char tile[2][4096];
  float sum = 0;
  for (int k = 0; k < n; ++k) {
    __pipeline_memcpy_async(tile[k & 1] + threadIdx.x * Bytes, in + (k * 256 + threadIdx.x) * Bytes, Bytes);
    __pipeline_commit();
    __pipeline_wait_prior(1);
    __syncthreads();
    sum += tile[~k & 1][threadIdx.x];
  }
  out[threadIdx.x] = sum;
}
template __global__ void staged<4>(const char*, float*, int);
template __global__ void staged<16>(const char*, float*, int);

__global__ void split_barrier(int* p) {
  __shared__ uint64_t barrier;
  const unsigned at = shared_address(&barrier);
  uint64_t state;
  asm volatile("mbarrier.init.shared.b64 [%0], 64;" ::"r"(at));
  __syncthreads();
  asm volatile("cp.async.mbarrier.arrive.shared.b64 [%0];" ::"r"(at));
  asm volatile("mbarrier.arrive.shared.b64 %0, [%1];" : "=l"(state) : "r"(at));
  asm volatile("{ .reg .pred p; again: mbarrier.test_wait.shared.b64 p, [%0], %1; @!p bra again; }"
               ::"r"(at), "l"(state));
  p[threadIdx.x] = 1;
}
#endif

#if __CUDA_ARCH__ >= 900
__global__ void bulk_copies(const void* map, float* p, int x, int y) {
  __shared__ __align__(128) float tile[1024];
  __shared__ uint64_t barrier;
  const unsigned at = shared_address(&barrier), to = shared_address(tile);
  if (threadIdx.x == 0) {
    asm volatile("mbarrier.init.shared.b64 [%0], 1; fence.proxy.async;" ::"r"(at));
    asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], 4096;" ::"r"(at));
    asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
                 " [%0], [%1, {%2, %3}], [%4];" ::"r"(to), "l"(map), "r"(x), "r"(y), "r"(at));
    asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], 512, [%2];"
                 ::"r"(to), "l"(p), "r"(at));
  }
  __syncthreads();
  asm volatile("{ .reg .pred p; again: mbarrier.try_wait.parity.shared.b64 p, [%0], %1; @!p bra again; }"
               ::"r"(at), "r"(x));
  tile[threadIdx.x] *= 2;
  asm volatile("{ .reg .pred p; elect.sync _|p, 0xffffffff;"
               "@p cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%1, %2}], [%3]; }"
               ::"l"(map), "r"(x), "r"(y), "r"(to));
  asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;");
}

__global__ void __cluster_dims__(2) clusters(int* p) {
  __shared__ int tile[64];
  const auto cluster = cooperative_groups::this_cluster();
  asm volatile("griddepcontrol.wait;");
  tile[threadIdx.x] = p[threadIdx.x];
  cluster.sync();
  p[threadIdx.x] = cluster.map_shared_rank(tile, cluster.block_rank() ^ 1)[threadIdx.x];
  asm volatile("griddepcontrol.launch_dependents;");
  cluster.sync();
}
#endif

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
#define WGMMA(name, text) \
  __global__ void __launch_bounds__(256, 1) name(uint4* p, uint64_t left, uint64_t right, int n) { \
    uint4 c = p[threadIdx.x], d = p[threadIdx.x + 128]; \
    const uint4 a = p[threadIdx.x + 256]; \
    asm volatile("setmaxnreg.inc.sync.aligned.u32 232;"); \
    _Pragma("unroll 1") for (int k = 0; k < n; ++k) { \
      asm volatile("wgmma.fence.sync.aligned; wgmma.mma_async.sync.aligned." text \
                   "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;" \
                   : "+r"(c.x), "+r"(c.y), "+r"(c.z), "+r"(c.w), "+r"(d.x), "+r"(d.y), "+r"(d.z), "+r"(d.w) \
                   : "l"(left + k), "l"(right + k), "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w)); \
    } \
    p[threadIdx.x] = c; \
    p[threadIdx.x + 128] = d; \
  }
#define WIDE_SUM "{%0,%1,%2,%3,%4,%5,%6,%7}"
WGMMA(group_f32, "m64n16k16.f32.f16.f16 " WIDE_SUM ", %8, %9, 1, 1, 1, 0, 0;")
WGMMA(group_f32_n8, "m64n8k16.f32.bf16.bf16 " SUM ", %8, %9, 1, 1, 1, 0, 0;")
WGMMA(group_f16, "m64n32k16.f16.f16.f16 " WIDE_SUM ", %8, %9, 1, 1, 1, 0, 0;")
WGMMA(group_f16_n24, "m64n24k16.f16.f16.f16 {%0,%1,%2,%3,%4,%5}, %8, %9, 1, 1, 1, 0, 0;")
WGMMA(group_from_registers, "m64n16k16.f32.f16.f16 " WIDE_SUM ", {%10,%11,%12,%13}, %9, 1, 1, 1, 0;")
WGMMA(group_tf32, "m64n16k8.f32.tf32.tf32 " WIDE_SUM ", %8, %9, 1, 1, 1;")
WGMMA(group_fp8, "m64n16k32.f32.e4m3.e4m3 " WIDE_SUM ", %8, %9, 1, 1, 1;")
WGMMA(group_fp8_from_registers, "m64n16k32.f32.e4m3.e4m3 " WIDE_SUM ", {%10,%11,%12,%13}, %9, 1, 1, 1;")
WGMMA(group_s8_from_registers, "m64n16k32.s32.s8.s8 " WIDE_SUM ", {%10,%11,%12,%13}, %9, 1;")
WGMMA(group_s8, "m64n16k32.s32.s8.s8 " WIDE_SUM ", %8, %9, 1;")

// The widest shapes, whose sums stay in registers that PTX declares.
#define EIGHT(n) "d" #n "0,d" #n "1,d" #n "2,d" #n "3,d" #n "4,d" #n "5,d" #n "6,d" #n "7"
#define SIXTY_FOUR EIGHT(1) "," EIGHT(2) "," EIGHT(3) "," EIGHT(4) "," EIGHT(5) "," EIGHT(6) "," EIGHT(7) "," EIGHT(8)
#define WIDE_WGMMA(name, text, scales) \
  __global__ void name(unsigned* p, uint64_t left, uint64_t right) { \
    asm volatile("{ .reg .b32 d<90>; wgmma.fence.sync.aligned; wgmma.mma_async.sync.aligned." text \
                 " {" SIXTY_FOUR "}, %1, %2, 0" scales "; wgmma.commit_group.sync.aligned;" \
                 "wgmma.wait_group.sync.aligned 0; xor.b32 %0, d10, d87; }" \
                 : "=r"(p[threadIdx.x]) : "l"(left), "l"(right)); \
  }
WIDE_WGMMA(wide_f32, "m64n128k16.f32.f16.f16", ", 1, 1, 0, 0")
WIDE_WGMMA(wide_f16, "m64n256k16.f16.f16.f16", ", 1, 1, 0, 0")
WIDE_WGMMA(wide_fp8, "m64n128k32.f32.e4m3.e4m3", ", 1, 1")
WIDE_WGMMA(wide_s8, "m64n128k32.s32.s8.s8", "")
#endif

#if __CUDA_ARCH__ == 890 && __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1204 || __CUDA_ARCH__ >= 1000
MMA(fp8_k32, "mma.sync.aligned.m16n8k32.row.col.f32.e4m3.e4m3.f32 " SUM ", {%4,%5,%6,%7}, {%8,%9}, " SUM ";")
#endif

#if __CUDA_ARCH__ >= 800 && __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1205
#define SPARSE "mma.sp::ordered_metadata.sync.aligned."
MMA(sparse_f16_k16, SPARSE "m16n8k16.row.col.f32.f16.f16.f32 " SUM ", {%4,%5}, {%8,%9}, " SUM ", %6, 0;")
MMA(sparse_f16_k32, SPARSE "m16n8k32.row.col.f32.f16.f16.f32 " SUM ", {%4,%5,%6,%7}, {%8,%9,%10,%11}, " SUM ", %4, 0;")
MMA(sparse_tf32_k8, SPARSE "m16n8k8.row.col.f32.tf32.tf32.f32 " SUM ", {%4,%5}, {%8,%9}, " SUM ", %6, 0;")
MMA(sparse_tf32_k16,
    SPARSE "m16n8k16.row.col.f32.tf32.tf32.f32 " SUM ", {%4,%5,%6,%7}, {%8,%9,%10,%11}, " SUM ", %4, 0;")
#endif
MMA(s4_k32, "mma.sync.aligned.m8n8k32.row.col.s32.s4.s4.s32 {%0,%1}, {%4}, {%8}, {%0,%1};")
#if __CUDA_ARCH__ >= 800
MMA(s4_k64, "mma.sync.aligned.m16n8k64.row.col.s32.s4.s4.s32 " SUM ", {%4,%5,%6,%7}, {%8,%9}, " SUM ";")
MMA(s4_m16_k32, "mma.sync.aligned.m16n8k32.row.col.s32.s4.s4.s32 " SUM ", {%4,%5}, {%8}, " SUM ";")
MMA(s8_m8, "mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%0,%1}, {%4}, {%8}, {%0,%1};")

// Copies that may fill with zeros, and whose shared address has a uniform part.
__global__ void partial_copies(const char* in, int n, unsigned stage) {
  const unsigned to = stage + threadIdx.x * 16;
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;"
               ::"r"(to), "l"(in + threadIdx.x), "r"(threadIdx.x < n ? 16 : 0));
  asm volatile("cp.async.ca.shared.global.L2::128B [%0+64], [%1+32], 8;" ::"r"(to), "l"(in + threadIdx.x));
  asm volatile("cp.async.ca.shared.global [%0], [%1], 16;" ::"r"(stage), "l"(in + n));
  asm volatile("cp.async.wait_all;");
}
#endif

#if __CUDA_ARCH__ >= 900
#define DMMA(name, text) \
  __global__ void name(double* p) { \
    double* at = p + threadIdx.x * 16; \
    asm(text : "+d"(at[0]), "+d"(at[1]), "+d"(at[2]), "+d"(at[3]) \
        : "d"(at[4]), "d"(at[5]), "d"(at[6]), "d"(at[7]), "d"(at[8]), "d"(at[9])); \
  }
DMMA(f64_k4, "mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 " SUM ", {%4,%5}, {%8}, " SUM ";")
DMMA(f64_k8, "mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 " SUM ", {%4,%5,%6,%7}, {%8,%9}, " SUM ";")
DMMA(f64_k16,
     "mma.sync.aligned.m16n8k16.row.col.f64.f64.f64.f64 " SUM ", {%4,%5,%6,%7,%8,%9,%4,%5}, {%6,%7,%8,%9}, " SUM ";")

__global__ void more_bulk_copies(const void* map, float* p, unsigned to, unsigned barrier, int x) {
  asm volatile("prefetch.tensormap [%0];" ::"l"(map));
  asm volatile("cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster"
               " [%0], [%1, {%2, 1, 2}], [%3], 3;" ::"r"(to), "l"(map), "r"(x), "r"(barrier));
  asm volatile("cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes.L2::cache_hint"
               " [%0], [%1, {%2, 1, 2}], [%3], %4;" ::"r"(to), "l"(map), "r"(x), "r"(barrier), "l"(p));
  asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 256;" ::"l"(p), "r"(to));
  asm volatile("cp.reduce.async.bulk.tensor.1d.global.shared::cta.add.bulk_group [%0, {%1}], [%2];"
               ::"l"(map), "r"(x), "r"(to));
  asm volatile("mbarrier.arrive.shared::cluster.b64 _, [%0];" ::"r"(barrier + threadIdx.x));
  asm volatile("mbarrier.inval.shared.b64 [%0];" ::"r"(barrier));
}
#endif

#ifdef __CUDA_ARCH_FEAT_SM100_ALL
__global__ void tensor_memory(uint4* p, uint64_t left, uint64_t right, unsigned shape) {
  __shared__ unsigned columns;
  __shared__ uint64_t barrier;
  uint4 r = p[threadIdx.x];
  asm volatile("tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [%0], 32;" ::"r"(shared_address(&columns)));
  __syncthreads();
  const unsigned at = columns;
  asm volatile("tcgen05.st.sync.aligned.32x32b.x4.b32 [%4], {%0,%1,%2,%3}; tcgen05.wait::st.sync.aligned;"
               ::"r"(r.x), "r"(r.y), "r"(r.z), "r"(r.w), "r"(at));
  asm volatile("tcgen05.st.sync.aligned.16x128b.x1.b32 [%2], {%0,%1};" ::"r"(r.x), "r"(r.y), "r"(at));
  asm volatile("tcgen05.mma.cta_group::1.kind::f16 [%0], %1, %2, %3, 1;" ::"r"(at), "l"(left), "l"(right), "r"(shape));
  asm volatile("tcgen05.mma.cta_group::1.kind::f8f6f4 [%0], %1, %2, %3, 1;"
               ::"r"(at), "l"(left), "l"(right), "r"(shape));
  asm volatile("tcgen05.commit.cta_group::1.mbarrier::arrive::one.b64 [%0];" ::"r"(shared_address(&barrier)));
  asm volatile("tcgen05.ld.sync.aligned.32x32b.x4.b32 {%0,%1,%2,%3}, [%4]; tcgen05.wait::ld.sync.aligned;"
               : "=r"(r.x), "=r"(r.y), "=r"(r.z), "=r"(r.w) : "r"(at));
  p[threadIdx.x] = r;
  asm volatile("tcgen05.ld.sync.aligned.16x256b.x1.b32 {%0,%1,%2,%3}, [%4];"
               : "=r"(r.x), "=r"(r.y), "=r"(r.z), "=r"(r.w) : "r"(at));
  asm volatile("tcgen05.ld.sync.aligned.16x64b.x2.b32 {%0,%1}, [%2];" : "=r"(p->x), "=r"(p->y) : "r"(at));
  p[threadIdx.x + 32] = r;
  asm volatile("tcgen05.dealloc.cta_group::1.sync.aligned.b32 %0, 32;" ::"r"(at));
}
#endif
