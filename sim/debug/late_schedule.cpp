// An instruction still runs when it is issued, so that it faults and is checked there. Its effect on
// registers and LDS is then undone, and redone when a wait forces it. What reads LDS runs again at that time,
// so that it sees what other waves have written meanwhile. Global memory is read and written at issue, since
// hardware keeps a wave's accesses to one address in order.
#include "sim/debug/late_schedule.h"

#include <algorithm>
#include <deque>
#include <unordered_map>

#include "isa_models/counters.h"

namespace gfxsim::debug {
namespace {

using isa::Completion;
using isa::Counter;
using isa::Instruction;
using isa::RegisterRange;
using isa::Stream;
using isa::Wave;

/// Nothing stays in flight for ever: a wave may spin on LDS that another wrote and did not wait for.
constexpr u64 kLongestFlight = 1 << 20;
/// LDS reads land before the loads to LDS that they should have waited for.
constexpr std::array kLandingOrder = {Counter::lds,   Counter::scalar,       Counter::load,
                                      Counter::store, Counter::asynchronous, Counter::tensor};

using Words = std::vector<u32>;

Words copy_of(Wave& wave, std::span<const isa::Use> ranges) {
  Words words;
  for (const RegisterRange& range : ranges) {
    const std::span<u32> own = words_of(wave, range);
    words.insert(words.end(), own.begin(), own.end());
  }
  return words;
}

/// Of a vector register, only these bits of these lanes.
void put(Wave& wave, std::span<const isa::Use> ranges, const Words& words, u64 lanes = ~u64{0},
         u32 bits = ~0U) {
  const u32* next = words.data();
  for (const RegisterRange& range : ranges) {
    u32 index = 0;
    for (u32& word : words_of(wave, range)) {
      const u32 mask = !range.vector ? ~0U : bit(lanes, index++ & (wave.lanes - 1)) ? bits : 0;
      word = (word & ~mask) | (*next++ & mask);
    }
  }
}

/// Pieces of LDS, with bytes for them.
struct LdsPatch {
  std::vector<std::span<std::byte>> places;
  std::vector<std::byte> bytes;

  void add(std::span<std::byte> place) {
    places.push_back(place);
    bytes.insert(bytes.end(), place.begin(), place.end());
  }
  /// The earliest is written last, so that it wins where pieces overlap.
  void write() const {
    auto end = bytes.end();
    for (auto place = places.rbegin(); place != places.rend(); ++place) {
      end -= std::ssize(*place);
      std::copy_n(end, place->size(), place->begin());
    }
  }
};

struct Plan {
  std::vector<isa::Raise> raises;
  bool runs_again = false;
  bool writes_all_lanes = false;
  u32 bits = ~0U;  // of each register
};

Plan plan_for(const Instruction& instruction, const isa::KernelShape& shape) {
  Plan plan{isa::raises_of(instruction, *shape.target)};
  const bool is_copy =
      instruction.completion == Completion::asynchronous || instruction.completion == Completion::tensor;
  plan.runs_again = instruction.completion == Completion::lds ||
                    (is_copy && instruction.direction == isa::Direction::store);
  plan.writes_all_lanes = instruction.is(isa::trait::kTransposes);
  if (!shape.d16_clears_other_half && instruction.writes.size() == 1) plan.bits = instruction.loaded_bits;
  return plan;
}

/// Whether its completion is announced at a barrier in LDS, where no counter shows it.
bool arrives_at_lds_barrier(const Wave& wave, const Instruction& instruction) {
  if (instruction.completion == Completion::asynchronous) return instruction.pipe == isa::Pipe::lds;
  const auto second_group = std::ranges::find(instruction.reads, 8U, &RegisterRange::count);
  return instruction.completion == Completion::tensor && second_group != instruction.reads.end() &&
         bit(wave.sgpr[second_group->first], 18);
}

struct Flight {
  const Instruction* instruction = nullptr;
  const Plan* plan = nullptr;
  u64 issued = 0;
  u64 exec = 0;
  Words sources;
  Words results;
  LdsPatch lds;
  std::size_t counters_left = 0;

