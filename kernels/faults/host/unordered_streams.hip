// A non-blocking stream does not wait for the null stream, which clears its data.
#include "example.h"

int main(int count, char**) {
  const bool is_mended = count > 1;
  const hipStream_t stream = new_stream();
  float* data = device_floats();
  hipMemsetAsync(data, 0, kBytes, is_mended ? stream : nullptr);
  add_one<<<1, kCount, 0, stream>>>(data);
  hipFree(data);
}
