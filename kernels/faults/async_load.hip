// An asynchronous load has a counter of its own, which the barrier does not wait for.
#include "common.h"

extern "C" __global__ void gemm(const float* a, const float* b, float* d, int n, int k) {
  __shared__ float slab[kTile][kTile];
  float sum = 0;
  for (int first = 0; first < k; first += kTile) {
    asm volatile(
        "global_load_async_to_lds_b32 %0, %1, off\n"
#if MENDED
        "s_wait_asynccnt 0"
#else
        "s_wait_loadcnt 0"
#endif
        :
        : "v"(lds_offset(&slab[threadIdx.y][threadIdx.x])), "v"(&a[row() * k + first + threadIdx.x])
        : "memory");
    __syncthreads();
    sum += slab_product(slab, b, n, first);
    __syncthreads();
  }
  d[row() * n + column()] = sum;
}
