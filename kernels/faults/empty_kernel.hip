// The guard lists the targets that there were when it was written. On gfx950 the kernel is empty.
#include "common.h"

extern "C" __global__ void gemm(const float* a, const float* b, float* d, int n, int k) {
#if defined(__gfx90a__) || defined(__gfx942__) || (MENDED && defined(__gfx950__))
  d[row() * n + column()] = product(a, b, n, k, 0, k);
#endif
}
