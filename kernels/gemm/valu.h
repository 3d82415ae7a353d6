// FMAs and dot products in the guise of a matrix instruction, in which each lane owns one element of D.
#pragma once

#include "instruction.h"

namespace gemm {

template <class Accumulator>
struct LaneBlock {
  static constexpr int kRows = warpSize / 8;
  static constexpr int kColumns = 8;
  static constexpr int kGroups = 1;
  static constexpr int kSums = 1;
  using Sum = Array<Accumulator, 1>;

  static __device__ int group() { return 0; }
  static __device__ int row() { return lane() / kColumns; }
  static __device__ int column() { return lane() % kColumns; }
  static __device__ int sum_row(int /*item*/) { return row(); }
};

__device__ inline f32 dot_f16(f16x2 a, f16x2 b, f32 sum) {
#if __has_builtin(__builtin_amdgcn_fdot2)
  return __builtin_amdgcn_fdot2(a, b, sum, false);
#else
  return fmaf(a.y, b.y, fmaf(a.x, b.x, sum));
#endif
}

/// A bf16 is the upper half of an f32.
__device__ inline f32 dot_bf16(u32 a, u32 b, f32 sum) {
  return fmaf(as<f32>(a & 0xffff0000), as<f32>(b & 0xffff0000),
              fmaf(as<f32>(a << 16), as<f32>(b << 16), sum));
}

__device__ inline i32 dot_i8(i32 a, i32 b, i32 sum) {
#if __has_builtin(__builtin_amdgcn_sdot4)
  return __builtin_amdgcn_sdot4(a, b, sum, false);
#elif __has_builtin(__builtin_amdgcn_sudot4)
  return __builtin_amdgcn_sudot4(true, a, true, b, sum, false);
#else
  for (int shift = 0; shift < 32; shift += 8) sum += i8(a >> shift) * i8(b >> shift);
  return sum;
#endif
}

template <class Element>
struct Valu {};

GEMM_INSTRUCTION(Valu, f64, LaneBlock<f64>, f64, {fma(a, b, sum[0])});
GEMM_INSTRUCTION(Valu, f32, LaneBlock<f32>, f32, {fmaf(a, b, sum[0])});
GEMM_INSTRUCTION(Valu, f16, LaneBlock<f32>, f16x2, {dot_f16(a, b, sum[0])});
GEMM_INSTRUCTION(Valu, bf16, LaneBlock<f32>, u32, {dot_bf16(a, b, sum[0])});
GEMM_INSTRUCTION(Valu, i8, LaneBlock<i32>, i32, {dot_i8(a, b, sum[0])});

}  // namespace gemm
