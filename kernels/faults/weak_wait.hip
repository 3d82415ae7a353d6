// vmcnt(1) lets the later of two loads stay in flight, and its register is used all the same.
#include "common.h"

extern "C" __global__ void gemm(const float* a, const float* b, float* d, int n, int k) {
  float sum = 0;
  for (int i = 0; i < k; ++i) {
    float x, y;
    asm volatile(
        "global_load_dword %0, %2, off\n"
        "global_load_dword %1, %3, off\n"
#if MENDED
        "s_waitcnt vmcnt(0)"
#else
        "s_waitcnt vmcnt(1)"
#endif
        : "=&v"(x), "=&v"(y)
        : "v"(&a[row() * k + i]), "v"(&b[i * n + column()]));
    sum += x * y;
  }
  d[row() * n + column()] = sum;
}
