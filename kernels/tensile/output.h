// Where a macro tile's sums go: to D, or with GlobalSplitU to a workspace that a second kernel adds up.
#pragma once

#include "solution.h"

namespace gemm {

/// With MultipleBuffer each split has a part of the workspace. With SingleBuffer all add to one.
constexpr int kParts = GlobalSplitUAlgorithm == 0 ? 1 : GlobalSplitU;

/// By compare-and-swap, which every target has for every type, on the whole word that holds the sum.
template <class Real>
__device__ void add_atomically(Real* to, Real value) {
  using Word = Bits<max(sizeof(Real), sizeof(u32))>;
  const int place = reinterpret_cast<uintptr_t>(to) % sizeof(Word) / sizeof(Real);
  auto* word = reinterpret_cast<Word*>(to - place);
  Word seen = __scoped_atomic_load_n(word, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
  Vector<Real, sizeof(Word) / sizeof(Real)> sums;
  do {
    sums = as<decltype(sums)>(seen);
    sums[place] += value;
  } while (!__scoped_atomic_compare_exchange_n(word, &seen, as<Word>(sums), true, __ATOMIC_RELAXED,
                                               __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE));
}

template <class Part>
__device__ void add_atomically(Complex<Part>* to, Complex<Part> value) {
  add_atomically(&to->re, value.re);
  add_atomically(&to->im, value.im);
}

struct Output {
  const Arguments& arguments;
  const Place& place;

  __device__ Scalar* partial(int part, int row, int column) const {
    return arguments.workspace +
           ((place.batch * kParts + part) * arguments.n + place.column + column) * arguments.m + place.row +
           row;
  }

  /// Takes the sums of rows in succession, which may lie outside D.
  template <int Run>
  __device__ void take(int row, int column, Array<Scalar, Run> sums) const {
    if (kEdge != Edge::none && column >= place.columns) return;
    if (kEdge == Edge::none || row + Run <= place.rows) return put(row, column, sums);
    if constexpr (AssertFree0ElementMultiple % Run != 0) {
#pragma unroll
      for (int each = 0; each < Run - 1; ++each) {
        if (row + each < place.rows) put<1>(row + each, column, {sums[each]});
      }
    }
  }

  /// alpha * sum + beta * c. With beta 0, C may hold anything, so it is not read.
  template <int Run>
  __device__ void write(int row, int column, Array<Scalar, Run> sums) const {
    Array<Result, Run> results;
#pragma unroll
    for (int each = 0; each < Run; ++each) sums[each] = arguments.alpha * sums[each];
    if (!(arguments.beta == Scalar{})) {
      const auto c = load<Array<Result, Run>, alignof(Result)>(
          corner(arguments.c, arguments.ldc, arguments.stride_c) + column * arguments.ldc + row);
#pragma unroll
      for (int each = 0; each < Run; ++each) sums[each] = sums[each] + arguments.beta * Scalar(c[each]);
    }
#pragma unroll
    for (int each = 0; each < Run; ++each) results[each] = Result(sums[each]);

    Result* d = corner(arguments.d, arguments.ldd, arguments.stride_d);
    if constexpr (BufferStore) {
      constexpr int kPiece = alignment_of(sizeof results);
      const auto pieces = as<Array<Bits<kPiece>, sizeof results / kPiece>>(results);
      const u32 offset = (column * u32(arguments.ldd) + row) * u32{sizeof(Result)};
#pragma unroll
      for (int piece = 0; piece < sizeof results / kPiece; ++piece)
        Buffer(d, 0xffffffff).store(offset + piece * kPiece, pieces[piece]);
    } else {
      __builtin_memcpy(d + column * arguments.ldd + row, results.items, sizeof results);
    }
  }

 private:
  template <class T>
  __device__ T* corner(T* matrix, i64 leading, i64 stride) const {
    return matrix + place.batch * stride + place.column * leading + place.row;
  }

  template <int Run>
  __device__ void put(int row, int column, Array<Scalar, Run> sums) const {
    if constexpr (GlobalSplitU == 1) {
      write(row, column, sums);
    } else if constexpr (kParts > 1) {
      __builtin_memcpy(partial(place.split, row, column), sums.items, sizeof sums);
    } else {
#pragma unroll
      for (int each = 0; each < Run; ++each) add_atomically(partial(0, row + each, column), sums[each]);
    }
  }
};

}  // namespace gemm
