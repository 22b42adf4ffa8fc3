// Has a stack but no spills: sinf and cosf keep an array for reducing huge arguments.
__global__ void wave(float* height, const float* phase, int count) {
  float sum = 0;
  for (int i = 0; i < count; ++i) sum += sinf(phase[i]) * cosf(phase[count + i] + threadIdx.x);
  height[threadIdx.x] = sum;
}
