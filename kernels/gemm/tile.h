// The loop of every kernel: a workgroup sums one BM x BN tile, and hands each element to an epilogue.
#pragma once

#include "panel.h"
#include "target.h"

namespace gemm {

/// The sums of one wave. The waves' blocks alternate in both directions, so that the blocks `i` of all waves
/// together are a band of whole rows.
template <class Instruction>
class WaveTile {
  static constexpr int kBandRows = WAVES_M * Instruction::kRows;
  static constexpr int kBandColumns = WAVES_N * Instruction::kColumns;
  static constexpr int kDown = BM / kBandRows;
  static constexpr int kAcross = BN / kBandColumns;
  static_assert(BM % kBandRows == 0 && BN % kBandColumns == 0, "the waves' blocks must fill the tile");

 public:
  using Band = Scalar[kBandRows][BN + 1];

  /// `read_a(row)` and `read_b(column)` give fragments. Each is read once, and used for a whole row or
  /// column of blocks.
  template <class ReadA, class ReadB>
  __device__ void add_products(ReadA read_a, ReadB read_b) {
    decltype(read_a(0)) a[kDown];
#pragma unroll
    for (int i = 0; i < kDown; ++i) a[i] = read_a(i * kBandRows + first_row_ + Instruction::row());
#pragma unroll
    for (int j = 0; j < kAcross; ++j) {
      const auto b = read_b(j * kBandColumns + column_);
#pragma unroll
      for (int part = 0; part < sizeof b / sizeof b[0]; ++part) {
#pragma unroll
        for (int i = 0; i < kDown; ++i) sums_[i][j] = Instruction::apply(a[i][part], b[part], sums_[i][j]);
      }
    }
  }

  /// Bands pass through LDS, so that neighbouring lanes write neighbouring elements whatever the instruction.
  template <class Epilogue>
  __device__ void finish(Band& band, const Work& work, Epilogue epilogue) const {
#pragma unroll
    for (int i = 0; i < kDown; ++i) {
#pragma unroll
      for (int j = 0; j < kAcross; ++j) {
#pragma unroll
        for (int item = 0; item < Instruction::kSums; ++item)
          band[first_row_ + Instruction::sum_row(item)][j * kBandColumns + column_] = sums_[i][j][item];
      }
      __syncthreads();
      drain(band, i * kBandRows, work, epilogue);
      __syncthreads();
    }
  }

 private:
  template <class Epilogue>
  static __device__ void drain(const Band& band, int first, const Work& work, Epilogue epilogue) {
    constexpr int kInner = kRowMajor ? BN : kBandRows;
    static_assert(kThreads % kInner == 0, "the threads must cover whole rows of the tile");
    const int rows = min(work.rows - first, kBandRows);
    const int inner = threadIdx.x % kInner;
    if (inner >= (kRowMajor ? work.columns : rows)) return;
#pragma nounroll
    for (int outer = threadIdx.x / kInner; outer < (kRowMajor ? rows : work.columns);
         outer += kThreads / kInner) {
      const int row = kRowMajor ? outer : inner;
      const int column = kRowMajor ? inner : outer;
      epilogue(first + row, column, band[row][column]);
    }
  }

  int first_row_ = threadIdx.x / warpSize / WAVES_N * Instruction::kRows;
  int column_ = threadIdx.x / warpSize % WAVES_N * Instruction::kColumns + Instruction::column();
  typename Instruction::Sum sums_[kDown][kAcross] = {};
};

/// Calls `epilogue(row, column, sum)` for each element of the tile that lies in D.
template <class Instruction, class PanelA, class PanelB, class Epilogue>
__device__ __forceinline__ void multiply(const Work& work, PanelA a, PanelB b, i64 depth, Epilogue epilogue) {
  static_assert(BK % PanelB::kStep == 0, "BK must hold whole fragments");
  __shared__ union {
    struct {
      typename PanelA::Shared a;
      typename PanelB::Shared b;
    } slabs;
    typename WaveTile<Instruction>::Band band;
  } shared;

  WaveTile<Instruction> tile;
  a.fetch(0);
  b.fetch(0);
  for (i64 k = 0; k < depth; k += BK) {
    a.commit(shared.slabs.a, k);
    b.commit(shared.slabs.b, k);
    __syncthreads();
    // The next slab travels while this one is multiplied.
    a.fetch(k + BK);
    b.fetch(k + BK);
#pragma nounroll
    for (int step = 0; step < BK; step += PanelB::kStep) {
      tile.add_products([&](int row) { return a.read(shared.slabs.a, row, k, step); },
                        [&](int column) { return b.read(shared.slabs.b, column, k, step); });
    }
    __syncthreads();
  }
  tile.finish(shared.band, work, epilogue);
}

/// For matrices of whole elements with leading dimensions.
template <class Instruction, class T, class Epilogue>
__device__ __forceinline__ void multiply_lines(const Work& work, LinesOfA a, LinesOfB b, Epilogue epilogue) {
  multiply<Instruction>(work, Panel<Instruction, T, BM, LinesOfA>(a), Panel<Instruction, T, BN, LinesOfB>(b),
                        a.depth, epilogue);
}

}  // namespace gemm

#define GEMM_KERNEL GEMM_KERNEL_OF(gemm::kThreads)
