// The last prefetch of the last row reads four bytes past the end of A. The value is not used, and hardware
// faults only if A ends with a page.
#include "common.h"

extern "C" __global__ void gemm(const float* a, const float* b, float* d, int n, int k) {
  const volatile float* own = &a[row() * k];
  float sum = 0;
  float next = own[0];
  for (int i = 0; i < k; ++i) {
    const float x = next;
    next = own[MENDED ? min(i + 1, k - 1) : i + 1];
    sum += x * b[i * n + column()];
  }
  d[row() * n + column()] = sum;
}
