// Holds one WMMA against the host's product, and skips on a device that has none.
#include "harness.h"

__global__ void multiply(const float* a, const float* b, float* d) {
#ifdef __GFX12__
  using Halves = _Float16 __attribute__((ext_vector_type(8)));
  using Floats = float __attribute__((ext_vector_type(8)));
  const int line = threadIdx.x % 16;
  const int first = threadIdx.x / 16 * 8;
  Halves row, column;
  for (int index = 0; index < 8; ++index) {
    row[index] = a[line * 16 + first + index];
    column[index] = b[(first + index) * 16 + line];
  }
  const Floats sums = __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12(row, column, Floats{});
  for (int index = 0; index < 8; ++index) d[(first + index) * 16 + line] = sums[index];
#endif
}

int main() {
  hipDeviceProp_t properties;
  OK(hipGetDeviceProperties(&properties, 0));
  printf("%s\n", properties.gcnArchName);
  if (strncmp(properties.gcnArchName, "gfx120", 6) != 0) return 77;
  float a[256], b[256], d[256];
  for (float& value : a) value = rand() % 9 - 4;
  for (float& value : b) value = rand() % 7 - 3;
  float* result = to_device<float>(nullptr, 256);
  multiply<<<1, 32>>>(to_device(a, 256), to_device(b, 256), result);
  to_host(d, result, 256);
  for (int index = 0; index < 256; ++index) {
    float sum = 0;
    for (int inner = 0; inner < 16; ++inner) sum += a[index / 16 * 16 + inner] * b[inner * 16 + index % 16];
    EXPECT(d[index] == sum);
  }
}
