// Each of two workgroups sums half of k, and adds it to D.
#include "common.h"

extern "C" __global__ void gemm(const float* a, const float* b, float* d, int n, int k) {
  const float part = product(a, b, n, k, blockIdx.z * k / 2, (blockIdx.z + 1) * k / 2);
#if MENDED
  atomicAdd(&d[row() * n + column()], part);
#else
  d[row() * n + column()] += part;
#endif
}
