// The calls about a graph as a whole: its shape, its clones, and its instantiation, update and launch.
#include <algorithm>

#include "sim/hip/calls/parameters.h"

namespace gfxsim::hip {
namespace {

constexpr const char* kHasMemoryNodes = "HIP does not allow it for nodes that allocate or free";

/// Without `room`, it gives only the count.
void give_list(const std::vector<Handle>& all, Handle* room, size_t* count) {
  if (out(count) > all.size() || room == nullptr) {
    if (room != nullptr) std::fill_n(room, *count, nullptr);
    *count = all.size();
  }
  if (room != nullptr) std::copy_n(all.begin(), *count, room);
}

Error give_nodes(Handle graph, bool only_roots, Handle* room, size_t* count,
                 const char* name = __builtin_FUNCTION()) {
  return call(
      [&](Runtime& runtime) {
        std::vector<Handle> nodes;
        for (const auto& [handle, node] : runtime.graphs.at(graph).nodes) {
          if (!only_roots || node.dependencies.empty()) nodes.push_back(handle);
        }
        give_list(nodes, room, count);
      },
      name);
}

Error change_edges(Handle handle, const Handle* from, const Handle* to, size_t count, bool adds,
                   const char* name = __builtin_FUNCTION()) {
  return call(
      [&](Runtime& runtime) {
        Graph& graph = runtime.graphs.at(handle);
        for (const Handle* side : {from, to}) {
          for (Handle node : list_of(side, count))
            require(graph.nodes.contains(node), "a node is not in the graph");
        }
        for (size_t edge = 0; edge < count; ++edge) {
          std::vector<Handle>& dependencies = graph.nodes.at(to[edge]).dependencies;
          if (adds) {
            require(from[edge] != to[edge] && std::ranges::count(dependencies, from[edge]) == 0,
                    "the edge is there already, or leads from a node to itself");
            dependencies.push_back(from[edge]);
          } else {
            require(std::erase(dependencies, from[edge]) != 0, "there is no such edge");
          }
        }
      },
      name);
}

Error instantiate(Handle* runnable, Handle handle, u64 flags, const char* name = __builtin_FUNCTION()) {
  return call(
      [&](Runtime& runtime) {
        Graph& graph = runtime.graphs.at(handle);
        Handle& made = out(runnable);
        require(flags <= 8 && std::popcount(flags) <= 1, "there is no such flag, or there are several");
        require(!graph.was_instantiated || !graph.has_memory_nodes(),
                "a graph that allocates or frees can be instantiated only once", Error::not_supported);
        Graph copy = graph.instantiate();
        copy.flags = flags;
        made = runtime.runnables.add(std::move(copy));
        graph.was_instantiated = true;
      },
      name);
}

/// The numbers of hipGraphExecUpdateResult.
enum class Update : int { done = 0, shape_changed = 2, type_changed = 3, parameters_changed = 5 };

/// As in HIP, nodes pair up in their order, and only the counts of their dependencies are compared.
Update update(Graph& old, const Graph& graph, Handle& failed_node) {
  if (old.nodes.size() != graph.nodes.size()) return Update::shape_changed;
  const std::vector<Handle> old_order = old.in_order();
  const std::vector<Handle> order = graph.in_order();
  for (size_t place = 0; place < order.size(); ++place) {
    Node& before = old.nodes.at(old_order[place]);
    const Node& after = graph.nodes.at(failed_node = order[place]);
    if (before.work.index() != after.work.index()) return Update::type_changed;
    if (before.dependencies.size() != after.dependencies.size()) return Update::shape_changed;
    const auto* copy = std::get_if<Copy3D>(&after.work);
    if (copy != nullptr && copy->direction != std::get<Copy3D>(before.work).direction)
      return Update::parameters_changed;
    if (const auto* child = std::get_if<ChildWork>(&after.work)) {
      const Update result = update(*std::get<ChildWork>(before.work).graph, *child->graph, failed_node);
      if (result != Update::done) return result;
    } else {
      before.work = after.work;
    }
  }
  failed_node = nullptr;
  return Update::done;
}

/// If it fails, nothing changes.
Update update_whole(Graph& old, const Graph& graph, Handle& failed_node) {
  Graph updated = old.instantiate();
  const Update result = update(updated, graph, failed_node);
  if (result == Update::done) old.nodes = std::move(updated.nodes);
  return result;
}

}  // namespace

GFXSIM_EXPORT Error hipGraphCreate(Handle* graph, unsigned flags) {
  return call([&](Runtime& runtime) {
    require(graph != nullptr && flags == 0, "the pointer for its result is null, or the flags are not 0");
    *graph = runtime.graphs.create()->handle;
  });
}

GFXSIM_EXPORT Error hipGraphDestroy(Handle graph) {
  return call([&](Runtime& runtime) {
    runtime.graphs.at(graph, graph == nullptr ? Error::invalid_value : Error::illegal_state);
    runtime.graphs.destroy(graph);
  });
}

GFXSIM_EXPORT Error hipGraphClone(Handle* clone, Handle graph) {
  return call([&](Runtime& runtime) {
    Handle& made = out(clone);
    require(!runtime.graphs.at(graph).has_memory_nodes(), kHasMemoryNodes, Error::not_supported);
    made = runtime.graphs.clone(runtime.graphs.at(graph))->handle;
  });
}

GFXSIM_EXPORT Error hipGraphNodeFindInClone(Handle* found, Handle original, Handle clone) {
  return call([&](Runtime& runtime) {
    const auto& nodes = runtime.graphs.at(clone).nodes;
    const auto node =
        std::ranges::find(nodes, original, [](const auto& entry) { return entry.second.original; });
    require(original != nullptr && node != nodes.end(), "the graph has no clone of the node");
    out(found) = node->first;
  });
}

GFXSIM_EXPORT Error hipGraphDestroyNode(Handle node) {
  return call([&](Runtime& runtime) {
    require(!is_about_memory(runtime.graphs.node(node).work), kHasMemoryNodes, Error::not_supported);
    runtime.graphs.remove(node);
  });
}

GFXSIM_EXPORT Error hipGraphGetNodes(Handle graph, Handle* nodes, size_t* count) {
  return give_nodes(graph, false, nodes, count);
}
GFXSIM_EXPORT Error hipGraphGetRootNodes(Handle graph, Handle* nodes, size_t* count) {
  return give_nodes(graph, true, nodes, count);
}

GFXSIM_EXPORT Error hipGraphNodeGetDependencies(Handle node, Handle* nodes, size_t* count) {
  return call([&](Runtime& runtime) { give_list(runtime.graphs.node(node).dependencies, nodes, count); });
}

GFXSIM_EXPORT Error hipGraphNodeGetDependentNodes(Handle node, Handle* nodes, size_t* count) {
  return call(
      [&](Runtime& runtime) { give_list(runtime.graphs.owner_of(node).dependents_of(node), nodes, count); });
}

GFXSIM_EXPORT Error hipGraphGetEdges(Handle graph, Handle* from, Handle* to, size_t* count) {
  return call([&](Runtime& runtime) {
    require((from == nullptr) == (to == nullptr), "only one of the two lists is null");
    std::vector<Handle> starts;
    std::vector<Handle> ends;
    for (const auto& [handle, node] : runtime.graphs.at(graph).nodes) {
      starts.insert(starts.end(), node.dependencies.begin(), node.dependencies.end());
      ends.resize(starts.size(), handle);
    }
    size_t room = out(count);
    give_list(starts, from, &room);
    give_list(ends, to, count);
  });
}

GFXSIM_EXPORT Error hipGraphAddDependencies(Handle graph, const Handle* from, const Handle* to,
                                            size_t count) {
  return change_edges(graph, from, to, count, true);
}
GFXSIM_EXPORT Error hipGraphRemoveDependencies(Handle graph, const Handle* from, const Handle* to,
                                               size_t count) {
  return change_edges(graph, from, to, count, false);
}

GFXSIM_EXPORT Error hipGraphInstantiate(Handle* runnable, Handle graph, Handle* /*failed_node*/,
                                        char* /*log*/, size_t /*log_size*/) {
  return instantiate(runnable, graph, 0);
}
GFXSIM_EXPORT Error hipGraphInstantiateWithFlags(Handle* runnable, Handle graph, u64 flags) {
  return instantiate(runnable, graph, flags);
}

GFXSIM_EXPORT Error hipGraphInstantiateWithParams(Handle* runnable, Handle graph,
                                                  InstantiationParameters* parameters) {
  if (parameters == nullptr) return instantiate(nullptr, graph, 0);
  const Error error = instantiate(runnable, graph, parameters->flags);
  parameters->result = error == Error::success ? 0 : 1;
  return error;
}

GFXSIM_EXPORT Error hipGraphExecGetFlags(Handle runnable, u64* flags) {
  return call([&](Runtime& runtime) { out(flags) = runtime.runnables.at(runnable).flags; });
}

GFXSIM_EXPORT Error hipGraphExecUpdate(Handle runnable, Handle graph, Handle* failed_node, Update* result) {
  return call([&](Runtime& runtime) {
    Update& outcome = out(result);
    outcome =
        update_whole(runtime.runnables.at(runnable), runtime.graphs.at(graph), out(failed_node) = nullptr);
    require(outcome == Update::done, "", Error::graph_update_failure);
  });
}

GFXSIM_EXPORT Error hipGraphExecChildGraphNodeSetParams(Handle runnable, Handle handle, Handle graph) {
  return call([&](Runtime& runtime) {
    Node* node = runtime.runnables.at(runnable).find(handle);
    require(node != nullptr && std::holds_alternative<ChildWork>(node->work),
            "it is no child node of the graph");
    Handle failed_node = nullptr;
    require(update_whole(*std::get<ChildWork>(node->work).graph, runtime.graphs.at(graph), failed_node) ==
                Update::done,
            "the new child graph has another shape", Error::unknown);
  });
}

GFXSIM_EXPORT Error hipGraphUpload(Handle runnable, Handle stream) {
  return call([&](Runtime& runtime) {
    runtime.runnables.at(runnable);
    runtime.streams.at(stream);
  });
}

GFXSIM_EXPORT Error hipGraphLaunch(Handle runnable, Handle stream) {
  return call([&](Runtime& runtime) {
    // The work is enqueued or cloned at once, so it need not own the graph.
    Graph& graph = runtime.runnables.at(runnable);
    runtime.submit(runtime.streams.at(stream), ChildWork{{std::shared_ptr<Graph>(), &graph}});
  });
}

GFXSIM_EXPORT Error hipGraphExecDestroy(Handle runnable) {
  return call([&](Runtime& runtime) { runtime.runnables.remove(runnable); });
}

GFXSIM_PER_THREAD(hipGraphLaunch);

}  // namespace gfxsim::hip
