// GEMM with a 2:4 sparse A, which is stored as its kept elements and, apart from them, their positions.
#include "gemm/sparse.h"

#include "gemm/tile.h"

using namespace gemm;

using Element = GFXSIM_A;
using Instruction = Sparse<Element>;

/// A's slabs are half as deep as B's.
class KeptPanel {
  using Values = Stager<Element, BM, BK / 2, LinesOfA>;
  static constexpr int kItems = sizeof(Instruction::Kept) / sizeof(Element);
  static constexpr int kPerWord = 16;

 public:
  using Shared = Values::Shared;

  /// Each row of positions starts on a word.
  __device__ KeptPanel(const Work& work, LinesOfA kept, const u32* positions)
      : values_(kept),
        kept_(kept.depth),
        words_(divide_up(kept_, kPerWord)),
        rows_(work.rows),
        positions_(positions + (work.batch * work.arguments.m + work.row) * words_) {}

  __device__ void fetch(i64 k) { values_.fetch(k / 2); }
  __device__ void commit(Shared& shared, i64 k) const { values_.commit(shared, k / 2); }

  __device__ Array<Compressed<Instruction::Kept>, 1> read(const Shared& shared, int row, i64 k,
                                                          int step) const {
    const int first = step / 2 + Instruction::group() * kItems;
    u64 positions = read_positions(row, k / 2 + first);
    if (kItems > kPerWord) positions |= u64{read_positions(row, k / 2 + first + kPerWord)} << 32;
    return {{{load<Instruction::Kept>(&shared.lines[row][first]), positions}}};
  }

 private:
  /// Past the end the values are zero, but each pair of positions must still ascend.
  __device__ u32 read_positions(int row, u64 first) const {
    constexpr u32 kFirstTwo = 0x44444444;
    const u32 word = positions_[min(row, rows_ - 1) * words_ + min(first / kPerWord, words_ - 1)];
    const u32 valid = low_bits((kept_ - first) * 2);
    return (word >> first % kPerWord * 2 & valid) | (kFirstTwo & ~valid);
  }

  Values values_;
  i64 kept_;
  i64 words_;
  int rows_;
  const u32* positions_;
};

GEMM_KERNEL gemm_sparse(Arguments arguments, const u32* positions) {
  const Work work{arguments};
  LinesOfA kept = work.a();
  kept.depth = divide_up(arguments.k, 4) * 2;
  multiply<Instruction>(work, KeptPanel(work, kept, positions),
                        Panel<Instruction, Element, BN, LinesOfB>(work.b()), arguments.k, work);
}
