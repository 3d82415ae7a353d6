#include "sim/hip/runtime/graph.h"

#include <algorithm>

namespace gfxsim::hip {

std::vector<Handle> Graph::in_order() const {
  std::unordered_map<Handle, std::size_t> awaited;
  std::unordered_map<Handle, std::vector<Handle>> dependents;
  std::set<Handle> ready;
  for (const auto& [each, node] : nodes) {
    awaited[each] = node.dependencies.size();
    if (node.dependencies.empty()) ready.insert(each);
    for (Handle dependency : node.dependencies) dependents[dependency].push_back(each);
  }
  std::vector<Handle> order;
  while (!ready.empty()) {
    order.push_back(ready.extract(ready.begin()).value());
    for (Handle dependent : dependents[order.back()]) {
      if (--awaited[dependent] == 0) ready.insert(dependent);
    }
  }
  require(order.size() == nodes.size(), "the graph's dependencies form a cycle");
  return order;
}

std::vector<Handle> Graph::dependents_of(Handle node) const {
  std::vector<Handle> dependents;
  for (const auto& [each, other] : nodes) {
    if (std::ranges::count(other.dependencies, node) != 0) dependents.push_back(each);
  }
  return dependents;
}

bool Graph::has_memory_nodes() const {
  return std::ranges::any_of(nodes, [](const auto& entry) { return is_about_memory(entry.second.work); });
}

Graph Graph::instantiate() const {
  in_order();
  Graph copy{.nodes = nodes};
  for (auto& [each, node] : copy.nodes) {
    if (auto* child = std::get_if<ChildWork>(&node.work))
      child->graph = std::make_shared<Graph>(child->graph->instantiate());
  }
  return copy;
}

Node* Graph::find(Handle node) {
  if (const auto found = nodes.find(node); found != nodes.end()) return &found->second;
  for (const auto& [each, other] : nodes) {
    const auto* child = std::get_if<ChildWork>(&other.work);
    if (Node* found = child != nullptr ? child->graph->find(node) : nullptr) return found;
  }
  return nullptr;
}

std::shared_ptr<Graph> Graphs::create() {
  auto graph = std::make_shared<Graph>();
  graph->handle = graphs_.add(graph);
  return graph;
}

std::shared_ptr<Graph> Graphs::clone(const Graph& graph) {
  std::shared_ptr<Graph> made = create();
  std::unordered_map<Handle, Handle> clones;
  for (const auto& [handle, original] : graph.nodes) clones[handle] = add(*made, {}, original.work);
  for (const auto& [handle, original] : graph.nodes) {
    Node& copy = made->nodes.at(clones[handle]);
    copy.original = handle;
    copy.is_enabled = original.is_enabled;
    copy.call = original.call;
    for (Handle dependency : original.dependencies) copy.dependencies.push_back(clones[dependency]);
  }
  return made;
}

void Graphs::destroy(Handle graph) {
  // The program may have destroyed a child graph, or that of a capture.
  const auto removed = graphs_.all().extract(graph);
  if (removed.empty()) return;
  for (const auto& [handle, each] : removed.mapped()->nodes) forget(handle, each);
}

void Graphs::forget(Handle handle, const Node& node) {
  owners_.remove(handle);
  if (const auto* child = std::get_if<ChildWork>(&node.work)) destroy(child->graph->handle);
}

Handle Graphs::add(Graph& graph, std::span<const Handle> dependencies, Work work) {
  require(std::ranges::all_of(dependencies, [&](Handle each) { return graph.nodes.contains(each); }),
          "a dependency is no node of the graph");
  require(std::set(dependencies.begin(), dependencies.end()).size() == dependencies.size(),
          "a dependency is given twice");
  if (auto* child = std::get_if<ChildWork>(&work)) child->graph = clone(*child->graph);
  Handle handle = owners_.add(&graph);
  graph.nodes.emplace(handle, Node{.work = std::move(work),
                                   .dependencies = {dependencies.begin(), dependencies.end()},
                                   .call = current_call()});
  return handle;
}

void Graphs::remove(Handle node) {
  Graph& graph = owner_of(node);
  forget(node, graph.nodes.at(node));
  graph.nodes.erase(node);
  for (auto& [handle, other] : graph.nodes) std::erase(other.dependencies, node);
}

}  // namespace gfxsim::hip
