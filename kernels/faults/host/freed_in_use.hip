// One stream frees what another still uses.
#include "example.h"

int main(int count, char**) {
  const bool is_mended = count > 1;
  const hipStream_t worker = new_stream();
  float* data = nullptr;
  hipMallocAsync(reinterpret_cast<void**>(&data), kBytes, worker);
  hipMemsetAsync(data, 0, kBytes, worker);
  add_one<<<1, kCount, 0, worker>>>(data);
  hipFreeAsync(data, is_mended ? worker : new_stream());
}
