// HARMLESS. State moves from 48 KiB of dynamic shared memory (2 blocks per SM) into registers.
// Real occupancy rises, though nothing declares the dynamic shared memory.
constexpr int kState = 96;
__global__ void __launch_bounds__(128) decay(const float* __restrict__ in, float* __restrict__ out, int steps) {
  const int t = threadIdx.x;
#ifdef AFTER
  float s[kState];
#define S(j) s[j]
#else
  extern __shared__ float s[];
#define S(j) s[(j) * 128 + t]
#endif
#pragma unroll
  for (int j = 0; j < kState; ++j) S(j) = 0;
#pragma unroll 1
  for (int k = 0; k < steps; ++k) {
    float x = in[k * 128 + t], y = 0;
#pragma unroll
    for (int j = 0; j < kState; ++j) { S(j) = S(j) * (0.5f + j * 0.001f) + x; y += S(j); }
    out[k * 128 + t] = y;
    __syncthreads();
  }
}
