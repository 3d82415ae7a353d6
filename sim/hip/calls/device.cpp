// The calls that choose, set up and reset the device, and those about the runtime and its errors.
#include <dlfcn.h>
#include <fmt/format.h>

#include <utility>

#include "sim/hip/runtime/call.h"

namespace gfxsim::hip {
namespace {

/// The numbers of hipLimit_t.
enum Limit : unsigned { kStack, kPrintf, kHeap };
constexpr u64 kMostStackBytes = (128 << 10) - 16;
constexpr u64 kMostHeapBytes = 1 << 30;

Gpu& gpu_with_limit(Runtime& runtime, unsigned number) {
  require(number <= kHeap, "there is no such limit");
  require(number != kPrintf, "HIP has no limit on printf", Error::unsupported_limit);
  return runtime.gpus[runtime.current_gpu()];
}

/// A context is only another name for its device.
Handle context_of(u32 gpu) { return pointer_to(gpu + 1); }

void use_context(Runtime& runtime, Handle context) {
  this_thread().gpu = runtime.gpu(static_cast<int>(address_of(context) - 1), Error::invalid_value);
}

/// The call succeeds if there is a device and its parameters are valid, and has nothing more to do.
Error accept(bool is_valid, const char* name = __builtin_FUNCTION()) {
  return call(
      [&](Runtime& runtime) {
        runtime.current_gpu();
        require(is_valid, "a parameter is out of its range");
      },
      name);
}

/// Likewise, and it gives a value that is known already.
template <class T>
Error give(T* result, std::type_identity_t<T> value, int device = 0,
           const char* name = __builtin_FUNCTION()) {
  return call(
      [&](Runtime& runtime) {
        runtime.gpu(device);
        out(result) = value;
      },
      name);
}

/// They are all alike.
Error choose_device(int* device, const void* wanted, const char* name = __builtin_FUNCTION()) {
  return wanted == nullptr ? accept(false, name) : give(device, 0, 0, name);
}

}  // namespace

// The real library also lends host code these two of the compiler's routines.
GFXSIM_EXPORT float __gnu_h2f_ieee(u16 bits) { return std::bit_cast<_Float16>(bits); }
GFXSIM_EXPORT u16 __gnu_f2h_ieee(float value) { return std::bit_cast<u16>(static_cast<_Float16>(value)); }

GFXSIM_EXPORT Error hipPeekAtLastError() { return this_thread().last_error; }
GFXSIM_EXPORT Error hipGetLastError() {
  this_thread().last_result = Error::success;
  return std::exchange(this_thread().last_error, Error::success);
}
/// In every release, this one is about the last call alone.
GFXSIM_EXPORT Error hipExtGetLastError() {
  if (release() < 7) return hipGetLastError();
  return std::exchange(this_thread().last_result, Error::success);
}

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
    dladdr(&kMostHeapBytes, &library);
    out(function) = dlsym(dlopen(library.dli_fname, RTLD_NOW | RTLD_NOLOAD), symbol.c_str());
    if (missing != nullptr) *missing = *function == nullptr ? 1 : 0;
    if (*function == nullptr) throw Miss(Error::invalid_value, "HIP has no call " + symbol);
  });
}

GFXSIM_EXPORT Error hipInit(unsigned flags) { return accept(flags == 0); }
GFXSIM_EXPORT Error hipSetDevice(int device) {
  return call([&](Runtime& runtime) { this_thread().gpu = runtime.gpu(device); });
}
GFXSIM_EXPORT Error hipGetDevice(u32* device) { return give(device, this_thread().gpu); }
GFXSIM_EXPORT Error hipDeviceGet(int* device, int number) { return give(device, number, number); }
GFXSIM_EXPORT Error hipChooseDevice(int* device, const void* wanted) { return choose_device(device, wanted); }
GFXSIM_EXPORT Error hipChooseDeviceR0000(int* device, const void* wanted) {
  return choose_device(device, wanted);
}
GFXSIM_EXPORT Error hipChooseDeviceR0600(int* device, const void* wanted) {
  return choose_device(device, wanted);
}

GFXSIM_EXPORT Error hipGetDeviceCount(u32* count) {
  return call([&](Runtime& runtime) {
    out(count) = 0;
    runtime.current_gpu();
    *count = runtime.settings.gpus;
  });
}

GFXSIM_EXPORT Error hipDeviceTotalMem(size_t* bytes, int device) {
  return call([&](Runtime& runtime) {
    runtime.gpu(device);
    out(bytes) = runtime.memory.capacity();
  });
}

