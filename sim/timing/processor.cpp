#include "sim/timing/processor.h"

#include <utility>

#include "sim/timing/loops.h"
#include "sim/timing/memory_path.h"
#include "sim/timing/processor_state.h"

namespace gfxsim::timing {
namespace {

constexpr std::size_t kMostEvents = 300'000;
constexpr u32 kFetchBytes = 64;
/// A wave goes on after an LDS instruction unless the LDS is further behind than this.
constexpr f64 kLdsQueueCycles = 64;
/// The index into `Run::dropped` that drops nothing.
constexpr std::size_t kWhole = 2;

template <bool Detailed>
class Processor {
 public:
  Processor(const Recording& recording, const WorkgroupTrace& workgroup, const Device& device,
            const Surroundings& surroundings, std::size_t length)
      : recording_(recording),
        workgroup_(workgroup),
        device_(device),
        surroundings_(surroundings),
        length_(length),
        waves_(workgroup.waves.size() * surroundings.resident),
        groups_(surroundings.resident),
        paths_{MemoryPath(device, surroundings, result_.busy),
               MemoryPath(device, surroundings, result_.busy)},
        fetched_(surroundings.cold ? recording.operations.size() : 0, kNever) {
    result_.first_issue.assign(recording.accesses, 0);
    if (Detailed) result_.operations.resize(recording.operations.size());
    for (std::size_t slot = 0; slot < waves_.size(); ++slot)
      simds_[slot % kSimds].waves.push_back(&waves_[slot]);
  }

  Replay run() {
    for (std::size_t group = 0; group < groups_.size(); ++group) launch(group, 0);
    while (!drained_) {
      SimdState& simd = *std::ranges::min_element(simds_, {}, &SimdState::next);
      if (simd.next == kNever) break;
      run_ahead(simd);
    }
    result_.timeline_cycles = result_.cycles;
    if (drained_)
      result_.cycles *= static_cast<f64>(issued_by_one_ * groups_.size()) / static_cast<f64>(issued_);
    return std::move(result_);
  }

 private:
  /// Issues until it comes to an instruction that other SIMDs must catch up with first.
  void run_ahead(SimdState& simd) {
    simd.next = kNever;
    f64 horizon = std::ranges::min_element(simds_, {}, &SimdState::next)->next;
    while (simd.runnable != 0 && !drained_) {
      WaveState* chosen = nullptr;
      f64 time = kNever;
      for (WaveState* wave : simd.waves) {
        if (wave->ready > time || wave->ready == kNever) continue;
        const f64 earliest = std::max(wave->ready, simd.free_for(wave->operation->kind));
        if (earliest < time || (earliest == time && wave->rank < chosen->rank))
          std::tie(chosen, time) = std::pair(wave, earliest);
      }
      const Kind kind = chosen->operation->kind;
      // Another SIMD may also wake a wave of this one.
      if (time > horizon && (kind >= Kind::barrier || simd.runnable != simd.waves.size())) {
        simd.next = time;
        return;
      }
      issue(simd, *chosen, time);
      if (kind >= Kind::barrier && kind <= Kind::end) {
        simd.next = kNever;
        horizon = std::ranges::min_element(simds_, {}, &SimdState::next)->next;
      }
    }
  }

  u32 index_of(const WaveState& wave) const {
    return static_cast<u32>(wave.operation - recording_.operations.data());
  }
  std::size_t group_of(const WaveState& wave) const { return wave.slot / workgroup_.waves.size(); }
  std::span<WaveState> members(std::size_t group) {
    return std::span(waves_).subspan(group * workgroup_.waves.size(), workgroup_.waves.size());
  }
  u16 unit_of(const WaveState& wave) const {
    return static_cast<u16>(wave.slot % kSimds * device_.units_per_processor / kSimds);
  }

  void log(const WaveState& wave, u16 track, std::variant<Cause, Resource> what, f64 start, f64 end) {
    if (Detailed && result_.timeline.size() < kMostEvents)
      result_.timeline.push_back({start, end, index_of(wave), track, what});
  }

