#include "sim/check/clocks.h"

#include <fmt/format.h>

#include <algorithm>

namespace gfxsim::check {
namespace {

const Rule kSkippedBarrier("skipped-barrier", FindingKind::hang);
const Rule kEndedBeforeBarrier("ended-before-barrier", FindingKind::hang, Severity::note);

void learn(Clock& clock, const Clock& from) {
  clock.resize(std::max(clock.size(), from.size()));
  for (std::size_t wave = 0; wave < from.size(); ++wave) {
    Progress known = clock[wave];
    for (u32 index = 0; index < Progress::kCounts; ++index)
      known.counts[index] = std::max(known.counts[index], from[wave].counts[index]);
    clock[wave] = known;
  }
}

i32 barrier_of(const isa::Wave& wave, const Op& op) {
  return op.instruction->barrier.value_or(static_cast<i32>(wave.sgpr[isa::slot::kM0] & 31));
}

}  // namespace

Clocks::Clocks(u32 waves, Log& log) : log_(log), waves_(waves, {Clock(waves)}) {}

/// The engine counts the signals, so a phase is over once it has none.
Clocks::Meeting& Clocks::meeting(const isa::Wave& wave, i32 barrier) {
  Meeting& meeting = meetings_[barrier];
  if (meeting.is_open && wave.barriers->state(barrier).signalled == 0) {
    meeting.completed = meeting.arriving;
    meeting.is_open = false;
  }
  return meeting;
}

i32 Clocks::signal(const isa::Wave& wave, const Op& op) {
  WaveState& state = waves_[wave.index];
  const i32 barrier = barrier_of(wave, op);
  Meeting& met = meeting(wave, barrier);
  learn(met.arriving, state.clock);
  are_staggered_ |=
      met.is_open && met.signalled != nullptr && met.signalled->instruction->pc != op.instruction->pc;
  met.signalled = &op;
  met.is_open = true;
  // Other workgroups may begin a cluster barrier's next phase unseen.
  if (barrier == isa::kClusterBarrier) met.completed = met.arriving;
  // Hardware counts signals, not waves, so a second one stands in for a wave that has not arrived.
  if (barrier == isa::kWorkgroupBarrier && state.signalled != state.passed &&
      state.signalled->instruction->barrier == isa::kWorkgroupBarrier) {
    log_.add(kMissingBarrier, state.signalled->instruction->pc, [&] {
      return Sighting{op.instruction,
                      wave.index,
                      std::nullopt,
                      "the wave signals the barrier again without having waited for it, so the barrier can "
                      "complete before every wave has arrived",
                      "put `s_barrier_wait -1` between the two signals",
                      state.signalled->instruction,
                      "it last signalled at"};
    });
  }
  state.signalled = &op;
  if (barrier == isa::kWorkgroupBarrier) ++state.signals;
  return barrier;
}

void Clocks::join(const isa::Wave& wave, const Op& op) { waves_[wave.index].joined = barrier_of(wave, op); }

void Clocks::pass(const isa::Wave& wave, i32 barrier) {
  WaveState& state = waves_[wave.index];
  learn(state.clock, meeting(wave, barrier >= 0 ? state.joined : barrier).completed);
  state.passed = state.signalled;
  state.has_worked = false;
  if (ended_ != 0 && barrier == isa::kWorkgroupBarrier && state.passed != nullptr) report_absent(wave.index);
}

/// Hardware lets the others through once a wave has ended. That is fine for one with nothing to do.
void Clocks::report_absent(u32 wave) {
  const WaveState& waiter = waves_[wave];
  for (u32 index = 0; index < waves_.size(); ++index) {
    const WaveState& absent = waves_[index];
    if (absent.ended == nullptr || absent.signals + 1 != waiter.signals) continue;
    const isa::Instruction* barrier = waiter.passed->instruction;
    log_.add(absent.has_worked ? kSkippedBarrier : kEndedBeforeBarrier, barrier->pc, [&] {
      return Sighting{
          barrier,
          wave,
          std::nullopt,
          fmt::format("wave {} never reaches this barrier: it {}, and only its end lets the others go on",
                      index, absent.has_worked ? "works on without it" : "ends with nothing to do"),
          absent.has_worked ? "have every wave reach the barrier, as often as the others do" : "",
          absent.ended->instruction,
          "it ends at"};
    });
    return;
  }
}

void Clocks::end(const isa::Wave& wave, const Op& op) {
  waves_[wave.index].ended = &op;
  ++ended_;
  Progress& progress = own(wave.index);
  for (u32 queue = 0; queue < kQueues.size(); ++queue) progress.retired(queue) = progress.issued(queue);
  Meeting& met = meeting(wave, isa::kWorkgroupBarrier);
  learn(met.arriving, of(wave.index));
  // The engine takes back an ended wave's signal. If that was the only one, the phase is not over for all
  // that.
  const auto has_signalled = [&](const WaveState& other) {
    return other.ended == nullptr && other.signals >= waves_[wave.index].signals;
  };
  if (std::ranges::none_of(waves_, has_signalled)) met.is_open = false;
}

void Clocks::release(u32 wave, u64 address, u32 queue) {
  Clock& flag = flags_[address];
  learn(flag, of(wave));
  for (const u32 ordered : {kLdsQueue, queue}) flag[wave].retired(ordered) = flag[wave].issued(ordered);
}

void Clocks::acquire(u32 wave, u64 address) {
  if (const auto flag = flags_.find(address); flag != flags_.end()) learn(of(wave), flag->second);
}

}  // namespace gfxsim::check
