// The host reads what a copy to pinned memory may not yet have written.
#include "example.h"

int main(int count, char**) {
  const bool is_mended = count > 1;
  float* data = device_floats();
  float* result = nullptr;
  hipHostMalloc(reinterpret_cast<void**>(&result), kBytes, 0);
  hipMemset(data, 0, kBytes);
  add_one<<<1, kCount>>>(data);
  hipMemcpyAsync(result, data, kBytes, hipMemcpyDeviceToHost, nullptr);
  if (is_mended) hipStreamSynchronize(nullptr);
  const bool is_right = result[5] == 1;
  hipHostFree(result);
  hipFree(data);
  return is_right ? 0 : 1;
}
