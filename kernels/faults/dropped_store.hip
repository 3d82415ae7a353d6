// The descriptor covers 2^31 bytes, as Triton's do. Stores to the rows of D past that vanish without a fault.
// The mend moves the descriptor's base to the workgroup's first row.
#include "common.h"

extern "C" __global__ void gemm(const float* a, const float* b, float* d, int n, int k, unsigned pitch) {
  const unsigned skipped = MENDED ? blockIdx.y * kTile : 0;
  const auto rows = describe_buffer(d + size_t{skipped} * pitch, 0x7fffffff);
  const unsigned offset = ((row() - skipped) * pitch + column()) * 4;
  __builtin_amdgcn_raw_buffer_store_b32(__builtin_bit_cast(unsigned, product(a, b, n, k, 0, k)), rows, offset,
                                        0, 0);
}
