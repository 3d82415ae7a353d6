#include "sim/check/lint/flow_graph.h"

#include <llvm/ADT/DenseMap.h>

#include <numeric>

namespace gfxsim::lint {
namespace {

/// The paths that meet at a node mostly leave the same history after so many instructions, and are one from
/// there.
constexpr u32 kLongestNode = 32;
constexpr u32 kDeepestCall = 8;

/// By site, whether it branches on a value that comes from the same one as an earlier branch's.
std::vector<bool> find_repeated_tests(const std::deque<Site>& sites) {
  std::vector<u32> order(sites.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](u32 index) { return std::pair(sites[index].instruction.pc, index); });
  std::array<u32, isa::slot::kScc + 1> origins{};
  std::iota(origins.begin(), origins.end(), 0);
  std::vector<bool> is_tested(origins.size());  // by origin
  std::vector<bool> repeats(sites.size());
  for (const u32 index : order) {
    const isa::Instruction& instruction = sites[index].instruction;
    const bool has_one_source = instruction.is(isa::trait::kSalu) && instruction.reads.size() == 1 &&
                                instruction.reads[0].first < origins.size();
    const u32 origin = has_one_source ? origins[instruction.reads[0].first] : kNowhere;
    if (has_one_source && instruction.control == isa::Control::conditional_branch) {
      repeats[index] = is_tested[origin];
      is_tested[origin] = true;
    }
    for (const isa::Use& use : instruction.writes) {
      for (u32 slot = use.first;
           !use.vector && slot < std::min<std::size_t>(use.first + use.count, origins.size()); ++slot) {
        origins[slot] = has_one_source ? origin : low_word(is_tested.size());
        if (!has_one_source) is_tested.push_back(false);
      }
    }
  }
  return repeats;
}

class GraphBuilder {
 public:
  explicit GraphBuilder(const Listing& listing)
      : sites_(listing.sites),
        spare_(sites_.size() + 4096),
        // A compiler places its waits as if every branch could go both ways.
        repeats_test_(listing.shape.is_hand_written ? find_repeated_tests(sites_)
                                                    : std::vector<bool>(sites_.size())) {}

  std::vector<Node> build() {
    if (sites_.empty()) return {};
    nodes_[node_at(0, kNoCaller)].is_root = true;
    for (u32 index = 0; index < nodes_.size(); ++index) connect(index);
    return in_reverse_postorder();
  }

 private:
  /// A call that has yet to return.
  struct Frame {
    u32 return_site;
    u32 caller;
    u32 depth;
  };
  static constexpr u32 kNoCaller = 0;

  u32 node_at(u32 first, u32 frame) {
    const auto [known, is_new] = indexes_.try_emplace({first, frame}, low_word(nodes_.size()));
    if (!is_new) return known->second;
    u32 last = first;
    while (last - first + 1 < kLongestNode && sites_[last].next == last + 1 && !sites_[last + 1].is_joined &&
           sites_[last].targets.empty() && sites_[last].instruction.control != isa::Control::call)
      ++last;
    nodes_.push_back({first, last - first + 1});
    frames_of_nodes_.push_back(frame);
    if (frame != kNoCaller) spare_ -= std::min<std::size_t>(spare_, nodes_.back().count);
    return known->second;
  }

  void add_edge(u32 from, u32 site, u32 frame, Edge edge) {
    edge.to = node_at(site, frame);
    nodes_[from].edges.push_back(edge);
    ++nodes_[edge.to].ways_in;
  }

  void connect(u32 index) {
    const u32 frame = frames_of_nodes_[index];
    const u32 last_index = nodes_[index].first + nodes_[index].count - 1;
    const Site& last = sites_[last_index];
    const isa::Instruction& instruction = last.instruction;
    if (last.returns && frame != kNoCaller && frames_[frame].return_site != kNowhere)
      add_edge(index, frames_[frame].return_site, frames_[frame].caller, {});
    if (instruction.control == isa::Control::call) return connect_call(index, last, frame);
    const bool has_choice = last.targets.size() + (last.next != kNowhere ? 1 : 0) > 1;
    // A forward branch on EXEC only saves the time of code that no lane needs.
    const bool saves_time = has_choice && instruction.target > instruction.pc && instruction.writes.empty() &&
                            !instruction.reads.empty() && instruction.reads.front().first == isa::slot::kExec;
    const auto edge = [&](bool is_taken) {
      const bool is_idle = saves_time && is_taken == instruction.jumps_if_zero;
      return Edge{.is_chosen = has_choice && (is_idle || !saves_time),
                  .is_idle = is_idle,
                  .may_be_dead = is_taken && has_choice && instruction.target > instruction.pc &&
                                 repeats_test_[last_index],
                  .skips_branch = is_taken && last.next != kNowhere &&
                                  sites_[last.next].instruction.control == isa::Control::branch};
    };
    for (const u32 target : last.targets) add_edge(index, target, frame, edge(true));
    if (last.next != kNowhere) add_edge(index, last.next, frame, edge(false));
  }

  /// Once the copies of functions outgrow the code, all further calls share one, and forget what it did.
  void connect_call(u32 index, const Site& call, u32 frame) {
    const bool is_copied = !call.targets.empty() && spare_ != 0 && frames_[frame].depth < kDeepestCall;
    u32 callee = kNoCaller;
    if (is_copied) {
      callee = low_word(frames_.size());
      frames_.push_back({call.next, frame, frames_[frame].depth + 1});
    } else if (call.next != kNowhere) {
      nodes_[node_at(call.next, frame)].is_root = true;
    }
    for (const u32 target : call.targets)
      add_edge(index, target, callee, {.is_chosen = call.targets.size() > 1});
  }

  std::vector<Node> in_reverse_postorder() {
    std::vector<u32> numbers(nodes_.size(), kNowhere);
    std::vector<bool> is_seen(nodes_.size());
    u32 number = low_word(nodes_.size());
    for (u32 root = number; root-- != 0;) {
      if (!nodes_[root].is_root || is_seen[root]) continue;
      is_seen[root] = true;
      for (std::vector<std::pair<u32, u32>> stack = {{root, 0}}; !stack.empty();) {
        auto& [node, done] = stack.back();
        if (done == nodes_[node].edges.size()) {
          numbers[node] = --number;
          stack.pop_back();
        } else if (const u32 to = nodes_[node].edges[done++].to; !is_seen[to]) {
          is_seen[to] = true;
          stack.emplace_back(to, 0);
        }
      }
    }
    std::vector<Node> sorted(nodes_.size());
    for (u32 index = 0; index < nodes_.size(); ++index) {
      for (Edge& edge : nodes_[index].edges) edge.to = numbers[edge.to];
      sorted[numbers[index]] = std::move(nodes_[index]);
    }
    return sorted;
  }

  const std::deque<Site>& sites_;
  std::size_t spare_;  // instructions that copies of functions may still take
  std::vector<bool> repeats_test_;
  std::vector<Node> nodes_;
  std::vector<u32> frames_of_nodes_;
  std::vector<Frame> frames_ = {{kNowhere, kNoCaller, 0}};
  llvm::DenseMap<std::pair<u32, u32>, u32> indexes_;  // by first site and frame
};

}  // namespace

FlowGraph make_flow_graph(const Listing& listing) { return {listing, GraphBuilder(listing).build()}; }

}  // namespace gfxsim::lint
