// CDNA 4's transposing read needs addresses that are multiples of 8. Rows that are padded by 4 bytes, to
// spare the banks, break that. One wave computes a tile.
#include "common.h"

constexpr int kPitch = kTile + (MENDED ? 4 : 2);

extern "C" __global__ void gemm(const _Float16* a, const _Float16* b, float* d, int n, int k) {
  __shared__ __attribute__((aligned(8))) _Float16 slab[kTile][kPitch];
  const int line = threadIdx.x % 16;
  const int quad = threadIdx.x / 16 * 4;
  Vector<float, 4> sum = {};
  for (int first = 0; first < k; first += kTile) {
    Vector<_Float16, 4> x, y;
    __syncthreads();
    for (int i = 0; i < 4; ++i) {
      x[i] = a[(blockIdx.y * kTile + line) * k + first + quad + i];
      slab[quad + i][line] = b[(first + quad + i) * n + blockIdx.x * kTile + line];
    }
    __syncthreads();
    asm volatile("ds_read_b64_tr_b16 %0, %1\n s_waitcnt lgkmcnt(0)"
                 : "=v"(y)
                 : "v"(lds_offset(&slab[quad + line / 4][line % 4 * 4]))
                 : "memory");
    sum = __builtin_amdgcn_mfma_f32_16x16x16f16(x, y, sum, 0, 0, 0);
  }
  for (int i = 0; i < 4; ++i) d[(blockIdx.y * kTile + quad + i) * n + blockIdx.x * kTile + line] = sum[i];
}
