// The calls for streams, events, and graphs that are captured from streams.
#include <algorithm>
#include <chrono>

#include "sim/hip/runtime/runtime.h"

namespace gfxsim::hip {
namespace {

constexpr int kLeastPriority = 1;
constexpr int kGreatestPriority = -1;
constexpr unsigned kNonBlocking = 1;
constexpr unsigned kWithoutTiming = 2;

f64 microseconds_now(const Runtime& runtime) {
  if (runtime.settings.time) return runtime.predicted_microseconds;
  return std::chrono::duration<f64, std::micro>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

Error create_stream(Handle* stream, unsigned flags, int priority, const char* name = __builtin_FUNCTION()) {
  return call(
      [&](Runtime& runtime) {
        require(flags <= kNonBlocking, "there is no such flag");
        runtime.require_device(0);
        out(stream) = runtime.streams.add({flags, std::clamp(priority, kGreatestPriority, kLeastPriority)});
      },
      name);
}

Error wait_for_stream(Handle stream, const char* name = __builtin_FUNCTION()) {
  return call(
      [&](Runtime& runtime) {
        require(!runtime.stream(stream).capture, "the stream is being captured",
                Error::unsupported_in_capture);
        runtime.synchronize();
      },
      name);
}

Error wait_for_event(Handle event, const char* name = __builtin_FUNCTION()) {
  return call(
      [&](Runtime& runtime) {
        runtime.events.at(event);
        runtime.synchronize();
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
GFXSIM_EXPORT Error hipStreamSynchronize(Handle stream) { return wait_for_stream(stream); }
GFXSIM_EXPORT Error hipStreamQuery(Handle stream) { return wait_for_stream(stream); }

GFXSIM_EXPORT Error hipStreamDestroy(Handle stream) {
  return call([&](Runtime& runtime) { runtime.streams.remove(stream); });
}

GFXSIM_EXPORT Error hipStreamGetFlags(Handle stream, unsigned* flags) {
  return call([&](Runtime& runtime) { out(flags) = runtime.stream(stream).flags; });
}

GFXSIM_EXPORT Error hipStreamGetPriority(Handle stream, int* priority) {
  return call([&](Runtime& runtime) { out(priority) = runtime.stream(stream).priority; });
}

GFXSIM_EXPORT Error hipStreamGetDevice(Handle stream, int* device) {
  return call([&](Runtime& runtime) {
    runtime.stream(stream);
    out(device) = 0;
  });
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
    runtime.submit(stream, [=] { function(data); });
  });
}

GFXSIM_EXPORT Error hipStreamAddCallback(Handle stream, void (*callback)(Handle, Error, void*), void* data,
                                         unsigned /*flags*/) {
  return call([&](Runtime& runtime) {
    require(callback != nullptr, "the function is null");
    require(!runtime.stream(stream).capture, "the stream is being captured", Error::unsupported_in_capture);
    callback(stream, runtime.broken, data);
  });
}

GFXSIM_EXPORT Error hipEventCreateWithFlags(Handle* event, unsigned flags) {
  return call([&](Runtime& runtime) { out(event) = runtime.events.add({(flags & kWithoutTiming) == 0}); });
}

GFXSIM_EXPORT Error hipEventCreate(Handle* event) { return hipEventCreateWithFlags(event, 0); }
GFXSIM_EXPORT Error hipEventSynchronize(Handle event) { return wait_for_event(event); }
GFXSIM_EXPORT Error hipEventQuery(Handle event) { return wait_for_event(event); }

GFXSIM_EXPORT Error hipEventDestroy(Handle event) {
  return call([&](Runtime& runtime) { runtime.events.remove(event); });
}

GFXSIM_EXPORT Error hipEventRecord(Handle event, Handle stream) {
  return call([&](Runtime& runtime) {
    Event& recorded = runtime.events.at(event);
    recorded.capture = runtime.stream(stream).capture;
    if (recorded.capture.expired()) recorded.microseconds = microseconds_now(runtime);
  });
}

GFXSIM_EXPORT Error hipEventRecordWithFlags(Handle event, Handle stream, unsigned /*flags*/) {
  return hipEventRecord(event, stream);
}

/// Waiting for an event of a capture joins the stream to that capture.
GFXSIM_EXPORT Error hipStreamWaitEvent(Handle stream, Handle event, unsigned /*flags*/) {
  return call([&](Runtime& runtime) {
    Stream& waiting = runtime.stream(stream);
    if (auto capture = runtime.events.at(event).capture.lock()) waiting.capture = std::move(capture);
  });
}

GFXSIM_EXPORT Error hipEventElapsedTime(float* milliseconds, Handle start, Handle stop) {
  return call([&](Runtime& runtime) {
    const auto time_of = [&](Handle handle) {
      const Event& event = runtime.events.at(handle);
      require(event.keeps_time && event.microseconds, "an event keeps no time, or was never recorded",
              Error::invalid_handle);
      return *event.microseconds;
    };
    out(milliseconds) = static_cast<float>((time_of(stop) - time_of(start)) / 1000);
  });
}

GFXSIM_EXPORT Error hipStreamBeginCapture(Handle stream, int /*mode*/) {
  return call([&](Runtime& runtime) {
    require(&runtime.stream(stream) != &runtime.stream(nullptr), "the default stream cannot be captured",
            Error::unsupported_in_capture);
    require(!runtime.stream(stream).capture, "the stream is being captured already", Error::illegal_state);
    runtime.stream(stream).capture = std::make_shared<Graph>();
  });
}

GFXSIM_EXPORT Error hipStreamEndCapture(Handle stream, Handle* graph) {
  return call([&](Runtime& runtime) {
    const std::shared_ptr<Graph> capture = runtime.stream(stream).capture;
    require(capture != nullptr, "the stream is not being captured", Error::illegal_state);
    out(graph) = runtime.graphs.add(*capture);
    runtime.stream(nullptr).capture = nullptr;
    for (auto& [handle, joined] : runtime.streams.all()) {
      if (joined.capture == capture) joined.capture = nullptr;
    }
  });
}

GFXSIM_EXPORT Error hipStreamGetCaptureInfo(Handle stream, int* is_active, u64* number) {
  return call([&](Runtime& runtime) {
    const Graph* capture = runtime.stream(stream).capture.get();
    out(is_active) = capture != nullptr ? 1 : 0;
    if (number != nullptr) *number = address_of(capture);
  });
}

GFXSIM_EXPORT Error hipStreamIsCapturing(Handle stream, int* is_active) {
  return hipStreamGetCaptureInfo(stream, is_active, nullptr);
}

GFXSIM_EXPORT Error hipGraphInstantiateWithFlags(Handle* runnable, Handle graph, u64 /*flags*/) {
  return call([&](Runtime& runtime) { out(runnable) = runtime.graphs.add(runtime.graphs.at(graph)); });
}

GFXSIM_EXPORT Error hipGraphInstantiate(Handle* runnable, Handle graph, Handle* /*failed_node*/,
                                        char* /*log*/, size_t /*log_size*/) {
  return hipGraphInstantiateWithFlags(runnable, graph, 0);
}

/// A captured graph is a chain, so its length is all its shape.
GFXSIM_EXPORT Error hipGraphExecUpdate(Handle runnable, Handle graph, Handle* failed_node, int* result) {
  return call([&](Runtime& runtime) {
    constexpr int kUpdated = 0;
    constexpr int kShapeChanged = 2;
    const bool fits = runtime.graphs.at(runnable).size() == runtime.graphs.at(graph).size();
    out(failed_node) = nullptr;
    out(result) = fits ? kUpdated : kShapeChanged;
    require(fits, "", Error::graph_update_failure);
    runtime.graphs.at(runnable) = runtime.graphs.at(graph);
  });
}

GFXSIM_EXPORT Error hipGraphLaunch(Handle graph, Handle stream) {
  return call([&](Runtime& runtime) {
    runtime.submit(stream, [&runtime, all = runtime.graphs.at(graph)] {
      for (const auto& work : all) {
        if (runtime.broken == Error::success) work();
      }
    });
  });
}

GFXSIM_EXPORT Error hipGraphDestroy(Handle graph) {
  return call([&](Runtime& runtime) { runtime.graphs.remove(graph); });
}

GFXSIM_EXPORT Error hipGraphExecDestroy(Handle graph) { return hipGraphDestroy(graph); }

}  // namespace gfxsim::hip
