// For each type, the deepest 16 x 16 MFMA that the target has.
#pragma once

#include "instruction.h"

namespace gemm {

template <class Element>
struct Mfma {};

template <class Accumulator>
using MfmaBlock = Block16<Accumulator, 4, sizeof(Accumulator) == 8 ? 1 : 4>;

#define GEMM_MFMA(Element, Accumulator, Operand, name)             \
  GEMM_INSTRUCTION(Mfma, Element, MfmaBlock<Accumulator>, Operand, \
                   __builtin_amdgcn_mfma_##name(a, b, sum, 0, 0, 0))

// Clang offers some builtins to targets that lack the instruction, so those targets are named.
#if __has_builtin(__builtin_amdgcn_mfma_f32_16x16x32_f16)
GEMM_MFMA(f16, f32, f16x8, f32_16x16x32_f16);
GEMM_MFMA(bf16, f32, bf16x8, f32_16x16x32_bf16);
#elif __has_builtin(__builtin_amdgcn_mfma_f32_16x16x16bf16_1k) && !defined(__gfx908__)
GEMM_MFMA(f16, f32, f16x4, f32_16x16x16f16);
GEMM_MFMA(bf16, f32, i16x4, f32_16x16x16bf16_1k);
#elif __has_builtin(__builtin_amdgcn_mfma_f32_16x16x16f16)
GEMM_MFMA(f16, f32, f16x4, f32_16x16x16f16);
GEMM_MFMA(bf16, f32, i16x2, f32_16x16x8bf16);
#endif

#if __has_builtin(__builtin_amdgcn_mfma_i32_16x16x64_i8)
GEMM_MFMA(i8, i32, i32x4, i32_16x16x64_i8);
#elif defined(__gfx942__) || defined(__gfx9_4_generic__)
GEMM_MFMA(i8, i32, i64, i32_16x16x32_i8);
#elif __has_builtin(__builtin_amdgcn_mfma_i32_16x16x16i8)
GEMM_MFMA(i8, i32, i32, i32_16x16x16i8);
#endif

#if __has_builtin(__builtin_amdgcn_mfma_f32_16x16x4f32)
GEMM_MFMA(f32, f32, f32, f32_16x16x4f32);
#endif

#if __has_builtin(__builtin_amdgcn_mfma_f64_16x16x4f64) && !defined(__gfx908__)
GEMM_MFMA(f64, f64, f64, f64_16x16x4f64);
#endif

#ifdef __gfx942__
GEMM_MFMA(xf32, f32, f32x2, f32_16x16x8_xf32);
#endif

#if __has_builtin(__builtin_amdgcn_mfma_f32_16x16x32_fp8_fp8)
GEMM_MFMA(fp8, f32, i64, f32_16x16x32_fp8_fp8);
GEMM_MFMA(bf8, f32, i64, f32_16x16x32_bf8_bf8);
#endif

}  // namespace gemm
