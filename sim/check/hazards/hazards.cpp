#include "sim/check/hazards/hazards.h"

#include <algorithm>

#include "sim/check/hazards/clauses.h"
#include "sim/check/hazards/late_readers.h"
#include "sim/check/hazards/memory_sources.h"
#include "sim/check/hazards/pairs.h"
#include "sim/check/hazards/scalar_forwarding.h"
#include "sim/code/disassembly.h"

namespace gfxsim {
namespace hazards {

struct State {
  Window window;
  ScalarWrites scalar_writes;
  LateReaders late_readers;
  MemorySources memory_sources;
  Clauses clauses;
  /// The `s_branch` right after the conditional branch that the wave has just run, or 0.
  u64 second_branch = 0;

  auto operator<=>(const State&) const = default;
};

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
  explicit Memo(const Program& program)
      : program_(program),
        shape_(program.shape()),
        disassembler_(*shape_.target, shape_.lanes),
        pairs_(shape_),
        start_(node_for({})) {}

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

  bool ends_in_two_branches(const Block& block) const {
    if (block.instructions.back().control != isa::Control::conditional_branch) return false;
    const auto next =
        disassembler_.disassemble(program_.kernel().object->code_at(block.end_pc - program_.base()));
    Instruction instruction;
    return next && decode_line(*next, shape_, instruction) && instruction.control == isa::Control::branch;
  }

  Transition analyse(State state, const Block& block) {
    // LLVM counts both branches at the end of a block, even on the path that leaves by the first.
    if (state.second_branch != 0 && state.second_branch != block.pc) state.window.stall_for_branch();
    state.second_branch = ends_in_two_branches(block) ? block.end_pc : 0;
    std::vector<Hazard> found;
    for (const Instruction& instruction : block.instructions) {
      for (auto& hazard : std::array{pairs_.step(state.window, instruction),
                                     step_late_readers(state.late_readers, instruction, shape_),
                                     step_scalar_writes(state.scalar_writes, instruction, shape_),
                                     step_memory_sources(state.memory_sources, instruction, shape_),
                                     step_clauses(state.clauses, instruction, shape_)}) {
        if (hazard) found.push_back(std::move(*hazard));
      }
    }
    return {&block, node_for(std::move(state)), std::move(found)};
  }

  const Program& program_;
  isa::KernelShape shape_;
  isa::Disassembler disassembler_;
  PairChecker pairs_;
  std::mutex mutex_;
  std::map<State, Node> nodes_;
  std::map<std::pair<const Node*, const Block*>, Transition> transitions_;
  const Node* start_;
};

HazardRules::HazardRules(const Program& program) : memo_(std::make_unique<Memo>(program)) {}
HazardRules::~HazardRules() = default;

std::span<const Hazard> HazardRules::enter(HazardHistory& history, const Block& block) {
  const Transition& transition = memo_->transition(history.node_, block);
  history.node_ = transition.next;
  return transition.found;
}

}  // namespace gfxsim
