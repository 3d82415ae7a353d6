// GEMM with weights that were shuffled beforehand into the order in which lanes want them, so B needs no LDS.
#include "gemm/best.h"
#include "gemm/tile.h"

using namespace gemm;

using Element = GFXSIM_A;
using Instruction = Best<Element>;

/// B lies as [column / 16][k / kPerChunk][column % 16][k % kPerChunk], so 16 lanes read 256 adjacent bytes.
class ShuffledPanel {
  static constexpr int kPerChunk = kChunkBytes / sizeof(Element);
  static constexpr int kChunks = sizeof(Fragment<Instruction>) / kChunkBytes;

 public:
  static constexpr int kStep = kChunks * kPerChunk * Instruction::kGroups;
  struct Shared {};

  __device__ explicit ShuffledPanel(const Work& work)
      : depth_(work.arguments.k),
        chunks_(divide_up(depth_, kPerChunk)),
        columns_(work.columns),
        first_(static_cast<const Chunk*>(work.arguments.b) +
               work.batch * work.arguments.stride_b / kPerChunk + work.column * chunks_) {}

  __device__ void fetch(i64 /*k*/) {}
  __device__ void commit(Shared& /*shared*/, i64 /*k*/) const {}

  __device__ auto read(const Shared& /*shared*/, int line, i64 k, int step) const {
    const u32 column = min(line, columns_ - 1);  // the sums of further columns are dropped
    const Chunk* own = first_ + column / 16 * chunks_ * 16 + column % 16;
    Array<Chunk, kChunks> fragment;
#pragma unroll
    for (int index = 0; index < kChunks; ++index) {
      const i64 chunk = (k + step) / kPerChunk + Instruction::group() * kChunks + index;
      fragment[index] = own[min(chunk, chunks_ - 1) * 16] & mask(depth_ - chunk * kPerChunk);
    }
    return as<Fragment<Instruction>>(fragment);
  }

 private:
  /// Keeps a chunk's first elements. The rest is padding, which may be NaN.
  static __device__ Chunk mask(i64 elements) {
    const int bits = present(elements, kPerChunk) * sizeof(Element) * 8;
    return {low_bits(bits), low_bits(bits - 32), low_bits(bits - 64), low_bits(bits - 96)};
  }

  i64 depth_;
  i64 chunks_;
  int columns_;
  const Chunk* first_;
};

GEMM_KERNEL gemm_preshuffled(Arguments arguments) {
  const Work work{arguments};
  multiply<Instruction>(work, Panel<Instruction, Element, BM, LinesOfA>(work.a()), ShuffledPanel(work),
                        arguments.k, work);
}
