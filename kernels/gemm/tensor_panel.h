// A panel that the tensor data mover fills. One instruction moves a slab and zeroes what lies outside the
// matrix, but it cannot transpose: the slab lies in LDS as it does in memory.
#pragma once

#include "panel.h"

namespace gemm {

template <class Instruction, class T, int Count, class Source>
class TensorPanel;

template <class Instruction, class T, int Count, bool AlongK>
class TensorPanel<Instruction, T, Count, Lines<AlongK>> {
  static constexpr u32 kInner = AlongK ? BK : Count;
  static constexpr u32 kOuter = AlongK ? Count : BK;
  static constexpr u32 kInnerBytes = kInner * sizeof(T);
  static constexpr int kLaneItems = sizeof(Fragment<Instruction>) / sizeof(T);
  static_assert(sizeof(T) <= 8, "a descriptor's elements have at most 8 bytes");
  static_assert(__builtin_popcount(kInnerBytes) == 1 && kInnerBytes <= 1024,
                "padding comes after a power of two of bytes, up to 1,024");

 public:
  static constexpr int kStep = kLaneItems * Instruction::kGroups;

  struct alignas(kChunkBytes) Shared {
    T slab[kOuter][kInner + kChunkBytes / sizeof(T)];
  };

  __device__ explicit TensorPanel(Lines<AlongK> source) : source_(source) {}

  __device__ void fetch(i64 /*k*/) {}

  /// The descriptor's fields are in section 10.11.4 of the CDNA 5 ISA guide.
  __device__ void commit(Shared& shared, i64 k) const {
    if (__builtin_amdgcn_readfirstlane(threadIdx.x) != 0) return;  // one wave moves it all
    constexpr u32 kValid = 1;
    constexpr u32 kImageType = 2U << 30;
    constexpr u32 kDataSize = __builtin_ctz(sizeof(T)) << 16;
    constexpr u32 kPadding = 1 << 20 | __builtin_ctz(kInnerBytes / 8) << 22 | (kChunkBytes / 4 - 1) << 25;
    const u64 from = reinterpret_cast<u64>(source_.template address<T>(0, k));
    const u32 to = reinterpret_cast<u64>(&shared);  // a flat address of LDS has the offset in its low half
    // The tensor is described as ending with the slab, so its sizes fit 16 bits.
    const u32 depth = present(source_.depth - k, BK);
    const u32 inner = AlongK ? depth : source_.count;
    const u32 outer = AlongK ? source_.count : depth;
    const u64 stride = source_.leading;
    const Vector<u32, 4> addresses = {kValid, to, u32(from), u32(from >> 32) | kImageType};
    const Vector<u32, 8> shape = {kDataSize | kPadding,
                                  inner << 16,
                                  outer << 16,
                                  kInner << 16,
                                  kOuter,
                                  u32(stride),
                                  u32(stride >> 32),
                                  0};
#if __clang_major__ >= 23
    __builtin_amdgcn_tensor_load_to_lds(as<Vector<u32, 4>>(addresses), as<Vector<i32, 8>>(shape), {}, {}, {},
                                        0);
#else
    __builtin_amdgcn_tensor_load_to_lds_d2(as<Vector<i32, 4>>(addresses), as<Vector<i32, 8>>(shape), 0);
#endif
    __builtin_amdgcn_s_wait_tensorcnt(0);
  }

  __device__ auto read(const Shared& shared, int line, i64 /*k*/, int step) const {
    Array<T, kLaneItems> items;
#pragma unroll
    for (int item = 0; item < kLaneItems; ++item) {
      const int k = step + Instruction::group() * kLaneItems + item;
      items[item] = AlongK ? shared.slab[line][k] : shared.slab[k][line];
    }
    return as<Fragment<Instruction>>(items);
  }

 private:
  Lines<AlongK> source_;
};

}  // namespace gemm
