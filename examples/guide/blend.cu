// A few registers over an occupancy step: left alone, ptxas spends them on starting loads early.
constexpr int k_layers = 28;

__global__ void blend(float* image, const float* weight, int steps) {
  float layer[k_layers];
#pragma unroll
  for (int i = 0; i < k_layers; ++i) layer[i] = image[i * 256 + threadIdx.x];
  for (int step = 0; step < steps; ++step) {
#pragma unroll
    for (int i = 0; i < k_layers; ++i) layer[i] = layer[i] * layer[(i + 1) % k_layers] + weight[step];
  }
#pragma unroll
  for (int i = 0; i < k_layers; ++i) image[i * 256 + threadIdx.x] = layer[i];
}
