// Kernels for which a cure can be worked out. With CURED set to 1, each has had the edit that is advised for it.
// The arrays are n x n, and the budget in cures.toml has the launches.

#ifndef CURED
#define CURED 0
#endif

__global__ void transpose(const float* in, float* out, int n) {
  __shared__ float tile[32][32 + CURED];
  for (int row = threadIdx.y; row < 32; row += 8) {
    tile[row][threadIdx.x] = in[(blockIdx.y * 32 + row) * n + blockIdx.x * 32 + threadIdx.x];
  }
  __syncthreads();
  for (int row = threadIdx.y; row < 32; row += 8) {
    out[(blockIdx.x * 32 + row) * n + blockIdx.y * 32 + threadIdx.x] = tile[threadIdx.x][row];
  }
}

// The rows are read 16 bytes at a time, so a smaller padding would misalign them.
__global__ void row_products(const float4* in, float* out, int n) {
  __shared__ float4 rows[256][8 + CURED];
  for (int i = threadIdx.x; i < 256 * 8; i += 256) {
    rows[i / 8][i % 8] = in[blockIdx.x * 256 * 8 + i];
  }
  __syncthreads();
  float sum = 0;
  for (int other = 1; other <= 4; ++other) {
    for (int i = 0; i < 8; ++i) {
      const float4 a = rows[threadIdx.x ^ other][i];
      sum = sum * a.x + a.y * a.z + a.w;
    }
  }
  out[blockIdx.x * 256 + threadIdx.x] = sum;
}

// The tile takes all the static shared memory that a block can have, so there is no room for padding.
__global__ void full_tile(const float* in, float* out, int n) {
  __shared__ float tile[384][32];
  const auto at = [&](int row, int column) -> float& { return tile[row][column ^ (CURED ? row % 32 : 0)]; };
  for (int i = threadIdx.x; i < 384 * 32; i += 384) {
    at(i / 32, i % 32) = in[blockIdx.x * 384 * 32 + i];
  }
  __syncthreads();
  float sum = 0;
  for (int other = 0; other < 4; ++other) {
#pragma unroll 1
    for (int i = 0; i < 32; ++i) {
      sum = sum * 0.5f + at(threadIdx.x ^ other, i);
    }
  }
  out[blockIdx.x * 384 + threadIdx.x] = sum;
}

struct alignas(CURED ? 16 : 2) Samples {
  short values[8];
};

__global__ void ramp(const short* in, Samples* out, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  Samples samples;
  for (int k = 0; k < 8; ++k) {
    samples.values[k] = in[i] + k;
  }
  out[i] = samples;
}

__global__ void by_columns(const float* in, float* out, int n) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  const int at = CURED ? y * n + x : x * n + y;
  out[at] = 2 * in[at];
}

// Its cure is in the launch alone.
__global__ void thin_blocks(const float* in, float* out, int n) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  out[y * n + x] = 2 * in[y * n + x];
}
