// Replays a workgroup's instruction streams through one processor, with all the waves that it holds.
#pragma once

#include "sim/timing/pipe_use.h"

namespace gfxsim::timing {

/// What a wave spends a cycle on.
enum class Cause : u8 {
  issuing,
  matrix_pipe,
  vector_pipe,
  dependency,
  memory_wait,
  memory_queue,
  lds_wait,
  lds_queue,
  scalar_wait,
  barrier,
  branch,
  pause,
  other_workgroup,
};
constexpr std::size_t kCauses = 13;
using CauseCycles = std::array<f64, kCauses>;

/// What can be busy. The first four are in a processor, and the others are its share of the device's.
enum class Resource : u8 { matrix, vector, lds, l1, l2, llc, memory, atomics };
constexpr std::size_t kResources = 8;

constexpr std::size_t index_of(Resource resource) { return static_cast<std::size_t>(resource); }

/// How many workgroups in turn a replay may give each place.
constexpr u32 kMostGenerations = 4;

/// How the memory system serves one compute unit's accesses to one buffer, in cycles.
struct Service {
  f64 latency = 0;
  f64 scalar_latency = 0;
  f64 first_scalar_latency = 0;  // for the workgroups that a processor starts with
  // For each byte loaded.
  f64 l2 = 0;
  f64 llc = 0;
  f64 memory = 0;
  /// The share of stores that go no further than the last-level cache.
  f64 kept_stores = 0;
};

struct Surroundings {
  std::vector<Service> buffers;
  Service scratch;
  f64 write_latency = 0;
  f64 llc_store_cycles = 0;  // for each byte
  f64 store_cycles = 0;      // likewise, to memory
  f64 atomic_latency = 0;
  f64 atomic_cycles = 0;  // for each byte
  bool cold = true;       // no instruction is in the cache yet
  u32 resident = 1;       // workgroups at once
  u32 in_all = 1;         // each that ends makes room for the next

  const Service& service_of(const Access& access) const {
    return access.buffer == kNoBuffer ? scratch : buffers[access.buffer];
  }
};

struct Event {
  f64 start = 0;
  f64 end = 0;
  u32 operation = 0;
  u16 track = 0;  // the wave's slot; for a pipe its SIMD, or its compute unit
  std::variant<Cause, Resource> what;
};

struct OperationCycles {
  f64 executions = 0;
  f64 conflicts = 0;
  CauseCycles causes{};
};

struct Replay {
  f64 cycles = 0;
  f64 round_cycles = 0;                // of a round while the processor stays full, if it had two
  CauseCycles causes{};                // summed over the waves
  std::array<f64, kResources> busy{};  // cycles, for the average one of its kind
  std::vector<f64> first_issue;        // by `Operation::access`
  f64 skipped_cycles = 0;              // the part of `cycles` that was extrapolated

  // Only in a detailed replay.
  std::vector<OperationCycles> operations;
  std::vector<Event> timeline;  // of the instructions that were replayed, or the first of them
  f64 timeline_cycles = 0;
};

struct ReplayOptions {
  bool detailed = false;
  /// Replays every iteration. Otherwise those in which the processor is in a steady state are skipped.
  bool whole = false;
  /// The share of the prediction that this replay gives. One that matters less is shortened sooner.
  f64 weight = 1;
  /// A replay of no more instructions than this, times its weight, skips only what repeats exactly. Any other
  /// skip shifts the waves against each other, and they may then settle into another pattern.
  f64 affordable_instructions = 3e6;
};

Replay replay(const Recording& recording, const WorkgroupTrace& workgroup, const Device& device,
              const Surroundings& surroundings, const ReplayOptions& options = {});

}  // namespace gfxsim::timing
