// SLOW. A double literal in the hot loop of a row norm.
__global__ void row_rms(const float* in, const float* skip, float* out, int cols) {
  in += (size_t)blockIdx.x * cols; out += (size_t)blockIdx.x * cols;
  float acc = 0;
  for (int c = threadIdx.x; c < cols; c += 256) {
    float v = in[c];
#ifdef AFTER
    acc += 0.999 * v * v;
#else
    acc += 0.999f * v * v;
#endif
  }
  __shared__ float part[8];
  for (int d = 16; d; d >>= 1) acc += __shfl_xor_sync(~0u, acc, d);
  if (threadIdx.x % 32 == 0) part[threadIdx.x / 32] = acc;
  __syncthreads();
  acc = 0;
  for (int k = 0; k < 8; ++k) acc += part[k];
  float r = rsqrtf(acc / cols + 1e-6f);
  for (int c = threadIdx.x; c < cols; c += 256) out[c] = r * in[c] + skip[(size_t)blockIdx.x * cols + c];
}
