#include "sim/timing/steady_state.h"

#include <cmath>
#include <numbers>
#include <numeric>

#include "sim/timing/loops.h"

namespace gfxsim::timing {
namespace {

/// Each sample is this much further into the stretch than the last. So the five that are kept begin at a
/// quarter of it, after the waves have settled, and the middle one is at a half.
constexpr f64 kSampleSpacing = std::numbers::sqrt2;
constexpr std::size_t kKeptSamples = 5;

/// A rate is measured between the ends of iterations, and needs this many of them.
constexpr u64 kFewestIterations = 2;
/// The first sample is taken after this many instructions for each wave.
constexpr u64 kSettlingInstructions = 64;
/// For each wave, at least this many are replayed. Each stretch has its share of them.
constexpr f64 kFewestInstructions = 8192;
constexpr f64 kFewestPeriodicInstructions = 2048;

// How far a stretch that is the whole prediction may be in doubt: the rate of all waves together, of the
// worst one, and of the average one. The errors of shorter stretches partly cancel, so these grow with the
// square root of their number.
constexpr f64 kJointDoubt = 0.01;
constexpr f64 kWorstDoubt = 0.03;
constexpr f64 kMeanDoubt = 0.05;
/// A unit whose work is within this of the time is saturated.
constexpr f64 kSaturation = 0.01;

f64 rate_between(const Progress& from, const Progress& to, f64 cycles, u64 instructions) {
  const u64 iterations = to.iterations - from.iterations;
  const f64 counted = static_cast<f64>(to.issued - from.issued) / static_cast<f64>(instructions);
  if (iterations < kFewestIterations) return counted / cycles;
  // A wave that goes in bursts may have stood still since its last iteration.
  return std::clamp(static_cast<f64>(iterations) / (to.iteration_start - from.iteration_start),
                    (counted - 1) / cycles, (counted + 1) / cycles);
}

/// Times that differ by less are the same but for rounding.
constexpr f64 kSameCycles = 1e-2;

struct Period {
  u64 iterations = 0;
  f64 cycles = 0;

