// A parameter whose name starts with keep_ is a bound, a stride or a flag. Any other must never be stored.
#include <cstdint>

#define KERNEL extern "C" __global__ void
#define INDEX (blockIdx.x * blockDim.x + threadIdx.x)

KERNEL scale(float* p, int keep_n, float factor, int addend) {
  if (int i = INDEX; i < keep_n) p[i] = p[i] * factor + addend;
}

KERNEL grid_stride(float* p, size_t keep_n, int value) {
  for (size_t i = INDEX; i < keep_n; i += gridDim.x * blockDim.x) p[i] = value;
}

KERNEL column_mean(float* out, const float* in, int keep_rows, int keep_pitch) {
  float sum = 0;
  for (int row = 0; row < keep_rows; ++row) sum += in[row * keep_pitch + threadIdx.x];
  out[threadIdx.x] = sum / keep_rows;
}

KERNEL product(const float* a, const float* b, float* c, int keep_m, int keep_n, int keep_k, int64_t keep_ldc) {
  const int row = blockIdx.y * blockDim.y + threadIdx.y, column = INDEX;
  if (row >= keep_m || column >= keep_n) return;
  float sum = 0;
  for (int i = 0; i < keep_k; ++i) sum += a[row * keep_k + i] * b[i * keep_n + column];
  c[row * keep_ldc + column] = sum;
}

KERNEL transpose(float* out, const float* in, int keep_width, int keep_height) {
  const int i = INDEX;
  out[i % keep_width * keep_height + i / keep_width] = in[i];
}

KERNEL gather(float* out, const float* table, const int* ids, int keep_width) {
  out[INDEX] = table[ids[blockIdx.x] * keep_width + threadIdx.x];
}

KERNEL repeat(float* p, int keep_passes) {
  float v = p[INDEX];
  for (int i = 0; i < keep_passes; ++i) v = v * v + 1;
  p[INDEX] = v;
}

KERNEL flags(float* p, bool keep_negate, int keep_mode, int unused) {
  float v = keep_negate ? -p[INDEX] : p[INDEX] + 1;
  if (keep_mode == 2) v = __sinf(v);
  p[INDEX] = v;
}

KERNEL hashed(float* p, int keep_n, unsigned seed, unsigned threshold) {
  if (int i = INDEX; i < keep_n && (i ^ seed) * 2654435761u < threshold) p[i] = 0;
}

KERNEL seed_or_default(unsigned* p, unsigned seed) {
  p[INDEX] = ((seed == 0 ? 12345 : seed) + INDEX) * 1664525u;
}

KERNEL tested_seed(float* p, unsigned seed) {
  if (seed != 0 && (seed + INDEX) * 2654435761u < 1u << 30) p[INDEX] = 0;
}

KERNEL random_walk(float* p, int keep_steps, uint64_t seed) {
  uint64_t state = seed + INDEX;
  for (int i = 0; i < keep_steps; ++i) {
    state = state * 6364136223846793005ull + 1;
    p[state >> 44] += 1;
  }
}

KERNEL rotated(float* out, const float* in, int keep_n, int seed) {
  if (int i = INDEX; i < keep_n) out[i] = in[(i + seed) % keep_n];
}

KERNEL shuffled(float* out, const float* in, unsigned keep_n, unsigned key, unsigned other_key) {
  if (unsigned i = INDEX; i < keep_n) out[i * other_key & 1023] = in[i * key % keep_n];
}

KERNEL cipher(unsigned* p, const unsigned* box, int keep_rounds, unsigned key, unsigned shift) {
  unsigned v = p[INDEX];
  for (int i = 0; i < keep_rounds; ++i) v = box[(v ^ key) & 255] + box[i + shift];
  p[INDEX] = v;
}

KERNEL search(int* found, const int* keys, int keep_n, int key) {
  for (int i = 0; i < keep_n && keys[i] < key; ++i) *found = i;
}

KERNEL pick(int* out, unsigned key) {
  if (INDEX == key) *out = 1;
}

KERNEL power(unsigned* p, unsigned exponent) {
  unsigned base = p[INDEX], result = 1;
  for (; exponent > 0; exponent >>= 1, base *= base) result *= exponent & 1 ? base : 1;
  p[INDEX] = result;
}

__device__ __noinline__ unsigned mix(unsigned x) { return (x ^ x >> 15) * 2246822519u; }

KERNEL mixed_elsewhere(float* p, unsigned seed) {
  if (seed > 1 && INDEX < mix(seed)) p[INDEX] = 0;
}

KERNEL password(int* opens, int pin) {
  if (pin == 4711) *opens = 1;
}
