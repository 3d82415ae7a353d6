// The calls for memory pools, and for memory that is allocated and freed in a stream's order.
#include "sim/hip/calls/parameters.h"

namespace gfxsim::hip {
namespace {

/// The numbers of hipMemPoolAttr, after those of the three policies.
enum PoolAttribute : unsigned { kThreshold = 4, kReserved, kPeakReserved, kUsed, kPeakUsed };

u32 gpu_of_pool(Runtime& runtime, const PoolProperties& properties) {
  require(properties.kind == 1, "the type of allocation is not hipMemAllocationTypePinned");
  return runtime.gpu(properties.location);
}

/// Without a pool, from that of the stream's GPU.
Error allocate_in_order(void** pointer, size_t size, std::optional<Handle> from, Handle handle,
                        const char* name = __builtin_FUNCTION()) {
  return call(
      [&](Runtime& runtime) {
        out(pointer) = nullptr;
        Stream& stream = runtime.streams.at(handle, Error::invalid_handle);
        const std::shared_ptr<Pool>& pool = runtime.pools.at(from.value_or(runtime.gpus[stream.gpu].pool));
        if (!stream.capture || size == 0) {
          *pointer = runtime.memory.allocate({Memory::Kind::device, pool->gpu, 0, pool}, size);
          if (!runtime.checks || size == 0) return;
          runtime.streams.enqueue(
              stream, runtime::Marker{[&checks = *runtime.checks, block = runtime.memory.at(*pointer)] {
                checks.allocate_in_order(block);
              }});
          return;
        }
        const AllocateWork work = allocate_work(
            runtime, {.pool = {.kind = 1, .location = {1, static_cast<int>(pool->gpu)}}, .bytes = size});
        runtime.submit(stream, work);
        *pointer = work.parameters.start;
      },
      name);
}

}  // namespace

AllocateWork allocate_work(Runtime& runtime, AllocationParameters parameters) {
  require(parameters.bytes != 0, "the size is 0");
  Lease lease = runtime.memory.reserve_for_graph(gpu_of_pool(runtime, parameters.pool), parameters.bytes);
  parameters.start = const_cast<void*>(lease.get());
  return {parameters, std::move(lease)};
}

GFXSIM_EXPORT Error hipMallocAsync(void** pointer, size_t size, Handle stream) {
  return allocate_in_order(pointer, size, std::nullopt, stream);
}
GFXSIM_EXPORT Error hipMallocFromPoolAsync(void** pointer, size_t size, Handle pool, Handle stream) {
  return allocate_in_order(pointer, size, pool, stream);
}

GFXSIM_EXPORT Error hipFreeAsync(void* pointer, Handle handle) {
  return call([&](Runtime& runtime) {
    Stream& stream = runtime.streams.at(handle, Error::invalid_handle);
    if (stream.capture) return runtime.submit(stream, FreeWork{runtime.memory.graph_lease(pointer)});
    runtime.streams.enqueue(stream, runtime.free_in_order(pointer));
  });
}

GFXSIM_EXPORT Error hipMemPoolCreate(Handle* pool, const PoolProperties* properties) {
  return call([&](Runtime& runtime) {
    Handle& made = out(pool);
    made = runtime.pools.add(
        std::make_shared<Pool>(Pool{gpu_of_pool(runtime, in(properties)), properties->most_bytes}));
  });
}

/// What was allocated from it stays.
GFXSIM_EXPORT Error hipMemPoolDestroy(Handle pool) {
  return call([&](Runtime& runtime) {
    Gpu& gpu = runtime.gpus[runtime.pools.at(pool)->gpu];
    require(pool != gpu.default_pool, "the default pool cannot be destroyed");
    if (gpu.pool == pool) gpu.pool = gpu.default_pool;
    runtime.pools.remove(pool);
  });
}

GFXSIM_EXPORT Error hipDeviceGetDefaultMemPool(Handle* pool, int device) {
  return call([&](Runtime& runtime) { out(pool) = runtime.gpus[runtime.gpu(device)].default_pool; });
}

GFXSIM_EXPORT Error hipDeviceGetMemPool(Handle* pool, int device) {
  return call(
      [&](Runtime& runtime) { out(pool) = runtime.gpus[runtime.gpu(device, Error::invalid_value)].pool; });
}

GFXSIM_EXPORT Error hipDeviceSetMemPool(int device, Handle pool) {
  return call([&](Runtime& runtime) {
    const u32 gpu = runtime.gpu(device, Error::invalid_value);
    require(runtime.pools.at(pool)->gpu == gpu, "the pool is another device's", Error::invalid_device);
    runtime.gpus[gpu].pool = pool;
  });
}

// There is never anything to give back.
GFXSIM_EXPORT Error hipMemPoolTrimTo(Handle pool, size_t /*bytes_to_keep*/) {
  return call([&](Runtime& runtime) { runtime.pools.at(pool); });
}
GFXSIM_EXPORT Error hipDeviceGraphMemTrim(int device) {
  return call([&](Runtime& runtime) { runtime.gpu(device); });
}

GFXSIM_EXPORT Error hipMemPoolGetAttribute(Handle handle, unsigned number, void* value) {
  return call([&](Runtime& runtime) {
    const Pool& pool = *runtime.pools.at(handle);
    require(number != 0 && number <= kPeakUsed, "there is no such attribute");
    if (number < kThreshold) {
      out(static_cast<int*>(value)) = pool.reuse_policies[number - 1];
    } else {
      const std::array sizes = {pool.release_threshold, pool.used, pool.peak_reserved, pool.used,
                                pool.peak_used};
      out(static_cast<u64*>(value)) = sizes[number - kThreshold];
    }
  });
}

GFXSIM_EXPORT Error hipMemPoolSetAttribute(Handle handle, unsigned number, const void* value) {
  return call([&](Runtime& runtime) {
    Pool& pool = *runtime.pools.at(handle);
    if (number != 0 && number < kThreshold) {
      pool.reuse_policies[number - 1] = in(static_cast<const int*>(value));
    } else if (number == kThreshold) {
      pool.release_threshold = in(static_cast<const u64*>(value));
    } else {
      require(number == kPeakReserved || number == kPeakUsed, "the attribute cannot be set");
      require(in(static_cast<const u64*>(value)) == 0, "a peak can only be set to 0");
      (number == kPeakUsed ? pool.peak_used : pool.peak_reserved) = 0;
    }
  });
}

GFXSIM_EXPORT Error hipMemPoolSetAccess(Handle handle, const Access* list, size_t count) {
  return call([&](Runtime& runtime) {
    Pool& pool = *runtime.pools.at(handle);
    for (const Access& access : list_of(list, count)) {
      const u32 gpu = runtime.gpu(access.location, Error::invalid_device);
      require(access.rights != 0, "HIP cannot take access away", Error::invalid_device);
      require(access.rights <= kReadWrite, "there is no such flag");
      pool.rights[gpu] = access.rights;
    }
  });
}

GFXSIM_EXPORT Error hipMemPoolGetAccess(unsigned* rights, Handle handle, const Location* location) {
  return call([&](Runtime& runtime) {
    Pool& pool = *runtime.pools.at(handle);
    const u32 gpu = runtime.gpu(in(location));
    out(rights) = gpu == pool.gpu ? kReadWrite : pool.rights[gpu];
  });
}

}  // namespace gfxsim::hip
