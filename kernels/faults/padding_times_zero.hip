// The rows of A are padded to whole slabs of 24. Zeroing only B's side of the padding leaves NaN times 0.
#include "common.h"

extern "C" __global__ void gemm(const float* a, const float* b, float* d, int n, int k) {
  const int padded = (k + 23) / 24 * 24;
  float sum = 0;
  for (int i = 0; i < padded; ++i) {
    const float x = MENDED && i >= k ? 0 : a[row() * padded + i];
    sum += x * (i < k ? b[i * n + column()] : 0);
  }
  d[row() * n + column()] = sum;
}
