// The rows of A lie so far apart that a buffer instruction's 32-bit offset wraps for half of them.
// The mend moves the descriptor's 48-bit base to the workgroup's first row.
#include "common.h"

extern "C" __global__ void gemm(const float* a, const float* b, float* d, int n, int k, unsigned pitch) {
  const unsigned skipped = MENDED ? blockIdx.y * kTile : 0;
  const auto rows = describe_buffer(a + size_t{skipped} * pitch, ~0U);
  float sum = 0;
  for (int i = 0; i < k; ++i) {
    const unsigned offset = ((row() - skipped) * pitch + i) * 4;
    sum += __builtin_bit_cast(float, __builtin_amdgcn_raw_buffer_load_b32(rows, offset, 0, 0)) *
           b[i * n + column()];
  }
  d[row() * n + column()] = sum;
}
