// A hazard's history is short, so few different ones reach a node. Each is followed by itself, with the very
// steps that a running wave takes.
#include <utility>

#include "sim/check/errata.h"
#include "sim/check/hazards/clauses.h"
#include "sim/check/hazards/late_readers.h"
#include "sim/check/hazards/memory_sources.h"
#include "sim/check/hazards/pairs.h"
#include "sim/check/hazards/scalar_forwarding.h"
#include "sim/check/lint/path_checks.h"
#include "sim/check/wait_states.h"

namespace gfxsim::lint {
namespace {

/// At one node, and one more for each way into it, since a function has many callers.
constexpr std::size_t kMostHistories = 32;
constexpr u32 kMostWaysIn = 512;
/// For a rule that gives only notes, and remembers for ever.
constexpr std::size_t kMostCautionaryHistories = 2;

template <class History>
class Histories {
 public:
  Histories(const FlowGraph& graph, std::size_t most)
      : graph_(graph), most_(most), by_node_(graph.nodes.size()) {}

  /// `step` takes a history and an instruction, and gives a hazard or none.
  template <class Step>
  void follow(Step step) {
    for (u32 node = 0; node < graph_.nodes.size(); ++node) {
      if (graph_.nodes[node].is_root) visits_[enter(node, {})].is_certain = true;
    }
    for (std::size_t index = 0; index < visits_.size(); ++index) {
      Visit& visit = visits_[index];
      const Node& node = graph_.nodes[visit.node];
      visit.exit = visit.entry;
      for (const isa::Instruction& instruction : graph_.instructions_of(node)) {
        if (auto hazard = step(visit.exit, instruction)) visit.found.push_back(std::move(*hazard));
      }
      for (const Edge& edge : node.edges) visit.next.push_back(enter(edge.to, after(edge, visit.exit)));
    }
  }

  void report(PathLogs& logs) {
    mark_certain();
    for (const std::vector<u32>& visits : by_node_) {
      for (const u32 index : visits) {
        for (const Hazard& hazard : visits_[index].found) {
          const auto has_it = [&](u32 other) {
            return std::ranges::any_of(visits_[other].found, [&](const Hazard& each) {
              return each.second == hazard.second && each.is_error;
            });
          };
          const bool is_certain =
              !hazard.is_error || visits_[index].is_certain || std::ranges::all_of(visits, has_it);
          check::log_hazard(is_certain ? logs.certain : logs.possible, hazard, 0);
        }
      }
    }
    if (crowded_ == nullptr || most_ != kMostHistories) return;
    logs.certain.add(kPathNotFollowed, 0, [&] {
      return check::Sighting{
          .at = crowded_,
          .message = "too many different histories lead here, and the hazards of some are not looked for"};
    });
  }

 private:
  struct Visit {
    u32 node;
    History entry;
    History exit;
    std::vector<Hazard> found;
    std::vector<u32> next;  // by edge
    bool is_certain = false;
  };

  static History after(const Edge& edge, History history) {
    if constexpr (std::is_same_v<History, hazards::Window>) {
      if (edge.skips_branch) history.stall_for_branch();
    }
    return history;
  }

  u32 enter(u32 node, History history) {
    std::vector<u32>& visits = by_node_[node];
    for (const u32 index : visits) {
      if (visits_[index].entry == history) return index;
    }
    if (visits.size() ==
        most_ + (most_ == kMostHistories ? std::min(graph_.nodes[node].ways_in, kMostWaysIn) : 0)) {
      crowded_ = &graph_.listing.sites[graph_.nodes[node].first].instruction;
      return kNowhere;
    }
    visits.push_back(low_word(visits_.size()));
    visits_.push_back({node, std::move(history)});
    return visits.back();
  }

  /// A branch's choice can depend on the path before it only where those paths leave different histories.
  void mark_certain() {
    std::vector<u32> work;
    const auto mark = [&](u32 index) {
      if (index != kNowhere && !std::exchange(visits_[index].is_certain, true)) work.push_back(index);
    };
    for (u32 index = 0; index < visits_.size(); ++index) {
      if (visits_[index].is_certain) work.push_back(index);
    }
    for (const std::vector<u32>& visits : by_node_) {
      const auto agrees = [&](u32 index) { return visits_[index].exit == visits_[visits.front()].exit; };
      if (!visits.empty() && std::ranges::all_of(visits, agrees))
        std::ranges::for_each(visits_[visits.front()].next, mark);
    }
    while (!work.empty()) {
      const Visit& visit = visits_[work.back()];
      work.pop_back();
      for (std::size_t edge = 0; edge < visit.next.size(); ++edge) {
        if (!graph_.nodes[visit.node].edges[edge].is_chosen) mark(visit.next[edge]);
      }
    }
  }

  const FlowGraph& graph_;
  std::size_t most_;
  std::deque<Visit> visits_;
  std::vector<std::vector<u32>> by_node_;
  const isa::Instruction* crowded_ = nullptr;
};

template <class History, class Step>
void follow_histories(const FlowGraph& graph, PathLogs& logs, Step step, std::size_t most = kMostHistories) {
  Histories<History> histories(graph, most);
  histories.follow([&](History& history, const isa::Instruction& next) {
    return step(history, next, graph.listing.shape);
  });
  histories.report(logs);
}

/// Whether a condition turns any lane off is known only at run time.
void find_lanes_off(const FlowGraph& graph, PathLogs& logs) {
  Histories<bool>(graph, 2).follow([&](bool& is_narrowed, const isa::Instruction& next) {
    if (next.exec_change != isa::ExecChange::none) is_narrowed = next.exec_change == isa::ExecChange::narrows;
    if (is_narrowed && next.is(isa::trait::kNeedsAllLanes)) {
      check::log_lanes_off(logs.possible, next, 0, 0);
      is_narrowed = false;
    }
    return std::optional<Hazard>();
  });
}

}  // namespace

void find_hazards(const FlowGraph& graph, PathLogs& logs) {
  using namespace hazards;
  const isa::KernelShape& shape = graph.listing.shape;
  const Generations generation = generations_of(*shape.target);
  const PairChecker pairs(shape);
  follow_histories<Window>(graph, logs, [&](Window& window, const Instruction& next, const auto& /*shape*/) {
    return pairs.step(window, next);
  });
  follow_histories<Clauses>(graph, logs, step_clauses);
  if ((generation & kRdna1) != 0) follow_histories<LateReaders>(graph, logs, step_late_readers);
  if ((generation & kRdna3) != 0 && shape.lanes == 64)
    follow_histories<ScalarWrites>(graph, logs, step_scalar_writes);
  if ((generation & kRdna4) != 0)
    follow_histories<ScalarWrites>(graph, logs, step_scalar_writes, kMostCautionaryHistories);
  if ((generation & (kRdna4 | kCdna5)) != 0)
    follow_histories<MemorySources>(graph, logs, step_memory_sources);
  if ((generation & (kCdna4 | kRdna4 | kCdna5)) != 0) find_lanes_off(graph, logs);
}

}  // namespace gfxsim::lint
