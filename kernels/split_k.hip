// Split-K, for a small D and a long k: SPLITS workgroups share each tile, and a second kernel adds their
// sums. It adds them in a fixed order, so unlike atomics it gives the same result every time.
#include "gemm/best.h"
#include "gemm/tile.h"

using namespace gemm;

/// The partial sums are a packed row-major m x n matrix for each split of each problem.
__device__ i64 partial_offset(const Work& work, int split, int row, int column) {
  return ((work.batch * SPLITS + split) * work.arguments.m + work.row + row) * work.arguments.n +
         work.column + column;
}

GEMM_KERNEL gemm_split_k(Arguments arguments, Scalar* partials) {
  const Work work{arguments, blockIdx.z / SPLITS};
  const int split = blockIdx.z % SPLITS;
  const i64 share = divide_up(arguments.k, SPLITS * BK) * BK;
  const i64 first = split * share;
  multiply_lines<Best<GFXSIM_A>, GFXSIM_A>(
      work, work.a().slice(first, first + share), work.b().slice(first, first + share),
      [&](int row, int column, Scalar sum) { partials[partial_offset(work, split, row, column)] = sum; });
}

/// On the same grid, so the workgroups of a tile share out its elements.
GEMM_KERNEL add_splits(Arguments arguments, const Scalar* partials) {
  const Work work{arguments, blockIdx.z / SPLITS};
  for (u32 index = blockIdx.z % SPLITS * kThreads + threadIdx.x; index < work.rows * BN;
       index += SPLITS * kThreads) {
    const int row = index / BN;
    const int column = index % BN;
    if (column >= work.columns) continue;
    Scalar sum{};
    for (int split = 0; split < SPLITS; ++split) sum += partials[partial_offset(work, split, row, column)];
    work(row, column, sum);
  }
}
