// Goes before a source that is compiled against ROCm's own headers and device library. Those may be older
// than this clang, or than the target, so what they expect of both is defined here.
#pragma once

#if __has_builtin(__builtin_amdgcn_ballot_w32) && defined(__HIP_DEVICE_COMPILE__)
#define GFXSIM_LANES 32
#else
#define GFXSIM_LANES 64
#endif

#ifndef GFXSIM_CODE_OBJECT_VERSION
#define GFXSIM_CODE_OBJECT_VERSION 6
#endif

// HIP before 7 reads these, which clang no longer defines.
#define __AMDGCN_WAVEFRONT_SIZE GFXSIM_LANES
#define __AMDGCN_WAVEFRONT_SIZE__ GFXSIM_LANES

#include <hip/hip_version.h>

// That heap reads a clock which these targets lack, and LLVM would drop the code without a word.
#if HIP_VERSION < 50400000 && (defined(__GFX11__) || defined(__GFX12__))
#define __ockl_dm_alloc gfxsim_missing_heap
extern "C" __attribute__((
    device, error("malloc on this target needs the device library of ROCm 5.4 or later"))) unsigned long long
__ockl_dm_alloc(unsigned long long size);
#endif

#include <__clang_hip_runtime_wrapper.h>

// They also expect that header to declare these.
#if __clang_major__ >= 23
#define GFXSIM_DECLARE(name, of)                                                           \
  extern "C" __device__ __attribute__((const)) float __ocml_##name##_f32(of(float));       \
  extern "C" __device__ __attribute__((const)) double __ocml_##name##_f64(of(double));     \
  extern "C" __device__ __attribute__((const)) _Float16 __ocml_##name##_f16(of(_Float16)); \
  extern "C" __device__ __attribute__((const)) __2f16 __ocml_##name##_2f16(of(__2f16))
#define GFXSIM_ONE(T) T
#define GFXSIM_TWO(T) T, T
#define GFXSIM_THREE(T) T, T, T
GFXSIM_DECLARE(ceil, GFXSIM_ONE);
GFXSIM_DECLARE(cos, GFXSIM_ONE);
GFXSIM_DECLARE(exp, GFXSIM_ONE);
GFXSIM_DECLARE(exp2, GFXSIM_ONE);
GFXSIM_DECLARE(exp10, GFXSIM_ONE);
GFXSIM_DECLARE(fabs, GFXSIM_ONE);
GFXSIM_DECLARE(floor, GFXSIM_ONE);
GFXSIM_DECLARE(log, GFXSIM_ONE);
GFXSIM_DECLARE(log2, GFXSIM_ONE);
GFXSIM_DECLARE(log10, GFXSIM_ONE);
GFXSIM_DECLARE(rint, GFXSIM_ONE);
GFXSIM_DECLARE(round, GFXSIM_ONE);
GFXSIM_DECLARE(rsqrt, GFXSIM_ONE);
GFXSIM_DECLARE(sin, GFXSIM_ONE);
GFXSIM_DECLARE(sqrt, GFXSIM_ONE);
GFXSIM_DECLARE(trunc, GFXSIM_ONE);
GFXSIM_DECLARE(fmax, GFXSIM_TWO);
GFXSIM_DECLARE(fmin, GFXSIM_TWO);
GFXSIM_DECLARE(fma, GFXSIM_THREE);
extern "C" __device__ int __ocml_isinf_f16(_Float16);
extern "C" __device__ int __ocml_isnan_f16(_Float16);
extern "C" __device__ __2i16 __ocml_isinf_2f16(__2f16);
extern "C" __device__ __2i16 __ocml_isnan_2f16(__2f16);
extern "C" __device__ float __ockl_fdot2(__2f16, __2f16, float, bool);
#endif

#ifdef __HIP_DEVICE_COMPILE__

/// The device library numbers gfx90a as 9010, and gfx11-generic as 11000.
constexpr int gfxsim_isa_version(const char* name) {
  int digits[4] = {};
  int count = 0;
  for (name += 3; count < 4 && *name != '\0' && *name != '-'; ++name)
    digits[count++] = *name >= 'a' ? *name - 'a' + 10 : *name - '0';
  const bool is_generic = *name == '-';
  const int major = count == (is_generic ? 1 : 3) ? digits[0] : digits[0] * 10 + digits[1];
  if (is_generic) return major * 1000 + (name[1] <= '9' ? (name[1] - '0') * 100 : 0);
  return major * 1000 + digits[count - 2] * 100 + digits[count - 1];
}

// ROCm has a file of bitcode for each value of these, but none for a target that is newer than itself.
#define GFXSIM_CONTROL extern "C" inline __attribute__((constant, used, visibility("hidden"))) constexpr
GFXSIM_CONTROL int __oclc_ISA_version = gfxsim_isa_version(__amdgcn_processor__);
GFXSIM_CONTROL int __oclc_ABI_version = GFXSIM_CODE_OBJECT_VERSION * 100;
GFXSIM_CONTROL bool __oclc_wavefrontsize64 = GFXSIM_LANES == 64;
GFXSIM_CONTROL bool __oclc_correctly_rounded_sqrt32 = true;
GFXSIM_CONTROL bool __oclc_daz_opt = false;
GFXSIM_CONTROL bool __oclc_finite_only_opt = false;
GFXSIM_CONTROL bool __oclc_unsafe_math_opt = false;
#undef GFXSIM_CONTROL

#endif
