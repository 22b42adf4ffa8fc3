// CUB and Thrust, compiled from their headers.
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/device/device_histogram.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>
#include <thrust/execution_policy.h>
#include <thrust/reduce.h>
#include <thrust/transform.h>

__global__ void block_sort(int* keys) {
  using Sort = cub::BlockRadixSort<int, 128, 4>;
  __shared__ Sort::TempStorage storage;
  int own[4];
  cub::LoadDirectBlocked(threadIdx.x, keys, own);
  Sort(storage).Sort(own);
  cub::StoreDirectBlocked(threadIdx.x, keys, own);
}

__global__ void block_scan(double* values) {
  using Scan = cub::BlockScan<double, 256>;
  __shared__ Scan::TempStorage storage;
  Scan(storage).InclusiveSum(values[threadIdx.x], values[threadIdx.x]);
}

struct Saxpy {
  __device__ float operator()(float x, float y) const { return 2 * x + y; }
};

double use(void* storage, size_t bytes, float* floats, int* ints, double* doubles, int n) {
  cub::DeviceRadixSort::SortKeys(storage, bytes, floats, floats + n, n);
  cub::DeviceScan::ExclusiveSum(storage, bytes, ints, ints + n, n);
  cub::DeviceHistogram::HistogramEven(storage, bytes, floats, ints, 65, 0.0f, 1.0f, n);
  thrust::transform(thrust::device, floats, floats + n, floats + n, floats, Saxpy());
  return thrust::reduce(thrust::device, doubles, doubles + n);
}
