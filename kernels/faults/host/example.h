// What the examples share. Each is faulty as it stands, and right with the argument "mended".
#pragma once

#include <hip/hip_runtime.h>

constexpr int kCount = 64;
constexpr size_t kBytes = kCount * sizeof(float);

__global__ void add_one(float* data) { data[threadIdx.x] += 1; }

inline float* device_floats() {
  void* data = nullptr;
  hipMalloc(&data, kBytes);
  return static_cast<float*>(data);
}

inline hipStream_t new_stream() {
  hipStream_t stream;
  hipStreamCreateWithFlags(&stream, hipStreamNonBlocking);
  return stream;
}
