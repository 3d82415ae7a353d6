#include "sim/hip/runtime/captures.h"

#include <algorithm>

#include "sim/hip/runtime/thread.h"

namespace gfxsim::hip {
namespace {

constexpr const char* kInvalidated = "an earlier call that failed has made the capture invalid";

/// Whether the first stream's last nodes come after all that the others captured.
bool is_joined(const Capture& capture, const Graph& graph) {
  const std::vector<Handle>& ends = capture.streams[0]->last_nodes;
  return std::ranges::all_of(capture.streams, [&](const auto& stream) {
    return std::ranges::all_of(stream->last_nodes, [&](Handle node) {
      return std::ranges::count(ends, node) != 0 || !graph.dependents_of(node).empty();
    });
  });
}

bool is_of_this_thread(const Capture& capture) {
  return capture.mode != CaptureMode::relaxed && capture.thread == this_thread().number;
}

}  // namespace

void Captures::begin(Stream& stream, CaptureMode mode, Handle graph) {
  require(stream.kind != Stream::Kind::null, "the null stream cannot be captured",
          Error::unsupported_in_capture);
  require(mode <= CaptureMode::relaxed, "there is no such mode");
  require(!stream.capture, "the stream is being captured already", Error::illegal_state);
  stream.capture = active_.emplace_back(
      std::make_shared<Capture>(Capture{graph != nullptr ? graph : graphs_.create()->handle,
                                        graph == nullptr,
                                        ++begun_,
                                        mode,
                                        this_thread().number,
                                        {stream.shared_from_this()}}));
}

Handle Captures::end(Stream& stream) {
  const std::shared_ptr<Capture> capture = stream.capture;
  require(capture != nullptr, "the stream is not being captured", Error::illegal_state);
  require(capture->streams[0].get() == &stream, "the capture began on another stream",
          Error::capture_unmatched);
  require(capture->mode == CaptureMode::relaxed || is_of_this_thread(*capture),
          "another thread began the capture, and its mode is not relaxed", Error::capture_wrong_thread);
  const bool is_whole = !capture->is_invalid && is_joined(*capture, graphs_.at(capture->graph));
  if (is_whole) capture->owns_graph = false;
  dissolve(capture);
  require(!capture->is_invalid, kInvalidated, Error::capture_invalidated);
  require(is_whole, "a stream that joined the capture has work that the first stream does not wait for",
          Error::capture_unjoined);
  return capture->graph;
}

void Captures::dissolve(const std::shared_ptr<Capture>& capture) {
  if (capture->owns_graph) graphs_.destroy(capture->graph);
  for (const auto& stream : capture->streams) {
    stream->capture.reset();
    stream->last_nodes.clear();
  }
  std::erase(active_, capture);
}

void Captures::abandon(Stream& stream) {
  if (const auto capture = stream.capture; capture && capture->streams[0].get() == &stream) dissolve(capture);
}

void Captures::add(Stream& stream, Work work) {
  require(!stream.capture->is_invalid, kInvalidated, Error::capture_invalidated);
  stream.last_nodes = {graphs_.add(graphs_.at(stream.capture->graph), stream.last_nodes, std::move(work))};
}

void Captures::join(Stream& stream, const Event& event) {
  const std::shared_ptr<Capture> capture = event.capture.lock();
  require(stream.kind != Stream::Kind::null, "the null stream cannot join a capture", Error::invalid_handle);
  if (stream.capture && stream.capture != capture) {
    stream.capture->is_invalid = capture->is_invalid = true;
    throw Failure(Error::capture_merge, "the stream and the event belong to different captures");
  }
  if (!std::exchange(stream.capture, capture)) capture->streams.push_back(stream.shared_from_this());
  for (Handle node : event.nodes) {
    if (std::ranges::count(stream.last_nodes, node) == 0) stream.last_nodes.push_back(node);
  }
}

void Captures::refuse(const std::function<bool(const Capture&)>& forbids, Error error) {
  bool is_allowed = true;
  for (const auto& capture : active_) {
    if (!forbids(*capture)) continue;
    capture->is_invalid = true;
    is_allowed = false;
  }
  require(is_allowed, "it is not allowed while a stream is being captured", error);
}

void Captures::refuse_unsafe_call() {
  const CaptureMode mode = this_thread().capture_mode;
  if (mode == CaptureMode::relaxed) return;
  refuse(
      [&](const Capture& each) {
        return is_of_this_thread(each) || (mode == CaptureMode::global && each.mode == CaptureMode::global);
      },
      Error::unsupported_in_capture);
}

void Captures::refuse_always(Error error) {
  refuse([](const Capture&) { return true; }, error);
}

void Captures::refuse_wait(const Stream& stream) {
  if (stream.kind == Stream::Kind::null) return;
  const bool is_relaxed = this_thread().capture_mode == CaptureMode::relaxed;
  refuse(
      [&](const Capture& each) {
        if (stream.capture) return &each == stream.capture.get();
        return !is_relaxed && (is_of_this_thread(each) || each.mode == CaptureMode::global);
      },
      Error::unsupported_in_capture);
}

bool Captures::blocks_null_stream() const {
  return std::ranges::any_of(active_, [](const auto& capture) {
    return std::ranges::count(capture->streams, Stream::Kind::blocking, &Stream::kind) != 0;
  });
}

}  // namespace gfxsim::hip
