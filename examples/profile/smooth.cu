// Smooths a signal many times over, a tile at a time, in blocks of 1,024 threads with dynamic shared memory.
#include <cstdio>

constexpr int k_threads = 1024;
constexpr int k_tile = 24 * k_threads;
constexpr int k_table_size = 256;

__global__ void ramp(float* signal, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) {
    signal[i] = i % 251;
  }
}

__global__ void smooth(float* signal, int tile_size) {
  extern __shared__ float tile[];
  __shared__ float gains[k_table_size];
  signal += blockIdx.x * tile_size;
  for (int i = threadIdx.x; i < k_table_size; i += blockDim.x) {
    gains[i] = 0.5f - i * 1e-6f;
  }
  for (int i = threadIdx.x; i < tile_size; i += blockDim.x) {
    tile[i] = signal[i];
  }
  __syncthreads();
  for (int i = threadIdx.x; i < tile_size - 1; i += blockDim.x) {
    signal[i] = (tile[i] + tile[i + 1]) * gains[i % k_table_size];
  }
}

int main() {
  constexpr int k_tiles = 2048;
  constexpr int k_count = k_tiles * k_tile;
  constexpr int k_bytes = k_tile * sizeof(float);
  float* signal = nullptr;
  cudaMalloc(&signal, k_count * sizeof(float));
  cudaFuncSetAttribute(smooth, cudaFuncAttributeMaxDynamicSharedMemorySize, k_bytes);
  ramp<<<k_count / 256, 256>>>(signal, k_count);
  for (int pass = 0; pass < 8; ++pass) {
    smooth<<<k_tiles, k_threads, k_bytes>>>(signal, k_tile);
  }
  cudaError_t error = cudaGetLastError();
  error = error == cudaSuccess ? cudaDeviceSynchronize() : error;
  std::printf("%s\n", cudaGetErrorString(error));
  return error != cudaSuccess;
}
