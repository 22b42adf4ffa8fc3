constexpr int k_species = 48;
constexpr int k_moments = 8;

template <int N>
__device__ void relax(float* state, int steps) {
  float value[N];
#pragma unroll
  for (int i = 0; i < N; ++i) {
    value[i] = state[i * blockDim.x + threadIdx.x];
  }
#pragma unroll 1
  for (int step = 0; step < steps; ++step) {
#pragma unroll
    for (int i = 0; i < N; ++i) {
      value[i] += 0.5f * value[i] * value[(i + 1) % N];
    }
  }
#pragma unroll
  for (int i = 0; i < N; ++i) {
    state[i * blockDim.x + threadIdx.x] = value[i];
  }
}

// Its launch bounds leave it 32 registers, so it spills.
__global__ void __launch_bounds__(1024, 2) react(float* state, int steps) {
  relax<k_species>(state, steps);
}

__global__ void collide(float* state, int steps) {
  relax<k_moments>(state, steps);
}
