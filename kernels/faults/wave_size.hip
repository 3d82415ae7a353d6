// A wave sums one element. Its lanes step through k by 64, which skips half of it where a wave has 32.
#include "common.h"

extern "C" __global__ void gemm(const float* a, const float* b, float* d, int n, int k) {
  constexpr int kLanes = MENDED ? warpSize : 64;
  float sum = 0;
  for (int i = threadIdx.x; i < k; i += kLanes) sum += a[blockIdx.y * k + i] * b[i * n + blockIdx.x];
  for (int distance = warpSize / 2; distance != 0; distance /= 2) sum += __shfl_xor(sum, distance);
  if (threadIdx.x == 0) d[blockIdx.y * n + blockIdx.x] = sum;
}
