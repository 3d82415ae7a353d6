// The calls for streams, and for the host's own part in their work.
#include <algorithm>

#include "sim/hip/runtime/call.h"

namespace gfxsim::hip {
namespace {

constexpr int kLeastPriority = 1;
constexpr int kGreatestPriority = -1;

Error create_stream(Handle* stream, unsigned flags, int priority, const char* name = __builtin_FUNCTION()) {
  return call(
      [&](Runtime& runtime) {
        require(flags <= 1, "there is no such flag");
        Handle& made = out(stream);
        made = runtime.streams.created.add(
            runtime.streams.make(runtime.current_gpu(), static_cast<Stream::Kind>(flags),
                                 std::clamp(priority, kGreatestPriority, kLeastPriority)));
      },
      name);
}

Ends ends_to_wait_for(Runtime& runtime, Handle handle) {
  const Stream& stream = runtime.streams.at(handle);
  runtime.captures.refuse_wait(stream);
  return runtime.streams.ends_of(stream);
}

/// For work that no node of a graph can do.
Stream& uncaptured(Runtime& runtime, Handle handle) {
  Stream& stream = runtime.streams.at(handle);
  if (stream.capture) runtime.captures.refuse_wait(stream);
  return stream;
}

template <class T>
Error wait_for_value(Handle stream, void* pointer, T value, unsigned test, T mask,
                     const char* name = __builtin_FUNCTION()) {
  enum : unsigned { at_least, equal, any_set, any_clear_in_both };
  return call(
      [&](Runtime& runtime) {
        require(test <= any_clear_in_both, "there is no such flag");
        require(address_of(pointer) % sizeof value == 0, "the pointer is misaligned");
        const auto holds = [=, word = runtime.memory.in_block(pointer, sizeof value)] {
          const T now = std::atomic_ref(*reinterpret_cast<T*>(word.start)).load() & mask;
          return test == at_least  ? now >= value
                 : test == equal   ? now == value
                 : test == any_set ? (now & value) != 0
                                   : (~(now | value) & mask) != 0;
        };
        runtime.enqueue(
            uncaptured(runtime, stream),
            runtime::WaitUntil{holds,
                               [&launcher = runtime.launcher, name] {
                                 launcher.fail(
                                     Error::launch_timeout, "faults",
                                     std::string(name) +
                                         ": hang: the stream waits for a value that nothing will write");
                               },
                               address_of(pointer), sizeof value});
      },
      name);
}

}  // namespace

GFXSIM_EXPORT Error hipStreamCreate(Handle* stream) { return create_stream(stream, 0, 0); }
GFXSIM_EXPORT Error hipStreamCreateWithFlags(Handle* stream, unsigned flags) {
  return create_stream(stream, flags, 0);
}
GFXSIM_EXPORT Error hipStreamCreateWithPriority(Handle* stream, unsigned flags, int priority) {
  return create_stream(stream, flags, priority);
}

GFXSIM_EXPORT Error hipStreamSynchronize(Handle stream) {
  return call([&](Runtime& runtime) { runtime.wait(ends_to_wait_for(runtime, stream)); });
}

GFXSIM_EXPORT Error hipStreamQuery(Handle stream) {
  return call([&](Runtime& runtime) { runtime.query(ends_to_wait_for(runtime, stream)); });
}

/// Its work goes on.
GFXSIM_EXPORT Error hipStreamDestroy(Handle stream) {
  return call([&](Runtime& runtime) {
    require(address_of(stream) > Streams::kPerThread, "a default stream cannot be destroyed",
            Error::invalid_handle);
    runtime.captures.abandon(*runtime.streams.created.remove(stream));
  });
}

GFXSIM_EXPORT Error hipStreamGetFlags(Handle handle, unsigned* flags) {
  return call([&](Runtime& runtime) {
    const Stream::Kind kind = runtime.streams.at(handle).kind;
    require(kind != Stream::Kind::null, "");
    out(flags) = static_cast<unsigned>(kind);
  });
}

GFXSIM_EXPORT Error hipStreamGetPriority(Handle stream, int* priority) {
  return call([&](Runtime& runtime) { out(priority) = runtime.streams.at(stream).priority; });
}

GFXSIM_EXPORT Error hipStreamGetDevice(Handle stream, int* device) {
  return call([&](Runtime& runtime) { out(device) = static_cast<int>(runtime.streams.at(stream).gpu); });
}

GFXSIM_EXPORT int hipGetStreamDeviceId(Handle stream) {
  int device = -1;
  hipStreamGetDevice(stream, &device);
  return device;
}

GFXSIM_EXPORT Error hipDeviceGetStreamPriorityRange(int* least, int* greatest) {
  return call([&](Runtime&) {
    if (least != nullptr) *least = kLeastPriority;
    if (greatest != nullptr) *greatest = kGreatestPriority;
  });
}

GFXSIM_EXPORT Error hipLaunchHostFunc(Handle stream, void (*function)(void*), void* data) {
  return call([&](Runtime& runtime) {
    require(function != nullptr, "the function is null");
    runtime.submit(runtime.streams.at(stream), HostParameters{function, data});
  });
}

/// Unlike a host function, it also runs after a kernel has failed.
GFXSIM_EXPORT Error hipStreamAddCallback(Handle stream, void (*callback)(Handle, Error, void*), void* data,
                                         unsigned flags) {
  return call([&](Runtime& runtime) {
    require(callback != nullptr && flags == 0, "the function is null, or the flags are not 0");
    runtime.streams.enqueue(uncaptured(runtime, stream), host_call([=, &launcher = runtime.launcher] {
                              callback(stream, launcher.failure(), data);
                            }));
  });
}

GFXSIM_EXPORT Error hipStreamWaitValue32(Handle stream, void* pointer, u32 value, unsigned test, u32 mask) {
  return wait_for_value(stream, pointer, value, test, mask);
}
GFXSIM_EXPORT Error hipStreamWaitValue64(Handle stream, void* pointer, u64 value, unsigned test, u64 mask) {
  return wait_for_value(stream, pointer, value, test, mask);
}

GFXSIM_PER_THREAD(hipStreamSynchronize);
GFXSIM_PER_THREAD(hipStreamQuery);
GFXSIM_PER_THREAD(hipStreamGetFlags);
GFXSIM_PER_THREAD(hipStreamGetPriority);
GFXSIM_PER_THREAD(hipLaunchHostFunc);
GFXSIM_PER_THREAD(hipStreamAddCallback);

}  // namespace gfxsim::hip
