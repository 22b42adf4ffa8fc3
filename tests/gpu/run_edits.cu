// Runs timed edits as a program. Each line of the list is: CUBIN KERNEL GX GY GZ BX BY BZ N.
//
//   run_edits LIST ROUNDS [LOCK]
//
// Programs that name the same LOCK file start side by side, but take the GPU in turns.
#include <fcntl.h>
#include <sys/file.h>

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <string>

constexpr int k_floats = 1 << 26;

__global__ void randomise(float* values) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned bits = i * 2654435761u;
  bits = (bits ^ bits >> 15) * 2246822519u;
  bits = (bits ^ bits >> 13) * 3266489917u;
  values[i] = 0.5f + (bits >> 8) / 16777216.0f;
}

void check(cudaError_t error, const std::string& what) {
  if (error != cudaSuccess) {
    std::fprintf(stderr, "%s: %s\n", what.c_str(), cudaGetErrorString(error));
    std::exit(1);
  }
}

int main(int argc, char** argv) {
  float* a = nullptr;
  check(cudaMalloc(&a, 3 * sizeof(float) * k_floats), "cudaMalloc");
  float* b = a + k_floats;
  float* c = b + k_floats;
  const int lock = argc > 3 ? open(argv[3], O_RDONLY | O_CREAT, 0600) : -1;
  std::ifstream list(argv[1]);
  std::string cubin, name;
  dim3 grid, block;
  for (int n = 0; list >> cubin >> name >> grid.x >> grid.y >> grid.z >> block.x >> block.y >> block.z >> n;) {
    cudaLibrary_t library = nullptr;
    cudaKernel_t kernel = nullptr;
    check(cudaLibraryLoadFromFile(&library, cubin.c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0), cubin);
    check(cudaLibraryGetKernel(&kernel, library, name.c_str()), name);
    void* arguments[] = {&a, &b, &c, &n};
    flock(lock, LOCK_EX);
    randomise<<<3 * k_floats / 256, 256>>>(a);
    for (int round = std::atoi(argv[2]); round > 0; --round) {
      check(cudaLaunchKernel(kernel, grid, block, arguments, 0, nullptr), name);
    }
    check(cudaDeviceSynchronize(), name);
    flock(lock, LOCK_UN);
  }
}
