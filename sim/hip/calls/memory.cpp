// The calls that allocate memory, and that ask about it.
#include <limits>

#include "sim/code/host_limits.h"
#include "sim/hip/runtime/runtime.h"

namespace gfxsim::hip {
namespace {

using Kind = Memory::Kind;

constexpr size_t kPitchAlignment = 256;
/// Marks memory that was allocated during a capture. It is none of HIP's flags.
constexpr unsigned kOfGraph = 1U << 24;

Error allocate(void** pointer, size_t size, Kind kind, unsigned flags = 0,
               const char* name = __builtin_FUNCTION()) {
  return call(
      [&](Runtime& runtime) {
        out(pointer) = nullptr;
        runtime.require_device(0);
        *pointer = runtime.memory.allocate(kind, size, flags);
      },
      name);
}

Error allocate_rows(void** pointer, size_t* pitch, Box extent, const char* name = __builtin_FUNCTION()) {
  size_t size = 0;
  const size_t rounded = round_up(extent.x, kPitchAlignment);
  if (rounded < extent.x || __builtin_mul_overflow(rounded, extent.y, &size) ||
      __builtin_mul_overflow(size, extent.z, &size))
    size = std::numeric_limits<size_t>::max();
  const Error error = call([&](Runtime&) { out(pitch) = rounded; }, name);
  return error != Error::success ? error : allocate(pointer, size, Kind::device, 0, name);
}

Error release_memory(void* pointer, Handle stream = nullptr, const char* name = __builtin_FUNCTION()) {
  return call(
      [&](Runtime& runtime) {
        const std::shared_ptr<Graph>& capture = runtime.stream(stream).capture;
        if (!capture || pointer == nullptr) return runtime.memory.free(pointer);
        const Memory::Block block = runtime.memory.at(pointer);
        require(block.flags == kOfGraph && block.allocation->address() == address_of(pointer),
                "a graph can free only what a graph allocated");
        // Every launch of the graph uses the same memory, so it lasts as long as the graph and its copies.
        const std::shared_ptr<void> owned(pointer, [&memory = runtime.memory](void* start) {
          const auto now = memory.find(start);
          if (now && now->flags == kOfGraph && now->allocation->address() == address_of(start))
            memory.free(start);
        });
        capture->emplace_back([owned] {});
      },
      name);
}

/// Advice and prefetches have nothing to move.
Error check_range(const void* start, size_t size, const char* name = __builtin_FUNCTION()) {
  return call([&](Runtime& runtime) { runtime.memory.anywhere(start, size); }, name);
}

/// ROCm 6 renumbered hipMemoryType.
int type_of(Kind kind) {
  if (release() == 5) return kind == Kind::device ? 1 : 0;
  return kind == Kind::device ? 2 : kind == Kind::managed ? 3 : 1;
}

}  // namespace

GFXSIM_EXPORT Error hipMalloc(void** pointer, size_t size) { return allocate(pointer, size, Kind::device); }
GFXSIM_EXPORT Error hipMallocHost(void** pointer, size_t size) {
  return allocate(pointer, size, Kind::pinned);
}
GFXSIM_EXPORT Error hipMemAllocHost(void** pointer, size_t size) {
  return allocate(pointer, size, Kind::pinned);
}

GFXSIM_EXPORT Error hipHostMalloc(void** pointer, size_t size, unsigned flags) {
  return allocate(pointer, size, Kind::pinned, flags);
}

GFXSIM_EXPORT Error hipHostAlloc(void** pointer, size_t size, unsigned flags) {
  return allocate(pointer, size, Kind::pinned, flags);
}

GFXSIM_EXPORT Error hipMallocManaged(void** pointer, size_t size, unsigned flags) {
  return allocate(pointer, size, Kind::managed, flags);
}

GFXSIM_EXPORT Error hipExtMallocWithFlags(void** pointer, size_t size, unsigned flags) {
  return allocate(pointer, size, Kind::device, flags);
}

GFXSIM_EXPORT Error hipMallocAsync(void** pointer, size_t size, Handle stream) {
  unsigned flags = 0;
  const Error error = call([&](Runtime& runtime) { flags = runtime.stream(stream).capture ? kOfGraph : 0; });
  return error != Error::success ? error : allocate(pointer, size, Kind::device, flags);
}

GFXSIM_EXPORT Error hipMallocPitch(void** pointer, size_t* pitch, size_t width, size_t height) {
  return allocate_rows(pointer, pitch, {width, height, 1});
}

GFXSIM_EXPORT Error hipMemAllocPitch(void** pointer, size_t* pitch, size_t width, size_t height,
                                     unsigned /*element_bytes*/) {
  return allocate_rows(pointer, pitch, {width, height, 1});
}

GFXSIM_EXPORT Error hipMalloc3D(PitchedPointer* rows, Box extent) {
  const Error error = call([&](Runtime&) { out(rows) = {nullptr, 0, extent.x, extent.y}; });
  return error != Error::success ? error : allocate_rows(&rows->start, &rows->pitch, extent);
}

GFXSIM_EXPORT Error hipFree(void* pointer) { return release_memory(pointer); }
GFXSIM_EXPORT Error hipHostFree(void* pointer) { return release_memory(pointer); }
GFXSIM_EXPORT Error hipFreeHost(void* pointer) { return release_memory(pointer); }
GFXSIM_EXPORT Error hipFreeAsync(void* pointer, Handle stream) { return release_memory(pointer, stream); }

GFXSIM_EXPORT Error hipHostRegister(void* start, size_t size, unsigned flags) {
  return call([&](Runtime& runtime) { runtime.memory.register_host(start, size, flags); });
}

GFXSIM_EXPORT Error hipHostUnregister(void* start) {
  return call([&](Runtime& runtime) { runtime.memory.unregister_host(start); });
}

GFXSIM_EXPORT Error hipHostGetDevicePointer(void** on_device, void* on_host, unsigned /*flags*/) {
  return call([&](Runtime& runtime) {
    require(runtime.memory.at(on_host).kind != Kind::device, "it is device memory");
    out(on_device) = on_host;
  });
}

GFXSIM_EXPORT Error hipHostGetFlags(unsigned* flags, void* pointer) {
  return call([&](Runtime& runtime) { out(flags) = runtime.memory.at(pointer).flags; });
}

GFXSIM_EXPORT Error hipMemGetInfo(size_t* available, size_t* total) {
  return call([&](Runtime& runtime) {
    if (available != nullptr) *available = memory_limit() - runtime.memory.used();
    if (total != nullptr) *total = memory_limit();
  });
}

GFXSIM_EXPORT Error hipMemGetAddressRange(void** start, size_t* size, void* pointer) {
  return call([&](Runtime& runtime) {
    const Allocation& allocation = *runtime.memory.at(pointer).allocation;
    if (start != nullptr) *start = pointer_to(allocation.address());
    if (size != nullptr) *size = allocation.bytes().size();
  });
}

GFXSIM_EXPORT Error hipMemPtrGetInfo(void* pointer, size_t* size) {
  return call([&](Runtime& runtime) { out(size) = runtime.memory.at(pointer).allocation->bytes().size(); });
}

GFXSIM_EXPORT Error hipPointerGetAttributes(PointerAttributes* attributes, void* pointer) {
  return call([&](Runtime& runtime) {
    constexpr int kNoDevice = -2;
    out(attributes) = {0, kNoDevice};
    const auto block = runtime.memory.find(pointer);
    // From ROCm 6 on, the program's own memory has a type too.
    require(block || (release() > 5 && pointer != nullptr), "");
    if (!block) return;
    *attributes = {type_of(block->kind),
                   0,
                   pointer,
                   block->kind == Kind::device ? nullptr : pointer,
                   block->kind == Kind::managed ? 1 : 0,
                   block->flags & ~kOfGraph};
  });
}

GFXSIM_EXPORT Error hipPointerGetAttribute(void* value, int number, void* pointer) {
  return call([&](Runtime& runtime) {
    const auto block = runtime.memory.find(pointer);
    require(block.has_value(), "");
    const auto give = [&]<class T>(T result) { out(static_cast<T*>(value)) = result; };
    enum : int { type = 2, on_device, on_host, is_managed = 8, device, start = 11, size, is_mapped };
    switch (number) {
      case type:
        return give(type_of(block->kind));
      case on_host:
        require(block->kind != Kind::device, "");
        [[fallthrough]];
      case on_device:
        return give(pointer);
      case is_managed:
        return give(block->kind == Kind::managed ? 1 : 0);
      case device:
        return give(0);
      case start:
        return give(block->allocation->address());
      case size:
        return give(block->allocation->bytes().size());
      case is_mapped:
        return give(1);
      default:
        throw Failure(Error::not_supported, "gfxsim does not provide attribute " + std::to_string(number));
    }
  });
}

GFXSIM_EXPORT Error hipMemAdvise(const void* start, size_t size, int /*advice*/, int /*device*/) {
  return check_range(start, size);
}

GFXSIM_EXPORT Error hipMemPrefetchAsync(const void* start, size_t size, int /*device*/, Handle /*stream*/) {
  return check_range(start, size);
}

GFXSIM_EXPORT Error hipStreamAttachMemAsync(Handle /*stream*/, void* start, size_t size, unsigned /*flags*/) {
  return check_range(start, size);
}

GFXSIM_EXPORT Error hipGetSymbolAddress(void** address, const void* symbol) {
  return call([&](Runtime& runtime) { out(address) = pointer_to(runtime.variable(symbol).address); });
}

GFXSIM_EXPORT Error hipGetSymbolSize(size_t* size, const void* symbol) {
  return call([&](Runtime& runtime) { out(size) = runtime.variable(symbol).size; });
}

}  // namespace gfxsim::hip
