// Two neighbouring lanes share an element, and add their halves with DPP, which gets no forwarded values.
#include "common.h"

extern "C" __global__ void gemm(const float* a, const float* b, float* d, int n, int k) {
  const int half = threadIdx.x % 2;
  const int x = blockIdx.x * kTile + threadIdx.x / 2;
  float even = 0, odd = 0;
  for (int i = half * 2; i < k; i += 4) {
    even += a[row() * k + i] * b[i * n + x];
    odd += a[row() * k + i + 1] * b[(i + 1) * n + x];
  }
  asm volatile(
      "v_add_f32 %0, %0, %1\n"
#if MENDED
      "s_nop 1\n"
#endif
      "v_add_f32 %0, %0, %0 quad_perm:[1,0,3,2]"
      : "+v"(even)
      : "v"(odd));
  if (half == 0) d[row() * n + x] = even;
}
