// The calls that allocate memory, and that ask about it.
#include <limits>

#include "sim/hip/runtime/call.h"

namespace gfxsim::hip {
namespace {

using Kind = Memory::Kind;

constexpr size_t kPitchAlignment = 256;
constexpr int kHost = -1;  // in place of a device

/// As AMD's runtime decides it, from the flags of hipHostMalloc.
bool is_coherent(unsigned flags) {
  constexpr unsigned kNonCoherent = 0x8000'0000;
  constexpr unsigned kCoherentNumaUncachedOrMapped = 0x7000'0002;
  const char* by_default = std::getenv("HIP_HOST_COHERENT");
  return (flags & kNonCoherent) == 0 && (flags == 0 || (flags & kCoherentNumaUncachedOrMapped) != 0 ||
                                         (by_default != nullptr && std::string_view(by_default) == "1"));
}

void allocate_in(Runtime& runtime, void** pointer, size_t size, Kind kind, unsigned flags = 0,
                 bool is_fine_grained = false) {
  runtime.captures.refuse_unsafe_call();
  out(pointer) = nullptr;
  *pointer = runtime.memory.allocate(
      {.kind = kind, .gpu = runtime.current_gpu(), .flags = flags, .is_fine_grained = is_fine_grained}, size);
}

Error allocate(void** pointer, size_t size, Kind kind, std::optional<unsigned> flags = {},
               const char* name = __builtin_FUNCTION()) {
  constexpr unsigned kCoherentAndNot = 0xc000'0000;
  return call(
      [&](Runtime& runtime) {
        require((flags.value_or(0) & kCoherentAndNot) != kCoherentAndNot,
                "the flags ask for coherent memory, and for the opposite");
        allocate_in(runtime, pointer, size, kind, flags.value_or(0), flags && is_coherent(*flags));
      },
      name);
}

void allocate_rows(Runtime& runtime, void** pointer, size_t* pitch, Box extent) {
  size_t size = 0;
  require((out(pitch) = round_up(extent.x, kPitchAlignment)) >= extent.x, "the width is too large");
  if (__builtin_mul_overflow(*pitch, extent.y, &size) || __builtin_mul_overflow(size, extent.z, &size))
    size = std::numeric_limits<size_t>::max();
  allocate_in(runtime, pointer, size, Kind::device);
}

/// HIP lets all the work of the memory's device end first.
void wait_for_users(Runtime& runtime, const void* pointer) {
  runtime.captures.refuse_unsafe_call();
  const auto block = runtime.memory.find(pointer);
  if (!block) return;
  runtime.streams.wait(runtime.streams.ends_on(block->gpu));
  if (!runtime.checks || block->allocation->address() != address_of(pointer)) return;
  runtime.checks->report_host_races();
  runtime.checks->release(address_of(pointer), block->allocation->bytes().size(),
                          block->kind == Kind::of_graph);
}

Error release_memory(void* pointer, const char* name = __builtin_FUNCTION()) {
  return call(
      [&](Runtime& runtime) {
        wait_for_users(runtime, pointer);
        if (pointer != nullptr) runtime.memory.free(pointer);
      },
      name);
}

/// Advice and prefetches have nothing to move.
void check_range(Runtime& runtime, const void* start, size_t size, int device) {
  if (device != kHost) runtime.gpu(device);
  require(size != 0, "the range is empty");
  runtime.memory.anywhere(start, size);
}

/// ROCm 6 renumbered hipMemoryType.
int type_of(const Memory::Block& block) {
  if (release() == 5) return block.is_on_device() ? 1 : 0;
  return block.is_on_device() ? 2 : block.kind == Kind::managed ? 3 : 1;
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
  return call([&](Runtime& runtime) {
    require(size != 0, "the size is 0");
    require(flags == 1 || flags == 2, "the flag is neither hipMemAttachGlobal nor hipMemAttachHost");
    allocate_in(runtime, pointer, size, Kind::managed, flags);
  });
}

GFXSIM_EXPORT Error hipExtMallocWithFlags(void** pointer, size_t size, unsigned flags) {
  constexpr unsigned kSignal = 2;
  constexpr unsigned kFineGrained = 1;  // and with kSignal, uncached
  constexpr unsigned kLast = 4;
  return call([&](Runtime& runtime) {
    require(flags <= kLast, "there is no such flag");
    require(flags != kSignal || size == 8, "a signal has 8 bytes");
    allocate_in(runtime, pointer, size, flags == kSignal ? Kind::pinned : Kind::device, flags,
                (flags & (kFineGrained | kSignal)) != 0);
    if (flags == kSignal) *static_cast<u64*>(*pointer) = 0;
  });
}

GFXSIM_EXPORT Error hipMallocPitch(void** pointer, size_t* pitch, size_t width, size_t height) {
  return call([&](Runtime& runtime) { allocate_rows(runtime, pointer, pitch, {width, height, 1}); });
}

GFXSIM_EXPORT Error hipMemAllocPitch(void** pointer, size_t* pitch, size_t width, size_t height,
                                     unsigned element_bytes) {
  return call([&](Runtime& runtime) {
    require(width != 0 && height != 0, "the width or the height is 0");
    require(element_bytes == 4 || element_bytes == 8 || element_bytes == 16,
            "an element has 4, 8 or 16 bytes");
    allocate_rows(runtime, pointer, pitch, {width, height, 1});
  });
}

GFXSIM_EXPORT Error hipMalloc3D(PitchedPointer* rows, Box extent) {
  return call([&](Runtime& runtime) {
    out(rows) = {nullptr, 0, extent.x, extent.y};
    allocate_rows(runtime, &rows->start, &rows->pitch, extent);
  });
}

GFXSIM_EXPORT Error hipFree(void* pointer) { return release_memory(pointer); }
GFXSIM_EXPORT Error hipHostFree(void* pointer) { return release_memory(pointer); }
GFXSIM_EXPORT Error hipFreeHost(void* pointer) { return release_memory(pointer); }

GFXSIM_EXPORT Error hipHostRegister(void* start, size_t size, unsigned flags) {
  constexpr unsigned kCoarseGrained = 8;
  return call([&](Runtime& runtime) {
    runtime.captures.refuse_unsafe_call();
    require(flags <= 15, "there is no such flag");
    runtime.memory.register_host({.kind = Kind::registered,
                                  .gpu = runtime.current_gpu(),
                                  .flags = flags,
                                  .is_fine_grained = (flags & kCoarseGrained) == 0},
                                 start, size);
  });
}

GFXSIM_EXPORT Error hipHostUnregister(void* start) {
  return call([&](Runtime& runtime) {
    require(start != nullptr, "the pointer is null");
    wait_for_users(runtime, start);
    runtime.memory.unregister_host(start);
  });
}

GFXSIM_EXPORT Error hipHostGetDevicePointer(void** on_device, void* on_host, unsigned flags) {
  return call([&](Runtime& runtime) {
    require(flags == 0, "the flags are not 0");
    runtime.memory.at(on_host);
    out(on_device) = on_host;
  });
}

GFXSIM_EXPORT Error hipHostGetFlags(unsigned* flags, void* pointer) {
  return call([&](Runtime& runtime) {
    const Memory::Block block = runtime.memory.at(pointer);
    require(block.kind == Kind::pinned || block.kind == Kind::managed,
            "it is not host memory that HIP allocated");
    out(flags) = block.flags;
  });
}

GFXSIM_EXPORT Error hipMemGetInfo(size_t* available, size_t* total) {
  return call([&](Runtime& runtime) {
    if (available != nullptr) *available = runtime.memory.available(runtime.current_gpu());
    if (total != nullptr) *total = runtime.memory.capacity();
  });
}

GFXSIM_EXPORT Error hipMemGetAddressRange(void** start, size_t* size, void* pointer) {
  return call([&](Runtime& runtime) {
    const Allocation& allocation = *runtime.memory.at(pointer, Error::not_found).allocation;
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
    *attributes = {type_of(*block),
                   static_cast<int>(block->gpu),
                   pointer,
                   block->is_on_device() ? nullptr : pointer,
                   block->kind == Kind::managed ? 1 : 0,
                   block->flags};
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
        // Unlike hipPointerGetAttributes, this one counts managed memory as the host's.
        return give(type_of({block->is_on_device() ? Kind::device : Kind::pinned}));
      case on_host:
        require(!block->is_on_device(), "");
        [[fallthrough]];
      case on_device:
        return give(pointer);
      case is_managed:
        return give(block->kind == Kind::managed ? 1 : 0);
      case device:
        return give(block->gpu);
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

GFXSIM_EXPORT Error hipMemAdvise(const void* start, size_t size, int advice, int device) {
  constexpr int kSetCoarseGrain = 100;
  constexpr int kUnsetCoarseGrain = 101;
  return call([&](Runtime& runtime) {
    // The first two, about memory that is mostly read, name no device.
    check_range(runtime, start, size, advice <= 2 ? kHost : device);
    const auto block = runtime.memory.find(start);
    if (!block || block->is_on_device() || (advice != kSetCoarseGrain && advice != kUnsetCoarseGrain)) return;
    block->allocation->set_fine_grained(address_of(start) - block->allocation->address(), size,
                                        advice == kUnsetCoarseGrain);
  });
}

GFXSIM_EXPORT Error hipMemPrefetchAsync(const void* start, size_t size, int device, Handle stream) {
  return call([&](Runtime& runtime) {
    runtime.streams.at(stream);
    check_range(runtime, start, size, device);
  });
}

GFXSIM_EXPORT Error hipStreamAttachMemAsync(Handle stream, void* start, size_t size, unsigned flags) {
  constexpr unsigned kToOneStream = 4;
  return call([&](Runtime& runtime) {
    runtime.streams.at(stream);
    require(flags == 1 || flags == 2 || (flags == kToOneStream && stream != nullptr),
            "the flag does not apply");
    require(size == 0 || size == runtime.memory.at(start).allocation->bytes().size(),
            "the size is neither 0 nor the allocation's");
    runtime.memory.at(start);
  });
}

GFXSIM_EXPORT Error hipGetSymbolAddress(void** address, const void* symbol) {
  return call([&](Runtime& runtime) { out(address) = pointer_to(runtime.variable(symbol).address); });
}

GFXSIM_EXPORT Error hipGetSymbolSize(size_t* size, const void* symbol) {
  return call([&](Runtime& runtime) { out(size) = runtime.variable(symbol).size; });
}

}  // namespace gfxsim::hip
