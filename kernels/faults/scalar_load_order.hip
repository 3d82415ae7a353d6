// Scalar loads return in any order, so lgkmcnt(1) does not show that the first of two is done.
// A wave computes 64 columns of one row.
#include "common.h"

extern "C" __global__ void gemm(const float* a, const float* b, float* d, int n, int k) {
  const int y = blockIdx.y;
  const int x = blockIdx.x * 64 + threadIdx.x;
  float sum = 0;
  for (int i = 0; i < k; i += 2) {
    float first, second;
    asm volatile(
        "s_load_dword %1, %3, 0\n"
        "s_load_dword %2, %3, 4\n"
#if MENDED
        "s_waitcnt lgkmcnt(0)\n"
#else
        "s_waitcnt lgkmcnt(1)\n"
#endif
        "v_fma_f32 %0, %1, %4, %0\n"
        "s_waitcnt lgkmcnt(0)\n"
        "v_fma_f32 %0, %2, %5, %0"
        : "+v"(sum), "=&s"(first), "=&s"(second)
        : "s"(&a[y * k + i]), "v"(b[i * n + x]), "v"(b[(i + 1) * n + x]));
  }
  d[y * n + x] = sum;
}
