// Instructions whose A holds two of every four elements along k, and for each a 2-bit position.
#pragma once

#include "mfma.h"
#include "wmma.h"

namespace gemm {

template <class Element>
struct Sparse {};

template <class Values>
struct Compressed {
  Values values;
  u64 positions;
};

/// `call` is an expression of `a`, `b`, `sum` and `positions`. `Operand` is B's.
#define GEMM_SPARSE(Element, Block, OperandA, OperandB, call)                      \
  template <>                                                                      \
  struct Sparse<Element> : Block {                                                 \
    using Kept = OperandA;                                                         \
    using Operand = OperandB;                                                      \
    static __device__ Sum apply(Compressed<Kept> compressed, Operand b, Sum sum) { \
      const auto [a, positions] = compressed;                                      \
      return call;                                                                 \
    }                                                                              \
  }

#if __has_builtin(__builtin_amdgcn_smfmac_f32_16x16x32_f16)

#define GEMM_SMFMAC(Element, Accumulator, OperandA, OperandB, name) \
  GEMM_SPARSE(Element, MfmaBlock<Accumulator>, OperandA, OperandB,  \
              __builtin_amdgcn_smfmac_##name(a, b, sum, positions, 0, 0))
GEMM_SMFMAC(f16, f32, f16x4, f16x8, f32_16x16x32_f16);
GEMM_SMFMAC(bf16, f32, i16x4, i16x8, f32_16x16x32_bf16);
GEMM_SMFMAC(i8, i32, i32x2, i32x4, i32_16x16x64_i8);
GEMM_SMFMAC(fp8, f32, i32x2, i32x4, f32_16x16x64_fp8_fp8);
GEMM_SMFMAC(bf8, f32, i32x2, i32x4, f32_16x16x64_bf8_bf8);

#else

#define GEMM_SWMMAC(Element, Accumulator, OperandA, OperandB, name, ...) \
  GEMM_SPARSE(Element, WmmaBlock<Accumulator>, OperandA, OperandB,       \
              __builtin_amdgcn_swmmac_##name(__VA_ARGS__))

#if __has_builtin(__builtin_amdgcn_swmmac_f32_16x16x64_f16)
using f16x32 = Vector<f16, 32>;
using bf16x32 = Vector<bf16, 32>;
GEMM_SWMMAC(f16, f32, f16x16, f16x32, f32_16x16x64_f16, false, a, false, b, sum, positions, false, false);
GEMM_SWMMAC(bf16, f32, bf16x16, bf16x32, f32_16x16x64_bf16, false, a, false, b, sum, positions, false, false);

// These take 64 bits of positions, and clang 22's builtins pass only 32, so LLVM's intrinsics are named
// instead.
using i32x16 = Vector<i32, 16>;
using f32x8 = Vector<f32, 8>;
__device__ i32x8 swmmac_iu8(bool, i32x8, bool, i32x16, i32x8, u64, bool, bool,
                            bool) asm("llvm.amdgcn.swmmac.i32.16x16x128.iu8.v8i32.v8i32.v16i32.i64");
__device__ f32x8 swmmac_fp8(i32x8, i32x16, f32x8, u64, bool,
                            bool) asm("llvm.amdgcn.swmmac.f32.16x16x128.fp8.fp8.v8f32.v8i32.v16i32.i64");
__device__ f32x8 swmmac_bf8(i32x8, i32x16, f32x8, u64, bool,
                            bool) asm("llvm.amdgcn.swmmac.f32.16x16x128.bf8.bf8.v8f32.v8i32.v16i32.i64");
GEMM_SPARSE(i8, WmmaBlock<i32>, i32x8, i32x16,
            swmmac_iu8(true, a, true, b, sum, positions, false, false, false));
GEMM_SPARSE(fp8, WmmaBlock<f32>, i32x8, i32x16, swmmac_fp8(a, b, sum, positions, false, false));
GEMM_SPARSE(bf8, WmmaBlock<f32>, i32x8, i32x16, swmmac_bf8(a, b, sum, positions, false, false));
#else
#if __clang_major__ >= 23
using halfx8 = Vector<__fp16, 8>;
using halfx16 = Vector<__fp16, 16>;
GEMM_SWMMAC(f16, f32, halfx8, halfx16, f32_16x16x32_f16_w32, a, b, sum, positions);
#else
GEMM_SWMMAC(f16, f32, f16x8, f16x16, f32_16x16x32_f16_w32, a, b, sum, positions);
#endif
GEMM_SWMMAC(bf16, f32, i16x8, i16x16, f32_16x16x32_bf16_w32, a, b, sum, positions);
GEMM_SWMMAC(i8, i32, i32x2, i32x4, i32_16x16x32_iu8_w32, true, a, true, b, sum, positions, false);
GEMM_SWMMAC(fp8, f32, i32x2, i32x4, f32_16x16x32_fp8_fp8_w32, a, b, sum, positions);
GEMM_SWMMAC(bf8, f32, i32x2, i32x4, f32_16x16x32_bf8_bf8_w32, a, b, sum, positions);
#endif

#endif

}  // namespace gemm
