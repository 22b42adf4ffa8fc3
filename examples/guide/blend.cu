// A few registers over an occupancy step: left alone, ptxas takes more than the kernel needs.
constexpr int k_layers = 24;

__global__ void blend(float* image, const float* __restrict__ layers, int frames) {
  float sum[k_layers] = {};
#pragma unroll 1
  for (int frame = 0; frame < frames; ++frame, layers += k_layers * 256) {
#pragma unroll
    for (int i = 0; i < k_layers; ++i) sum[i] = sum[i] * 0.5f + layers[i * 256 + threadIdx.x];
  }
  float total = 0;
#pragma unroll
  for (int i = 0; i < k_layers; ++i) total += sum[i];
  image[threadIdx.x] = total;
}
