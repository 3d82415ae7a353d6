// The buffer is never freed, which is only a note.
#include "example.h"

int main(int count, char**) {
  const bool is_mended = count > 1;
  float* data = device_floats();
  hipMemset(data, 0, kBytes);
  add_one<<<1, kCount>>>(data);
  if (is_mended) hipFree(data);
}
