// A tiled GEMM that compares its result with the host's, and times itself with events.
#include "harness.h"

constexpr int kTile = 16;
constexpr int kM = 70;
constexpr int kN = 45;
constexpr int kK = 83;

__global__ void gemm(const float* a, const float* b, float* c, int m, int n, int k) {
  __shared__ float a_tile[kTile][kTile];
  __shared__ float b_tile[kTile][kTile];
  const int x = threadIdx.x;
  const int y = threadIdx.y;
  const int row = blockIdx.y * kTile + y;
  const int column = blockIdx.x * kTile + x;
  float sum = 0;
  for (int first = 0; first < k; first += kTile) {
    a_tile[y][x] = row < m && first + x < k ? a[row * k + first + x] : 0;
    b_tile[y][x] = column < n && first + y < k ? b[(first + y) * n + column] : 0;
    __syncthreads();
    for (int index = 0; index < kTile; ++index) sum += a_tile[y][index] * b_tile[index][x];
    __syncthreads();
  }
  if (row < m && column < n) c[row * n + column] = sum;
}

int main() {
  static float a[kM * kK], b[kK * kN], c[kM * kN];
  for (float& value : a) value = rand() % 9 - 4;
  for (float& value : b) value = rand() % 7 - 3;
  float* result = to_device<float>(nullptr, kM * kN);
  hipEvent_t start, stop;
  OK(hipEventCreate(&start));
  OK(hipEventCreate(&stop));
  OK(hipEventRecord(start, nullptr));
  gemm<<<dim3(kN / kTile + 1, kM / kTile + 1), dim3(kTile, kTile)>>>(
      to_device(a, kM * kK), to_device(b, kK * kN), result, kM, kN, kK);
  OK(hipGetLastError());
  OK(hipEventRecord(stop, nullptr));
  OK(hipEventSynchronize(stop));
  to_host(c, result, kM * kN);
  for (int index = 0; index < kM * kN; ++index) {
    float sum = 0;
    for (int inner = 0; inner < kK; ++inner) sum += a[index / kN * kK + inner] * b[inner * kN + index % kN];
    EXPECT(c[index] == sum);
  }
  float milliseconds = 0;
  OK(hipEventElapsedTime(&milliseconds, start, stop));
  printf("right in %f us\n", milliseconds * 1000);
}
