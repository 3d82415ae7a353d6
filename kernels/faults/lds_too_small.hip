// The kernel pads its slab, and the launch does not allow for that. Hardware drops the writes past the end,
// and the reads give zeros. The mend is in the launch file.
#include "common.h"

extern "C" __global__ void gemm(const float* a, const float* b, float* d, int n, int k) {
  extern __shared__ float slab[][2 * kTile];
  float sum = 0;
  for (int first = 0; first < k; first += kTile) {
    slab[threadIdx.y][threadIdx.x] = b[(first + threadIdx.y) * n + column()];
    __syncthreads();
    for (int i = 0; i < kTile; ++i) sum += a[row() * k + first + i] * slab[i][threadIdx.x];
    __syncthreads();
  }
  d[row() * n + column()] = sum;
}
