// A GEMM with nothing wrong in it, for faults that lie in the launch.
#include "common.h"

extern "C" __global__ __launch_bounds__(256) void gemm(const float* a, const float* b, float* d, long n,
                                                       long k) {
  d[row() * n + column()] = product(a, b, n, k, 0, k);
}
