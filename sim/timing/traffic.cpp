#include "sim/timing/traffic.h"

#include <algorithm>
#include <cmath>

namespace gfxsim::timing {
namespace {

/// The workgroups of one round.
f64 on_chiplet(const Recording& recording, const Device& device) {
  return std::ceil(static_cast<f64>(std::min(recording.grid, recording.occupancy.on_device(device))) /
                   device.chiplets);
}

}  // namespace

f64 retained(f64 bytes, f64 capacity) {
  return capacity == 0 ? 0 : std::clamp(2 - bytes / capacity, 0.0, 1.0);
}

f64 chiplet_footprint(const Recording& recording, const Device& device) {
  f64 bytes = 0;
  for (const BufferUse& buffer : recording.buffers) {
    bytes +=
        std::min((buffer.loaded * buffer.distinct_on_chiplet + buffer.stored) * on_chiplet(recording, device),
                 static_cast<f64>(buffer.size));
  }
  return bytes;
}

Traffic::Traffic(const Recording& recording, const Device& device, u32 copies)
    : recording_(recording),
      device_(device),
      copies_(copies),
      grid_(static_cast<f64>(recording.grid)),
      rounds_(std::max(grid_ / static_cast<f64>(recording.occupancy.on_device(device)), 1.0)),
      chiplet_footprint_(chiplet_footprint(recording, device)) {
  for (const BufferUse& buffer : recording.buffers) {
    mean_bytes += buffer.bytes();
    footprint_ += std::min(static_cast<f64>(buffer.size), buffer.bytes() * grid_);
  }
  l2_bytes = mean_bytes * grid_;
  for (const BufferUse& buffer : recording.buffers) {
    const f64 written = (buffer.stored + buffer.updated) * grid_;
    const Shares shares = shares_of(buffer, 1 / rounds_);
    llc_bytes += buffer.loaded * grid_ * shares.beyond_l2 + written;
    memory_bytes += buffer.loaded * grid_ * shares.from_memory +
                    std::min(written, static_cast<f64>(buffer.size)) * (1 - kept_stores(buffer));
  }
}

f64 Traffic::kept_by_llc(const BufferUse& buffer, f64 bytes) const {
  return retained(bytes, device_.llc_mib * kMib) * (1 - buffer.non_temporal_share());
}

Traffic::Shares Traffic::shares_in_round(const BufferUse& buffer, bool is_first) const {
  const f64 l2_capacity = device_.l2_mib * kMib;
  const f64 round_fits = retained(chiplet_footprint_, l2_capacity);
  // An L2 in front of another cache starts each launch empty.
  const f64 from_last_call =
      is_first && device_.llc_mib == 0 ? retained(chiplet_footprint_ * rounds_ * copies_, l2_capacity) : 0;
  const f64 surveyed =
      std::lerp(buffer.distinct_on_chiplet, buffer.new_on_chiplet, is_first ? 0 : round_fits);
  // The survey sees only first iterations, and not that a small buffer is read again and again.
  const f64 whole_buffer =
      static_cast<f64>(buffer.size) / std::max(buffer.loaded * on_chiplet(recording_, device_), 1.0);
  const f64 beyond_l2 =
      std::lerp(surveyed, std::min(surveyed, whole_buffer), round_fits) * (1 - from_last_call);
  const f64 once =
      buffer.loaded == 0 ? 1 : std::min(static_cast<f64>(buffer.size) / (buffer.loaded * grid_), 1.0);
  const f64 again = rounds_ > 1 ? std::max(buffer.distinct_on_device - once, 0.0) : 0;
  const f64 from_memory =
      once * (1 - kept_by_llc(buffer, footprint_ * copies_)) + again * (1 - kept_by_llc(buffer, footprint_));
  return {beyond_l2, device_.llc_mib == 0 ? beyond_l2 : std::min(from_memory, beyond_l2),
          beyond_l2 / buffer.distinct_on_chiplet};
}

Traffic::Shares Traffic::shares_of(const BufferUse& buffer, f64 cold_share) const {
  const Shares cold = shares_in_round(buffer, true);
  const Shares warm = shares_in_round(buffer, false);
  return {std::lerp(warm.beyond_l2, cold.beyond_l2, cold_share),
          std::lerp(warm.from_memory, cold.from_memory, cold_share),
          std::lerp(warm.waiting, cold.waiting, cold_share)};
}

Surroundings Traffic::surroundings(f64 mhz, f64 sharers, f64 cold_share) const {
  const auto cycles_per_byte = [&](f64 gbps) { return sharers * mhz / (gbps * 1e3); };
  const f64 sharers_of_l2 = std::max(sharers / device_.chiplets, 1.0);
  const f64 l2 = sharers_of_l2 / device_.l2_bytes_per_cycle;
  // Without a last-level cache, memory alone limits what passes beyond the L2.
  const f64 llc = device_.llc_mib == 0 ? 0 : cycles_per_byte(device_.llc_gbps);
  const f64 llc_latency = device_.llc_latency_ns * mhz / 1e3;
  const f64 memory_latency = device_.memory_latency_ns * mhz / 1e3;
  const f64 l2_latency = device_.l2_latency_cycles;
  Surroundings around{.scratch = {l2_latency, l2_latency, l2_latency, l2},
                      .write_latency = l2_latency,
                      .llc_store_cycles = llc / device_.write_efficiency,
                      .store_cycles = cycles_per_byte(device_.memory_gbps * device_.write_efficiency),
                      .atomic_latency = llc_latency,
                      .atomic_cycles = sharers_of_l2 / device_.atomic_bytes_per_cycle,
                      .cold = cold_share != 0};
  for (const BufferUse& buffer : recording_.buffers) {
    const Shares shares = shares_of(buffer, cold_share);
    const f64 miss = std::lerp(llc_latency, memory_latency,
                               shares.beyond_l2 == 0 ? 0 : shares.from_memory / shares.beyond_l2);
    const f64 policy = 1 - device_.non_temporal_saving * buffer.non_temporal_share();
    const f64 latency = std::lerp(l2_latency, miss, shares.waiting) * policy;
    const f64 crowding = std::lerp(1, buffer.crowding, device_.channel_conflict_share);
    const f64 scalar_latency = buffer.is_arguments ? device_.scalar_latency_cycles : latency;
    around.buffers.push_back(
        {latency, scalar_latency, buffer.is_arguments && around.cold ? memory_latency : scalar_latency,
         l2 * crowding, shares.beyond_l2 * llc * crowding * policy,
         shares.from_memory * cycles_per_byte(device_.memory_gbps * device_.read_efficiency) * crowding *
             policy,
         kept_stores(buffer)});
  }
  return around;
}

}  // namespace gfxsim::timing
