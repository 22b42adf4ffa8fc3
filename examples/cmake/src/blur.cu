namespace filters {

constexpr int k_taps = 9;

// Each thread slides a window down one column, and keeps the window in registers.
__global__ void blur(const float* in, float* out, int width, int height) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  float window[k_taps] = {};
#pragma unroll 1
  for (int y = 0; x < width && y < height; ++y) {
    float sum = 0;
#pragma unroll
    for (int i = 0; i < k_taps; ++i) {
      window[i] = i + 1 < k_taps ? window[i + 1] : in[y * width + x];
      sum += window[i];
    }
    out[y * width + x] = sum / k_taps;
  }
}

} // namespace filters
