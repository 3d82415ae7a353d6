// Managed memory is fine-grained, where the float atomics of gfx90a do nothing.
#include "example.h"

// This is the instruction that unsafeAtomicAdd gives.
__global__ void add_up(float* sum) {
  __builtin_amdgcn_global_atomic_fadd_f32((__attribute__((address_space(1))) float*)sum, 1);
}

int main(int count, char**) {
  const bool is_mended = count > 1;
  float* sum = nullptr;
  hipMallocManaged(reinterpret_cast<void**>(&sum), sizeof *sum, 1);
  if (is_mended) hipMemAdvise(sum, sizeof *sum, hipMemAdviseSetCoarseGrain, 0);
  *sum = 0;
  add_up<<<1, kCount>>>(sum);
  hipDeviceSynchronize();
  const bool is_right = *sum == kCount;
  hipFree(sum);
  return is_right ? 0 : 1;
}
