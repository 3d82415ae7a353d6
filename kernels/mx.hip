// GEMM of block-scaled types: MX, with a power of two for each 32 elements, and NVFP4, with an fp8 for
// each 16.
#include "gemm/mfma.h"
#include "gemm/packed_stager.h"
#include "gemm/tile.h"

using namespace gemm;

struct Format {
  int bits;
  int code;  // as the instructions number the formats
  int block = 32;
  int scale_code = 0;
};
constexpr Format mxfp8{8, 0}, mxbf8{8, 1}, mxfp6{6, 2}, mxbf6{6, 3}, mxfp4{4, 4}, nvfp4{4, 4, 16, 2};
constexpr Format kFormat = GFXSIM_A;
constexpr int kDepth = 128;  // of one instruction

#if __has_builtin(__builtin_amdgcn_mfma_scale_f32_16x16x128_f8f6f4)
/// Each group of lanes supplies the scale of one block.
struct Scaled : MfmaBlock<f32> {
  static constexpr int kScales = 1;
  struct Operand {
    Vector<i32, 8> values;
    u64 scales;
  };

  static __device__ int first_scale() { return group(); }
  static __device__ Sum apply(Operand a, Operand b, Sum sum) {
    return __builtin_amdgcn_mfma_scale_f32_16x16x128_f8f6f4(a.values, b.values, sum, kFormat.code,
                                                            kFormat.code, 0, a.scales, 0, b.scales);
  }
};
#else
/// One lane supplies all the scales of a line.
struct Scaled : Block16<f32, 2, 8> {
  static constexpr int kScales = kDepth / kFormat.block;
  struct Operand {
    Vector<i32, 16> values;
    u64 scales;
  };

  static __device__ int first_scale() { return 0; }
  static __device__ Sum apply(Operand a, Operand b, Sum sum) {
#define ARGUMENTS                                                                             \
  kFormat.code, a.values, kFormat.code, b.values, 0, sum, 0, kFormat.scale_code, a.scales, 0, \
      kFormat.scale_code, b.scales, false, false
    return kFormat.block == 16 ? __builtin_amdgcn_wmma_scale16_f32_16x16x128_f8f6f4(ARGUMENTS)
                               : __builtin_amdgcn_wmma_scale_f32_16x16x128_f8f6f4(ARGUMENTS);
  }
};
#endif

template <int Count, bool AlongK>
using ValueStager = Choose<kFormat.bits == 8, Stager<u8, Count, BK, Lines<AlongK>>,
                           PackedStager<kFormat.bits, Count, AlongK>>;

/// Scales tie each element to its block, so here a lane must take exactly the k that the instruction expects.
template <int Count, bool AlongK>
class ScaledPanel : public ValueStager<Count, AlongK> {
  using Base = ValueStager<Count, AlongK>;
  static constexpr int kRun = kFormat.bits == 8 ? 16 : 32;  // then the next group of lanes takes over
  static constexpr int kRunWords = kRun * kFormat.bits / 32;

 public:
  static constexpr int kStep = kDepth;

  /// `scales` are those of the first line; the scales of a line lie together.
  __device__ ScaledPanel(Lines<AlongK> source, const u8* scales, i64 blocks)
      : Base(source), scales_(scales), blocks_(blocks), count_(source.count) {}

  __device__ Array<Scaled::Operand, 1> read(const typename Base::Shared& shared, int line, i64 k,
                                            int step) const {
    Scaled::Operand operand{{}, read_scales(line, k + step)};
#pragma unroll
    for (int run = 0; run < kDepth / kRun / Scaled::kGroups; ++run) {
      const int first = step + (run * Scaled::kGroups + Scaled::group()) * kRun;
      const auto words = load<Array<i32, kRunWords>, kFormat.bits == 6 ? 8 : 16>(
          &shared.lines[line][first * kFormat.bits / 8]);
#pragma unroll
      for (int word = 0; word < kRunWords; ++word) operand.values[run * kRunWords + word] = words[word];
    }
    return {operand};
  }

 private:
  /// Past the edges the values are zero, so any scale of the matrix will do.
  __device__ u64 read_scales(int line, i64 k) const {
    const u8* own = scales_ + min(line, count_ - 1) * blocks_;
    u64 scales = 0;
#pragma unroll
    for (int index = 0; index < Scaled::kScales; ++index)
      scales |= u64{own[min(k / kFormat.block + Scaled::first_scale() + index, blocks_ - 1)]} << index * 8;
    return scales;
  }

  const u8* scales_;
  i64 blocks_;
  int count_;
};

GEMM_KERNEL gemm_mx(Arguments arguments, const u8* scale_a, const u8* scale_b) {
  const Work work{arguments};
  const i64 blocks = divide_up(arguments.k, kFormat.block);
  const ScaledPanel<BM, kAlongKInA> a(work.a(), scale_a + (work.batch * arguments.m + work.row) * blocks,
                                      blocks);
  const ScaledPanel<BN, kAlongKInB> b(work.b(), scale_b + (work.batch * arguments.n + work.column) * blocks,
                                      blocks);
  multiply<Scaled>(work, a, b, arguments.k, work);
}