  void hold(WaveState& wave, f64 until, Cause cause) {
    if (until <= wave.ready) return;
    result_.causes[static_cast<std::size_t>(cause)] += until - wave.ready;
    if constexpr (Detailed) {
      result_.operations[index_of(wave)].causes[static_cast<std::size_t>(cause)] += until - wave.ready;
      log(wave, wave.slot, cause, wave.ready, until);
    }
    wave.ready = until;
  }

  void use(const WaveState& wave, Resource resource, f64 start, f64 cycles) {
    const bool in_simd = resource != Resource::lds;
    result_.busy[static_cast<std::size_t>(resource)] +=
        cycles / (in_simd ? kSimds : device_.units_per_processor);
    log(wave, in_simd ? wave.slot % kSimds : unit_of(wave), resource, start, start + cycles);
  }

  void wake(WaveState& wave) {
    SimdState& simd = simds_[wave.slot % kSimds];
    ++simd.runnable;
    simd.next = std::min(simd.next, wave.ready);
  }

  void launch(std::size_t group, f64 time) {
    if (launched_ == groups_.size() * (surroundings_.refills ? 2 : 1)) {
      drained_ = surroundings_.refills;
      return;
    }
    groups_[group] = {.live = low_word(workgroup_.waves.size())};
    for (std::size_t index = 0; index < workgroup_.waves.size(); ++index) {
      WaveState& wave = members(group)[index];
      wave = {.ready = time + device_.workgroup_start_cycles,
              .rank = u64{3} << 32 | (launched_ * workgroup_.waves.size() + index),
              .trace = &workgroup_.waves[index],
              .slot = static_cast<u16>(&wave - waves_.data())};
      enter_block(wave);
      prepare(wave);
      wake(wave);
    }
    ++launched_;
  }

  void enter_block(WaveState& wave) const {
    const auto operations = recording_.operations_of(wave.trace->runs[wave.run].blocks[wave.block]);
    wave.operation = operations.data();
    wave.block_end = operations.data() + operations.size();
  }

  void advance(WaveState& wave) {
    const Operation& last = *wave.operation;
    if (wave.operation + 1 != wave.block_end) {
      ++wave.operation;
    } else {
      const Run& run = wave.trace->runs[wave.run];
      if (++wave.block == run.blocks.size()) {
        wave.block = 0;
        if (++wave.repeat == run.repeats - (length_ == kWhole ? 0 : run.dropped[length_])) {
          wave.repeat = 0;
          ++wave.run;
        }
      }
      const u32 next = wave.trace->runs[wave.run].blocks[wave.block];
      if (last.kind == Kind::branch) {
        const bool taken = recording_.operations_of(next).front().pc != last.pc + last.size;
        hold(wave, wave.ready + (taken ? device_.branch_cycles - device_.issue_cycles : device_.issue_cycles),
             Cause::branch);
      }
      enter_block(wave);
    }
    prepare(wave);
  }

  /// Holds the wave for whatever its next instruction needs of the wave itself.
  void prepare(WaveState& wave) {
    const Operation& operation = *wave.operation;
    if (!fetched_.empty() && operation.pc % kFetchBytes + operation.size >= kFetchBytes) {
      f64& fetched = fetched_[index_of(wave)];
      fetched = std::min(fetched, wave.ready + device_.fetch_cycles);
      hold(wave, fetched, Cause::branch);
    }
    f64 operands = 0;
    for (const u16 source : operation.sources) operands = std::max(operands, wave.register_ready[source]);
    hold(wave, operands, Cause::dependency);
    for_each_bit(operation.raises, [&](u32 counter) {
      const Outstanding& outstanding = wave.counters[counter];
      hold(wave, outstanding.time_for(recording_.counter_limits[counter] - 1), outstanding.cause());
    });
  }

  void compute(SimdState& simd, WaveState& wave, f64 time) {
    const Operation& operation = *wave.operation;
    const bool is_matrix = operation.kind == Kind::matrix;
    const f64 cycles = pipe_cycles(operation, device_);
    simd.vector_free = time + (is_matrix ? operation.vector_cycles : cycles);
    if (is_matrix) simd.matrix_free = time + cycles;
    if (is_matrix && operation.vector_cycles == operation.amount) simd.exclusive_until = simd.matrix_free;
    use(wave, is_matrix ? Resource::matrix : Resource::vector, time, cycles);
    std::fill_n(&wave.register_ready[operation.result], operation.results,
                time + cycles + device_.vector_latency_cycles);
  }

