// Graphs of work, and the handles of their nodes.
#pragma once

#include "sim/hip/runtime/work.h"

namespace gfxsim::hip {

struct Node {
  Work work;
  std::vector<Handle> dependencies;
  Handle original = nullptr;  // in a clone
  bool is_enabled = true;
  CallSite call;  // that made it
};

struct Graph {
  Handle handle = nullptr;
  std::map<Handle, Node> nodes;  // in the order in which they were added
  bool was_instantiated = false;
  u64 flags = 0;  // of its instantiation

  /// Each node after its dependencies, and otherwise as they were added. Fails if there is a cycle.
  std::vector<Handle> in_order() const;
  std::vector<Handle> dependents_of(Handle node) const;
  bool has_memory_nodes() const;
  /// A copy that shares nothing that can change, and whose nodes go by the same handles.
  Graph instantiate() const;
  /// Here or in a child graph. Null if it is in neither.
  Node* find(Handle node);
};

inline bool is_about_memory(const Work& work) {
  return std::holds_alternative<AllocateWork>(work) || std::holds_alternative<FreeWork>(work);
}

/// The graphs that a program can edit. Its functions throw `Failure`.
class Graphs {
 public:
  std::shared_ptr<Graph> create();
  std::shared_ptr<Graph> clone(const Graph& graph);
  void destroy(Handle graph);
  Graph& at(Handle graph, Error otherwise = Error::invalid_value) { return *graphs_.at(graph, otherwise); }

  /// A child graph is cloned.
  Handle add(Graph& graph, std::span<const Handle> dependencies, Work work);
  void remove(Handle node);
  Graph& owner_of(Handle node) { return *owners_.at(node); }
  Node& node(Handle node) { return owner_of(node).nodes.at(node); }

 private:
  void forget(Handle handle, const Node& node);

  Handles<std::shared_ptr<Graph>> graphs_{"graph", Error::invalid_value};
  Handles<Graph*> owners_{"node", Error::invalid_value};
};

}  // namespace gfxsim::hip
