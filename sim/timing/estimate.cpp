#include "sim/timing/estimate.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace gfxsim::timing {
namespace {

constexpr f64 kMib = 1 << 20;

/// The share of a working set that a cache still holds when it comes round again: all of one that fits, and
/// nothing of one twice its size.
f64 retained(f64 bytes, f64 capacity) {
  return capacity == 0 ? 0 : std::clamp(2 - bytes / capacity, 0.0, 1.0);
}

/// Where the loads of one buffer are served, as shares of what passes beyond the L1.
struct Shares {
  f64 beyond_l2 = 0;
  f64 from_memory = 0;
  /// Those that the L2 did not have before the round began. A workgroup that shares a line with another in
  /// the same round still waits for it.
  f64 waiting = 0;
};

struct Round {
  f64 mean_cycles = 0;
  std::array<f64, kResources> busy{};  // of the average kind
  Replay slowest;
};

class LaunchModel {
 public:
  LaunchModel(const Recording& recording, const Device& device, const Conditions& conditions)
      : recording_(recording),
        device_(device),
        conditions_(conditions),
        grid_(static_cast<f64>(recording.grid)),
        slots_(recording.occupancy.on_device(device)),
        on_chiplet_(std::ceil(static_cast<f64>(std::min(recording.grid, slots_)) / device.chiplets)) {
    for (const BufferUse& buffer : recording.buffers) {
      footprint_ +=
          std::min(static_cast<f64>(buffer.size), (buffer.loaded + buffer.stored + buffer.updated) * grid_);
      mean_bytes_ += buffer.loaded + buffer.stored + buffer.updated;
      chiplet_footprint_ +=
          std::min((buffer.loaded * buffer.distinct_on_chiplet + buffer.stored) * on_chiplet_,
                   static_cast<f64>(buffer.size));
    }
    count_bytes();
  }

  /// Work draws power, which lowers the clock; and a lower clock hides more of memory's latency.
  LaunchEstimate estimate() const {
    if (conditions_.pinned_mhz) return finish(at_clock(*conditions_.pinned_mhz));
    LaunchEstimate fast = at_clock(device_.clock_mhz);
    const f64 matrix_cycles = fast.utilisation[index_of(Resource::matrix)] * fast.cycles;
    const f64 traffic_cycles = mean_bytes_ * grid_ / device_.compute_units / device_.l1_bytes_per_cycle;
    const f64 active_cycles = std::lerp(matrix_cycles, traffic_cycles, device_.traffic_power_share);
    const f64 lowest = allowed_clock(active_cycles / fast.us);
    if (lowest >= device_.clock_mhz) return finish(std::move(fast));
    LaunchEstimate slow = at_clock(lowest);
    // Between two clocks, the time is close to linear in the period, and each unit's busy time is exactly so.
    const auto between = [&](f64 fast_us, f64 slow_us, f64 mhz) {
      return std::lerp(fast_us, slow_us, (device_.clock_mhz / mhz - 1) / (device_.clock_mhz / lowest - 1));
    };
    constexpr int kSteps = 24;
    f64 mhz = lowest;
    for (int step = 0; step < kSteps; ++step)
      mhz = std::max(allowed_clock(active_cycles / between(fast.us, slow.us, mhz)), lowest);
    const f64 us = between(fast.us, slow.us, mhz);
    for (std::size_t resource = 0; resource < kResources; ++resource) {
      f64& share = slow.utilisation[resource];
      share = between(fast.utilisation[resource] * fast.us, share * slow.us, mhz) / us;
    }
    slow.us = us;
    slow.clock_mhz = mhz;
    slow.cycles = us * mhz;
    return finish(std::move(slow));
  }

 private:
  /// Power is the rate of work times the square of the voltage, and the voltage follows the clock. `rate` is
  /// in fully active cycles a microsecond.
  f64 allowed_clock(f64 rate) const {
    const f64 loaded = device_.clock_mhz * device_.loaded_clock_share;
    return rate <= 0 ? device_.clock_mhz : std::min(device_.clock_mhz, loaded * std::sqrt(loaded / rate));
  }

