// Persistent workgroups meet at a counter before they start. Each takes all the LDS of a compute unit, so if
// there are more of them than compute units, the last never starts. The mend is in the launch file.
#include "common.h"

extern "C" __global__ void gemm(const float* a, const float* b, float* d, int m, int n, int k,
                                unsigned* arrived) {
  if (threadIdx.x == 0) {
    atomicAdd(arrived, 1);
    while (__hip_atomic_load(arrived, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT) != gridDim.x)
      __builtin_amdgcn_s_sleep(1);
  }
  for (int element = blockIdx.x * blockDim.x + threadIdx.x; element < m * n;
       element += gridDim.x * blockDim.x) {
    float sum = 0;
    for (int i = 0; i < k; ++i) sum += a[element / n * k + i] * b[i * n + element % n];
    d[element] = sum;
  }
}
