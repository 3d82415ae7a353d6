// The calls that capture streams into graphs.
#include "sim/hip/calls/parameters.h"

namespace gfxsim::hip {
namespace {

std::span<const Handle> nodes_in(const Graph& graph, const Handle* first, size_t count) {
  for (Handle node : list_of(first, count))
    require(graph.nodes.contains(node), "a dependency is no node of the graph");
  return {first, count};
}

Error describe_capture(Handle handle, int* status, u64* number, Handle* graph, const Handle** nodes,
                       size_t* count, const char* name = __builtin_FUNCTION()) {
  enum : int { none, active, invalidated };
  return call(
      [&](Runtime& runtime) {
        const Stream& stream = runtime.streams.at(handle);
        require(stream.kind != Stream::Kind::null || !runtime.captures.blocks_null_stream(),
                "a stream that the null stream waits for is being captured", Error::capture_implicit);
        out(status) = !stream.capture ? none : stream.capture->is_invalid ? invalidated : active;
        if (*status != active) return;
        if (number != nullptr) *number = stream.capture->number;
        if (graph != nullptr) *graph = stream.capture->graph;
        if (nodes != nullptr) *nodes = stream.last_nodes.data();
        if (count != nullptr) *count = stream.last_nodes.size();
      },
      name);
}

}  // namespace

GFXSIM_EXPORT Error hipStreamBeginCapture(Handle stream, CaptureMode mode) {
  return call([&](Runtime& runtime) { runtime.captures.begin(runtime.streams.at(stream), mode); });
}

GFXSIM_EXPORT Error hipStreamBeginCaptureToGraph(Handle handle, Handle graph, const Handle* dependencies,
                                                 const void* edge_data, size_t count, CaptureMode mode) {
  return call([&](Runtime& runtime) {
    require(edge_data == nullptr, "HIP takes no data for edges", Error::not_supported);
    const std::span<const Handle> nodes = nodes_in(runtime.graphs.at(graph), dependencies, count);
    Stream& stream = runtime.streams.at(handle);
    runtime.captures.begin(stream, mode, graph);
    stream.last_nodes.assign(nodes.begin(), nodes.end());
  });
}

GFXSIM_EXPORT Error hipStreamEndCapture(Handle stream, Handle* graph) {
  return call([&](Runtime& runtime) {
    out(graph) = nullptr;
    *graph = runtime.captures.end(runtime.streams.at(stream));
  });
}

GFXSIM_EXPORT Error hipStreamIsCapturing(Handle stream, int* status) {
  return describe_capture(stream, status, nullptr, nullptr, nullptr, nullptr);
}
GFXSIM_EXPORT Error hipStreamGetCaptureInfo(Handle stream, int* status, u64* number) {
  return describe_capture(stream, status, number, nullptr, nullptr, nullptr);
}
GFXSIM_EXPORT Error hipStreamGetCaptureInfo_v2(Handle stream, int* status, u64* number, Handle* graph,
                                               const Handle** dependencies, size_t* count) {
  return describe_capture(stream, status, number, graph, dependencies, count);
}

GFXSIM_EXPORT Error hipStreamUpdateCaptureDependencies(Handle handle, const Handle* dependencies,
                                                       size_t count, unsigned replaces) {
  return call([&](Runtime& runtime) {
    Stream& stream = runtime.streams.at(handle);
    require(stream.capture != nullptr, "the stream is not being captured", Error::illegal_state);
    require(replaces <= 1, "there is no such flag");
    const std::span<const Handle> nodes =
        nodes_in(runtime.graphs.at(stream.capture->graph), dependencies, count);
    std::set<Handle> all(nodes.begin(), nodes.end());
    if (replaces == 0) all.insert(stream.last_nodes.begin(), stream.last_nodes.end());
    stream.last_nodes.assign(all.begin(), all.end());
  });
}

GFXSIM_EXPORT Error hipThreadExchangeStreamCaptureMode(CaptureMode* mode) {
  return call([&](Runtime&) {
    require(in(mode) <= CaptureMode::relaxed, "there is no such mode");
    std::swap(*mode, this_thread().capture_mode);
  });
}

GFXSIM_PER_THREAD(hipStreamBeginCapture);
GFXSIM_PER_THREAD(hipStreamEndCapture);
GFXSIM_PER_THREAD(hipStreamIsCapturing);
GFXSIM_PER_THREAD(hipStreamGetCaptureInfo);
GFXSIM_PER_THREAD(hipStreamGetCaptureInfo_v2);

}  // namespace gfxsim::hip
