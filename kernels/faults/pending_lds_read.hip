// The reads of one row of B are still in flight at the barrier, after which the last wave overwrites it.
#include "common.h"

extern "C" __global__ void gemm(const float* a, const float* b, float* d, int n, int k) {
  __shared__ float line[kTile];
  float sum = 0;
  if (threadIdx.y == kTile - 1) line[threadIdx.x] = b[column()];
  for (int i = 0; i < k; ++i) {
    const float next = b[min(i + 1, k - 1) * n + column()];
    __syncthreads();
    float y;
    asm volatile(
        "ds_read_b32 %0, %1\n"
#if MENDED
        "s_waitcnt lgkmcnt(0)\n"
#endif
        "s_barrier"
        : "=&v"(y)
        : "v"(lds_offset(&line[threadIdx.x]))
        : "memory");
    if (threadIdx.y == kTile - 1) line[threadIdx.x] = next;
    asm volatile("s_waitcnt lgkmcnt(0)" : "+v"(y) : : "memory");
    sum += a[row() * k + i] * y;
  }
  d[row() * n + column()] = sum;
}
