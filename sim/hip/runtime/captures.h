// The captures of streams into graphs that are under way, and what they forbid.
#pragma once

#include "sim/hip/runtime/graph.h"
#include "sim/hip/runtime/streams.h"

namespace gfxsim::hip {

struct Capture {
  Handle graph;
  bool owns_graph;
  u64 number;
  CaptureMode mode;
  u64 thread;
  std::vector<std::shared_ptr<Stream>> streams;  // the first began it
  bool is_invalid = false;
};

/// Its functions throw `Failure`. A call that a capture forbids also makes that capture invalid.
class Captures {
 public:
  explicit Captures(Graphs& graphs) : graphs_(graphs) {}

  /// Into a new graph, if `graph` is null.
  void begin(Stream& stream, CaptureMode mode, Handle graph = nullptr);
  Handle end(Stream& stream);
  /// For a stream that is destroyed.
  void abandon(Stream& stream);

  /// For a stream that is being captured.
  void add(Stream& stream, Work work);
  /// For an event that was recorded in a capture.
  void join(Stream& stream, const Event& event);

  /// For a call such as hipMalloc, which the modes of the thread and of the capture may allow.
  void refuse_unsafe_call();
  /// For a call that no mode allows.
  void refuse_always(Error error);
  /// For a call that waits for the stream.
  void refuse_wait(const Stream& stream);
  /// Whether the null stream would have to wait for a stream that is being captured.
  bool blocks_null_stream() const;

 private:
  void dissolve(const std::shared_ptr<Capture>& capture);
  void refuse(const std::function<bool(const Capture&)>& forbids, Error error);

  Graphs& graphs_;
  std::vector<std::shared_ptr<Capture>> active_;
  u64 begun_ = 0;
};

}  // namespace gfxsim::hip
