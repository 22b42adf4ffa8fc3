// Two filters over one signal. docs/guide-gpu.md changes both, and measures what that costs.
#include <cstdio>

// Fades each sample towards a level.
__global__ void fade(float* signal, int steps) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  float sample = signal[i];
  for (int step = 0; step < steps; ++step) {
    sample = sample * 0.98f + 0.01f;
  }
  signal[i] = sample;
}

// Damps the samples that are out of range, which hardly any are.
__global__ void limit(float* signal, int steps) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  float sample = signal[i];
  const int damping = sample > 1 ? steps : 0;
  for (int step = 0; step < damping; ++step) {
    sample = sample * 0.98f + 0.02f;
  }
  signal[i] = sample;
}

int main() {
  constexpr int k_count = 1 << 25;
  float* signal = nullptr;
  cudaMalloc(&signal, k_count * sizeof(float));
  cudaMemset(signal, 0, k_count * sizeof(float));
  for (int pass = 0; pass < 20; ++pass) {
    fade<<<k_count / 256, 256>>>(signal, 256);
    limit<<<k_count / 256, 256>>>(signal, 256);
  }
  cudaError_t error = cudaGetLastError();
  error = error == cudaSuccess ? cudaDeviceSynchronize() : error;
  std::printf("%s\n", cudaGetErrorString(error));
  return error != cudaSuccess;
}
