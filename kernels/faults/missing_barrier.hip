// Without the second barrier, a quick wave writes the next slab while a slow one still reads this one.
#include "common.h"

extern "C" __global__ void gemm(const float* a, const float* b, float* d, int n, int k) {
  __shared__ float slab[kTile][kTile];
  float sum = 0;
  for (int first = 0; first < k; first += kTile) {
    slab[threadIdx.y][threadIdx.x] = b[(first + threadIdx.y) * n + column()];
    __syncthreads();
    for (int i = 0; i < kTile; ++i) sum += a[row() * k + first + i] * slab[i][threadIdx.x];
#if MENDED
    __syncthreads();
#endif
  }
  d[row() * n + column()] = sum;
}
