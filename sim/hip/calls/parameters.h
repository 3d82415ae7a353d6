// Makes work of the parameters that the calls on streams and those on nodes share.
#pragma once

#include "sim/hip/runtime/call.h"

namespace gfxsim::hip {

KernelWork kernel_work(Runtime& runtime, const KernelParameters& parameters);
Copy3D copy_to_variable(Runtime& runtime, const void* symbol, const void* from, size_t size, size_t offset,
                        Direction direction);
Copy3D copy_from_variable(Runtime& runtime, void* to, const void* symbol, size_t size, size_t offset,
                          Direction direction);
/// It reserves the memory, and puts its address into the work's parameters.
AllocateWork allocate_work(Runtime& runtime, AllocationParameters parameters);

/// What a call is given as a pointer and a count.
template <class T>
std::span<const T> list_of(const T* first, size_t count) {
  require(first != nullptr || count == 0, "the pointer to a list is null");
  return {first, count};
}

}  // namespace gfxsim::hip
