// SLOW. A template value changes in the same commit as a slowdown, so the kernel has a new name.
template <int Threads> __global__ void __launch_bounds__(Threads) rows(const float* in, float* out, int n) {
  int i = blockIdx.x * Threads + threadIdx.x;
#ifdef AFTER
  if (i < n) out[i * 64] = sqrt(in[i * 64] * 0.3);
#else
  if (i < n) out[i] = sqrtf(in[i] * 0.3f);
#endif
}
#ifdef AFTER
template __global__ void rows<128>(const float*, float*, int);
#else
template __global__ void rows<256>(const float*, float*, int);
#endif
