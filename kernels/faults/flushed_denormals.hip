// A is 16 x 16 denormals of f16, which the MFMA of gfx90a takes for zeros. The mend multiplies in f32.
#include "common.h"

extern "C" __global__ void gemm(const _Float16* a, const _Float16* b, float* d) {
  const int line = threadIdx.x % 16;
  const int group = threadIdx.x / 16;
  Vector<_Float16, 4> x, y;
  for (int i = 0; i < 4; ++i) {
    x[i] = a[line * kTile + group * 4 + i];
    y[i] = b[(group * 4 + i) * kTile + line];
  }
  Vector<float, 4> sum = {};
#if MENDED
  for (int i = 0; i < 4; ++i) sum = __builtin_amdgcn_mfma_f32_16x16x4f32(x[i], y[i], sum, 0, 0, 0);
#else
  sum = __builtin_amdgcn_mfma_f32_16x16x16f16(x, y, sum, 0, 0, 0);
#endif
  for (int i = 0; i < 4; ++i) d[(group * 4 + i) * kTile + line] = sum[i];
}
