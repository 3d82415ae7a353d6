// Brings DepthU of k for a macro tile's lines, which are rows of A or columns of B, through LDS to the lanes.
#pragma once

#include "instructions.h"

namespace gemm {

/// Threads load vectors of `Width` elements, in the direction in which memory runs. The matrix's count of
/// lines is known to be a multiple of `Multiple`.
template <int Lines, bool AlongK, int Width, int Multiple, int Pad>
class Slab {
  static constexpr int kBytes = sizeof(Input);
  static constexpr bool kLdsAlongK = AlongK && TransposeLDS && MatrixInstM != 0;
  static constexpr int kPitch = (kLdsAlongK ? DepthU : Lines) + Pad;
  static constexpr int kAcross = (AlongK ? DepthU : Lines) / Width;
  static constexpr int kVectors = Lines * DepthU / Width;
  static constexpr int kLoads = divide_up(kVectors, kThreads);
  static constexpr bool kEdgeCutsVectors = !AlongK && kEdge != Edge::none && Multiple % Width != 0;
  /// A shifted vector may start before the tile, and a buffer's offsets cannot be negative.
  static constexpr int kHeadroom = kEdgeCutsVectors && kEdge == Edge::shift_pointer ? Width : 0;
  static_assert(kAcross * Width == (AlongK ? DepthU : Lines), "the vectors must fill the slab");
  using Raw = Bits<kBytes>;
  using Held = Bits<Width * kBytes>;

 public:
  struct alignas(kChunkBytes) Shared {
    Raw items[(kLdsAlongK ? Lines : DepthU) * kPitch];
  };

  /// `count` of the tile's lines, from `first`, lie in the matrix.
  __device__ Slab(const Input* matrix, i64 leading, i64 first, int count, i64 depth)
      : leading_(leading), count_(count), depth_(depth), start_(matrix + offset(first, i64{0})) {}

  /// Starts the loads of a slab that has all of its k.
  __device__ void fetch(i64 k) {
    for_own_vectors([&](Held& held, int line, int step) {
      if constexpr (kEdge == Edge::none) {
        held = read<Width>(k, line, step);
      } else if constexpr (kEdge == Edge::shift_pointer) {
        held = read<Width>(k, min(line, last_line()), step);
      } else if (line <= last_line()) {
        held = read<Width>(k, line, step);
      } else {
        held = 0;
        if constexpr (kEdgeCutsVectors) {
#pragma nounroll
          for (int item = 0; line + item < count_; ++item)
            held |= Held{read<1>(k, line + item, step)} << item * kBytes * 8;
        }
      }
    });
  }

  __device__ void commit(Shared& shared) {
    for_own_vectors([&](Held held, int line, int step) {
      if constexpr (kHeadroom != 0) held >>= min(max(line - last_line(), 0), Width - 1) * kBytes * 8;
      if constexpr (AlongK == kLdsAlongK) {
        __builtin_memcpy(__builtin_assume_aligned(&shared.items[index(line, step)], alignment(Width)), &held,
                         sizeof held);
      } else {
#pragma unroll
        for (int item = 0; item < Width; ++item)
          shared.items[index(line, step + item)] = Raw(held >> item * kBytes * 8);
      }
    });
  }

  /// The last slab, in which zeros stand for the k that is missing.
  __device__ void copy_tail(Shared& shared, i64 k) const {
#pragma nounroll
    for (u32 element = threadIdx.x; element < Lines * DepthU; element += kThreads) {
      const int line = AlongK ? element / DepthU : element % Lines;
      const int step = AlongK ? element % DepthU : element / Lines;
      shared.items[index(line, step)] = line < count_ && k + step < depth_ ? read<1>(k, line, step) : 0;
    }
  }

  /// This lane's operands for `Run` lines in succession.
  template <int Run>
  static __device__ void read_operands(const Shared& shared, int line, int step, Instruction::Operand* out) {
    constexpr int kItems = Instruction::kItems;
    using Items = Array<Raw, kItems>;
    Items items[Run];
    if constexpr (kLdsAlongK) {
#pragma unroll
      for (int each = 0; each < Run; ++each)
        items[each] = load<Items, alignment(kItems)>(&shared.items[index(line + each, step)]);
    } else {
#pragma unroll
      for (int item = 0; item < kItems; ++item) {
        const auto run = load<Array<Raw, Run>, alignment(Run)>(&shared.items[index(line, step + item)]);
#pragma unroll
        for (int each = 0; each < Run; ++each) items[each][item] = run[each];
      }
    }
#pragma unroll
    for (int each = 0; each < Run; ++each) out[each] = as<Instruction::Operand>(items[each]);
  }

 private:
  static constexpr int alignment(int run) { return alignment_of(run * kBytes | kPitch * kBytes); }
  static __device__ int index(int line, int step) {
    return kLdsAlongK ? line * kPitch + step : step * kPitch + line;
  }
  /// The last at which a whole vector starts.
  __device__ int last_line() const { return count_ - (AlongK ? 1 : Width); }

  template <class Integer>
  __device__ Integer offset(Integer line, Integer k) const {
    return AlongK ? line * Integer(leading_) + k : k * Integer(leading_) + line;
  }

  template <int Count>
  __device__ Bits<Count * kBytes> read(i64 k, int line, int step) const {
    const Input* slab = start_ + offset(i64{0}, k);
    if constexpr (!BufferLoad)
      return load<Bits<Count * kBytes>, alignof(Input)>(slab + offset<i64>(line, step));
    const Buffer buffer(slab - kHeadroom, (offset<i64>(count_ - 1, depth_ - k - 1) + 1 + kHeadroom) * kBytes);
    return buffer.load<Count * kBytes>((offset<u32>(line, step) + kHeadroom) * kBytes);
  }

  template <class Action>
  __device__ void for_own_vectors(Action action) {
#pragma unroll
    for (int each = 0; each < kLoads; ++each) {
      const u32 vector = threadIdx.x + each * kThreads;
      if ((each + 1) * kThreads > kVectors && vector >= kVectors) break;
      const int along = vector % kAcross * Width;
      const int across = vector / kAcross;
      action(held_[each], AlongK ? across : along, AlongK ? along : across);
    }
  }

  i64 leading_;
  int count_;
  i64 depth_;
  const Input* start_;
  Held held_[kLoads] = {};
};

}  // namespace gemm
