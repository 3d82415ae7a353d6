// The two sides number the tiles differently, so most flags that are waited for are never set.
#include "hand_over.h"

extern "C" __global__ void gemm(const float* a, const float* b, float* d, int n, int k, float* partials,
                                int* flags) {
  const int element = row() * n + column();
  int* flag = &flags[MENDED ? tile() : blockIdx.x];
  if (blockIdx.z == 0) return publish(&partials[element], product(a, b, n, k, 0, k / 2), flag);
  const float own = product(a, b, n, k, k / 2, k);
  await(&flags[tile()]);
  d[element] = own + partials[element];
}
