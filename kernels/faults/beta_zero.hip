// With beta 0, C need not hold numbers, and 0 times NaN is NaN.
#include "common.h"

extern "C" __global__ void gemm(const float* a, const float* b, const float* c, float* d, int n, int k,
                                float beta) {
  const int element = row() * n + column();
  const float sum = product(a, b, n, k, 0, k);
  d[element] = MENDED && beta == 0 ? sum : sum + beta * c[element];
}
