// The way from one compute unit to memory: its address unit, its L1's room for misses, and its share of each
// level's bandwidth. Requests pass through in order, so a request's end is known as it is issued.
#pragma once

#include <algorithm>
#include <cmath>
#include <deque>

#include "sim/timing/processor.h"

namespace gfxsim::timing {

class MemoryPath {
 public:
  struct Times {
    f64 accepted;  // into the queue, so that the wave can go on
    f64 started;   // in the address unit
    f64 addressed;
    f64 done;
  };

  MemoryPath(const Device& device, const Surroundings& surroundings, std::array<f64, kResources>& busy)
      : device_(device), surroundings_(surroundings), busy_(busy) {}

  Times request(Kind kind, const Access& access, f64 lanes, f64 now) {
    constexpr f64 kLanesPerCycle = 16;
    f64& queue_slot = starts_[requests_++ % starts_.size()];
    Times times{.accepted = std::max(now, queue_slot)};
    const f64 room = device_.in_flight_kib * 1024;
    const f64 bytes = access.bytes;
    times.started = std::max(times.accepted, free_at(Resource::l1));
    if (kind == Kind::load) times.started = std::max(times.started, make_room(room - bytes));
    queue_slot = times.started;
    times.addressed =
        occupy(Resource::l1, times.started,
               std::max(access.segments * 64 / device_.l1_bytes_per_cycle, lanes / kLanesPerCycle));
    const Service& service =
        access.buffer == kNoBuffer ? surroundings_.scratch : surroundings_.buffers[access.buffer];
    f64 served = std::max(times.addressed, occupy(Resource::l2, times.started, bytes * service.l2));
    if (kind == Kind::load) {
      served = std::max({served, occupy(Resource::llc, times.started, bytes * service.llc),
                         occupy(Resource::memory, times.started, bytes * service.memory)});
      const f64 latency = std::lerp(device_.l1_latency_cycles, service.latency, access.misses);
      // A tensor load may be larger than the room for misses.
      last_load_ = times.done =
          std::max({last_load_, served + latency, times.started + latency * bytes / room});
      in_flight_.emplace_back(times.done, bytes);
      bytes_in_flight_ += bytes;
    } else if (kind == Kind::atomic) {
      times.done =
          std::max(served, occupy(Resource::atomics, times.started, bytes * surroundings_.atomic_cycles)) +
          surroundings_.atomic_latency;
    } else {
      const f64 cycles = access.buffer == kNoBuffer ? 0 : bytes * surroundings_.store_cycles;
      times.done =
          (cycles == 0 ? served : std::max(served, occupy(Resource::memory, times.started, cycles))) +
          surroundings_.write_latency;
    }
    return times;
  }

 private:
  static constexpr std::size_t kQueuedInstructions = 8;

  f64& free_at(Resource resource) { return free_at_[static_cast<std::size_t>(resource)]; }

  f64 occupy(Resource resource, f64 from, f64 cycles) {
    if (cycles == 0) return from;
    busy_[static_cast<std::size_t>(resource)] += cycles / device_.units_per_processor;
    return free_at(resource) = std::max(free_at(resource), from) + cycles;
  }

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
  std::array<f64, kResources>& busy_;
  std::array<f64, kResources> free_at_{};
  std::array<f64, kQueuedInstructions> starts_{};
  std::size_t requests_ = 0;
  std::deque<std::pair<f64, f64>> in_flight_;  // when each load is done, and its bytes
  f64 bytes_in_flight_ = 0;
  f64 last_retired_ = 0;
  f64 last_load_ = 0;
};

}  // namespace gfxsim::timing
