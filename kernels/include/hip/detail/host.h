// The common calls of HIP's runtime, so that a kernel compiles with its launcher and its `main` beside it.
// Host code is only parsed, and never run.
#pragma once

#include <hip/hip_runtime.h>

struct dim3 {
  unsigned x, y, z;
  __host__ __device__ constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
};

enum hipError_t { hipSuccess, hipErrorInvalidValue, hipErrorOutOfMemory, hipErrorNoDevice = 100 };
enum hipMemcpyKind {
  hipMemcpyHostToHost,
  hipMemcpyHostToDevice,
  hipMemcpyDeviceToHost,
  hipMemcpyDeviceToDevice,
  hipMemcpyDefault
};
typedef struct ihipStream_t* hipStream_t;
typedef struct ihipEvent_t* hipEvent_t;
constexpr hipStream_t hipStreamDefault = nullptr;

struct hipDeviceProp_t {
  char name[256], gcnArchName[256];
  size_t totalGlobalMem, sharedMemPerBlock;
  int major, minor, warpSize, maxThreadsPerBlock, multiProcessorCount, clockRate, l2CacheSize;
};

#define GFXSIM_HOST_CALL(name)  \
  template <class... Arguments> \
  hipError_t name(Arguments...);
GFXSIM_HOST_CALL(hipDeviceReset)
GFXSIM_HOST_CALL(hipDeviceSynchronize)
GFXSIM_HOST_CALL(hipEventCreate)
GFXSIM_HOST_CALL(hipEventDestroy)
GFXSIM_HOST_CALL(hipEventElapsedTime)
GFXSIM_HOST_CALL(hipEventRecord)
GFXSIM_HOST_CALL(hipEventSynchronize)
GFXSIM_HOST_CALL(hipFree)
GFXSIM_HOST_CALL(hipGetDevice)
GFXSIM_HOST_CALL(hipGetDeviceCount)
GFXSIM_HOST_CALL(hipGetDeviceProperties)
GFXSIM_HOST_CALL(hipGetLastError)
GFXSIM_HOST_CALL(hipHostFree)
GFXSIM_HOST_CALL(hipHostMalloc)
GFXSIM_HOST_CALL(hipMalloc)
GFXSIM_HOST_CALL(hipMallocManaged)
GFXSIM_HOST_CALL(hipMemcpy)
GFXSIM_HOST_CALL(hipMemcpy2D)
GFXSIM_HOST_CALL(hipMemcpyAsync)
GFXSIM_HOST_CALL(hipMemset)
GFXSIM_HOST_CALL(hipMemsetAsync)
GFXSIM_HOST_CALL(hipPeekAtLastError)
GFXSIM_HOST_CALL(hipSetDevice)
GFXSIM_HOST_CALL(hipStreamCreate)
GFXSIM_HOST_CALL(hipStreamDestroy)
GFXSIM_HOST_CALL(hipStreamSynchronize)
#undef GFXSIM_HOST_CALL
const char* hipGetErrorName(hipError_t error);
const char* hipGetErrorString(hipError_t error);

// What `<<<>>>` becomes.
extern "C" hipError_t __hipPushCallConfiguration(dim3 grid, dim3 block, size_t lds = 0,
                                                 hipStream_t = nullptr);
#define HIP_KERNEL_NAME(...) __VA_ARGS__
#define hipLaunchKernelGGL(kernel, grid, block, lds, stream, ...) \
  kernel<<<grid, block, lds, stream>>>(__VA_ARGS__)
