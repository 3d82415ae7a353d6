// What the tile loop asks of an instruction, whether that is an MFMA, a WMMA or a plain FMA:
//
//   kRows, kColumns      the block of D that one wave's instruction adds to
//   kGroups, group()     how many groups of lanes share out k, and the group of this lane
//   row(), column()      the row of A and the column of B that this lane supplies
//   Sum, kSums           this lane's part of the block; its elements lie in column(), at sum_row(item)
//   Operand, kItems      this lane's elements of A, or of B
//   apply(a, b, sum)     the instruction
#pragma once

#include "types.h"

namespace gemm {

/// What all 16 x 16 matrix instructions have in common. A lane's sums are `Run` rows in succession, and then
/// the next group of 16 lanes takes over.
template <class Accumulator, int Groups, int Run>
struct Block16 {
  static constexpr int kRows = 16;
  static constexpr int kColumns = 16;
  static constexpr int kGroups = Groups;
  static constexpr int kSums = kRows * kColumns / warpSize;
  using Sum = Vector<Accumulator, kSums>;

  static __device__ int group() { return lane() / 16 % kGroups; }
  static __device__ int row() { return lane() % 16; }
  static __device__ int column() { return lane() % 16; }
  static __device__ int sum_row(int item) {
    return item / Run * Run * (warpSize / 16) + lane() / 16 * Run + item % Run;
  }
};

/// Defines `Family<Element>`, for which `call` is an expression of `a`, `b` and `sum`.
#define GEMM_INSTRUCTION(Family, Element, Block, OperandType, call)             \
  template <>                                                                   \
  struct Family<Element> : Block {                                              \
    using Operand = OperandType;                                                \
    static constexpr int kItems = sizeof(Operand) / sizeof(Element);            \
    static __device__ Sum apply(Operand a, Operand b, Sum sum) { return call; } \
  }

// Names without commas, for the macro.
using f16x2 = Vector<f16, 2>;
using f16x4 = Vector<f16, 4>;
using f16x8 = Vector<f16, 8>;
using f16x16 = Vector<f16, 16>;
using bf16x8 = Vector<bf16, 8>;
using bf16x16 = Vector<bf16, 16>;
using i16x2 = Vector<i16, 2>;
using i16x4 = Vector<i16, 4>;
using i16x8 = Vector<i16, 8>;
using i16x16 = Vector<i16, 16>;
using i32x2 = Vector<i32, 2>;
using i32x4 = Vector<i32, 4>;
using i32x8 = Vector<i32, 8>;
using f32x2 = Vector<f32, 2>;

}  // namespace gemm