  Shares shares_of(const BufferUse& buffer, bool first_round) const {
    const f64 l2_bytes = device_.l2_mib * kMib;
    const f64 llc_bytes = device_.llc_mib * kMib;
    const f64 in_l2 = first_round
                          ? retained(chiplet_footprint_ * std::max(grid_ / static_cast<f64>(slots_), 1.0) *
                                         conditions_.copies,
                                     l2_bytes)
                          : 0;
    const f64 reused = first_round ? 0 : retained(chiplet_footprint_, l2_bytes);
    const f64 surveyed = std::lerp(buffer.distinct_on_chiplet, buffer.new_on_chiplet, reused);
    // The survey sees only first iterations, and not that a small buffer is read again and again.
    const f64 whole_buffer = static_cast<f64>(buffer.size) / std::max(buffer.loaded * on_chiplet_, 1.0);
    const f64 beyond_l2 =
        std::lerp(surveyed, std::min(surveyed, whole_buffer), retained(chiplet_footprint_, l2_bytes)) *
        (1 - in_l2);
    const f64 once =
        buffer.loaded == 0 ? 1 : std::min(static_cast<f64>(buffer.size) / (buffer.loaded * grid_), 1.0);
    const f64 again = recording_.grid > slots_ ? std::max(buffer.distinct_on_device - once, 0.0) : 0;
    const f64 from_memory = once * (1 - retained(footprint_ * conditions_.copies, llc_bytes)) +
                            again * (1 - retained(footprint_, llc_bytes));
    return {beyond_l2, device_.llc_mib == 0 ? beyond_l2 : std::min(from_memory, beyond_l2),
            beyond_l2 / buffer.distinct_on_chiplet};
  }

  /// `sharers` compute units like this one divide the device's bandwidth.
  Surroundings surroundings(f64 mhz, f64 sharers, bool first_round) const {
    const auto cycles_per_byte = [&](f64 gbps) { return sharers * mhz / (gbps * 1e3); };
    const f64 on_chiplet = std::max(sharers / device_.chiplets, 1.0);
    const f64 l2 = on_chiplet / device_.l2_bytes_per_cycle;
    const f64 llc_latency = device_.llc_latency_ns * mhz / 1e3;
    const f64 memory_latency = device_.memory_latency_ns * mhz / 1e3;
    Surroundings around{.scratch = {device_.l2_latency_cycles, device_.l2_latency_cycles, l2},
                        .write_latency = device_.l2_latency_cycles,
                        .store_cycles = cycles_per_byte(device_.memory_gbps * device_.write_efficiency),
                        .atomic_latency = llc_latency,
                        .atomic_cycles = on_chiplet / device_.atomic_bytes_per_cycle,
                        .cold = first_round};
    for (const BufferUse& buffer : recording_.buffers) {
      const Shares shares = shares_of(buffer, first_round);
      const f64 miss = std::lerp(llc_latency, memory_latency,
                                 shares.beyond_l2 == 0 ? 0 : shares.from_memory / shares.beyond_l2);
      const f64 latency = std::lerp(device_.l2_latency_cycles, miss, shares.waiting);
      const f64 arguments = first_round ? memory_latency : device_.scalar_latency_cycles;
      around.buffers.push_back(
          {latency, buffer.is_arguments ? arguments : latency, l2,
           shares.beyond_l2 * cycles_per_byte(device_.llc_gbps),
           shares.from_memory * cycles_per_byte(device_.memory_gbps * device_.read_efficiency)});
    }
    return around;
  }

