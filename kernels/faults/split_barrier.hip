// Signalling a barrier says that this wave has written. Only the wait shows that the others have.
#include "common.h"

extern "C" __global__ void gemm(const float* a, const float* b, float* d, int n, int k) {
  __shared__ float slab[kTile][kTile];
  float sum = 0;
  for (int first = 0; first < k; first += kTile) {
    slab[threadIdx.y][threadIdx.x] = b[(first + threadIdx.y) * n + column()];
    asm volatile("s_wait_dscnt 0\n s_barrier_signal -1" : : : "memory");
#if MENDED
    asm volatile("s_barrier_wait -1" : : : "memory");
#endif
    for (int i = 0; i < kTile; ++i) sum += a[row() * k + first + i] * slab[i][threadIdx.x];
#if !MENDED
    asm volatile("s_barrier_wait -1" : : : "memory");
#endif
    __syncthreads();
  }
  d[row() * n + column()] = sum;
}
