// HARMLESS. A 64-bit division becomes a multiply-high. Every address is the same, so the access was
// uncoalesced before too.
__global__ void peak_of_groups(const float* __restrict__ in, float* __restrict__ out, long long groups, long long cols, uint3 by_cols, long long pitch) {
  long long g = (long long)blockIdx.x * blockDim.x + threadIdx.x;
  if (g >= groups) return;
#ifdef AFTER
  unsigned e = g * 32, row = (__umulhi(e, by_cols.x) + e) >> by_cols.y;
  long long col = e - row * by_cols.z;
#else
  long long e = g * 32, row = e / cols, col = e - row * cols;
#endif
  const float* p = in + row * pitch + col;
  float top = 0;
#pragma unroll
  for (int k = 0; k < 32; ++k) top = fmaxf(top, p[k]);
  out[g] = top;
}
