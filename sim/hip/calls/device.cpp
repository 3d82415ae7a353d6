// The calls that choose, set up and reset the device, and those about the runtime and its errors.
#include <dlfcn.h>
#include <fmt/format.h>

#include <utility>

#include "sim/code/host_limits.h"
#include "sim/hip/runtime/runtime.h"

namespace gfxsim::hip {
namespace {

/// The stack of a work-item, the buffer of printf and the heap.
std::array<size_t, 3> limits = {16 << 10, 4 << 20, 1 << 30};
unsigned device_flags = 0;

size_t& limit(unsigned number) {
  require(number < limits.size(), "there is no such limit", Error::unsupported_limit);
  return limits[number];
}

Handle context() { return &device_flags; }

/// The call succeeds if there is a device, and has nothing more to do.
Error accept(int device = 0, const char* name = __builtin_FUNCTION()) {
  return call([&](Runtime& runtime) { runtime.require_device(device); }, name);
}

/// Likewise, and it gives a constant.
template <class T>
Error give(T* result, std::type_identity_t<T> value, int device = 0,
           const char* name = __builtin_FUNCTION()) {
  return call(
      [&](Runtime& runtime) {
        runtime.require_device(device);
        out(result) = value;
      },
      name);
}

}  // namespace

// The real library also lends host code these two of the compiler's routines.
GFXSIM_EXPORT float __gnu_h2f_ieee(u16 bits) { return std::bit_cast<_Float16>(bits); }
GFXSIM_EXPORT u16 __gnu_f2h_ieee(float value) { return std::bit_cast<u16>(static_cast<_Float16>(value)); }

GFXSIM_EXPORT Error hipGetLastError() { return std::exchange(last_error(), Error::success); }
GFXSIM_EXPORT Error hipExtGetLastError() { return hipGetLastError(); }
GFXSIM_EXPORT Error hipPeekAtLastError() { return last_error(); }

GFXSIM_EXPORT const char* hipGetErrorName(Error error) {
  return name_of(name_of(error) != nullptr ? error : Error::unknown);
}

/// ROCm 5.2 gives the name instead.
GFXSIM_EXPORT const char* hipGetErrorString(Error error) {
  if (release() == 5) return hipGetErrorName(error);
  return description_of(name_of(error) != nullptr ? error : Error::unknown);
}

GFXSIM_EXPORT Error hipDrvGetErrorName(Error error, const char** name) {
  return call([&](Runtime&) { require((out(name) = name_of(error)) != nullptr, ""); });
}

GFXSIM_EXPORT Error hipDrvGetErrorString(Error error, const char** text) {
  return call([&](Runtime&) { require((out(text) = description_of(error)) != nullptr, ""); });
}

GFXSIM_EXPORT Error hipRuntimeGetVersion(int* version) {
  // Ten million times the major number, and a hundred thousand times the minor.
  return call([&](Runtime&) {
    out(version) = release() == 5 ? 50'200'000 : release() == 6 ? 60'400'000 : 70'100'000;
  });
}

GFXSIM_EXPORT Error hipDriverGetVersion(int* version) { return hipRuntimeGetVersion(version); }

GFXSIM_EXPORT Error hipGetProcAddress(const char* name, void** function, int version, u64 /*flags*/,
                                      int* missing) {
  return call([&](Runtime&) {
    require(name != nullptr, "the name is null");
    std::string symbol = name;
    if (version >= 600 && (symbol == "hipGetDeviceProperties" || symbol == "hipChooseDevice"))
      symbol += "R0600";
    Dl_info library{};
    dladdr(context(), &library);
    out(function) = dlsym(dlopen(library.dli_fname, RTLD_NOW | RTLD_NOLOAD), symbol.c_str());
    if (missing != nullptr) *missing = *function == nullptr ? 1 : 0;
    if (*function == nullptr) throw Miss(Error::invalid_value, "HIP has no call " + symbol);
  });
}

GFXSIM_EXPORT Error hipInit(unsigned /*flags*/) { return accept(); }
GFXSIM_EXPORT Error hipSetDevice(int device) { return accept(device); }
GFXSIM_EXPORT Error hipGetDevice(int* device) { return give(device, 0); }
GFXSIM_EXPORT Error hipDeviceGet(int* device, int number) { return give(device, 0, number); }
GFXSIM_EXPORT Error hipChooseDevice(int* device, const void* /*wanted*/) { return give(device, 0); }
GFXSIM_EXPORT Error hipChooseDeviceR0000(int* device, const void* /*wanted*/) { return give(device, 0); }
GFXSIM_EXPORT Error hipChooseDeviceR0600(int* device, const void* /*wanted*/) { return give(device, 0); }
GFXSIM_EXPORT Error hipDeviceCanAccessPeer(int* can, int device, int peer) {
  return give(can, 0, device | peer);
}
GFXSIM_EXPORT Error hipDeviceTotalMem(size_t* bytes, int device) {
  return give(bytes, memory_limit(), device);
}
GFXSIM_EXPORT Error hipGetDeviceFlags(unsigned* flags) { return give(flags, device_flags); }
GFXSIM_EXPORT Error hipSetDeviceFlags(unsigned flags) {
  return call([&](Runtime&) { device_flags = flags; });
}

// Memory that is freed goes back to the host at once, so the device's pool never holds any.
GFXSIM_EXPORT Error hipDeviceGetDefaultMemPool(Handle* pool, int device) {
  return give(pool, context(), device);
}
GFXSIM_EXPORT Error hipMemPoolTrimTo(Handle pool, size_t /*bytes_to_keep*/) {
  return call([&](Runtime&) { require(pool == context(), "it is not the device's pool"); });
}

GFXSIM_EXPORT Error hipGetDeviceCount(int* count) {
  if (count != nullptr) *count = 0;
  return give(count, 1);
}

// AMD's devices take these settings and ignore them.
GFXSIM_EXPORT Error hipDeviceSetCacheConfig(int /*choice*/) { return accept(); }
GFXSIM_EXPORT Error hipDeviceGetCacheConfig(int* choice) { return give(choice, 0); }
GFXSIM_EXPORT Error hipDeviceSetSharedMemConfig(int /*choice*/) { return accept(); }
GFXSIM_EXPORT Error hipDeviceGetSharedMemConfig(int* choice) { return give(choice, 1); }
GFXSIM_EXPORT Error hipProfilerStart() { return accept(); }
GFXSIM_EXPORT Error hipProfilerStop() { return accept(); }

// A context is only another name for its device.
GFXSIM_EXPORT Error hipCtxCreate(Handle* made, unsigned /*flags*/, int device) {
  return give(made, context(), device);
}
GFXSIM_EXPORT Error hipCtxDestroy(Handle /*context*/) { return accept(); }
GFXSIM_EXPORT Error hipCtxGetCurrent(Handle* current) { return give(current, context()); }
GFXSIM_EXPORT Error hipCtxSetCurrent(Handle /*context*/) { return accept(); }
GFXSIM_EXPORT Error hipCtxPushCurrent(Handle /*context*/) { return accept(); }
GFXSIM_EXPORT Error hipCtxPopCurrent(Handle* popped) {
  return popped == nullptr ? accept() : give(popped, context());
}
GFXSIM_EXPORT Error hipCtxGetDevice(int* device) { return give(device, 0); }
GFXSIM_EXPORT Error hipDevicePrimaryCtxRetain(Handle* kept, int device) {
  return give(kept, context(), device);
}
GFXSIM_EXPORT Error hipDevicePrimaryCtxRelease(int device) { return accept(device); }

GFXSIM_EXPORT Error hipDeviceGetLimit(size_t* value, unsigned number) {
  return call([&](Runtime&) { out(value) = limit(number); });
}

/// The limits are fixed, so only a value within one can be promised.
GFXSIM_EXPORT Error hipDeviceSetLimit(unsigned number, size_t value) {
  return call([&](Runtime&) {
    constexpr unsigned kPrintf = 1;  // which needs no buffer here
    if (number != kPrintf && value > limit(number))
      throw Failure(Error::invalid_value, fmt::format("gfxsim's limit is fixed at {} bytes", limit(number)));
  });
}

GFXSIM_EXPORT Error hipDeviceSynchronize() {
  return call([&](Runtime& runtime) {
    runtime.require_device(0);
    runtime.synchronize();
  });
}

GFXSIM_EXPORT Error hipCtxSynchronize() { return hipDeviceSynchronize(); }

GFXSIM_EXPORT Error hipDeviceReset() {
  return call([&](Runtime& runtime) {
    std::set<const void*> variables;
    for (const auto& [handle, module] : runtime.modules.all()) {
      for (const auto& [name, value] : module->managed) variables.insert(value.data());
    }
    runtime.memory.reset(variables);
    runtime.streams.all().clear();
    runtime.events.all().clear();
    runtime.broken = Error::success;
  });
}

}  // namespace gfxsim::hip
