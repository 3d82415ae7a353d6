// The calls that reserve addresses and map memory into them.
#include "sim/hip/calls/parameters.h"

namespace gfxsim::hip {
namespace {

const PhysicalProperties& checked_properties(Runtime& runtime, const PhysicalProperties* properties) {
  require(in(properties).kind == 1, "the type of allocation is not hipMemAllocationTypePinned");
  runtime.gpu(properties->location);
  return *properties;
}

}  // namespace

GFXSIM_EXPORT Error hipMemGetAllocationGranularity(size_t* bytes, const PhysicalProperties* properties,
                                                   unsigned which) {
  return call([&](Runtime& runtime) {
    checked_properties(runtime, properties);
    require(which <= 1, "there is no such granularity");
    out(bytes) = VirtualMemory::kGranule;
  });
}

GFXSIM_EXPORT Error hipMemAddressReserve(void** start, size_t size, size_t alignment, void* /*hint*/,
                                         u64 flags) {
  return call([&](Runtime& runtime) {
    require(start != nullptr && flags == 0, "the pointer for its result is null, or the flags are not 0");
    *start = runtime.virtual_memory.reserve(size, alignment);
  });
}

GFXSIM_EXPORT Error hipMemAddressFree(void* start, size_t size) {
  return call([&](Runtime& runtime) { runtime.virtual_memory.free_addresses(start, size); });
}

GFXSIM_EXPORT Error hipMemCreate(Handle* handle, size_t size, const PhysicalProperties* properties,
                                 u64 flags) {
  return call([&](Runtime& runtime) {
    require(handle != nullptr && flags == 0, "the pointer for its result is null, or the flags are not 0");
    require(checked_properties(runtime, properties).shared_as <= 1, "Linux has no such handles",
            Error::not_supported);
    *handle = runtime.virtual_memory.create(*properties, size);
  });
}

GFXSIM_EXPORT Error hipMemGetAllocationPropertiesFromHandle(PhysicalProperties* properties, Handle handle) {
  return call([&](Runtime& runtime) { out(properties) = runtime.virtual_memory.properties_of(handle); });
}

GFXSIM_EXPORT Error hipMemRetainAllocationHandle(Handle* handle, void* pointer) {
  return call([&](Runtime& runtime) {
    Handle& retained = out(handle);
    retained = runtime.virtual_memory.retain(pointer);
  });
}

GFXSIM_EXPORT Error hipMemRelease(Handle handle) {
  return call([&](Runtime& runtime) { runtime.virtual_memory.release(handle); });
}

GFXSIM_EXPORT Error hipMemMap(void* start, size_t size, size_t offset, Handle handle, u64 flags) {
  return call([&](Runtime& runtime) {
    require(offset == 0 && flags == 0, "the offset or the flags are not 0");
    runtime.virtual_memory.map(start, size, handle);
  });
}

/// HIP unmaps through the null stream.
GFXSIM_EXPORT Error hipMemUnmap(void* start, size_t size) {
  return call([&](Runtime& runtime) {
    runtime.streams.wait(runtime.streams.ends_of(runtime.streams.at(nullptr)));
    runtime.virtual_memory.unmap(start, size);
  });
}

GFXSIM_EXPORT Error hipMemSetAccess(void* start, size_t size, const Access* list, size_t count) {
  return call([&](Runtime& runtime) {
    require(count != 0, "the list is empty");
    for (const Access& access : list_of(list, count))
      runtime.virtual_memory.set_access(start, size, runtime.gpu(access.location), access.rights);
  });
}

GFXSIM_EXPORT Error hipMemGetAccess(u64* rights, const Location* location, void* pointer) {
  return call([&](Runtime& runtime) {
    out(rights) = runtime.virtual_memory.access(pointer, runtime.gpu(in(location)));
  });
}

}  // namespace gfxsim::hip