  void run_again(Wave& wave) {
    const Words current_sources = copy_of(wave, instruction->reads);
    const Words current_results = copy_of(wave, instruction->writes);
    const u64 current_exec = wave.pair(isa::slot::kExec);
    isa::AccessListener* listener = std::exchange(wave.listener, nullptr);
    put(wave, instruction->reads, sources);
    wave.set_pair(isa::slot::kExec, exec);
    for (const isa::Step& step : instruction->steps) step.run(wave, step);
    results = copy_of(wave, instruction->writes);
    put(wave, instruction->writes, current_results);
    put(wave, instruction->reads, current_sources);
    wave.set_pair(isa::slot::kExec, current_exec);
    wave.listener = listener;
  }

  void land(Wave& wave) {
    if (plan->runs_again) run_again(wave);
    lds.write();
    const bool all = plan->writes_all_lanes && (exec & wave.all_lanes()) != 0;
    put(wave, instruction->writes, results, all ? ~u64{0} : exec, plan->bits);
  }
};

/// One wave's instructions in flight, by counter.
class Flights {
 public:
  void add(Wave& wave, const std::shared_ptr<Flight>& flight, std::span<const isa::Raise> raises,
           const isa::Target& target) {
    wave_ = &wave;
    for (const auto& [counter, stream] : raises) {
      Queue& queue = queues_[static_cast<u32>(counter)];
      queue.push_back({flight, stream});
      const u32 limit = isa::counter_limit(counter, target);
      if (queue.size() > limit) wait(counter, limit);
      if (queue.size() > std::size_t{limit} * isa::kStreams) retire(queue, queue.begin());
    }
  }

  void wait(Counter counter, u32 allowed) {
    Queue& queue = queues_[static_cast<u32>(counter)];
    std::array<u32, isa::kStreams> left{};
    for (const Entry& entry : queue) ++left[static_cast<u32>(entry.stream)];
    for (auto entry = queue.begin(); entry != queue.end();) {
      const bool done = entry->stream == Stream::unordered
                            ? allowed == 0
                            : left[static_cast<u32>(entry->stream)]-- > allowed;
      entry = done ? retire(queue, entry) : std::next(entry);
    }
  }

  /// Lands the LDS instructions, up to the last that `is_due`. They still count as outstanding.
  void land_lds(bool (*is_due)(const Instruction&)) {
    Queue& queue = queues_[static_cast<u32>(Counter::lds)];
    const auto last = std::find_if(queue.rbegin(), queue.rend(), [&](const Entry& entry) {
      return entry.flight && is_due(*entry.flight->instruction);
    });
    for (auto entry = queue.begin(); entry != last.base(); ++entry) {
      if (entry->flight && entry->flight->instruction->completion == Completion::lds)
        std::exchange(entry->flight, nullptr)->land(*wave_);
    }
  }

  void wait_for_all() {
    for (const Counter counter : kLandingOrder) wait(counter, 0);
  }

  void land_older_than(u64 time) {
    for (Queue& queue : queues_) {
      while (!queue.empty() && (!queue.front().flight || queue.front().flight->issued < time))
        retire(queue, queue.begin());
    }
  }

 private:
  struct Entry {
    std::shared_ptr<Flight> flight;  // null if it has taken effect already
    Stream stream;
  };
  using Queue = std::deque<Entry>;

  Queue::iterator retire(Queue& queue, const Queue::iterator& entry) {
    if (entry->flight && --entry->flight->counters_left == 0) entry->flight->land(*wave_);
    return queue.erase(entry);
  }

  Wave* wave_ = nullptr;
  std::array<Queue, isa::kCounters> queues_;
};

class LateWorkgroup final : public WorkgroupObserver {
 public:
  explicit LateWorkgroup(const Dispatch& dispatch)
      : shape_(dispatch.shape()), waves_(dispatch.waves_per_workgroup()) {}

