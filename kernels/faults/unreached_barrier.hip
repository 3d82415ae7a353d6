// Only the waves that load a row of B signal the barrier, but it needs every wave of the workgroup.
#include "common.h"

extern "C" __global__ void gemm(const float* a, const float* b, float* d, int n, int k) {
  __shared__ float line[kTile];
  float sum = 0;
  for (int i = 0; i < k; ++i) {
    const bool loads = __builtin_amdgcn_readfirstlane(threadIdx.y) == 0;
    if (threadIdx.y == 0) line[threadIdx.x] = b[i * n + column()];
    if (loads || MENDED) asm volatile("s_wait_dscnt 0\n s_barrier_signal -1" : : : "memory");
    asm volatile("s_barrier_wait -1" : : : "memory");
    sum += a[row() * k + i] * line[threadIdx.x];
    __syncthreads();
  }
  d[row() * n + column()] = sum;
}
