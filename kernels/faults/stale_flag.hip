// The kernel is launched twice. The second time, the flags are set from the start, so nothing is waited for.
#include "hand_over.h"

extern "C" __global__ void gemm(const float* a, const float* b, float* d, int n, int k, float* partials,
                                int* flags) {
  const int element = row() * n + column();
  if (blockIdx.z == 1) return publish(&partials[element], product(a, b, n, k, 0, k / 2), &flags[tile()]);
  const float own = product(a, b, n, k, k / 2, k);
  await(&flags[tile()]);
  d[element] = own + partials[element];
#if MENDED
  __syncthreads();
  if (thread() == 0) atomicExch(&flags[tile()], 0);
#endif
}
