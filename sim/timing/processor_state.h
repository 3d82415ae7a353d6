// What a replay keeps of each wave, workgroup and SIMD. Times are in cycles.
#pragma once

#include <algorithm>
#include <bit>
#include <limits>

#include "sim/timing/processor.h"

namespace gfxsim::timing {

constexpr f64 kNever = std::numeric_limits<f64>::infinity();

/// The ends of the latest instructions that raised one wait counter.
class Outstanding {
 public:
  void add(f64 done, Cause cause) {
    const f64 in_order = std::max(done, time_for(0));
    ends_[raised_++ % ends_.size()] = in_order;
    cause_ = cause;
  }
  /// When no more than `count` are outstanding.
  f64 time_for(u32 count) const {
    return count >= std::min<u64>(raised_, ends_.size()) ? 0 : ends_[(raised_ - 1 - count) % ends_.size()];
  }
  Cause cause() const { return cause_; }

 private:
  std::array<f64, 64> ends_{};
  u64 raised_ = 0;
  Cause cause_ = Cause::memory_wait;
};

/// What an instruction needs of its SIMD. A matrix instruction also takes the vector pipe, at first.
enum class Port : u8 { none, scalar, vector, matrix };

constexpr Port port_of(Kind kind) {
  if (kind == Kind::matrix || kind == Kind::packed_vector) return Port::matrix;
  if (kind >= Kind::simple_vector && kind < Kind::matrix) return Port::vector;
  return kind == Kind::scalar ? Port::scalar : Port::none;
}

/// Of waves that can issue at once, the lowest rank wins. From the top, its bits are the inverse of the
/// priority, the order of launch, and the wave's place among the 32 that a SIMD can have.
constexpr u32 kPlaceBits = 5;
constexpr u32 kPriorityShift = kPlaceBits + std::bit_width((kMostGenerations * kSimds << kPlaceBits) - 1);
constexpr u32 kRankBits = kPriorityShift + 2;

/// How far a wave has come.
struct Progress {
  u64 issued = 0;      // and not skipped
  u64 iterations = 0;  // of its run
  f64 iteration_start = 0;
  /// The cycles that it has waited for other waves: at barriers, and for pipes that it did not itself keep
  /// busy.
  f64 yielded = 0;
};

struct WaveState {
  f64 ready = kNever;
  const Operation* operation = nullptr;
  u32 rank = 0;
  Port port = Port::none;
  const Operation* block_end = nullptr;
  const WaveTrace* trace = nullptr;
  std::size_t run = 0;
  std::size_t block = 0;
  Progress progress;
  u16 slot = 0;
  u64 signals = 0;
  std::optional<f64> parked_since;
  std::array<f64, 256> iteration_starts{};  // the latest, by iteration modulo the size
  std::array<Outstanding, isa::kCounters> counters;
  std::array<f64, kMostVgprs> register_ready{};

  bool is_live() const { return ready != kNever || parked_since; }
  const Run& current_run() const { return trace->runs[run]; }
};

struct GroupState {
  u32 live = 0;
  u32 arrived = 0;
  u64 phase = 0;
  f64 latest_arrival = 0;
  f64 released = 0;
  f64 finished = 0;
  u32 generation = 0;  // how many workgroups had its place before it
};

struct SimdState {
  std::vector<WaveState*> waves;
  u32 runnable = 0;
  f64 next = kNever;          // no instruction issues before this
  std::array<f64, 4> free{};  // by `Port`
  f64 matrix_free = 0;
  f64 exclusive_until = 0;  // the end of the last matrix instruction that nothing could run beside

  f64& free_at(Port port) { return free[static_cast<std::size_t>(port)]; }

  /// The wave that can issue first. Most of a replay's time goes here, so it has no branch: times compare as
  /// their bits do, and the rank replaces the lowest of those.
  WaveState& choose() {
    u64 best = ~u64{0};
    for (const WaveState* wave : waves) {
      const u64 time = std::max(std::bit_cast<u64>(wave->ready), std::bit_cast<u64>(free_at(wave->port)));
      best = std::min(best, (time & ~low_bits(kRankBits)) | wave->rank);
    }
    return *waves[best & low_bits(kPlaceBits)];
  }

  /// What kept an instruction that was ready from being issued.
  Cause blame(const WaveState& wave) const {
    if (wave.port == Port::scalar) return Cause::issuing;
    return (wave.port == Port::matrix ? matrix_free : exclusive_until) > wave.ready ? Cause::matrix_pipe
                                                                                    : Cause::vector_pipe;
  }
};

}  // namespace gfxsim::timing
