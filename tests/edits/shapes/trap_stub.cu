// NO HAZARD. A kernel for another architecture compiles to "print and trap" and is never launched here.
#include <cstdio>
__global__ void newer_gpus_only(float* x) {
#if __CUDA_ARCH__ >= 1200
  x[threadIdx.x] *= 2;
#elif defined(AFTER)
  printf("no code for this architecture\n");
  __trap();
#endif
}
