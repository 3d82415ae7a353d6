// The calls for events.
#include "sim/hip/runtime/call.h"

namespace gfxsim::hip {
namespace {

/// In a capture, it makes a record or a wait a node, and not a dependency.
constexpr unsigned kExternal = 1;

const Event& uncaptured_event(Runtime& runtime, Handle handle) {
  const Event& event = *runtime.events.at(handle);
  if (const auto capture = event.capture.lock()) {
    capture->is_invalid = true;
    throw Failure(Error::captured_event, "the event was recorded in a capture that has not ended");
  }
  return event;
}

Error record_event(Handle event, Handle handle, unsigned flags, const char* name = __builtin_FUNCTION()) {
  return call(
      [&](Runtime& runtime) {
        require(flags <= kExternal, "there is no such flag");
        const std::shared_ptr<Event>& recorded = runtime.events.at(event);
        Stream& stream = runtime.streams.at(handle);
        stream.capture&& flags == kExternal ? runtime.submit(stream, RecordWork{recorded})
                                            : runtime.record(recorded, stream);
      },
      name);
}

}  // namespace

GFXSIM_EXPORT Error hipEventCreateWithFlags(Handle* event, unsigned flags) {
  constexpr unsigned kBlocking = 1;
  constexpr unsigned kWithoutTiming = 2;
  constexpr unsigned kBetweenProcesses = 4;
  constexpr unsigned kFences = 0xe000'0000;
  return call([&](Runtime& runtime) {
    require((flags & ~(kBlocking | kWithoutTiming | kBetweenProcesses | kFences)) == 0,
            "there is no such flag");
    require(std::popcount(flags & kFences) <= 1, "the flags choose more than one kind of release");
    const bool keeps_time = (flags & kWithoutTiming) == 0;
    require(!keeps_time || (flags & kBetweenProcesses) == 0,
            "hipEventInterprocess needs hipEventDisableTiming");
    const auto made = std::make_shared<Event>(Event{new_handle(), runtime.current_gpu(), keeps_time});
    out(event) = made->handle;
    runtime.events.add(made, made->handle);
  });
}

GFXSIM_EXPORT Error hipEventCreate(Handle* event) { return hipEventCreateWithFlags(event, 0); }

GFXSIM_EXPORT Error hipEventDestroy(Handle event) {
  return call([&](Runtime& runtime) {
    runtime.events.at(event, event == nullptr ? Error::invalid_handle : Error::destroyed);
    runtime.events.remove(event);
  });
}

GFXSIM_EXPORT Error hipEventRecord(Handle event, Handle stream) { return record_event(event, stream, 0); }
GFXSIM_EXPORT Error hipEventRecordWithFlags(Handle event, Handle stream, unsigned flags) {
  return record_event(event, stream, flags);
}

GFXSIM_EXPORT Error hipEventSynchronize(Handle handle) {
  return call([&](Runtime& runtime) {
    const Event& event = uncaptured_event(runtime, handle);
    if (const auto stream = event.stream.lock()) runtime.captures.refuse_wait(*stream);
    runtime.wait({event.completion});
  });
}

GFXSIM_EXPORT Error hipEventQuery(Handle event) {
  return call([&](Runtime& runtime) { runtime.query({uncaptured_event(runtime, event).completion}); });
}

GFXSIM_EXPORT Error hipStreamWaitEvent(Handle waiting, Handle awaited, unsigned flags) {
  return call([&](Runtime& runtime) {
    Stream& stream = runtime.streams.at(waiting, Error::invalid_handle);
    const std::shared_ptr<Event>& event = runtime.events.at(awaited);
    if (stream.capture && flags == kExternal) return runtime.submit(stream, WaitWork{event});
    if (!event->capture.expired()) return runtime.captures.join(stream, *event);
    require(flags == 0, "the flags are not 0");
    const std::shared_ptr<Stream> recorder = event->stream.lock();
    require(!recorder || !recorder->capture, "the event's stream is being captured, and its record was not",
            Error::capture_isolation);
    runtime.streams.enqueue(stream, runtime::Marker{}, {event->completion});
  });
}

GFXSIM_EXPORT Error hipEventElapsedTime(float* milliseconds, Handle start, Handle stop) {
  return call([&](Runtime& runtime) {
    float& result = out(milliseconds);
    const Event& first = *runtime.events.at(start);
    const Event& last = *runtime.events.at(stop);
    require(first.gpu == last.gpu, "the events are on different devices", Error::invalid_handle);
    require(first.keeps_time && last.keeps_time && first.completion && last.completion,
            "an event keeps no time, or was never recorded", Error::invalid_handle);
    require(runtime.streams.are_done({first.completion, last.completion}), "", Error::not_ready);
    const std::chrono::duration<float, std::milli> on_host = last.completion->time - first.completion->time;
    const f64 predicted_us = last.completion->predicted_us - first.completion->predicted_us;
    result = runtime.settings.time ? static_cast<float>(predicted_us / 1000) : on_host.count();
  });
}

GFXSIM_PER_THREAD(hipEventRecord);
GFXSIM_PER_THREAD(hipStreamWaitEvent);

}  // namespace gfxsim::hip