  f64 use_lds(const WaveState& wave, f64 time, f64 cycles) {
    f64& free = lds_free_[unit_of(wave)];
    const f64 start = std::max(free, time);
    use(wave, Resource::lds, start, cycles);
    return free = start + cycles;
  }

  void access_memory(WaveState& wave, f64 time) {
    const Operation& operation = *wave.operation;
    const Access& access = wave.trace->accesses[operation.access];
    if (result_.first_issue[operation.access] == 0) result_.first_issue[operation.access] = time;
    if (Detailed) result_.operations[index_of(wave)].conflicts += access.conflict_cycles;
    f64 done = 0;
    Cause cause = Cause::memory_wait;
    if (operation.kind == Kind::scalar_memory) {
      const Service& service =
          access.buffer == kNoBuffer ? surroundings_.scratch : surroundings_.buffers[access.buffer];
      done = time + std::lerp(device_.scalar_latency_cycles, service.scalar_latency, access.misses);
      cause = Cause::scalar_wait;
    } else if (operation.kind == Kind::lds) {
      constexpr f64 kPermuteCycles = 2;
      const f64 cycles = std::max<f64>(access.lds_cycles, kPermuteCycles);
      const f64 served = use_lds(wave, time, cycles);
      done = served + device_.lds_latency_cycles;
      cause = Cause::lds_wait;
      hold(wave, std::max(served - cycles - kLdsQueueCycles, time + cycles - access.conflict_cycles),
           Cause::lds_queue);
    } else {
      const MemoryPath::Times times =
          paths_[unit_of(wave)].request(operation.kind, access, recording_.lanes, time);
      log(wave, unit_of(wave), Resource::l1, times.started, times.addressed);
      if (access.lds_cycles != 0) use_lds(wave, time, access.lds_cycles);
      done = times.done;
      constexpr f64 kWidestSegments = 16;
      hold(wave,
           times.accepted + device_.memory_issue_cycles * std::min(access.segments / kWidestSegments, 1.0),
           Cause::memory_queue);
    }
    for_each_bit(operation.raises, [&](u32 counter) { wave.counters[counter].add(done, cause); });
  }

  void release_if_complete(std::size_t index) {
    GroupState& group = groups_[index];
    if (group.arrived == 0 || group.arrived < group.live) return;
    group.arrived = 0;
    ++group.phase;
    group.released = group.latest_arrival + device_.barrier_cycles;
    for (WaveState& wave : members(index)) {
      if (!wave.parked_since || wave.signals > group.phase) continue;
      wave.ready = *std::exchange(wave.parked_since, std::nullopt);
      hold(wave, group.released, Cause::barrier);
      advance(wave);
      wake(wave);
    }
  }

  /// Returns whether the wave goes on.
  bool synchronise(SimdState& simd, WaveState& wave, f64 time) {
    const Kind kind = wave.operation->kind;
    GroupState& group = groups_[group_of(wave)];
    if (kind == Kind::end) {
      for (const Outstanding& counter : wave.counters) hold(wave, counter.time_for(0), counter.cause());
      group.finished = std::max(group.finished, std::exchange(wave.ready, kNever));
      result_.cycles = std::max(result_.cycles, group.finished);
      --simd.runnable;
      --group.live;
      group.issued += wave.issued;
      release_if_complete(group_of(wave));
      if (group.live != 0) return false;
      issued_by_one_ = group.issued;
      launch(group_of(wave), group.finished);
      return false;
    }
    if (kind != Kind::barrier_wait) {
      wave.signals = group.phase + 1;
      ++group.arrived;
      group.latest_arrival = std::max(group.latest_arrival, time);
      release_if_complete(group_of(wave));
    }
    if (kind == Kind::barrier_signal) return true;
    if (wave.signals <= group.phase) {
      hold(wave, group.released, Cause::barrier);
      return true;
    }
    wave.parked_since = std::exchange(wave.ready, kNever);
    --simd.runnable;
    return false;
  }

