// What is in flight can differ on every path, so paths are merged: each load keeps the counts that matter.
#include <fmt/format.h>

#include "sim/check/in_flight.h"
#include "sim/check/lint/path_checks.h"

namespace gfxsim::lint {
namespace {

using check::kQueues;
using isa::Instruction;
namespace trait = isa::trait;

const check::Rule kStoreAtBarrier("store-at-barrier", FindingKind::wait);

constexpr u8 kComplete = 0xff;
/// In place of a queue: a store that was in flight at the last barrier, whatever was waited for since.
constexpr u8 kPastBarrier = kQueues.size();
constexpr std::size_t kMostPending = 512;
/// Counts settle in a pass or two for each level of loops.
constexpr u32 kMostPasses = 16;

struct Pending {
  const Instruction* instruction = nullptr;
  u8 queue = 0;
  // How many of its queue have followed it: at least on any path, at least on a path that is certain to be
  // taken, and at most on any path.
  u8 possibly = 0;
  u8 certainly = 0;
  u8 always = 0;
  bool has_other_lanes = false;  // EXEC may since have changed to lanes that it does not write
  // For the finding alone.
  const Instruction* passed = nullptr;  // the last wait that was too weak for it, or the barrier
  u8 later_there = 0;

  auto key() const { return std::pair(instruction->pc, queue); }
  std::array<u8*, 3> counts() { return {&possibly, &certainly, &always}; }
  bool operator==(const Pending& other) const {
    const auto facts = [](const Pending& each) {
      return std::tuple(each.key(), each.possibly, each.certainly, each.always, each.has_other_lanes);
    };
    return facts(*this) == facts(other);
  }
};

struct Flight {
  std::vector<Pending> pending;                  // between nodes, in the order of their keys
  std::array<u64, kQueues.size()> last_waits{};  // their addresses, which tell causes apart
};

struct Clash {
  const Instruction* user;
  Pending load;
  std::optional<u32> id;  // none for a store at a barrier
  bool is_read;
  bool is_certain;
  u64 cause;
};

u32 first_id(const isa::Use& use) { return (use.vector ? check::kFirstVector : 0) + use.first; }
u32 end_id(const isa::Use& use) { return std::min(first_id(use) + use.count, check::kRegisterIds); }

bool is_lds_store(const Instruction& instruction) {
  return instruction.is(trait::kLds) && instruction.direction == isa::Direction::store;
}

/// Takes what is in flight through one node.
class FlightStep {
 public:
  FlightStep(Flight& flight, const isa::Target& target, std::vector<Clash>& clashes)
      : flight_(flight), pending_(flight.pending), target_(target), clashes_(clashes) {
    list_busy();
  }

  void run(const Instruction& next) {
    if (is_busy(next.reads) || is_busy(next.writes)) check_registers(next);
    if (next.is(trait::kLds) && next.direction == isa::Direction::load) check_stores(next);
    if (next.is(trait::kWait)) wait(next);
    if (next.completion != isa::Completion::at_once) issue(next);
    if (next.control == isa::Control::barrier || next.control == isa::Control::barrier_signal) signal(next);
    // Passing a barrier also completes the signal that wrote SCC.
    if (next.control == isa::Control::barrier_wait)
      drop([](const Pending& each) { return each.instruction->control == isa::Control::barrier_signal; });
    if (next.exec_change == isa::ExecChange::none) return;
    for (Pending& each : pending_) each.has_other_lanes = next.exec_change != isa::ExecChange::widens;
  }

 private:
  void mark_busy(const Instruction& load) {
    for (const isa::Use& use : load.writes) {
      for (u32 id = first_id(use); id < end_id(use); ++id) check::assign(busy_, id, true);
    }
  }

  void list_busy() {
    busy_ = {};
    for (const Pending& each : pending_) mark_busy(*each.instruction);
  }