  /// `count` workgroups start together, in each of `times` rounds. `first` is null for the first round.
  Round run_round(f64 mhz, u64 count, u64 times, const Round* first, bool refills = false) const {
    const bool first_round = first == nullptr;
    ReplayOptions options = conditions_.replay;
    options.detailed &= first_round;
    // However little a round weighs, its stalls are reported, and it shapes the later ones.
    constexpr f64 kLeastWeight = 0.1;
    const f64 rounds = std::ceil(grid_ / static_cast<f64>(slots_));
    const auto resident = low_word((count + device_.processors() - 1) / device_.processors());
    std::vector<Replay> replays;
    for (const WorkgroupTrace& kind : recording_.workgroups) {
      const f64 lighter = kind.bytes == 0 ? 1 : std::min(mean_bytes_ / kind.bytes, 1.0);
      Surroundings around = surroundings(
          mhz, static_cast<f64>(count) / resident * device_.units_per_processor * lighter, first_round);
      // After the first round processors drift apart, so a burst of stores has fewer rivals, unless memory is
      // busy all the time.
      if (!first_round)
        around.store_cycles *= std::clamp(first->busy[index_of(Resource::memory)] / first->mean_cycles,
                                          device_.writing_together, 1.0);
      around.resident = resident;
      around.refills = refills;
      // The slowest kind ends the last round, however rare it is.
      options.weight = std::max({kind.share * static_cast<f64>(times) / rounds, 1 / rounds, kLeastWeight});
      replays.push_back(replay(recording_, kind, device_, around, options));
    }
    Round round;
    for (u32 index = 0; index < replays.size(); ++index) {
      const WorkgroupTrace& kind = recording_.workgroups[index];
      Replay& replayed = replays[index];
      if (const auto& dependency = kind.dependency; dependency && first_round) {
        const f64 visible =
            replays[dependency->writer].first_issue[dependency->write] + device_.llc_latency_ns * mhz / 1e3;
        const f64 wait = std::max(visible - replayed.first_issue[dependency->read], 0.0);
        replayed.cycles += wait;
        replayed.causes[static_cast<std::size_t>(Cause::other_workgroup)] +=
            wait * static_cast<f64>(kind.waves.size() * resident);
      }
      round.mean_cycles += kind.share * replayed.cycles;
      for (std::size_t resource = 0; resource < kResources; ++resource)
        round.busy[resource] +=
            kind.share * replayed.busy[resource] * static_cast<f64>(count) / resident / device_.processors();
    }
    round.slowest = std::move(*std::ranges::max_element(replays, {}, &Replay::cycles));
    return round;
  }

  LaunchEstimate at_clock(f64 mhz) const {
    const u64 first_count = std::min(recording_.grid, slots_);
    const u64 later_rounds = (recording_.grid - first_count) / slots_;
    const u64 left_over = (recording_.grid - first_count) % slots_;

    f64 cycles = 0;
    std::array<f64, kResources> busy{};
    const auto add = [&](const Round& round, u64 times) {
      cycles += static_cast<f64>(times) * round.mean_cycles;
      for (std::size_t resource = 0; resource < kResources; ++resource)
        busy[resource] += static_cast<f64>(times) * round.busy[resource];
    };
    Round first = run_round(mhz, first_count, 1, nullptr);
    add(first, 1);
    f64 straggling = first.slowest.cycles - first.mean_cycles;
    // With several workgroups on a processor, one's end overlaps another's work.
    const bool overlaps = recording_.occupancy.workgroups > 1;
    if (later_rounds != 0) add(run_round(mhz, slots_, later_rounds, &first, overlaps), later_rounds);
    if (left_over != 0) {
      const Round last = run_round(mhz, left_over, 1, &first);
      add(last, 1);
      straggling = last.slowest.cycles - last.mean_cycles;
    }
    // A processor that has few rivals is given more than its share of a level. Not all can be at once.
    busy[index_of(Resource::llc)] = llc_bytes_ * mhz / (device_.llc_gbps * 1e3);
    busy[index_of(Resource::memory)] = memory_bytes_ * mhz / (device_.memory_gbps * 1e3);
    const f64 l2_cycles = l2_bytes_ / (device_.l2_bytes_per_cycle * device_.chiplets);
    cycles = std::max(
        {cycles + straggling, l2_cycles, busy[index_of(Resource::llc)], busy[index_of(Resource::memory)]});

    LaunchEstimate result{.cycles = cycles + device_.launch_us * mhz, .clock_mhz = mhz};
    result.us = result.cycles / mhz;
    for (std::size_t resource = 0; resource < kResources; ++resource)
      result.utilisation[resource] = busy[resource] / result.cycles;
    result.replay = std::move(first.slowest);
    result.replayed_workgroups = low_word((first_count + device_.processors() - 1) / device_.processors());
    return result;
  }

