// HIP's bfloat16 names, on clang's __bf16.
#pragma once

#include <hip/hip_runtime.h>

typedef __bf16 __hip_bfloat16, hip_bfloat16;
typedef __bf16 __hip_bfloat162 __attribute__((ext_vector_type(2)));

__host__ GFXSIM_INLINE float __bfloat162float(__hip_bfloat16 x) { return x; }
__host__ GFXSIM_INLINE __hip_bfloat16 __float2bfloat16(float x) { return x; }
