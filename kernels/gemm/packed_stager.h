// Copies slabs of 4-bit or 6-bit elements to LDS, where they stay packed along k.
#pragma once

#include "problem.h"

namespace gemm {

template <int Bits, int Count, bool AlongK>
class PackedStager {
  static constexpr int kRun = 16;  // elements that fill whole words
  static constexpr int kRuns = BK / kRun;
  using Run = Array<u32, kRun * Bits / 32>;

 public:
  struct alignas(kChunkBytes) Shared {
    u8 lines[Count][BK * Bits / 8 + kChunkBytes];
  };

  __device__ explicit PackedStager(Lines<AlongK> source) : source_(source) {}

  __device__ void fetch(i64 /*k*/) {}

  __device__ void commit(Shared& shared, i64 first) const {
#pragma nounroll
    for (u32 index = threadIdx.x; index < Count * kRuns; index += kThreads) {
      const int line = AlongK ? index / kRuns : index % Count;
      const int run = AlongK ? index % kRuns : index / Count;
      const i64 k = first + run * kRun;
      const int count = line < source_.count ? present(source_.depth - k, kRun) : 0;
      // A stored row starts on a word.
      reinterpret_cast<Run*>(shared.lines[line])[run] =
          AlongK && count == kRun ? load<Run, 4>(byte_at(source_.offset(line, k) * Bits))
                                  : gather(line, k, count);
    }
  }

 private:
  __device__ const u8* byte_at(u64 bit) const { return static_cast<const u8*>(source_.matrix) + bit / 8; }

  __device__ Run gather(int line, i64 k, int count) const {
    unsigned __int128 packed = 0;
#pragma nounroll
    for (int item = count - 1; item >= 0; --item) {
      const u64 bit = source_.offset(line, k + item) * Bits;
      const u32 bytes = *byte_at(bit) | *byte_at(bit + Bits - 1) << 8;  // often the same byte twice
      packed = packed << Bits | (bytes >> bit % 8 & low_bits(Bits));
    }
    return load<Run, 4>(&packed);
  }

  Lines<AlongK> source_;
};

}  // namespace gemm
