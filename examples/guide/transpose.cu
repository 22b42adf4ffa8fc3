// Transposes a square matrix through a tile in shared memory, in blocks of 32 x 8 threads.
__global__ void transpose(const float* __restrict__ in, float* __restrict__ out, int n) {
  __shared__ float tile[32][32];
  const int left = blockIdx.x * 32, top = blockIdx.y * 32;
  for (int y = threadIdx.y; y < 32; y += 8) tile[y][threadIdx.x] = in[(top + y) * n + left + threadIdx.x];
  __syncthreads();
  for (int y = threadIdx.y; y < 32; y += 8) out[(left + y) * n + top + threadIdx.x] = tile[threadIdx.x][y];
}
