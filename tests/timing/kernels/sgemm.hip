// A plain SGEMM. Each work-item keeps R x R sums, and its workgroup shares tiles through the LDS.
#include <hip/hip_runtime.h>

extern "C" __global__ __launch_bounds__(256) void sgemm(const float* a, const float* b, float* d, int n,
                                                        int k) {
  constexpr int kTile = 16 * R;
  constexpr int kDepth = 8;
  __shared__ float a_tile[kDepth][kTile];
  __shared__ float b_tile[kDepth][kTile];
  const int top = blockIdx.y * kTile;
  const int left = blockIdx.x * kTile;
  // The grid may be wider than D.
  if (left >= n) return;
  const int x = threadIdx.x % 16 * R;
  const int y = threadIdx.x / 16 * R;
  float sums[R][R] = {};
  for (int first = 0; first < k; first += kDepth) {
    for (int i = threadIdx.x; i < kDepth * kTile; i += 256) {
      a_tile[i % kDepth][i / kDepth] = a[(top + i / kDepth) * k + first + i % kDepth];
      b_tile[i / kTile][i % kTile] = b[(first + i / kTile) * n + left + i % kTile];
    }
    __syncthreads();
    for (int step = 0; step < kDepth; ++step) {
      for (int i = 0; i < R; ++i) {
        for (int j = 0; j < R; ++j) sums[i][j] += a_tile[step][y + i] * b_tile[step][x + j];
      }
    }
    __syncthreads();
  }
  for (int i = 0; i < R; ++i) {
    for (int j = 0; j < R; ++j) d[(top + y + i) * n + left + x + j] = sums[i][j];
  }
}
