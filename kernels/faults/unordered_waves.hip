// The waves hand a slab of b to each other through global memory. Without the first barrier, a quick wave
// reads rows that a slow one has yet to write.
#include "common.h"

extern "C" __global__ void gemm(const float* a, const float* b, float* d, float* slabs, int n, int k) {
  float* slab = slabs + (blockIdx.y * gridDim.x + blockIdx.x) * kTile * kTile;
  float sum = 0;
  for (int first = 0; first < k; first += kTile) {
    slab[thread()] = b[(first + threadIdx.y) * n + column()];
#if MENDED
    __syncthreads();
#endif
    for (int i = 0; i < kTile; ++i) sum += a[row() * k + first + i] * slab[i * kTile + threadIdx.x];
    __syncthreads();
  }
  d[row() * n + column()] = sum;
}
