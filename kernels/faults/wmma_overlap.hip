// A WMMA writes its result while it still reads A and B. Here the result takes A's registers, as a compiler
// may also choose for an output without "&".
#include "wmma_tile.h"

extern "C" __global__ void gemm(const _Float16* a, const _Float16* b, float* d, int n, int k) {
  Vector<float, 8> sum = {};
  for (int first = 0; first < k; first += 32) {
    const Slab slab = load_slab(a, b, n, k, first);
    Vector<float, 8> part;
#if MENDED
    asm volatile(WMMA_ASSEMBLY : "=&v"(part) : "v"(slab.x), "v"(slab.y));
#else
    asm volatile(WMMA_ASSEMBLY : "=v"(part) : "0"(__builtin_bit_cast(Vector<float, 8>, slab.x)), "v"(slab.y));
#endif
    sum += part;
  }
  if (is_in_matrix(n)) store_tile(d, n, sum);
}
