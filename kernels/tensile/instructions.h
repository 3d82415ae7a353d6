// The instruction that a solution names, with the contract of gemm/instruction.h. Since an MFMA may have
// several blocks, a lane's sums lie in sum_column(item), and not all in column().
#pragma once

#include "../gemm/complex.h"
#include "../gemm/wmma.h"
#include "solution.h"

namespace gemm {

#if MatrixInstM == 0

template <class Element, class Accumulator>
struct Named {
  static constexpr int kRows = 1, kColumns = 1, kGroups = 1, kItems = 1, kSums = 1;
  using Operand = Element;
  using Sum = Array<Accumulator, 1>;

  static __device__ int group() { return 0; }
  static __device__ int row() { return 0; }
  static __device__ int column() { return 0; }
  static __device__ int sum_row(int /*item*/) { return 0; }
  static __device__ int sum_column(int /*item*/) { return 0; }
  static __device__ Sum apply(Operand a, Operand b, Sum sum) {
    return {Accumulator(a) * Accumulator(b) + sum[0]};
  }
};

#elif defined(__GFX9__)

/// MatrixInstB square blocks, of which MatrixInstBM lie one below the other.
template <class Element, class Accumulator>
struct Named {
  static constexpr int kSide = MatrixInstM;
  static constexpr int kRows = kSide * MatrixInstBM;
  static constexpr int kColumns = kSide * MatrixInstB / MatrixInstBM;
  static constexpr int kGroups = 64 / (kSide * MatrixInstB);
  static constexpr int kItems = MatrixInstK / kGroups;
  static constexpr int kSums = kRows * kColumns / 64;
  using Sum = Vector<Accumulator, kSums>;

  // The builtins take bytes as integers, and bf16 as i16 until they take eight.
  using Bytes = Choose<kItems == 4, i32, Choose<kItems == 8, i64, i32x4>>;
  using Number =
      Choose<__is_same(Element, xf32), f32,
             Choose<sizeof(Element) == 1 || (__is_same(Element, bf16) && kItems < 8), i16, Element>>;
  using Operand = Choose<sizeof(Element) == 1, Bytes, Choose<kItems == 1, Number, Vector<Number, kItems>>>;

  static __device__ int group() { return lane() / (kSide * MatrixInstB); }
  static __device__ int row() { return first_row(own_block()) + lane() % kSide; }
  static __device__ int column() { return first_column(own_block()) + lane() % kSide; }
  static __device__ int sum_row(int item) {
    constexpr int kRun = sizeof(Accumulator) == 8 ? 1 : 4;
    const int within = item % kBlockSums;
    return first_row(block_of(item)) + within / kRun * kRun * (64 / kSide) + within % kRun +
           lane() / (kSide == 4 ? kSide * MatrixInstB : kSide) * kRun;
  }
  static __device__ int sum_column(int item) { return first_column(block_of(item)) + lane() % kSide; }

#define GEMM_JOIN(prefix, name) prefix##name
#define GEMM_BUILTIN(name) GEMM_JOIN(__builtin_amdgcn_, name)
  static __device__ Sum apply(Operand a, Operand b, Sum sum) {
    using Passed = Choose<kSums == 1, Accumulator, Sum>;
    return as<Sum>(GEMM_BUILTIN(MatrixBuiltin)(a, b, as<Passed>(sum), 0, 0, 0));
  }

 private:
  /// Blocks of 4 x 4 lie in different lanes, and larger ones in different registers.
  static constexpr int kBlockSums = kSide == 4 ? kSums : kSums / MatrixInstB;
  static __device__ int own_block() { return lane() / kSide % MatrixInstB; }
  static __device__ int block_of(int item) { return kSide == 4 ? own_block() : item / kBlockSums; }
  static __device__ int first_row(int block) { return block % MatrixInstBM * kSide; }
  static __device__ int first_column(int block) { return block / MatrixInstBM * kSide; }
};

#else

template <class Element, class Accumulator>
struct Named : Wmma<Element> {
  static_assert(MatrixInstK == Wmma<Element>::kItems * Wmma<Element>::kGroups, "the WMMA has another depth");
  static __device__ int sum_column(int /*item*/) { return Wmma<Element>::column(); }
};

#endif

template <class Element>
struct InstructionFor : Named<Element, Scalar> {};

template <class Part>
struct InstructionFor<Complex<Part>>
    : ComplexOf<Named<Part, Part>, Part, GFXSIM_TRANS_A == 2, GFXSIM_TRANS_B == 2> {};

using Instruction = InstructionFor<Input>;

}  // namespace gemm
