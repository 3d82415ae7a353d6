// The sums grow in LDS, which holds whatever the last workgroup left there.
#include "common.h"

extern "C" __global__ void gemm(const float* a, const float* b, float* d, int n, int k) {
  __shared__ float sums[kTile * kTile];
#if MENDED
  sums[thread()] = 0;
#endif
  for (int first = 0; first < k; first += kTile)
    atomicAdd(&sums[thread()], product(a, b, n, k, first, first + kTile));
  d[row() * n + column()] = sums[thread()];
}
