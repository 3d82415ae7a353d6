// A load straight to LDS counts on vmcnt, which the barrier does not wait for.
#include "common.h"

extern "C" __global__ void gemm(const float* a, const float* b, float* d, int n, int k) {
  __shared__ float slab[kTile][kTile];
  float sum = 0;
  for (int first = 0; first < k; first += kTile) {
    const unsigned start = __builtin_amdgcn_readfirstlane(lds_offset(slab[threadIdx.y]));
    asm volatile(
        "s_mov_b32 m0, %0\n"
        "s_nop 0\n"
        "global_load_lds_dword %1, off\n"
#if MENDED
        "s_waitcnt vmcnt(0)"
#endif
        :
        : "s"(start), "v"(&a[row() * k + first + threadIdx.x])
        : "memory");
    __syncthreads();
    float x[kTile];
    for (int i = 0; i < kTile; ++i) x[i] = slab[threadIdx.y][i];
    __syncthreads();
    for (int i = 0; i < kTile; ++i) sum += x[i] * b[(first + i) * n + column()];
  }
  d[row() * n + column()] = sum;
}
