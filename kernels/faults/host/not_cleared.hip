// A kernel adds to memory that nothing has cleared.
#include "example.h"

int main(int count, char**) {
  const bool is_mended = count > 1;
  float* data = device_floats();
  float result[kCount];
  if (is_mended) hipMemset(data, 0, kBytes);
  add_one<<<1, kCount>>>(data);
  hipMemcpy(result, data, kBytes, hipMemcpyDeviceToHost);
  hipFree(data);
  return result[0] == 1 ? 0 : 1;
}