  bool is_busy(const std::vector<isa::Use>& uses) const {
    for (const isa::Use& use : uses) {
      for (u32 id = first_id(use); id < end_id(use); ++id) {
        if (check::contains(busy_, id)) return true;
      }
    }
    return false;
  }

  template <class Predicate>
  void drop(Predicate is_done) {
    if (std::erase_if(pending_, is_done) != 0) list_busy();
  }

  void drop_complete() {
    drop([](const Pending& each) { return each.possibly == kComplete; });
  }

  void retire(u32 queue, u8 count) {
    for (Pending& each : pending_) {
      if (each.queue != queue) continue;
      for (u8* later : each.counts()) *later = *later >= count ? kComplete : *later;
    }
  }

  static std::optional<u32> first_shared(const std::vector<isa::Use>& uses, const Instruction& load) {
    for (const isa::Use& use : uses) {
      for (const isa::Use& loaded : load.writes) {
        if (use.index_width == 0 && use.overlaps(loaded) && (use.bits & loaded.bits) != 0)
          return std::max(first_id(use), first_id(loaded));
      }
    }
    return std::nullopt;
  }

  std::optional<Clash> clash_of(const Instruction& next, const Pending& load) const {
    const std::optional<u32> read = first_shared(next.reads, *load.instruction);
    const std::optional<u32> id = read ? read : first_shared(next.writes, *load.instruction);
    if (!id) return std::nullopt;
    const bool is_vector = *id >= check::kFirstVector;
    if (!read && is_vector && check::lands_later(check::queues_of(next, target_), load.queue, target_))
      return std::nullopt;
    const bool may_miss = is_vector && load.has_other_lanes && !read && !check::uses_other_lanes(next);
    return Clash{&next,
                 load,
                 id,
                 read.has_value(),
                 load.certainly != kComplete && !may_miss,
                 flight_.last_waits[load.queue] * kQueues.size() + load.queue};
  }

  void check_registers(const Instruction& next) {
    for (u32 queue = 0; queue < kQueues.size(); ++queue) {
      std::optional<Clash> worst;
      const auto rank = [](const Clash& clash) {
        return std::pair(!clash.is_certain, clash.is_certain ? clash.load.certainly : clash.load.possibly);
      };
      for (const Pending& load : pending_) {
        const std::optional<Clash> clash = load.queue == queue ? clash_of(next, load) : std::nullopt;
        if (clash && (!worst || rank(*clash) < rank(*worst))) worst = clash;
      }
      if (!worst) continue;
      clashes_.push_back(*worst);
      // Go on as if it had waited, but let no doubtful path hide a certain one.
      if (worst->is_certain) retire(queue, worst->load.certainly);
      for (Pending& each : pending_) {
        if (each.queue == queue && each.possibly >= worst->load.possibly) each.possibly = each.certainly;
      }
      drop_complete();
    }
  }

  void check_stores(const Instruction& load) {
    for (const Pending& store : pending_) {
      if (store.queue == kPastBarrier)
        clashes_.push_back(
            {&load, store, std::nullopt, true, store.certainly != kComplete, store.passed->pc});
    }
    drop([](const Pending& each) { return each.queue == kPastBarrier; });
  }

  void wait(const Instruction& next) {
    for (u32 queue = 0; queue < kQueues.size(); ++queue) {
      const u8 count = next.waits[static_cast<u32>(kQueues[queue].counter)];
      if (count == isa::kNoWait) continue;
      flight_.last_waits[queue] = next.pc;
      if (count == 0 || check::is_ordered(queue)) retire(queue, count);
      for (Pending& each : pending_) {
        if (each.queue != queue) continue;
        each.passed = &next;
        each.later_there = each.certainly != kComplete ? each.certainly : each.possibly;
      }
    }
    drop_complete();
  }

