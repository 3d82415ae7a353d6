// The calls that add a node to a graph, and that get and set its parameters.
#include "sim/hip/calls/parameters.h"

namespace gfxsim::hip {
namespace {

/// Checks a call's parameters, and makes its work.
using Maker = std::function<Work(Runtime&)>;

Maker kernel_node(const KernelParameters* parameters) {
  return [=](Runtime& runtime) {
    require(in(parameters).function != nullptr, "the function is null");
    return kernel_work(runtime, *parameters);
  };
}

template <class Transfer>
Work checked(const Runtime& runtime, const Transfer& transfer) {
  require(command_for(transfer, runtime.memory).extent.width != 0, "a node cannot be of no bytes");
  return transfer;
}

Maker copy_node(const Copy3D* copy) {
  return [=](Runtime& runtime) { return checked(runtime, in(copy)); };
}

Maker copy_node(void* to, const void* from, size_t size, Direction direction) {
  return [=](Runtime& runtime) { return checked(runtime, copy_of_bytes(to, from, size, direction)); };
}

Maker to_variable_node(const void* symbol, const void* from, size_t size, size_t offset,
                       Direction direction) {
  return [=](Runtime& runtime) {
    return checked(runtime, copy_to_variable(runtime, symbol, from, size, offset, direction));
  };
}

Maker from_variable_node(void* to, const void* symbol, size_t size, size_t offset, Direction direction) {
  return [=](Runtime& runtime) {
    return checked(runtime, copy_from_variable(runtime, to, symbol, size, offset, direction));
  };
}

Maker fill_node(const FillParameters* parameters) {
  return [=](Runtime& runtime) {
    const auto& [start, value_bytes, height, pitch, value, width] = in(parameters);
    require(value_bytes == 1 || value_bytes == 2 || value_bytes == 4, "an element has 1, 2 or 4 bytes");
    return checked(
        runtime,
        FillWork{{start, height == 1 ? width * value_bytes : pitch}, {width, height, 1}, value, value_bytes});
  };
}

Maker host_node(const HostParameters* parameters) {
  return [=](Runtime&) {
    require(in(parameters).function != nullptr, "the function is null");
    return *parameters;
  };
}

template <class Kind>
Maker event_node(Handle event) {
  return [=](Runtime& runtime) { return Kind{runtime.events.at(event, Error::invalid_value)}; };
}

Error add_node(Handle* node, Handle graph, const Handle* after, size_t count, const Maker& make,
               const char* name = __builtin_FUNCTION()) {
  return call(
      [&](Runtime& runtime) {
        Handle& made = out(node);
        Graph& owner = runtime.graphs.at(graph);
        made = runtime.graphs.add(owner, list_of(after, count), make(runtime));
      },
      name);
}

Node& instantiated_node(Runtime& runtime, Handle runnable, Handle handle) {
  Node* node = runtime.runnables.at(runnable).find(handle);
  require(node != nullptr, "the graph was instantiated without that node");
  return *node;
}

Node& switchable_node(Runtime& runtime, Handle runnable, Handle handle) {
  Node& node = instantiated_node(runtime, runnable, handle);
  require(std::holds_alternative<KernelWork>(node.work) || std::holds_alternative<Copy3D>(node.work) ||
              std::holds_alternative<FillWork>(node.work),
          "only a kernel, a copy or a memset can be disabled");
  return node;
}

/// In the graph itself, unless `runnable` is given.
Error set_node(std::optional<Handle> runnable, Handle handle, const Maker& make,
               const char* name = __builtin_FUNCTION()) {
  return call(
      [&](Runtime& runtime) {
        Node& node = runnable ? instantiated_node(runtime, *runnable, handle) : runtime.graphs.node(handle);
        Work work = make(runtime);
        require(work.index() == node.work.index(), "the node is of another type");
        node.work = std::move(work);
      },
      name);
}

template <class Kind, class Result, class Get>
Error get_node(Handle node, Result* result, Get get, const char* name = __builtin_FUNCTION()) {
  return call(
      [&](Runtime& runtime) {
        auto* work = std::get_if<Kind>(&runtime.graphs.node(node).work);
        require(work != nullptr, "the node is of another type");
        out(result) = get(*work);
      },
      name);
}

KernelParameters parameters_of(KernelWork& work) {
  DispatchRequest& request = work.launch.request;
  work.pointers.clear();
  for (const KernelArgument& argument : work.launch.function.kernel().metadata.arguments) {
    if (!argument.is_hidden()) work.pointers.push_back(request.arguments.data() + argument.offset);
  }
  const auto size = [](const Dim3& of) { return Size3{of[0], of[1], of[2]}; };
  return {size(request.block),  nullptr,
          work.function,        size(request.grid),
          work.pointers.data(), low_word(request.dynamic_lds_bytes)};
}

}  // namespace

GFXSIM_EXPORT Error hipGraphAddKernelNode(Handle* node, Handle graph, const Handle* after, size_t count,
                                          const KernelParameters* parameters) {
  return add_node(node, graph, after, count, kernel_node(parameters));
}
GFXSIM_EXPORT Error hipGraphKernelNodeSetParams(Handle node, const KernelParameters* parameters) {
  return set_node(std::nullopt, node, kernel_node(parameters));
}
GFXSIM_EXPORT Error hipGraphExecKernelNodeSetParams(Handle runnable, Handle node,
                                                    const KernelParameters* parameters) {
  return set_node(runnable, node, kernel_node(parameters));
}
GFXSIM_EXPORT Error hipGraphKernelNodeGetParams(Handle node, KernelParameters* parameters) {
  return get_node<KernelWork>(node, parameters, parameters_of);
}

GFXSIM_EXPORT Error hipGraphAddMemcpyNode(Handle* node, Handle graph, const Handle* after, size_t count,
                                          const Copy3D* parameters) {
  return add_node(node, graph, after, count, copy_node(parameters));
}
GFXSIM_EXPORT Error hipGraphMemcpyNodeSetParams(Handle node, const Copy3D* parameters) {
  return set_node(std::nullopt, node, copy_node(parameters));
}
GFXSIM_EXPORT Error hipGraphExecMemcpyNodeSetParams(Handle runnable, Handle node, const Copy3D* parameters) {
  return set_node(runnable, node, copy_node(parameters));
}
GFXSIM_EXPORT Error hipGraphMemcpyNodeGetParams(Handle node, Copy3D* parameters) {
  return get_node<Copy3D>(node, parameters, std::identity());
}

GFXSIM_EXPORT Error hipGraphAddMemsetNode(Handle* node, Handle graph, const Handle* after, size_t count,
                                          const FillParameters* parameters) {
  return add_node(node, graph, after, count, fill_node(parameters));
}
GFXSIM_EXPORT Error hipGraphMemsetNodeSetParams(Handle node, const FillParameters* parameters) {
  return set_node(std::nullopt, node, fill_node(parameters));
}
GFXSIM_EXPORT Error hipGraphExecMemsetNodeSetParams(Handle runnable, Handle node,
                                                    const FillParameters* parameters) {
  return set_node(runnable, node, fill_node(parameters));
}
GFXSIM_EXPORT Error hipGraphMemsetNodeGetParams(Handle node, FillParameters* parameters) {
  return get_node<FillWork>(node, parameters, [](const FillWork& fill) {
    return FillParameters{fill.to.start, fill.value_bytes,     fill.box.y,
                          fill.to.pitch, low_word(fill.value), fill.box.x};
  });
}

GFXSIM_EXPORT Error hipGraphAddHostNode(Handle* node, Handle graph, const Handle* after, size_t count,
                                        const HostParameters* parameters) {
  return add_node(node, graph, after, count, host_node(parameters));
}
GFXSIM_EXPORT Error hipGraphHostNodeSetParams(Handle node, const HostParameters* parameters) {
  return set_node(std::nullopt, node, host_node(parameters));
}
GFXSIM_EXPORT Error hipGraphExecHostNodeSetParams(Handle runnable, Handle node,
                                                  const HostParameters* parameters) {
  return set_node(runnable, node, host_node(parameters));
}
GFXSIM_EXPORT Error hipGraphHostNodeGetParams(Handle node, HostParameters* parameters) {
  return get_node<HostParameters>(node, parameters, std::identity());
}

GFXSIM_EXPORT Error hipGraphAddMemcpyNode1D(Handle* node, Handle graph, const Handle* after, size_t count,
                                            void* to, const void* from, size_t size, Direction direction) {
  return add_node(node, graph, after, count, copy_node(to, from, size, direction));
}
GFXSIM_EXPORT Error hipGraphMemcpyNodeSetParams1D(Handle node, void* to, const void* from, size_t size,
                                                  Direction direction) {
  return set_node(std::nullopt, node, copy_node(to, from, size, direction));
}
GFXSIM_EXPORT Error hipGraphExecMemcpyNodeSetParams1D(Handle runnable, Handle node, void* to,
                                                      const void* from, size_t size, Direction direction) {
  return set_node(runnable, node, copy_node(to, from, size, direction));
}

GFXSIM_EXPORT Error hipGraphAddMemcpyNodeToSymbol(Handle* node, Handle graph, const Handle* after,
                                                  size_t count, const void* symbol, const void* from,
                                                  size_t size, size_t offset, Direction direction) {
  return add_node(node, graph, after, count, to_variable_node(symbol, from, size, offset, direction));
}
GFXSIM_EXPORT Error hipGraphMemcpyNodeSetParamsToSymbol(Handle node, const void* symbol, const void* from,
                                                        size_t size, size_t offset, Direction direction) {
  return set_node(std::nullopt, node, to_variable_node(symbol, from, size, offset, direction));
}
GFXSIM_EXPORT Error hipGraphExecMemcpyNodeSetParamsToSymbol(Handle runnable, Handle node, const void* symbol,
                                                            const void* from, size_t size, size_t offset,
                                                            Direction direction) {
  return set_node(runnable, node, to_variable_node(symbol, from, size, offset, direction));
}

GFXSIM_EXPORT Error hipGraphAddMemcpyNodeFromSymbol(Handle* node, Handle graph, const Handle* after,
                                                    size_t count, void* to, const void* symbol, size_t size,
                                                    size_t offset, Direction direction) {
  return add_node(node, graph, after, count, from_variable_node(to, symbol, size, offset, direction));
}
GFXSIM_EXPORT Error hipGraphMemcpyNodeSetParamsFromSymbol(Handle node, void* to, const void* symbol,
                                                          size_t size, size_t offset, Direction direction) {
  return set_node(std::nullopt, node, from_variable_node(to, symbol, size, offset, direction));
}
GFXSIM_EXPORT Error hipGraphExecMemcpyNodeSetParamsFromSymbol(Handle runnable, Handle node, void* to,
                                                              const void* symbol, size_t size, size_t offset,
                                                              Direction direction) {
  return set_node(runnable, node, from_variable_node(to, symbol, size, offset, direction));
}

GFXSIM_EXPORT Error hipGraphAddEventRecordNode(Handle* node, Handle graph, const Handle* after, size_t count,
                                               Handle event) {
  return add_node(node, graph, after, count, event_node<RecordWork>(event));
}
GFXSIM_EXPORT Error hipGraphEventRecordNodeSetEvent(Handle node, Handle event) {
  return set_node(std::nullopt, node, event_node<RecordWork>(event));
}
GFXSIM_EXPORT Error hipGraphExecEventRecordNodeSetEvent(Handle runnable, Handle node, Handle event) {
  return set_node(runnable, node, event_node<RecordWork>(event));
}
GFXSIM_EXPORT Error hipGraphEventRecordNodeGetEvent(Handle node, Handle* event) {
  return get_node<RecordWork>(node, event, [](const RecordWork& work) { return work.event->handle; });
}

GFXSIM_EXPORT Error hipGraphAddEventWaitNode(Handle* node, Handle graph, const Handle* after, size_t count,
                                             Handle event) {
  return add_node(node, graph, after, count, event_node<WaitWork>(event));
}
GFXSIM_EXPORT Error hipGraphEventWaitNodeSetEvent(Handle node, Handle event) {
  return set_node(std::nullopt, node, event_node<WaitWork>(event));
}
GFXSIM_EXPORT Error hipGraphExecEventWaitNodeSetEvent(Handle runnable, Handle node, Handle event) {
  return set_node(runnable, node, event_node<WaitWork>(event));
}
GFXSIM_EXPORT Error hipGraphEventWaitNodeGetEvent(Handle node, Handle* event) {
  return get_node<WaitWork>(node, event, [](const WaitWork& work) { return work.event->handle; });
}

GFXSIM_EXPORT Error hipGraphAddEmptyNode(Handle* node, Handle graph, const Handle* after, size_t count) {
  return add_node(node, graph, after, count, [](Runtime&) { return EmptyWork{}; });
}

GFXSIM_EXPORT Error hipGraphAddChildGraphNode(Handle* node, Handle graph, const Handle* after, size_t count,
                                              Handle child) {
  return add_node(node, graph, after, count, [&](Runtime& runtime) {
    return ChildWork{{std::shared_ptr<Graph>(), &runtime.graphs.at(child)}};
  });
}
GFXSIM_EXPORT Error hipGraphChildGraphNodeGetGraph(Handle node, Handle* graph) {
  return get_node<ChildWork>(node, graph, [](const ChildWork& child) { return child.graph->handle; });
}

GFXSIM_EXPORT Error hipGraphAddMemAllocNode(Handle* node, Handle graph, const Handle* after, size_t count,
                                            AllocationParameters* parameters) {
  return add_node(node, graph, after, count, [&](Runtime& runtime) {
    AllocateWork work = allocate_work(runtime, in(parameters));
    parameters->start = work.parameters.start;
    return work;
  });
}
GFXSIM_EXPORT Error hipGraphMemAllocNodeGetParams(Handle node, AllocationParameters* parameters) {
  return get_node<AllocateWork>(node, parameters, [](const AllocateWork& work) { return work.parameters; });
}
GFXSIM_EXPORT Error hipGraphAddMemFreeNode(Handle* node, Handle graph, const Handle* after, size_t count,
                                           void* start) {
  return add_node(node, graph, after, count,
                  [&](Runtime& runtime) { return FreeWork{runtime.memory.graph_lease(start)}; });
}
GFXSIM_EXPORT Error hipGraphMemFreeNodeGetParams(Handle node, const void** start) {
  return get_node<FreeWork>(node, start, [](const FreeWork& work) { return work.lease.get(); });
}

GFXSIM_EXPORT Error hipGraphNodeGetType(Handle node, int* type) {
  return call([&](Runtime& runtime) {
    // HIP's two types for semaphores lie before those for memory.
    const Work& work = runtime.graphs.node(node).work;
    out(type) = static_cast<int>(work.index()) + (is_about_memory(work) ? 2 : 0);
  });
}

GFXSIM_EXPORT Error hipGraphNodeSetEnabled(Handle runnable, Handle node, unsigned is_enabled) {
  return call(
      [&](Runtime& runtime) { switchable_node(runtime, runnable, node).is_enabled = is_enabled != 0; });
}

GFXSIM_EXPORT Error hipGraphNodeGetEnabled(Handle runnable, Handle node, unsigned* is_enabled) {
  return call([&](Runtime& runtime) {
    out(is_enabled) = switchable_node(runtime, runnable, node).is_enabled ? 1 : 0;
  });
}

}  // namespace gfxsim::hip
