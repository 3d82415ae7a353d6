// The device side of HIP, as far as it can be built on clang's builtins alone.
#pragma once

// A source may define these itself.
#pragma clang diagnostic ignored "-Wmacro-redefined"
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __host__ __attribute__((host))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __forceinline__ inline __attribute__((always_inline))
#define __align__(bytes) __attribute__((aligned(bytes)))
#define GFXSIM_LAUNCH_BOUNDS(threads, waves, ...) \
  __attribute__((amdgpu_flat_work_group_size(1, threads), amdgpu_waves_per_eu(waves)))
#define __launch_bounds__(...) GFXSIM_LAUNCH_BOUNDS(__VA_ARGS__, 1, )
#define GFXSIM_INLINE __attribute__((device, always_inline)) inline

typedef __SIZE_TYPE__ size_t;
typedef __PTRDIFF_TYPE__ ptrdiff_t;
typedef __INTPTR_TYPE__ intptr_t;
typedef __UINTPTR_TYPE__ uintptr_t;
typedef __INT8_TYPE__ int8_t;
typedef __INT16_TYPE__ int16_t;
typedef __INT32_TYPE__ int32_t;
typedef __INT64_TYPE__ int64_t;
typedef __UINT8_TYPE__ uint8_t;
typedef __UINT16_TYPE__ uint16_t;
typedef __UINT32_TYPE__ uint32_t;
typedef __UINT64_TYPE__ uint64_t;

// A source that declares names such as float4 or threadIdx itself puts GFXSIM_BARE_HIP among its params.
#ifndef GFXSIM_BARE_HIP
#include "detail/atomics.h"
#include "detail/math.h"
#include "detail/threads.h"
#include "detail/vectors.h"
#endif
