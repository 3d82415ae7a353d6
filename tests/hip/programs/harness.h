// What the test programs share. They build against real HIP headers, or with BARE against bare_hip.h.
#pragma once

#ifdef BARE
#include "bare_hip.h"
#else
#include <hip/hip_runtime.h>
#endif

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPECT(condition)                                \
  do {                                                   \
    if (!(condition)) {                                  \
      printf("line %d: not %s\n", __LINE__, #condition); \
      exit(9);                                           \
    }                                                    \
  } while (false)
#define OK(call) EXPECT((call) == 0)

template <class T>
T* to_device(const T* data, size_t count) {
  void* copy = nullptr;
  OK(hipMalloc(&copy, count * sizeof(T)));
  if (data != nullptr) OK(hipMemcpy(copy, data, count * sizeof(T), hipMemcpyHostToDevice));
  return static_cast<T*>(copy);
}

template <class T>
void to_host(T* data, const T* on_device, size_t count = 1) {
  OK(hipMemcpy(data, on_device, count * sizeof(T), hipMemcpyDeviceToHost));
}

const int kZeros[128] = {};

inline int first_of(const int* on_device) {
  int value = 0;
  to_host(&value, on_device);
  return value;
}

inline bool gives(hipError_t error, const char* name) { return strcmp(hipGetErrorName(error), name) == 0; }

inline size_t free_bytes() {
  size_t available = 0, total = 0;
  OK(hipMemGetInfo(&available, &total));
  return available;
}