  void issue(SimdState& simd, WaveState& wave, f64 time) {
    const Operation& operation = *wave.operation;
    const Kind kind = operation.kind;
    ++wave.issued;
    ++issued_;
    if (Detailed) ++result_.operations[index_of(wave)].executions;
    if (time > wave.ready) hold(wave, time, simd.blame(kind, wave.ready));
    const f64 slots = kind == Kind::hint ? 0 : operation.issue_slots * device_.issue_cycles;
    if (kind == Kind::pause) {
      hold(wave, time + slots + operation.amount, Cause::pause);
    } else {
      hold(wave, time + slots, Cause::issuing);
    }
    if (kind >= Kind::scalar_memory) {
      access_memory(wave, time);
    } else if (kind >= Kind::barrier) {
      if (!synchronise(simd, wave, time)) return;
    } else if (kind >= Kind::simple_vector) {
      compute(simd, wave, time);
    } else if (kind == Kind::scalar) {
      simd.scalar_free = wave.ready;
    } else if (kind == Kind::wait) {
      for (u32 counter = 0; counter < isa::kCounters; ++counter)
        hold(wave, wave.counters[counter].time_for(operation.waits[counter]), wave.counters[counter].cause());
    } else if (kind == Kind::priority) {
      wave.rank = join_words(low_word(wave.rank), 3 - operation.amount);
    }
    advance(wave);
  }

  const Recording& recording_;
  const WorkgroupTrace& workgroup_;
  const Device& device_;
  const Surroundings& surroundings_;
  std::size_t length_;  // an index into `Run::dropped`
  Replay result_;
  std::vector<WaveState> waves_;
  std::vector<GroupState> groups_;
  std::array<SimdState, kSimds> simds_;
  std::array<MemoryPath, 2> paths_;  // by compute unit
  std::array<f64, 2> lds_free_{};
  std::vector<f64> fetched_;  // by operation, for those that end a line of code
  u64 launched_ = 0;
  u64 issued_ = 0;
  u64 issued_by_one_ = 0;  // whole workgroup
  bool drained_ = false;
};

/// How many times the difference between the two short replays is missing from the longer.
f64 extrapolation_factor(const Recording& recording, const WorkgroupTrace& workgroup) {
  std::array<f64, 2> dropped{};
  for (const WaveTrace& wave : workgroup.waves) {
    for (const Run& run : wave.runs) {
      for (std::size_t length = 0; length < 2 && run.dropped[0] != 0; ++length)
        dropped[length] += static_cast<f64>(run.dropped[length] * instructions_in(recording, run));
    }
  }
  return dropped[1] == 0 ? 0 : dropped[1] / (dropped[0] - dropped[1]);
}

}  // namespace

Replay replay(const Recording& recording, const WorkgroupTrace& workgroup, const Device& device,
              const Surroundings& surroundings, const ReplayOptions& options) {
  const auto run = [&](std::size_t length) {
    return options.detailed ? Processor<true>(recording, workgroup, device, surroundings, length).run()
                            : Processor<false>(recording, workgroup, device, surroundings, length).run();
  };
  const f64 factor = options.whole ? 0 : extrapolation_factor(recording, workgroup);
  if (factor == 0) return run(kWhole);
  const Replay shorter = run(0);
  Replay result = run(1);
  const auto extend = [&](f64& value, f64 earlier) { value += std::max(value - earlier, 0.0) * factor; };
  const auto extend_all = [&](auto& values, const auto& earlier) {
    for (std::size_t index = 0; index < values.size(); ++index) extend(values[index], earlier[index]);
  };
  extend(result.cycles, shorter.cycles);
  extend_all(result.causes, shorter.causes);
  extend_all(result.busy, shorter.busy);
  extend_all(result.first_issue, shorter.first_issue);
  for (std::size_t index = 0; index < result.operations.size(); ++index) {
    extend(result.operations[index].executions, shorter.operations[index].executions);
    extend(result.operations[index].conflicts, shorter.operations[index].conflicts);
    extend_all(result.operations[index].causes, shorter.operations[index].causes);
  }
  return result;
}

}  // namespace gfxsim::timing
