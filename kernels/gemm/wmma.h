// For each type, the WMMA of the target's generation and wave size.
#pragma once

#include "instruction.h"

namespace gemm {

template <class Element>
struct Wmma {};

#define GEMM_WMMA(Element, Accumulator, Operand, name, ...) \
  GEMM_INSTRUCTION(Wmma, Element, WmmaBlock<Accumulator>, Operand, GEMM_WMMA_BUILTIN(name)(__VA_ARGS__))
#define GEMM_PASTE(name, lanes, suffix) __builtin_amdgcn_wmma_##name##_w##lanes##suffix
#define GEMM_SIZED(name, lanes, suffix) GEMM_PASTE(name, lanes, suffix)

#if __has_builtin(__builtin_amdgcn_wmma_f32_16x16x32_f16)

template <class Accumulator>
using WmmaBlock = Block16<Accumulator, 2, 8>;

// The further arguments negate operands and hint at their reuse; for integers, `true` means signed.
#define GEMM_WMMA_BUILTIN(name) __builtin_amdgcn_wmma_##name
GEMM_WMMA(f32, f32, f32x2, f32_16x16x4_f32, false, a, false, b, 0, sum, false, false);
GEMM_WMMA(f16, f32, f16x16, f32_16x16x32_f16, false, a, false, b, 0, sum, false, false);
GEMM_WMMA(bf16, f32, bf16x16, f32_16x16x32_bf16, false, a, false, b, 0, sum, false, false);
GEMM_WMMA(i8, i32, i32x8, i32_16x16x64_iu8, true, a, true, b, sum, false, false);
GEMM_WMMA(fp8, f32, i32x8, f32_16x16x64_fp8_fp8, a, b, 0, sum, false, false);
GEMM_WMMA(bf8, f32, i32x8, f32_16x16x64_bf8_bf8, a, b, 0, sum, false, false);

#elif defined(__GFX12__)

template <class Accumulator>
struct WmmaBlock : Block16<Accumulator, warpSize / 16, 8> {
  /// In wave64, the upper 32 lanes take over the second four of each lane's eight rows.
  static __device__ int sum_row(int item) { return lane() / 16 % 2 * 8 + lane() / 32 * 4 + item; }
};

template <class T>
using WmmaHalves = Vector<T, 256 / warpSize>;
using WmmaBytes = Choose<warpSize == 32, i32x2, i32>;

#define GEMM_WMMA_BUILTIN(name) GEMM_SIZED(name, GFXSIM_WAVE_SIZE, _gfx12)
GEMM_WMMA(f16, f32, WmmaHalves<f16>, f32_16x16x16_f16, a, b, sum);
GEMM_WMMA(bf16, f32, WmmaHalves<i16>, f32_16x16x16_bf16, a, b, sum);
GEMM_WMMA(i8, i32, WmmaBytes, i32_16x16x16_iu8, true, a, true, b, sum, false);
GEMM_WMMA(fp8, f32, WmmaBytes, f32_16x16x16_fp8_fp8, a, b, sum);
GEMM_WMMA(bf8, f32, WmmaBytes, f32_16x16x16_bf8_bf8, a, b, sum);

#elif defined(__GFX11__)

/// Every group of 16 lanes holds all of A and B, and the rows of D go round the groups one by one.
template <class Accumulator>
using WmmaBlock = Block16<Accumulator, 1, 1>;

#define GEMM_WMMA_BUILTIN(name) GEMM_SIZED(name, GFXSIM_WAVE_SIZE, )
GEMM_WMMA(f16, f32, f16x16, f32_16x16x16_f16, a, b, sum);
GEMM_WMMA(bf16, f32, i16x16, f32_16x16x16_bf16, a, b, sum);
GEMM_WMMA(i8, i32, i32x4, i32_16x16x16_iu8, true, a, true, b, sum, false);

#endif

}  // namespace gemm
