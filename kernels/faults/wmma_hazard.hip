// On CDNA 5, vector instructions run beside a WMMA, and hardware does not see what they have in common.
// s_nop does not help: only vector instructions count. One wave computes a tile.
#include "common.h"

extern "C" __global__ void gemm(const _Float16* a, const _Float16* b, float* d, int n, int k) {
  const int line = threadIdx.x % 16;
  const int group = threadIdx.x / 16;
  Vector<float, 8> sum = {};
  for (int first = group * 16; first < k; first += 32) {
    Vector<_Float16, 16> x, y;
    for (int i = 0; i < 16; ++i) {
      x[i] = a[(blockIdx.y * kTile + line) * k + first + i];
      y[i] = b[(first + i) * n + blockIdx.x * kTile + line];
    }
    Vector<float, 8> part;
    asm volatile(
        "v_wmma_f32_16x16x32_f16 %0, %1, %2, 0\n"
#if MENDED
        "v_nop\n v_nop\n v_nop\n v_nop"
#else
        "s_nop 3"
#endif
        : "=&v"(part)
        : "v"(x), "v"(y));
    sum += part;
  }
  for (int i = 0; i < 8; ++i)
    d[(blockIdx.y * kTile + group * 8 + i) * n + blockIdx.x * kTile + line] = sum[i];
}
