// The part of the runtime that turns work into the device's commands.
#include <llvm/ADT/ScopeExit.h>

#include "sim/hip/runtime/runtime.h"
#include "sim/support/errors.h"

namespace gfxsim::hip {
namespace {

constexpr u64 kFreesOnLaunch = 1;

template <class... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};

}  // namespace

runtime::HostCall host_call(std::function<void()> function) {
  return {[function = std::move(function)] {
    this_thread().runs_host_function = true;
    function();
  }};
}

void Runtime::submit(Stream& stream, Work work) {
  stream.capture ? captures.add(stream, std::move(work)) : perform(stream, std::move(work), {});
}

runtime::Event Runtime::enqueue(Stream& stream, runtime::Command command, Ends after) {
  require(known_failure_ == Error::success, "", known_failure_);
  return streams.enqueue(stream, std::move(command), std::move(after));
}

runtime::Marker Runtime::free_in_order(const void* start) {
  const Memory::Block block = memory.at(start);
  return {[this, block, lease = memory.free(start)] {
    if (checks) checks->free_in_order(block);
  }};
}

/// A graph's memory keeps its address from launch to launch, but not what it held.
void Runtime::renew(const Memory::Block& block) try {
  block.allocation->fill_with_garbage();
  if (!checks) return;
  checks->add(block);
  checks->allocate_in_order(block);
} catch (const InputError& error) {
  launcher.fail(Error::out_of_memory, "errors", error.what());
}

void Runtime::perform(Stream& stream, Work work, Ends after, u64 graph_flags) {
  const auto put = [&](runtime::Command command) {
    return enqueue(stream, std::move(command), std::move(after));
  };
  std::visit(Overloaded{
                 [&](KernelWork& kernel) { put(std::move(kernel.launch)); },
                 [&](Copy3D& copy) { put(command_for(copy, memory)); },
                 [&](FillWork& fill) { put(command_for(fill, memory)); },
                 [&](HostParameters& host) {
                   put(host_call([this, host] {
                     if (launcher.failure() == Error::success) host.function(host.data);
                   }));
                 },
                 [&](ChildWork& child) { launch_graph(*child.graph, stream, std::move(after)); },
                 [&](EmptyWork&) { put(runtime::Marker{}); },
                 [&](WaitWork& wait) {
                   after.push_back(wait.event->completion);
                   put(runtime::Marker{});
                 },
                 [&](RecordWork& record) { record.event->completion = put(runtime::Marker{}); },
                 [&](AllocateWork& allocate) {
                   memory.allocate_for_graph(allocate.lease, (graph_flags & kFreesOnLaunch) != 0);
                   put(runtime::Marker{[this, block = memory.at(allocate.lease.get())] { renew(block); }});
                 },
                 [&](FreeWork& free) { put(free_in_order(free.lease.get())); },
             },
             work);
}

/// Each chain of nodes gets a stream of its own, so that only the graph's dependencies order them.
void Runtime::launch_graph(const Graph& graph, Stream& stream, Ends after) {
  const runtime::Event start = enqueue(stream, runtime::Marker{}, std::move(after));
  std::unordered_map<Handle, runtime::Event> ends;
  std::map<Handle, std::shared_ptr<Stream>> chains;  // by their last node
  const llvm::scope_exit join([&, outer_call = this_thread().node_call] {
    this_thread().node_call = outer_call;
    Ends all;
    for (const auto& [node, chain] : chains) all.push_back(chain->last);
    streams.enqueue(stream, runtime::Marker{}, std::move(all));
  });
  for (Handle handle : graph.in_order()) {
    const Node& node = graph.nodes.at(handle);
    std::shared_ptr<Stream>& chain = chains[handle];
    Ends awaited = {start};
    for (Handle dependency : node.dependencies) {
      awaited.push_back(ends.at(dependency));
      if (!chain && chains.contains(dependency)) chain = std::move(chains.extract(dependency).mapped());
    }
    if (!chain) {
      chain = streams.make(stream.gpu, Stream::Kind::non_blocking, 0,
                           stream.is_of_graph ? stream.name : "a graph of " + stream.name);
      chain->is_of_graph = true;
    }
    this_thread().node_call = &node.call;
    perform(*chain, node.is_enabled ? node.work : EmptyWork{}, std::move(awaited), graph.flags);
    ends[handle] = chain->last;
  }
}

void Runtime::record(const std::shared_ptr<Event>& event, Stream& stream) {
  if (!stream.capture) {
    require(event->gpu == stream.gpu, "the event and the stream are on different devices",
            Error::invalid_handle);
    submit(stream, RecordWork{event});
  }
  event->stream = stream.weak_from_this();
  event->capture = stream.capture;
  event->nodes = stream.last_nodes;
}

void Runtime::wait(Ends ends) {
  streams.wait(std::move(ends));
  known_failure_ = launcher.failure();
  require(known_failure_ == Error::success, "", known_failure_);
}

void Runtime::query(const Ends& ends) {
  require(!(checks && checks->is_first_query(ends)) && streams.are_done(ends), "", Error::not_ready);
  wait({});
}

}  // namespace gfxsim::hip
