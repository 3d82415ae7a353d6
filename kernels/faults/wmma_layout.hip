// On gfx11 the two halves of a wave hold the even and the odd rows of D, and on gfx12 the first and the last
// eight. One wave computes a tile.
#include "common.h"

extern "C" __global__ void gemm(const _Float16* a, const _Float16* b, float* d, int n, int k) {
  const int line = threadIdx.x % 16;
  const int group = threadIdx.x / 16;
  Vector<float, 8> sum = {};
  for (int first = group * 8; first < k; first += 16) {
    Vector<_Float16, 8> x, y;
    for (int i = 0; i < 8; ++i) {
      x[i] = a[(blockIdx.y * kTile + line) * k + first + i];
      y[i] = b[(first + i) * n + blockIdx.x * kTile + line];
    }
    sum = __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12(x, y, sum);
  }
  for (int i = 0; i < 8; ++i) {
    const int own_row = MENDED ? group * 8 + i : i * 2 + group;
    d[(blockIdx.y * kTile + own_row) * n + blockIdx.x * kTile + line] = sum[i];
  }
}
