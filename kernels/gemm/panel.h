// A panel brings a workgroup's lines of A or B to its lanes, BK elements of k at a time:
//
//   Shared                        its part of LDS
//   fetch(k)                      starts the loads of the slab that begins at k
//   commit(shared, k)             puts that slab into LDS
//   read(shared, line, k, step)   this lane's fragment of a line, for the instructions at k + step
//   kStep                         how much of k the fragments of a wave cover
//
// This file has the usual one, which goes through registers and leaves every line contiguous in LDS.
#pragma once

#include "problem.h"

namespace gemm {

/// A sum does not care in which order k comes, as long as A and B agree. So a lane takes a whole chunk of
/// consecutive elements, whatever the instruction's own order, and feeds it to several instructions.
template <class Instruction>
using Fragment =
    Array<typename Instruction::Operand, max(1, kChunkBytes / sizeof(typename Instruction::Operand))>;

template <class T, int Count, int Depth, class Source>
class Stager;

/// Copies slabs of `Count` lines by `Depth` elements. What lies outside the matrix becomes zero.
template <class T, int Count, int Depth, bool AlongK>
class Stager<T, Count, Depth, Lines<AlongK>> {
  static constexpr int kPerChunk = kChunkBytes / sizeof(T);
  static constexpr int kChunks = Count * Depth / kPerChunk / kThreads;  // for each thread
  static constexpr int kAcross = (AlongK ? Depth : Count) / kPerChunk;  // threads side by side in memory
  static_assert(kChunks * kThreads * kPerChunk == Count * Depth && kThreads % kAcross == 0,
                "the threads must share a slab evenly, in chunks of 16 bytes");

 public:
  /// The extra chunk moves each line to other banks than its neighbour's.
  struct alignas(kChunkBytes) Shared {
    T lines[Count][Depth + kPerChunk];
  };

  __device__ explicit Stager(Lines<AlongK> source)
      : source_(source), own_(source.template address<T>(line_of(0), k_of(0))) {}

  __device__ void fetch(i64 k) {
    if (!is_whole(k)) return;
    const T* first = own_ + (AlongK ? k : k * source_.leading);
    const i64 apart = source_.leading * (AlongK ? kThreads / kAcross : 1);
#pragma unroll
    for (int chunk = 0; chunk < kChunks; ++chunk)
      held_[chunk] = load<Chunk, alignof(T)>(first + chunk * apart);
  }

  __device__ void commit(Shared& shared, i64 k) const {
    if (!is_whole(k)) {
      copy_edge(shared, k);
    } else if constexpr (AlongK) {
#pragma unroll
      for (int chunk = 0; chunk < kChunks; ++chunk)
        store(&shared.lines[line_of(chunk)][k_of(chunk)], held_[chunk]);
    } else {
      store_transposed(shared);
    }
  }

 private:
  static __device__ int line_of(int chunk) {
    return AlongK ? threadIdx.x / kAcross + chunk * (kThreads / kAcross) : threadIdx.x % kAcross * kPerChunk;
  }
  static __device__ int k_of(int chunk) {
    return AlongK ? threadIdx.x % kAcross * kPerChunk : threadIdx.x / kAcross * kChunks + chunk;
  }

  __device__ bool is_whole(i64 k) const { return source_.count == Count && k + Depth <= source_.depth; }

  /// A thread's chunks are of consecutive k, so it can transpose them in its own registers.
  __device__ void store_transposed(Shared& shared) const {
    using Unit = Choose<sizeof(T) == 1, u8, Choose<sizeof(T) == 2, u16, u32>>;
    constexpr int kUnits = sizeof(T) / sizeof(Unit);
    // As one vector, since clang would put an array that is picked apart like this in scratch memory.
    const auto words = as<Vector<u32, sizeof held_ / 4>>(held_);
#pragma unroll
    for (int line = 0; line < kPerChunk; ++line) {
      Vector<Unit, kChunks * kUnits> run;
#pragma unroll
      for (int unit = 0; unit < kChunks * kUnits; ++unit) {
        const int byte = line * sizeof(T) + unit % kUnits * sizeof(Unit);
        run[unit] = words[(unit / kUnits * kChunkBytes + byte) / 4] >> byte % 4 * 8;
      }
      store(&shared.lines[line_of(0) + line][k_of(0)], run);
    }
  }

  __device__ void copy_edge(Shared& shared, i64 first) const {
    const int depth = present(source_.depth - first, Depth);
#pragma nounroll
    for (u32 index = threadIdx.x; index < Count * Depth; index += kThreads) {
      const int line = AlongK ? index / Depth : index % Count;
      const int k = AlongK ? index % Depth : index / Count;
      T value{};
      if (line < source_.count && k < depth) value = *source_.template address<T>(line, first + k);
      shared.lines[line][k] = value;
    }
  }

  Lines<AlongK> source_;
  const T* own_;  // this thread's first chunk of the first slab
  Array<Chunk, kChunks> held_;
};

template <class Instruction, class T, int Count, class Source>
struct Panel : Stager<T, Count, BK, Source> {
  using Base = Stager<T, Count, BK, Source>;
  using Base::Base;
  static constexpr int kLaneItems = sizeof(Fragment<Instruction>) / sizeof(T);
  static constexpr int kStep = kLaneItems * Instruction::kGroups;

  __device__ auto read(const typename Base::Shared& shared, int line, i64 /*k*/, int step) const {
    return load<Fragment<Instruction>>(&shared.lines[line][step + Instruction::group() * kLaneItems]);
  }
};

}  // namespace gemm
