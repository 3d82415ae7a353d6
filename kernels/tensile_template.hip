// A GEMM that is shaped by Tensile's solution parameters. `gfxsim sweep` builds a config's solutions from it.
#include "tensile/output.h"
#include "tensile/slab.h"

using namespace gemm;

using SlabA =
    Slab<kMacroTile0, GFXSIM_TRANS_A != 0, GlobalLoadVectorWidthA, AssertFree0ElementMultiple, LdsPadA>;
using SlabB =
    Slab<kMacroTile1, GFXSIM_TRANS_B == 0, GlobalLoadVectorWidthB, AssertFree1ElementMultiple, LdsPadB>;

union Shared {
  struct {
    SlabA::Shared a;
    SlabB::Shared b;
  } slabs;
  Scalar sums[LocalSplitU == 1 ? 1 : kMacroTile0 * kMacroTile1];
};

/// A unit's sums. They lie in runs of VectorWidth rows, with the other units' runs between them.
class ThreadTile {
  static constexpr int kRun0 = VectorWidth;
  static constexpr int kRun1 = MatrixInstM == 0 ? VectorWidth : 1;
  static constexpr int kStep = Instruction::kItems * Instruction::kGroups;
  static constexpr int kSteps = DepthU / (kStep * LocalSplitU);
  static constexpr int kUnrolled = min(kSteps, max(64 / (ThreadTile0 * ThreadTile1), 2));
  static_assert(ThreadTile0 % kRun0 == 0 && ThreadTile1 % kRun1 == 0,
                "the vectors must fill the thread tile");
  static_assert(kSteps * kStep * LocalSplitU == DepthU, "each subgroup needs whole instructions of DepthU");

 public:
  __device__ void add_products(const Shared& shared) {
#pragma unroll kUnrolled
    for (int each = 0; each < kSteps; ++each) {
      const int step = (each * LocalSplitU + subgroup()) * kStep + Instruction::group() * Instruction::kItems;
      Instruction::Operand a[ThreadTile0], b[ThreadTile1];
#pragma unroll
      for (int i = 0; i < ThreadTile0; i += kRun0)
        SlabA::read_operands<kRun0>(shared.slabs.a, row(i, Instruction::row()), step, a + i);
#pragma unroll
      for (int j = 0; j < ThreadTile1; j += kRun1)
        SlabB::read_operands<kRun1>(shared.slabs.b, column(j, Instruction::column()), step, b + j);
#pragma unroll
      for (int j = 0; j < ThreadTile1; ++j) {
#pragma unroll
        for (int i = 0; i < ThreadTile0; ++i) sums_[j][i] = Instruction::apply(a[i], b[j], sums_[j][i]);
      }
    }
  }

  /// The subgroups add to LDS one after the other, and the first finishes.
  __device__ void finish(Shared& shared, const Output& output) const {
    Scalar* own = shared.sums + threadIdx.x % kSubgroupThreads;
#pragma nounroll
    for (int turn = 1; turn < LocalSplitU; ++turn) {
      if (subgroup() == turn) {
        for_runs([&](int index, int /*row*/, int /*column*/, Array<Scalar, kRun0> sums) {
#pragma unroll
          for (int each = 0; each < kRun0; ++each) {
            Scalar& total = own[(index + each) * kSubgroupThreads];
            total = turn == 1 ? sums[each] : total + sums[each];
          }
        });
      }
      __syncthreads();
    }
    if (subgroup() != 0) return;
    for_runs([&](int index, int row, int column, Array<Scalar, kRun0> sums) {
      if constexpr (LocalSplitU > 1) {
#pragma unroll
        for (int each = 0; each < kRun0; ++each)
          sums[each] = sums[each] + own[(index + each) * kSubgroupThreads];
      }
      output.take(row, column, sums);
    });
  }

 private:
  static __device__ int row(int i, int within) {
    return ((i / kRun0 * SubGroup0 + unit() % SubGroup0) * Instruction::kRows + within) * kRun0 + i % kRun0;
  }
  static __device__ int column(int j, int within) {
    return ((j / kRun1 * SubGroup1 + unit() / SubGroup0) * Instruction::kColumns + within) * kRun1 +
           j % kRun1;
  }

  template <class Action>
  __device__ __forceinline__ void for_runs(Action action) const {
#pragma unroll
    for (int j = 0; j < ThreadTile1; ++j) {
#pragma unroll
      for (int i = 0; i < ThreadTile0; i += kRun0) {
#pragma unroll
        for (int item = 0; item < Instruction::kSums; ++item) {
          Array<Scalar, kRun0> run;
#pragma unroll
          for (int each = 0; each < kRun0; ++each) run[each] = sums_[j][i + each][item];
          action((j * Instruction::kSums + item) * ThreadTile0 + i, row(i, Instruction::sum_row(item)),
                 column(j, Instruction::sum_column(item)), run);
        }
      }
    }
  }

  Instruction::Sum sums_[ThreadTile1][ThreadTile0] = {};
};

GEMM_KERNEL_OF(kThreads) gemm_tensile_template(Operands operands, Scalar alpha, Scalar beta) {
  const Arguments arguments{operands, alpha, beta};
  constexpr bool kHasTail = LoopTail && AssertSummationElementMultiple % DepthU != 0;
  constexpr int kStride = DepthU * GlobalSplitU;
  __shared__ Shared shared;
  const Place place(arguments);
  const i64 depth = arguments.k;
  SlabA a(arguments.a + place.batch * arguments.stride_a, arguments.lda, place.row, place.rows, depth);
  SlabB b(arguments.b + place.batch * arguments.stride_b, arguments.ldb, place.column, place.columns, depth);
  const auto fetch = [&](i64 k) {
    if (k + DepthU > depth) return;
    a.fetch(k);
    b.fetch(k);
  };

  ThreadTile tile;
  if (PrefetchGlobalRead) fetch(place.split * DepthU);
  for (i64 k = place.split * DepthU; k + (kHasTail ? 1 : DepthU) <= depth; k += kStride) {
    if (kHasTail && k + DepthU > depth) {
      a.copy_tail(shared.slabs.a, k);
      b.copy_tail(shared.slabs.b, k);
    } else {
      if (!PrefetchGlobalRead) fetch(k);
      a.commit(shared.slabs.a);
      b.commit(shared.slabs.b);
    }
    __syncthreads();
    if (PrefetchGlobalRead) fetch(k + kStride);
    tile.add_products(shared);
    __syncthreads();
  }
  tile.finish(shared, {arguments, place});
}

#if GlobalSplitU > 1
/// On the same grid, so the workgroups of a tile share out its elements.
GEMM_KERNEL_OF(kThreads) add_splits(Operands operands, Scalar alpha, Scalar beta) {
  const Arguments arguments{operands, alpha, beta};
  const Place place(arguments);
  const Output output{arguments, place};
  for (u32 index = place.split * kThreads + threadIdx.x; index < place.columns * kMacroTile0;
       index += GlobalSplitU * kThreads) {
    const int row = index % kMacroTile0;
    const int column = index / kMacroTile0;
    if (row >= place.rows) continue;
    Scalar sum{};
    for (int part = 0; part < kParts; ++part) sum = sum + *output.partial(part, row, column);
    output.write<1>(row, column, {sum});
  }
}
#endif
