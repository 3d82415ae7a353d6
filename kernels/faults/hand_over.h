// Stream-K in small: one workgroup hands the sum over half of k to another, and says so with a flag.
#pragma once

#include "common.h"

__device__ inline int tile() { return blockIdx.y * gridDim.x + blockIdx.x; }

/// `Scope` is how far the partial sums are made visible before the flag is set.
template <int Scope = __HIP_MEMORY_SCOPE_AGENT>
__device__ void publish(float* partial, float value, int* flag) {
  *partial = value;
  if (Scope == __HIP_MEMORY_SCOPE_AGENT) __threadfence();
  __syncthreads();
  if (thread() == 0) __hip_atomic_store(flag, 1, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}

__device__ inline void await(const int* flag, int value = 1) {
  while (__hip_atomic_load(flag, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT) != value)
    __builtin_amdgcn_s_sleep(1);
  __threadfence();
}
