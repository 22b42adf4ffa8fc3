namespace filters {

// Each thread fades one pixel towards grey, a little in each step.
__global__ void fade(float* pixels, int steps) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  float value = pixels[i];
  for (int step = 0; step < steps; ++step) {
    value = 0.98f * value + 0.01f;
  }
  pixels[i] = value;
}

} // namespace filters
