// The calls that gfxsim makes on a real HIP runtime. They are only declared, to give their types; the tests
// hold them against the headers of ROCm 5 and 7.
#pragma once

#include "sim/support/hip_abi.h"

// NOLINTBEGIN(readability-identifier-naming)
namespace gfxsim::hip {
extern "C" {

const char* hipGetErrorName(Error error);
Error hipRuntimeGetVersion(int* version);
Error hipDriverGetVersion(int* version);
Error hipGetDeviceCount(int* count);
Error hipSetDevice(int device);
Error hipGetDeviceProperties(Properties5* properties, int device);
Error hipGetDevicePropertiesR0600(Properties6* properties, int device);
Error hipDeviceSynchronize();
Error hipMalloc(void** pointer, size_t size);
Error hipMemcpy(void* to, const void* from, size_t size, Direction direction);
Error hipMemcpyAsync(void* to, const void* from, size_t size, Direction direction, Handle stream);
Error hipMemsetAsync(void* to, int value, size_t size, Handle stream);
Error hipModuleLoadData(Handle* module, const void* image);
Error hipModuleGetFunction(Handle* function, Handle module, const char* name);
Error hipModuleLaunchKernel(Handle function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned x,
                            unsigned y, unsigned z, unsigned lds, Handle stream, void** arguments,
                            void** extra);
Error hipEventCreateWithFlags(Handle* event, unsigned flags);
Error hipEventRecord(Handle event, Handle stream);
Error hipEventSynchronize(Handle event);
Error hipEventElapsedTime(float* milliseconds, Handle start, Handle stop);
}
}  // namespace gfxsim::hip
// NOLINTEND(readability-identifier-naming)
