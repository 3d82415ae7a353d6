// Whether a wave ever uses the LDS reads that it left pending at a barrier. A pipelined loop's last round
// prefetches for a round that never comes, and a race on those bytes changes nothing.
#pragma once

#include "sim/check/log.h"
#include "sim/check/plan.h"

namespace gfxsim::check {

/// Of one wave. A barrier goes by how many LDS instructions the wave had issued when it signalled.
class PendingReads {
 public:
  explicit PendingReads(Log& log) : log_(log) {}

  /// Starts the list of a barrier's pending reads. Returns false if the barrier before has listed them.
  bool open(u32 barrier);
  void add(const Op& read, u64 lanes);

  bool may_concern(const RegisterSet& registers) const { return registers.meets(watched_); }
  bool may_concern(const Op& op) const { return op.is_indirect || may_concern(op.touched); }
  /// Before an instruction that `may_concern` them.
  void see(const isa::Wave& wave, const Op& op);

  /// A log whose findings count once one of the barrier's pending reads is used. Null if one has been.
  Log* if_used(u32 barrier);

 private:
  /// What of a register still holds a read's result.
  struct Remnant {
    u32 id;
    u32 bits;
    u64 lanes;
  };

  struct Barrier {
    u32 number;
    std::vector<Remnant> remnants;
    Log findings;
  };

  Log& log_;
  std::vector<Barrier> unused_;  // the oldest first
  RegisterBits watched_{};
  u32 last_barrier_ = 0;
};

}  // namespace gfxsim::check
