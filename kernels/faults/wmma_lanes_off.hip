// CDNA 5 needs every lane on for a WMMA. Here it lies in the branch that masks the columns past the edge.
#include "wmma_tile.h"

extern "C" __global__ void gemm(const _Float16* a, const _Float16* b, float* d, int n, int k) {
  Vector<float, 8> sum = {};
  for (int first = 0; first < k; first += 32) {
    Slab slab = load_slab(a, b, n, k, first);
    asm volatile("" : "+v"(slab.x), "+v"(slab.y));
    if (MENDED || is_in_matrix(n)) {
      Vector<float, 8> part;
      asm volatile(WMMA_ASSEMBLY : "=&v"(part) : "v"(slab.x), "v"(slab.y));
      sum += part;
    }
  }
  if (is_in_matrix(n)) store_tile(d, n, sum);
}
