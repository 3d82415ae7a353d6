// The compiler does not look inside inline assembly, so it puts no wait states after this MFMA.
// One wave computes a tile.
#include "common.h"

extern "C" __global__ void gemm(const float* a, const float* b, float* d, int n, int k) {
  const int line = threadIdx.x % 16;
  const int group = threadIdx.x / 16;
  Vector<float, 4> sum = {};
  for (int first = 0; first < k; first += 4) {
    const float x = a[(blockIdx.y * kTile + line) * k + first + group];
    const float y = b[(first + group) * n + blockIdx.x * kTile + line];
    Vector<float, 4> part;
    asm volatile(
        "s_nop 1\n"
        "v_mfma_f32_16x16x4f32 %0, %1, %2, 0\n"
#if MENDED
        "s_nop 10"
#endif
        : "=&a"(part)
        : "v"(x), "v"(y));
    sum += part;
  }
  for (int i = 0; i < 4; ++i)
    d[(blockIdx.y * kTile + group * 4 + i) * n + blockIdx.x * kTile + line] = sum[i];
}
