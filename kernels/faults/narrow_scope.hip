// A fence of workgroup scope leaves the partial sums in this chiplet's cache, where another may not see them.
#include "hand_over.h"

extern "C" __global__ void gemm(const float* a, const float* b, float* d, int n, int k, float* partials,
                                int* flags) {
  constexpr int kScope = MENDED ? __HIP_MEMORY_SCOPE_AGENT : __HIP_MEMORY_SCOPE_WORKGROUP;
  const int element = row() * n + column();
  if (blockIdx.z == 0)
    return publish<kScope>(&partials[element], product(a, b, n, k, 0, k / 2), &flags[tile()]);
  const float own = product(a, b, n, k, k / 2, k);
  await(&flags[tile()]);
  d[element] = own + partials[element];
}
