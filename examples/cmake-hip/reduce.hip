// Adds up square roots with shuffles and atomics, and exits with 1 if the host gets another sum.
#include <hip/hip_runtime.h>

#include <cmath>
#include <cstdio>

constexpr int kCount = 1024;

__global__ void add_roots(float* total) {
  float sum = sqrtf(blockIdx.x * blockDim.x + threadIdx.x);
  for (int distance = warpSize / 2; distance > 0; distance /= 2) sum += __shfl_down(sum, distance);
  if (threadIdx.x % warpSize == 0) atomicAdd(total, sum);
}

int main() {
  float* total = nullptr;
  if (hipMalloc(&total, sizeof(float)) != hipSuccess || hipMemset(total, 0, sizeof(float)) != hipSuccess)
    return 2;
  add_roots<<<kCount / 256, 256>>>(total);
  float result = 0;
  if (hipMemcpy(&result, total, sizeof(float), hipMemcpyDeviceToHost) != hipSuccess) return 2;
  if (hipFree(total) != hipSuccess) return 2;

  double expected = 0;
  for (int index = 0; index < kCount; ++index) expected += std::sqrt(index);
  std::printf("the sum is %.1f, and should be %.1f\n", result, expected);
  return std::fabs(result - expected) < 0.1 ? 0 : 1;
}