  void issue(const Instruction& next) {
    const bool is_store = is_lds_store(next);
    for (const u8 queue : check::queues_of(next, target_)) {
      const u32 limit = check::queue_limit(queue, target_);
      for (Pending& each : pending_) {
        if (each.queue != queue) continue;
        // The youngest store stands for those before it.
        if (each.instruction->pc == next.pc || (is_store && is_lds_store(*each.instruction)))
          each.possibly = kComplete;
        for (u8* later : each.counts()) {
          if (*later != kComplete && check::is_ordered(queue))
            *later = *later + 1U >= limit ? kComplete : *later + 1;
        }
      }
      drop_complete();
      if ((next.writes.empty() && !is_store) || pending_.size() >= kMostPending) continue;
      pending_.push_back({&next, queue});
      mark_busy(next);
    }
  }

  void signal(const Instruction& barrier) {
    if (barrier.barrier != isa::kWorkgroupBarrier || target_.has(isa::Feature::ordered_lds_stores)) return;
    drop([](const Pending& each) { return each.queue == kPastBarrier; });
    for (std::size_t index = 0, count = pending_.size(); index < count; ++index) {
      Pending store = pending_[index];
      if (!is_lds_store(*store.instruction)) continue;
      store.queue = kPastBarrier;
      store.passed = &barrier;
      store.later_there = store.possibly;
      pending_.push_back(store);
    }
  }

