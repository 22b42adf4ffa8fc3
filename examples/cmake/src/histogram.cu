namespace filters {

constexpr int k_bins = 256;

__global__ void histogram(const unsigned char* pixels, unsigned* counts, int size) {
  __shared__ unsigned bins[k_bins];
  for (int bin = threadIdx.x; bin < k_bins; bin += blockDim.x) {
    bins[bin] = 0;
  }
  __syncthreads();
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < size; i += gridDim.x * blockDim.x) {
    atomicAdd(&bins[pixels[i]], 1);
  }
  __syncthreads();
  for (int bin = threadIdx.x; bin < k_bins; bin += blockDim.x) {
    atomicAdd(&counts[bin], bins[bin]);
  }
}

} // namespace filters
