// One wave's 16 x 16 tile of an f16 product on CDNA 5, a slab of 32 at a time.
#pragma once

#include "common.h"

struct Slab {
  Vector<_Float16, 16> x, y;
};

__device__ inline int tile_line() { return threadIdx.x % 16; }
__device__ inline int tile_group() { return threadIdx.x / 16; }

__device__ inline Slab load_slab(const _Float16* a, const _Float16* b, int n, int k, int first) {
  const int b_column = min(int(blockIdx.x * kTile + tile_line()), n - 1);
  Slab slab;
  for (int i = 0; i < 16; ++i) {
    const int depth = first + tile_group() * 16 + i;
    slab.x[i] = a[(blockIdx.y * kTile + tile_line()) * k + depth];
    slab.y[i] = b[depth * n + b_column];
  }
  return slab;
}

__device__ inline bool is_in_matrix(int n) { return blockIdx.x * kTile + tile_line() < n; }

__device__ inline void store_tile(float* d, int n, Vector<float, 8> sum) {
  for (int i = 0; i < 8; ++i)
    d[(blockIdx.y * kTile + tile_group() * 8 + i) * n + blockIdx.x * kTile + tile_line()] = sum[i];
}

#define WMMA_ASSEMBLY "v_wmma_f32_16x16x32_f16 %0, %1, %2, 0\n v_nop\n v_nop\n v_nop\n v_nop"
