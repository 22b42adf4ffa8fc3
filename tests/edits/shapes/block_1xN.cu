// HARMLESS. Launched with dim3(1, 256): lanes differ in threadIdx.y only, so every access is coalesced,
// before and after.
__global__ void turn(const float* in, float* out, int cols, int pitch) {
  int col = blockIdx.y * blockDim.y + threadIdx.y;
  if (col >= cols) return;
#ifdef AFTER
  int row = blockIdx.x * blockDim.x + threadIdx.x;   // blockDim.x == 1: the same row
#else
  int row = blockIdx.x;
#endif
  out[row * pitch + col] = 0.6f * in[row * pitch + col];
}
void launch(const float* in, float* out, int rows, int cols) {
  turn<<<dim3(rows, (cols + 255) / 256), dim3(1, 256)>>>(in, out, cols, cols);
}
