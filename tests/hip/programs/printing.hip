// printf, malloc and assert on the device. With an argument, the assertion fails.
#include <assert.h>

#include "harness.h"

__global__ void greet(const char* name, bool fine) {
  if (threadIdx.x % 100 == 1)
    printf("%s %d of %u: %5.2f %lld %c 100%%\n", name, -int(threadIdx.x), unsigned(blockIdx.x), 2.5F,
           1LL << 40, 'z');
  assert(fine || threadIdx.x != 3);
}

__global__ void use_heap(int* sums) {
  int* volatile own = static_cast<int*>(malloc(8 * sizeof(int)));
  for (int index = 0; index < 8; ++index) own[index] = threadIdx.x * index;
  __syncthreads();
  sums[threadIdx.x] = own[7];
  free(own);
}

int main(int count, char**) {
  const char name[] = "a name that is longer than the fifty-six bytes that one packet holds";
  int sums[128];
  int* on_device = to_device<int>(nullptr, 128);
  use_heap<<<1, 128>>>(on_device);
  to_host(sums, on_device, 128);
  for (int index = 0; index < 128; ++index) EXPECT(sums[index] == 7 * index);
  greet<<<3, 128>>>(to_device(name, sizeof name), count == 1);
  printf("wait %s\n", hipGetErrorName(hipDeviceSynchronize()));
}