  void before(Wave& wave, const Instruction& instruction) override {
    plan_ = nullptr;
    if (++clock_ % kLongestFlight == 0) {
      for (Flights& flights : waves_) flights.land_older_than(clock_ - kLongestFlight);
    }
    if (instruction.pipe == isa::Pipe::vector || instruction.pipe == isa::Pipe::matrix) return;
    const auto [known, is_new] = plans_.try_emplace(&instruction);
    if (is_new) known->second = plan_for(instruction, shape_);
    plan_ = &known->second;
    if (!plan_->raises.empty()) issue(wave, instruction);
  }

  void on_access(const Wave& wave, const isa::MemoryAccess& access) override {
    if (!flight_ || access.space != isa::Space::lds || access.direction == isa::Direction::load) return;
    for_each_bit(access.lanes, [&](u32 lane) {
      const u64 start = std::min<u64>(access.addresses[lane], wave.lds.size());
      old_lds_.add(wave.lds.subspan(start, std::min<u64>(access.bytes, wave.lds.size() - start)));
    });
  }

  void after(Wave& wave, const Instruction& instruction) override {
    if (plan_ == nullptr) return;
    Flights& flights = waves_[wave.index];
    if (flight_) undo(wave, instruction);
    flights.add(wave, std::exchange(flight_, nullptr), plan_->raises, *shape_.target);
    for (const Counter counter : kLandingOrder) {
      const u8 allowed = instruction.waits[static_cast<u32>(counter)];
      if (allowed != isa::kNoWait) flights.wait(counter, allowed);
    }
    if (wave.status == isa::WaveStatus::waiting && shape_.target->has(isa::Feature::ordered_lds_stores))
      flights.land_lds([](const Instruction& earlier) { return earlier.writes.empty(); });
    if (wave.status == isa::WaveStatus::ended) flights.wait_for_all();
  }

 private:
  void issue(Wave& wave, const Instruction& instruction) {
    Flights& flights = waves_[wave.index];
    const Completion completion = instruction.completion;
    if (arrives_at_lds_barrier(wave, instruction)) {
      flights.wait(plan_->raises.front().counter, 0);
      return;
    }
    // A flat access may reach LDS, in order with the wave's other accesses to it.
    if (instruction.is_flat()) flights.land_lds([](const Instruction& /*any*/) { return true; });
    if (completion == Completion::store || completion == Completion::flat_store) return;
    flight_ = std::make_shared<Flight>(Flight{&instruction, plan_, clock_, wave.pair(isa::slot::kExec)});
    flight_->counters_left = plan_->raises.size();
    if (plan_->runs_again) flight_->sources = copy_of(wave, instruction.reads);
    old_registers_ = copy_of(wave, instruction.writes);
  }

  void undo(Wave& wave, const Instruction& instruction) {
    if (!plan_->runs_again) {
      flight_->results = copy_of(wave, instruction.writes);
      for (const std::span<std::byte> place : old_lds_.places) flight_->lds.add(place);
    }
    put(wave, instruction.writes, old_registers_);
    old_lds_.write();
    old_lds_.places.clear();
    old_lds_.bytes.clear();
  }

  const isa::KernelShape& shape_;
  std::vector<Flights> waves_;
  std::unordered_map<const Instruction*, Plan> plans_;
  u64 clock_ = 0;

  // Of the instruction that is running.
  const Plan* plan_ = nullptr;
  std::shared_ptr<Flight> flight_;
  Words old_registers_;
  LdsPatch old_lds_;
};

class LateSchedule final : public Observer {
 public:
  void begin(const Dispatch& dispatch) override { dispatch_ = &dispatch; }
  std::unique_ptr<WorkgroupObserver> observe(const Dim3& /*workgroup*/) override {
    return std::make_unique<LateWorkgroup>(*dispatch_);
  }
  bool reverses_waves() const override { return true; }

 private:
  const Dispatch* dispatch_ = nullptr;
};

}  // namespace

std::unique_ptr<Observer> make_late_schedule() { return std::make_unique<LateSchedule>(); }

}  // namespace gfxsim::debug