  /// The resource that is busiest while the slowest processor works, if it is busy for most of that time.
  std::string bound_of(const LaunchEstimate& result) const {
    constexpr std::array<const char*, kResources> kNames = {"matrix", "vector", "lds",    "cache",
                                                            "cache",  "cache",  "memory", "atomics"};
    const Replay& replayed = result.replay;
    if (device_.launch_us > result.us / 2) return "launch";
    const auto busiest = std::ranges::max_element(replayed.busy);
    if (*busiest > replayed.cycles / 2) return kNames[busiest - replayed.busy.begin()];
    const f64 all = std::reduce(replayed.causes.begin(), replayed.causes.end());
    return replayed.causes[static_cast<std::size_t>(Cause::issuing)] > all / 2 ? "issue" : "latency";
  }

  void count_bytes() {
    const f64 first = std::min(grid_, static_cast<f64>(slots_));
    for (const BufferUse& buffer : recording_.buffers) {
      const f64 written = (buffer.stored + buffer.updated) * grid_;
      const Shares cold = shares_of(buffer, true);
      const Shares warm = shares_of(buffer, false);
      l2_bytes_ += buffer.loaded * grid_ + written;
      llc_bytes_ += buffer.loaded * (cold.beyond_l2 * first + warm.beyond_l2 * (grid_ - first)) + written;
      memory_bytes_ += buffer.loaded * (cold.from_memory * first + warm.from_memory * (grid_ - first)) +
                       std::min(written, static_cast<f64>(buffer.size));
    }
  }

  LaunchEstimate finish(LaunchEstimate result) const {
    result.rounds = grid_ / static_cast<f64>(slots_);
    result.l2_bytes = l2_bytes_;
    result.llc_bytes = llc_bytes_;
    result.memory_bytes = memory_bytes_;
    result.bound = bound_of(result);
    return result;
  }

  const Recording& recording_;
  const Device& device_;
  const Conditions& conditions_;
  f64 grid_;
  u64 slots_;
  f64 on_chiplet_;             // the workgroups of one round
  f64 footprint_ = 0;          // the distinct bytes of the whole grid
  f64 chiplet_footprint_ = 0;  // of one round on one chiplet
  f64 mean_bytes_ = 0;         // of a workgroup
  // What the whole grid reads and writes at each level.
  f64 l2_bytes_ = 0;
  f64 llc_bytes_ = 0;
  f64 memory_bytes_ = 0;
};

}  // namespace

Estimate estimate(const Work& work, const Device& device, const Conditions& conditions) {
  Estimate result;
  for (const u64 bytes : work.fills)
    result.fill_us +=
        device.fill_us + static_cast<f64>(bytes) / (device.memory_gbps * device.write_efficiency * 1e3);
  result.us = result.fill_us;
  for (const Recording& recording : work.launches) {
    result.launches.push_back(recording.grid == 0
                                  ? LaunchEstimate{.clock_mhz = device.clock_mhz, .bound = "launch"}
                                  : LaunchModel(recording, device, conditions).estimate());
    result.us += result.launches.back().us;
  }
  return result;
}

}  // namespace gfxsim::timing
