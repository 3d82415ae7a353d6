// The same instruction reads fp8 as FNUZ on gfx942 and as OCP on gfx950, where the same bits mean twice as
// much. The mend is in the launch file: the host quantises for the target.
#include "common.h"

extern "C" __global__ void gemm(const uint8_t* a, const uint8_t* b, float* d, int n, int k) {
  float sum = 0;
  for (int i = 0; i < k; ++i)
    sum += __builtin_amdgcn_cvt_f32_fp8(a[row() * k + i], 0) *
           __builtin_amdgcn_cvt_f32_fp8(b[i * n + column()], 0);
  d[row() * n + column()] = sum;
}
