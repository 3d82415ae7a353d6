// The rows of a are scaled by their largest magnitude, which starts from whatever the LDS held. The result is
// right unless that is huge.
#include "common.h"

extern "C" __global__ void gemm(const float* a, const float* b, float* d, int n, int k) {
  __shared__ int largest[kTile];
#if MENDED
  if (threadIdx.x == 0) largest[threadIdx.y] = 0;
#endif
  __syncthreads();
  for (int i = threadIdx.x; i < k; i += kTile)
    atomicMax(&largest[threadIdx.y], __builtin_bit_cast(int, __builtin_fabsf(a[row() * k + i])));
  __syncthreads();
  const float scale = __builtin_bit_cast(float, largest[threadIdx.y]);
  float sum = 0;
  for (int i = 0; i < k; ++i) sum += a[row() * k + i] / scale * b[i * n + column()];
  d[row() * n + column()] = sum * scale;
}