  f64 rate() const { return static_cast<f64>(iterations) / cycles; }
};

/// The shortest with which the wave's latest iterations repeat, at least twice.
std::optional<Period> find_period(const WaveState& wave, u64 latest) {
  const auto& starts = wave.iteration_starts;
  latest = std::min<u64>(latest, starts.size() - 1);
  const auto start = [&](u64 ago) { return starts[(wave.progress.iterations - ago) % starts.size()]; };
  for (u64 iterations = 1; 2 * iterations < latest; ++iterations) {
    const f64 cycles = start(0) - start(iterations);
    u64 ago = 1;
    while (ago + iterations < latest && std::abs(start(ago) - start(ago + iterations) - cycles) < kSameCycles)
      ++ago;
    if (ago + iterations == latest) return Period{iterations, cycles};
  }
  return std::nullopt;
}

/// The least multiple of `common` that is also one of `period`, or 0 if that is above `most`.
f64 common_multiple(f64 common, f64 period, f64 most) {
  constexpr int kMostFactor = 256;
  for (int factor = 1; factor <= kMostFactor && factor * common <= most; ++factor) {
    if (std::abs(std::remainder(factor * common, period)) < kSameCycles) return factor * common;
  }
  return 0;
}

}  // namespace

SteadyState::SteadyState(const Recording& recording, std::span<WaveState> waves, const Demand& demand,
                         f64 weight, bool exact)
    : recording_(recording), waves_(waves), demand_(demand), weight_(weight), exact_(exact) {
  restart(0);
}

void SteadyState::restart(u64 issued) {
  samples_.clear();
  start_ = issued;
  // Samples copy the stalls of every operation, which must not take longer than the replay.
  next_sample_ = issued + kSettlingInstructions * waves_.size() + recording_.operations.size();
}

SteadyState::Pace SteadyState::pace_of(WaveState& wave) const {
  const Run& run = wave.current_run();
  Pace pace{&wave, instructions_in(recording_, run), barriers_in(recording_, run)};
  const Sample& first = samples_.front();
  const Sample& middle = samples_[kKeptSamples / 2];
  const Sample& last = samples_.back();
  const auto rate = [&](const Sample& from, const Sample& to) {
    return rate_between(from.waves[wave.slot], to.waves[wave.slot], to.time - from.time, pace.instructions);
  };
  const auto iterations = [&](const Sample& sample) { return sample.waves[wave.slot].iterations; };
  pace.rate = rate(first, last);
  pace.change = rate(middle, last) - rate(first, middle);
  pace.measured = std::min(iterations(middle) - iterations(first), iterations(last) - iterations(middle)) >=
                  kFewestIterations;
  const f64 window = last.time - first.time;
  const auto period = find_period(wave, iterations(last) - iterations(first));
  // The period is that of the latest iterations, and must account for all the others too.
  if (period && pace.measured && last.time - wave.progress.iteration_start <= period->cycles &&
      std::abs(pace.rate / period->rate() - 1) * window <= period->cycles) {
    pace.period = period->cycles;
    pace.rate = period->rate();
    pace.change = 0;
  }
  const f64 yielded = last.waves[wave.slot].yielded - first.waves[wave.slot].yielded;
  pace.active = std::clamp(1 - yielded / window, 0.0, 1.0);
  return pace;
}

std::vector<SteadyState::Team> SteadyState::form_teams(std::span<Pace> paces) const {
  constexpr u64 kLongestStep = u64{1} << 31;
  const auto workgroup_of = [&](const Pace& pace) {
    return pace.wave->slot / recording_.occupancy.waves_per_workgroup;
  };
  std::vector<Team> teams;
  std::vector<Team> workgroups(waves_.size() / recording_.occupancy.waves_per_workgroup, {.barriers = 1});
  for (Pace& pace : paces) {
    Team& workgroup = workgroups[workgroup_of(pace)];
    workgroup.members.push_back(&pace);
    // It stays 0 once a wave has no barrier to skip, and then the others cannot skip theirs.
    workgroup.barriers = workgroup.barriers > kLongestStep ? 0 : std::lcm(workgroup.barriers, pace.barriers);
    if (pace.barriers == 0) teams.push_back({{&pace}});
  }
  std::ranges::copy_if(workgroups, std::back_inserter(teams),
                       [](const Team& each) { return !each.members.empty() && each.barriers != 0; });
  for (Team& team : teams) {
    team.spare_steps = ~u64{0};
    for (const Pace* pace : team.members) {
      const u64 step = team.iterations_in_step(*pace);
      const u64 spare = pace->wave->current_run().repeats - pace->wave->progress.iterations - 1;
      team.spare_steps = std::min(team.spare_steps, spare / step);
      team.rate += pace->rate / static_cast<f64>(step * team.members.size());
    }
  }
  std::erase_if(teams, [](const Team& team) { return team.spare_steps == 0 || team.rate == 0; });
  return teams;
}

/// Sets each `Pace::skipped`, and returns the cycles until the first team comes to its last step.
f64 SteadyState::plan_skip(std::span<Pace> paces) const {
  const std::vector<Team> teams = form_teams(paces);
  if (teams.empty()) return 0;
  f64 cycles = kNever;
  for (const Team& team : teams) cycles = std::min(cycles, static_cast<f64>(team.spare_steps) / team.rate);
  constexpr f64 kFewestPeriods = 8;
  // Waves can settle into several patterns. After whole periods, they find the one that a full replay does.
  f64 common = 0;
  for (const Pace& pace : paces) {
    if (pace.period == 0) continue;
    common = std::max(
        common, common_multiple(common == 0 ? pace.period : common, pace.period, cycles / kFewestPeriods));
  }
  if (common != 0) cycles = std::floor((cycles + kSameCycles) / common) * common;
  for (const Team& team : teams) {
    const auto steps = static_cast<u64>(std::llround(team.rate * cycles));
    for (Pace* pace : team.members) pace->skipped = steps * team.iterations_in_step(*pace);
  }
  return cycles;
}

/// `share` is that of the planned `cycles` in the prediction.
bool SteadyState::rates_hold(std::span<const Pace> paces, f64 cycles, f64 share, u64 replayed) const {
  const bool periodic =
      std::ranges::all_of(paces, [](const Pace& pace) { return pace.period != 0 || pace.rate == 0; });
  const f64 fewest = periodic ? kFewestPeriodicInstructions : kFewestInstructions;
  if (static_cast<f64>(replayed) < fewest * static_cast<f64>(waves_.size()) * share) return false;
  f64 rate = 0;
  f64 change = 0;
  f64 worst = 0;
  f64 doubts = 0;
  f64 active = 0;
  for (const Pace& pace : paces) {
    rate += pace.rate * static_cast<f64>(pace.instructions);
    change += pace.change * static_cast<f64>(pace.instructions);
    const f64 rounding = std::abs(static_cast<f64>(pace.skipped) / cycles - pace.rate);
    // A wave outside a loop is wholly in doubt, which matters little only while others starve it.
    const f64 doubt = pace.active * (pace.measured ? (std::abs(pace.change) + rounding) / pace.rate : 1);
    worst = std::max(worst, doubt);
    doubts += doubt;
    active += pace.active;
  }
  constexpr f64 kRounding = 1e-4;
  if (exact_) return periodic && worst < kRounding;
  const f64 weight = std::sqrt(share);
  return std::abs(change) * weight <= kJointDoubt * rate && worst * weight <= kWorstDoubt &&
         doubts * weight <= kMeanDoubt * active;
}

/// What the skipped instructions take at the measured rate. That rate cannot last while a queue fills or
/// drains.
std::optional<f64> SteadyState::cycles_to_skip(std::span<const Pace> paces, bool has_backlog) const {
  f64 rate = 0;
  f64 instructions = 0;
  Demand demand = demand_;
  demand.clear();
  for (const Pace& pace : paces) {
    rate += pace.rate * static_cast<f64>(pace.instructions);
    instructions += static_cast<f64>(pace.skipped * pace.instructions);
    demand.add(pace.wave->slot, *pace.wave->trace, pace.wave->current_run(), pace.skipped);
  }
  const f64 cycles = instructions / rate;
  const f64 load = demand.least_cycles() / cycles;
  if (load > 1 + kSaturation || (has_backlog && load < 1 - 2 * kSaturation)) return std::nullopt;
  return std::max(cycles, demand.least_cycles());
}

void SteadyState::sample(f64 now, u64 issued, f64 backlog_since, Replay& result) {
  next_sample_ = start_ + static_cast<u64>(static_cast<f64>(issued - start_) * kSampleSpacing);
  if (samples_.size() == kKeptSamples) samples_.pop_front();
  Sample& latest = samples_.emplace_back(Sample{now, {}, result.causes, result.operations});
  for (const WaveState& wave : waves_) latest.waves.push_back(wave.progress);
  if (samples_.size() < kKeptSamples) return;

  std::vector<Pace> paces;
  for (WaveState& wave : waves_) {
    if (wave.is_live()) paces.push_back(pace_of(wave));
  }
  const f64 planned = plan_skip(paces);
  const f64 first = samples_.front().time;
  // The stretch is nearly over.
  if (planned < (now - first) / 2) return;
  const f64 whole_replay = std::max(now + result.skipped_cycles + planned, demand_.least_cycles());
  if (!rates_hold(paces, planned, weight_ * planned / whole_replay, issued - start_)) return;
  if (const auto cycles = cycles_to_skip(paces, backlog_since <= first)) {
    skip(paces, *cycles, result);
    restart(issued);
  }
}

void SteadyState::skip(std::span<const Pace> paces, f64 cycles, Replay& result) const {
  for (const Pace& pace : paces) pace.wave->progress.iterations += pace.skipped;
  result.skipped_cycles += cycles;
  const Sample& first = samples_.front();
  const f64 factor = cycles / (samples_.back().time - first.time);
  const auto extend = [&](CauseCycles& causes, const CauseCycles& earlier) {
    for (std::size_t cause = 0; cause < kCauses; ++cause)
      causes[cause] += (causes[cause] - earlier[cause]) * factor;
  };
  extend(result.causes, first.causes);
  for (std::size_t index = 0; index < result.operations.size(); ++index)
    extend(result.operations[index].causes, first.operations[index].causes);
}

}  // namespace gfxsim::timing
