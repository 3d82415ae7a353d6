// The arguments that every kernel takes, and the part of the problem that falls to one workgroup.
#pragma once

#include "types.h"

namespace gemm {

using Result = GFXSIM_D;
using Scalar = GFXSIM_COMPUTE;

constexpr bool kRowMajor = GFXSIM_ROW_MAJOR;
constexpr int kThreads = WAVES_M * WAVES_N * warpSize;

/// Leading dimensions and batch strides count elements.
struct Arguments {
  const void* a;
  const void* b;
  const Result* c;
  Result* d;
  i64 m, n, k;
  i64 lda, ldb, ldc, ldd;
  i64 stride_a, stride_b, stride_c, stride_d;
  Scalar alpha, beta;
};

/// A workgroup's rows of A, or its columns of B; both are called lines. Seen so, the orders and transposes
/// differ only in whether memory runs along k or across it.
template <bool AlongK>
struct Lines {
  const void* matrix;
  i64 start;    // the offset of the first line's first element
  i64 leading;  // the leading dimension
  int count;    // fewer than the tile has, at the matrix's edge
  i64 depth;

  __device__ i64 offset(int line, i64 k) const {
    return start + (AlongK ? line * leading + k : k * leading + line);
  }
  template <class T>
  __device__ const T* address(int line, i64 k) const {
    return static_cast<const T*>(matrix) + offset(line, k);
  }
  /// The part from `first` up to `end` along k.
  __device__ Lines slice(i64 first, i64 end) const {
    return {matrix, offset(0, first), leading, count, min(end, depth) - first};
  }
};

constexpr bool kAlongKInA = kRowMajor == (GFXSIM_TRANS_A == 0);
constexpr bool kAlongKInB = kRowMajor != (GFXSIM_TRANS_B == 0);
using LinesOfA = Lines<kAlongKInA>;
using LinesOfB = Lines<kAlongKInB>;

/// One BM x BN tile of D. The grid runs over columns in x, rows in y and the batch in z.
struct Work {
  Arguments arguments;
  i64 batch = blockIdx.z;
  i64 row = i64{blockIdx.y} * BM;
  i64 column = i64{blockIdx.x} * BN;
  int rows = present(arguments.m - row, BM);
  int columns = present(arguments.n - column, BN);

  __device__ LinesOfA a() const {
    const i64 start = batch * arguments.stride_a + row * (kAlongKInA ? arguments.lda : 1);
    return {arguments.a, start, arguments.lda, rows, arguments.k};
  }
  __device__ LinesOfB b() const {
    const i64 start = batch * arguments.stride_b + column * (kAlongKInB ? arguments.ldb : 1);
    return {arguments.b, start, arguments.ldb, columns, arguments.k};
  }

  /// Where an element of the tile lies in C or D.
  __device__ i64 offset(int i, int j, i64 leading, i64 stride) const {
    return batch * stride + (kRowMajor ? (row + i) * leading + column + j : (column + j) * leading + row + i);
  }
  /// alpha * sum + beta * c. With beta 0, C may hold anything, so it is not read.
  __device__ Scalar blend(int i, int j, Scalar sum) const {
    const Scalar product = arguments.alpha * sum;
    if (arguments.beta == Scalar{}) return product;
    return product + arguments.beta * Scalar(arguments.c[offset(i, j, arguments.ldc, arguments.stride_c)]);
  }
  __device__ void write(int i, int j, Scalar value) const {
    arguments.d[offset(i, j, arguments.ldd, arguments.stride_d)] = Result(value);
  }
  /// The usual epilogue.
  __device__ void operator()(int i, int j, Scalar sum) const { write(i, j, blend(i, j, sum)); }
};

}  // namespace gemm
