// SLOW if steps is 1, as in decoding. The state's loads and stores become 32-way uncoalesced, and are then
// the whole kernel.
__global__ void recur(float* state, const float* __restrict__ key, float* __restrict__ out, int steps) {
  const int lane = threadIdx.x, col = blockIdx.y * blockDim.y + threadIdx.y;
  state += blockIdx.x * 128 * 128;
#ifdef AFTER
#define AT(r) state[((r) * 32 + lane) * 128 + col]
#else
#define AT(r) state[col * 128 + (r) * 32 + lane]
#endif
  float s[4];
  for (int r = 0; r < 4; ++r) s[r] = AT(r);
  for (int t = 0; t < steps; ++t) {
    float dot = 0;
    for (int r = 0; r < 4; ++r) dot += s[r] * key[t * 128 + r * 32 + lane];
    for (int d = 16; d; d >>= 1) dot += __shfl_xor_sync(~0u, dot, d);
    for (int r = 0; r < 4; ++r) s[r] = 0.9f * s[r] + dot;
    if (lane == 0) out[t * 128 + col] = dot;
  }
  for (int r = 0; r < 4; ++r) AT(r) = s[r];
}
