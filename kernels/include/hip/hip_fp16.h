// HIP's half-precision names, on clang's _Float16.
#pragma once

#include <hip/hip_runtime.h>

typedef _Float16 __half, half;
typedef _Float16 __half2 __attribute__((ext_vector_type(2)));
typedef __half2 half2;

__host__ GFXSIM_INLINE float __half2float(__half x) { return x; }
__host__ GFXSIM_INLINE __half __float2half(float x) { return x; }
__host__ GFXSIM_INLINE __half __float2half_rn(float x) { return x; }
GFXSIM_INLINE __half __hadd(__half x, __half y) { return x + y; }
GFXSIM_INLINE __half __hsub(__half x, __half y) { return x - y; }
GFXSIM_INLINE __half __hmul(__half x, __half y) { return x * y; }
GFXSIM_INLINE __half __hfma(__half x, __half y, __half z) { return __builtin_elementwise_fma(x, y, z); }
GFXSIM_INLINE __half2 __halves2half2(__half low, __half high) { return {low, high}; }
GFXSIM_INLINE __half2 __floats2half2_rn(float low, float high) { return {__half(low), __half(high)}; }
GFXSIM_INLINE float __low2float(__half2 x) { return x.x; }
GFXSIM_INLINE float __high2float(__half2 x) { return x.y; }
GFXSIM_INLINE __half2 __hadd2(__half2 x, __half2 y) { return x + y; }
GFXSIM_INLINE __half2 __hmul2(__half2 x, __half2 y) { return x * y; }
GFXSIM_INLINE __half2 __hfma2(__half2 x, __half2 y, __half2 z) { return __builtin_elementwise_fma(x, y, z); }
