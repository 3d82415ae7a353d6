// Finds the stretches of a replay in which every wave goes round its loop at a steady rate, and skips them.
//
// A stretch ends when any wave enters or leaves a loop. Each wave has a rate of its own, since older waves
// starve younger ones, and so skips its own number of iterations. Nothing else of the processor's state
// changes, so the replay goes on from there as if it had run them.
#pragma once

#include <deque>

#include "sim/timing/demand.h"
#include "sim/timing/processor_state.h"

namespace gfxsim::timing {

class SteadyState {
 public:
  /// `demand` is that of the resident workgroups, and `weight` is as in `ReplayOptions`. If `exact`, only
  /// whole periods of a state that repeats are skipped.
  SteadyState(const Recording& recording, std::span<WaveState> waves, const Demand& demand, f64 weight,
              bool exact);

  /// A new stretch begins. `issued` counts the instructions that have been replayed.
  void restart(u64 issued);
  bool wants_sample(u64 issued) const { return issued >= next_sample_; }
  /// If the stretch has proved steady, this moves the waves to its end, and adds to the stalls and the
  /// skipped cycles of `result`. Every wave's stalls must have been counted up to `now`. Some level of memory
  /// has been busy ever since `backlog_since`.
  void sample(f64 now, u64 issued, f64 backlog_since, Replay& result);

 private:
  struct Sample {
    f64 time = 0;
    std::vector<Progress> waves;
    CauseCycles causes{};
    std::vector<OperationCycles> operations;
  };

  /// How one wave went through the samples.
  struct Pace {
    WaveState* wave = nullptr;
    u64 instructions = 0;  // of an iteration
    u64 barriers = 0;      // likewise
    bool measured = false;
    f64 rate = 0;    // in iterations a cycle
    f64 change = 0;  // of the rate, from the earlier samples to the later
    f64 period = 0;  // in cycles, if the times of its iterations repeat exactly
    f64 active = 0;  // the share of the time in which it did not wait for other waves
    u64 skipped = 0;
  };

  /// Waves that must skip together, in whole steps: those of a workgroup that meet at barriers, or one alone.
  struct Team {
    std::vector<Pace*> members;
    u64 barriers = 0;  // of a step
    f64 rate = 0;      // in steps a cycle
    u64 spare_steps = 0;

    u64 iterations_in_step(const Pace& pace) const { return barriers == 0 ? 1 : barriers / pace.barriers; }
  };

  Pace pace_of(WaveState& wave) const;
  std::vector<Team> form_teams(std::span<Pace> paces) const;
  f64 plan_skip(std::span<Pace> paces) const;
  bool rates_hold(std::span<const Pace> paces, f64 cycles, f64 share, u64 replayed) const;
  std::optional<f64> cycles_to_skip(std::span<const Pace> paces, bool has_backlog) const;
  void skip(std::span<const Pace> paces, f64 cycles, Replay& result) const;

  const Recording& recording_;
  std::span<WaveState> waves_;
  const Demand& demand_;
  f64 weight_;
  bool exact_;
  u64 start_ = 0;  // of the stretch, in replayed instructions
  u64 next_sample_ = 0;
  std::deque<Sample> samples_;
};

}  // namespace gfxsim::timing