  Flight& flight_;
  std::vector<Pending>& pending_;
  const isa::Target& target_;
  std::vector<Clash>& clashes_;
  check::RegisterBits busy_{};
};

/// A flight along an edge into a node.
struct Arrival {
  const Flight* flight;
  Edge edge;
};

Flight merge(std::span<const Arrival> arrivals, bool is_root) {
  // Code that is skipped because no lane needs it might as well have run, so that way adds no doubt.
  const bool has_active =
      std::ranges::any_of(arrivals, [](const Arrival& each) { return !each.edge.is_idle; });
  const bool may_all_be_dead =
      std::ranges::all_of(arrivals, [](const Arrival& each) { return each.edge.may_be_dead; });
  struct Vote {
    Pending pending;
    bool counts;
  };
  std::vector<Vote> votes;
  std::size_t voters = is_root ? 1 : 0;
  Flight merged;
  for (const auto& [flight, edge] : arrivals) {
    const bool counts = !edge.is_idle || !has_active;
    if (counts && voters++ == 0) merged.last_waits = flight->last_waits;
    for (Pending pending : flight->pending) {
      if (may_all_be_dead) pending.always = kComplete;
      if (edge.is_chosen && pending.queue != kPastBarrier) pending.certainly = pending.always;
      if (edge.may_be_dead) pending.certainly = kComplete;
      if (!counts) pending.always = 0;
      votes.push_back({pending, counts});
    }
  }
  if (arrivals.size() > 1) std::ranges::sort(votes, {}, [](const Vote& vote) { return vote.pending.key(); });
  for (auto vote = votes.begin(); vote != votes.end() && merged.pending.size() < kMostPending;) {
    Pending all = vote->pending;
    std::size_t count = 0;
    for (; vote != votes.end() && vote->pending.key() == all.key(); ++vote) {
      const Pending& one = vote->pending;
      count += vote->counts ? 1 : 0;
      if (one.certainly < all.certainly)
        std::tie(all.passed, all.later_there) = std::tie(one.passed, one.later_there);
      all.possibly = std::min(all.possibly, one.possibly);
      all.certainly = std::min(all.certainly, one.certainly);
      all.always = std::max(all.always, one.always);
      all.has_other_lanes |= one.has_other_lanes;
    }
    if (count < voters) all.always = kComplete;
    merged.pending.push_back(all);
  }
  return merged;
}

/// By node, once the flights have settled.
std::vector<std::vector<Clash>> find_clashes(const FlowGraph& graph) {
  const std::size_t count = graph.nodes.size();
  std::vector<std::vector<std::pair<u32, Edge>>> incoming(count);
  for (u32 node = 0; node < count; ++node) {
    for (const Edge& edge : graph.nodes[node].edges) incoming[edge.to].emplace_back(node, edge);
  }
  std::vector<std::optional<Flight>> exits(count);
  std::vector<std::vector<Clash>> clashes(count);
  std::vector<bool> is_stale(count, true);
  for (u32 pass = 0; pass < kMostPasses; ++pass) {
    for (u32 node = 0; node < count; ++node) {
      if (!is_stale[node]) continue;
      is_stale[node] = false;
      std::vector<Arrival> arrivals;
      for (const auto& [from, edge] : incoming[node]) {
        if (const std::optional<Flight>& exit = exits[from]) arrivals.push_back({&*exit, edge});
      }
      Flight flight = merge(arrivals, graph.nodes[node].is_root);
      clashes[node].clear();
      FlightStep step(flight, *graph.listing.shape.target, clashes[node]);
      for (const Instruction& instruction : graph.instructions_of(graph.nodes[node])) step.run(instruction);
      std::ranges::sort(flight.pending, {}, &Pending::key);
      std::optional<Flight>& exit = exits[node];
      if (exit && exit->pending == flight.pending) continue;
      exit = std::move(flight);
      for (const Edge& edge : graph.nodes[node].edges) is_stale[edge.to] = true;
    }
  }
  return clashes;
}

void log_register(check::Log& log, const Clash& clash, const isa::KernelShape& shape, u32 id) {
  const Pending& load = clash.load;
  const u32 later = clash.is_certain ? load.certainly : load.possibly;
  const auto describe = [&] {
    return check::Sighting{
        .at = clash.user,
        .message = check::in_flight_message(id, clash.is_read, shape),
        .fix = check::wait_advice(load.queue, later, load.passed, load.later_there, *shape.target),
        .other = load.instruction,
        .other_role = "loaded by"};
  };
  log.add(check::kRegisterInFlight, clash.cause, describe,
          {.rank = load.passed != nullptr ? load.later_there : later});
}

void log_store(check::Log& log, const Clash& clash, const isa::Target& target) {
  const Pending& store = clash.load;
  log.add(kStoreAtBarrier, clash.cause, [&] {
    return check::Sighting{
        .at = store.passed,
        .message =
            fmt::format("a store to the LDS is still in flight at this barrier, so the {} that follows in "
                        "another wave may not see it",
                        clash.user->mnemonic),
        .fix =
            fmt::format("put `{}` before the barrier, unless no wave reads those bytes before the next one",
                        check::sufficient_wait(check::kLdsQueue, store.later_there, target)),
        .other = store.instruction,
        .other_role = "stored by"};
  });
}

/// Whether a branch chooses to run little but a barrier, which is how some waves get one behind the others.
bool staggers_waves(const FlowGraph& graph) {
  for (const Node& node : graph.nodes) {
    const auto has_barrier = [](const Instruction& each) { return each.barrier.has_value(); };
    if (node.ways_in == 1 && node.count <= 3 && std::ranges::any_of(graph.instructions_of(node), has_barrier))
      return true;
  }
  return false;
}

}  // namespace

void find_missing_waits(const FlowGraph& graph, PathLogs& logs) {
  const isa::KernelShape& shape = graph.listing.shape;
  std::vector<Clash> stores;
  for (const std::vector<Clash>& clashes : find_clashes(graph)) {
    for (const Clash& clash : clashes) {
      if (clash.id) {
        log_register(clash.is_certain ? logs.certain : logs.possible, clash, shape, *clash.id);
      } else {
        stores.push_back(clash);
      }
    }
  }
  // Addresses are not known here. Code that is scheduled by hand leaves stores to its other buffer in flight,
  // while a single such barrier in a compiler's code has lost its wait.
  const bool is_scheduled = !stores.empty() && (shape.is_hand_written || staggers_waves(graph) ||
                                                std::ranges::count(stores, stores.front().cause,
                                                                   &Clash::cause) != std::ssize(stores));
  for (const Clash& clash : stores)
    log_store(clash.is_certain && !is_scheduled ? logs.certain : logs.possible, clash, *shape.target);
}

}  // namespace gfxsim::lint
