// What a replay keeps of each wave, workgroup and SIMD. Times are in cycles.
#pragma once

#include <algorithm>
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

struct WaveState {
  f64 ready = kNever;
  const Operation* operation = nullptr;
  u64 rank = 0;  // the lowest wins a tie: by priority, then by age
  const Operation* block_end = nullptr;
  const WaveTrace* trace = nullptr;
  std::size_t run = 0;
  u64 repeat = 0;
  std::size_t block = 0;
  u16 slot = 0;
  u64 issued = 0;
  u64 signals = 0;
  std::optional<f64> parked_since;
  std::array<Outstanding, isa::kCounters> counters;
  std::array<f64, kMostVgprs> register_ready{};
};

struct GroupState {
  u32 live = 0;
  u32 arrived = 0;
  u64 phase = 0;
  u64 issued = 0;  // by the waves that have ended
  f64 latest_arrival = 0;
  f64 released = 0;
  f64 finished = 0;
};

struct SimdState {
  std::vector<WaveState*> waves;
  u32 runnable = 0;
  f64 next = kNever;  // no instruction issues before this
  f64 scalar_free = 0;
  f64 vector_free = 0;
  f64 matrix_free = 0;
  f64 exclusive_until = 0;  // the end of the last matrix instruction that nothing could run beside

  f64 free_for(Kind kind) const {
    if (kind == Kind::matrix || kind == Kind::packed_vector) return std::max(matrix_free, vector_free);
    if (kind >= Kind::simple_vector && kind < Kind::matrix) return vector_free;
    return kind == Kind::scalar ? scalar_free : 0;
  }

  /// What kept an instruction that was ready from being issued.
  Cause blame(Kind kind, f64 ready) const {
    if (kind == Kind::scalar) return Cause::issuing;
    const bool needs_matrix = kind == Kind::matrix || kind == Kind::packed_vector;
    return (needs_matrix ? matrix_free : exclusive_until) > ready ? Cause::matrix_pipe : Cause::vector_pipe;
  }
};

}  // namespace gfxsim::timing
