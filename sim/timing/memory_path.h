// The way from one compute unit to memory: its address unit, its L1's room for misses, and its share of each
// level's bandwidth. Requests pass through in order, so a request's end is known as it is issued.
#pragma once

#include <algorithm>
#include <cmath>
#include <deque>

#include "sim/timing/demand.h"

namespace gfxsim::timing {

class MemoryPath {
 public:
  struct Times {
    f64 accepted;  // into the queue, so that the wave can go on
    f64 started;   // in the address unit
    f64 addressed;
    f64 done;
  };

  MemoryPath(const Device& device, const Surroundings& surroundings)
      : device_(device), surroundings_(surroundings) {}

  Times request(Kind kind, const Access& access, f64 lanes, f64 now) {
    f64& queue_slot = starts_[requests_++ % starts_.size()];
    Times times{.accepted = std::max(now, queue_slot)};
    const f64 room = device_.in_flight_kib * 1024;
    const f64 bytes = access.bytes;
    times.started = std::max(times.accepted, free_at(Resource::l1));
    if (kind == Kind::load) times.started = std::max(times.started, make_room(room - bytes));
    queue_slot = times.started;
    const ResourceCycles cycles = path_cycles(kind, access, lanes, device_, surroundings_);
    times.addressed = free_at(Resource::l1) = times.started + cycles[index_of(Resource::l1)];
    f64 served = times.addressed;
    for (const Resource level : {Resource::l2, Resource::llc, Resource::memory, Resource::atomics}) {
      if (cycles[index_of(level)] == 0) continue;
      if (level == Resource::memory && kind == Kind::store) {
        // Loads go first, and stores take what they leave.
        if (stored_at_ < times.started) storing_since_ = times.started;
        stored_at_ = std::max({stored_at_, times.started, free_at(level)}) + cycles[index_of(level)];
        served = std::max(served, stored_at_);
        continue;
      }
      if (level == Resource::memory && stored_at_ > times.started) stored_at_ += cycles[index_of(level)];
      if (free_at(level) < times.started) busy_since_[index_of(level)] = times.started;
      free_at(level) = std::max(free_at(level), times.started) + cycles[index_of(level)];
      served = std::max(served, free_at(level));
    }
    if (kind == Kind::load) {
      const f64 latency =
          std::lerp(device_.l1_latency_cycles, surroundings_.service_of(access).latency, access.misses);
      // A tensor load may be larger than the room for misses.
      last_load_ = times.done =
          std::max({last_load_, served + latency, times.started + latency * bytes / room});
      in_flight_.emplace_back(times.done, bytes);
      bytes_in_flight_ += bytes;
    } else {
      times.done =
          served + (kind == Kind::atomic ? surroundings_.atomic_latency : surroundings_.write_latency);
    }
    return times;
  }

  /// Since when some level has had work waiting, without a break.
  f64 backlog_since(f64 now) const {
    f64 since = stored_at_ > now ? std::min(storing_since_, now) : now;
    for (std::size_t level = 0; level < kResources; ++level) {
      if (level != index_of(Resource::l1) && free_at_[level] > now)
        since = std::min(since, busy_since_[level]);
    }
    return since;
  }

 private:
  static constexpr std::size_t kQueuedInstructions = 8;

  f64& free_at(Resource resource) { return free_at_[index_of(resource)]; }

  /// When no more than `bytes` are still in flight.
  f64 make_room(f64 bytes) {
    constexpr std::size_t kMostLoads = 4096;
    f64 time = 0;
    for (; !in_flight_.empty() && (bytes_in_flight_ > bytes || in_flight_.size() > kMostLoads);
         in_flight_.pop_front()) {
      const auto [done, size] = in_flight_.front();
      // Lines return one by one, so part of a request may be room enough.
      const f64 needed = size == 0 ? 1 : std::min((bytes_in_flight_ - bytes) / size, 1.0);
      time = std::lerp(last_retired_, done, std::max(needed, 0.0));
      if (needed < 1 && in_flight_.size() <= kMostLoads) break;
      last_retired_ = done;
      bytes_in_flight_ -= size;
    }
    return time;
  }

  const Device& device_;
  const Surroundings& surroundings_;
  ResourceCycles free_at_{};
  ResourceCycles busy_since_{};
  std::array<f64, kQueuedInstructions> starts_{};
  std::size_t requests_ = 0;
  std::deque<std::pair<f64, f64>> in_flight_;  // when each load is done, and its bytes
  f64 bytes_in_flight_ = 0;
  f64 last_retired_ = 0;
  f64 last_load_ = 0;
  f64 stored_at_ = 0;  // when memory has taken all stores so far
  f64 storing_since_ = 0;
};

}  // namespace gfxsim::timing
