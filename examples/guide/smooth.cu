// Spills under a cap: each thread keeps 48 samples live, and the launch bounds leave it 32 registers.
constexpr int k_samples = 48;

__global__ void __launch_bounds__(256, 8) smooth(float* signal, const float* gain, int passes) {
  float window[k_samples];
#pragma unroll
  for (int i = 0; i < k_samples; ++i) window[i] = signal[i * 256 + threadIdx.x];
#pragma unroll 1
  for (int pass = 0; pass < passes; ++pass) {
#pragma unroll
    for (int i = 0; i < k_samples; ++i) window[i] += gain[pass] * window[(i + 1) % k_samples];
  }
  float sum = 0;
#pragma unroll
  for (int i = 0; i < k_samples; ++i) sum += window[i];
  signal[threadIdx.x] = sum;
}
