#include "sim/check/hazards/hazards.h"

#include <algorithm>

#include "sim/check/hazards/pairs.h"
#include "sim/check/hazards/scalar_forwarding.h"

namespace gfxsim {
namespace hazards {

using State = std::pair<Window, ScalarWrites>;

/// What entering a block finds, and where that leaves the wave.
struct Transition {
  const Block* block = nullptr;
  const Node* next = nullptr;
  std::vector<Hazard> found;
};

struct Node {
  const State* state = nullptr;
  /// The latest transitions, which need no lock.
  mutable std::array<std::atomic<const Transition*>, 4> recent{};
  mutable u32 replaced = 0;
};

}  // namespace hazards

using namespace hazards;

class HazardRules::Memo {
 public:
  explicit Memo(const isa::KernelShape& shape) : shape_(shape), pairs_(shape), start_(node_for({})) {}

  const Transition& transition(const Node* from, const Block& block) {
    if (from == nullptr) from = start_;
    for (const auto& slot : from->recent) {
      const Transition* known = slot.load(std::memory_order_acquire);
      if (known != nullptr && known->block == &block) return *known;
    }
    const std::scoped_lock lock(mutex_);
    if (transitions_.size() >= kMostTransitions && !transitions_.contains({from, &block})) from = start_;
    const auto [entry, is_new] = transitions_.try_emplace({from, &block});
    if (is_new) entry->second = analyse(*from->state, block);
    from->recent[from->replaced++ % from->recent.size()].store(&entry->second, std::memory_order_release);
    return entry->second;
  }

 private:
  /// Bounds the memory that a kernel can take by ever new paths. Past it, new paths forget their history.
  static constexpr std::size_t kMostTransitions = 200'000;

  const Node* node_for(State state) {
    const auto entry = nodes_.try_emplace(std::move(state)).first;
    if (entry->second.state == nullptr) entry->second.state = &entry->first;
    return &entry->second;
  }

  Transition analyse(State state, const Block& block) {
    std::vector<Facts>& all_facts = facts_[&block];
    if (all_facts.empty()) {
      for (const isa::Instruction& instruction : block.instructions)
        all_facts.push_back(facts_of(instruction, shape_));
    }
    std::vector<Hazard> found;
    for (const Facts& facts : all_facts) {
      if (auto hazard = pairs_.step(state.first, facts)) found.push_back(std::move(*hazard));
      if (auto hazard = step_scalar_writes(state.second, facts, shape_)) found.push_back(std::move(*hazard));
    }
    return {&block, node_for(std::move(state)), std::move(found)};
  }

  isa::KernelShape shape_;
  PairChecker pairs_;
  std::mutex mutex_;
  std::map<const Block*, std::vector<Facts>> facts_;
  std::map<State, Node> nodes_;
  std::map<std::pair<const Node*, const Block*>, Transition> transitions_;
  const Node* start_;
};

HazardRules::HazardRules(const Program& program) : memo_(std::make_unique<Memo>(program.shape())) {}
HazardRules::~HazardRules() = default;

std::span<const Hazard> HazardRules::enter(HazardHistory& history, const Block& block) {
  const Transition& transition = memo_->transition(history.node_, block);
  history.node_ = transition.next;
  return transition.found;
}

}  // namespace gfxsim
