// HARMLESS. Strided views become supported; `step` is 1 for nearly every caller.
__global__ void add_rows(const float* a, const float* b, float* c, int n, int step_a, int step_b) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
#ifdef AFTER
  c[i] = a[i * step_a] + b[i * step_b];
#else
  c[i] = a[i] + b[i];
#endif
}