GFXSIM_EXPORT Error hipGetDeviceFlags(unsigned* flags) {
  return call([&](Runtime& runtime) { out(flags) = runtime.gpus[runtime.current_gpu()].flags; });
}

GFXSIM_EXPORT Error hipSetDeviceFlags(unsigned flags) {
  constexpr unsigned kSchedules = 7;
  constexpr unsigned kAll = 31;
  return call([&](Runtime& runtime) {
    require(flags <= kAll && std::popcount(flags & kSchedules) <= 1,
            "there is no such flag, or there are several schedules");
    runtime.gpus[runtime.current_gpu()].flags = flags & kSchedules;
  });
}

// AMD's devices take these settings and ignore them.
GFXSIM_EXPORT Error hipDeviceSetCacheConfig(unsigned choice) { return accept(choice <= 3); }
GFXSIM_EXPORT Error hipDeviceGetCacheConfig(int* choice) { return give(choice, 0); }
GFXSIM_EXPORT Error hipDeviceSetSharedMemConfig(unsigned choice) { return accept(choice <= 2); }
GFXSIM_EXPORT Error hipDeviceGetSharedMemConfig(int* choice) { return give(choice, 1); }

GFXSIM_EXPORT Error hipCtxCreate(Handle* made, unsigned /*flags*/, int device) {
  return call([&](Runtime& runtime) {
    out(made) = context_of(runtime.gpu(device, Error::invalid_value));
    this_thread().pushed_gpus.push_back(std::exchange(this_thread().gpu, device));
  });
}
GFXSIM_EXPORT Error hipCtxDestroy(Handle context) { return accept(context != nullptr); }
GFXSIM_EXPORT Error hipCtxGetCurrent(Handle* current) { return give(current, context_of(this_thread().gpu)); }
GFXSIM_EXPORT Error hipCtxSetCurrent(Handle context) {
  return call([&](Runtime& runtime) {
    if (context != nullptr) use_context(runtime, context);
  });
}
GFXSIM_EXPORT Error hipCtxPushCurrent(Handle context) {
  return call([&](Runtime& runtime) {
    const u32 before = this_thread().gpu;
    use_context(runtime, context);
    this_thread().pushed_gpus.push_back(before);
  });
}
GFXSIM_EXPORT Error hipCtxPopCurrent(Handle* popped) {
  return call([&](Runtime& runtime) {
    if (popped != nullptr) *popped = context_of(runtime.current_gpu());
    std::vector<u32>& pushed = this_thread().pushed_gpus;
    if (pushed.empty()) return;
    this_thread().gpu = pushed.back();
    pushed.pop_back();
  });
}
GFXSIM_EXPORT Error hipCtxGetDevice(u32* device) { return give(device, this_thread().gpu); }
GFXSIM_EXPORT Error hipDevicePrimaryCtxRetain(Handle* kept, int device) {
  return give(kept, context_of(device), device);
}
GFXSIM_EXPORT Error hipDevicePrimaryCtxRelease(int device) {
  return call([&](Runtime& runtime) { runtime.gpu(device); });
}

GFXSIM_EXPORT Error hipDeviceGetLimit(size_t* value, unsigned number) {
  return call([&](Runtime& runtime) {
    const Gpu& gpu = gpu_with_limit(runtime, number);
    out(value) = number == kStack ? gpu.stack_bytes : gpu.heap_bytes.value_or(kMostHeapBytes);
  });
}

/// As in HIP, the heap grows past its setting.
GFXSIM_EXPORT Error hipDeviceSetLimit(unsigned number, size_t value) {
  return call([&](Runtime& runtime) {
    Gpu& gpu = gpu_with_limit(runtime, number);
    const u64 most = number == kStack ? kMostStackBytes : kMostHeapBytes;
    if (value > most) throw Failure(Error::invalid_value, fmt::format("it can be at most {} bytes", most));
    if (number == kStack) gpu.stack_bytes = low_word(round_up(value, 16));
    if (number == kHeap) gpu.heap_bytes = value;
  });
}

GFXSIM_EXPORT Error hipDeviceSynchronize() {
  return call([&](Runtime& runtime) {
    runtime.captures.refuse_always(Error::unsupported_in_capture);
    runtime.wait(runtime.streams.ends_on(runtime.current_gpu()));
  });
}

GFXSIM_EXPORT Error hipDeviceReset() {
  return call([&](Runtime& runtime) { runtime.reset(runtime.current_gpu()); });
}

}  // namespace gfxsim::hip
