// A wave's instructions that have been issued and that no wait has seen complete, and the registers that they
// will write.
#pragma once

#include "sim/check/clocks.h"
#include "sim/check/fifo.h"
#include "sim/check/pending_reads.h"

namespace gfxsim::check {

class InFlight {
 public:
  InFlight(const isa::KernelShape& shape, Progress& progress, Log& log);

  bool may_conflict(const RegisterSet& registers) const { return registers.meets(busy_); }
  /// Reports the loads in flight to the instruction's registers, and goes on as if it had waited for them.
  void check(const isa::Wave& wave, const Op& op);
  /// Issues the instruction, or does its wait.
  void count(const isa::Wave& wave, const Op& op) {
    for (const Op::Wait& each : op.waits) wait(op, each);
    for (const u32 queue : op.queues) issue(wave, op, queue);
  }
  /// Passing a barrier also completes the signal that wrote SCC.
  void pass_barrier() { assign(busy_, isa::slot::kScc, false); }

  /// As the wave signals a barrier.
  void list_lds_reads(PendingReads& reads) const;

  /// How to wait for the queue's instruction with that number, here and now.
  std::string fix(u32 queue, u32 number) const;

 private:
  struct Load {
    const Op* op;
    u32 number;
    u64 lanes;
  };

  struct Queue {
    Fifo<Load> loads;
    u32 limit = 0;
    const Op* last_wait = nullptr;
    u32 issued_at_last_wait = 0;
  };

  void issue(const isa::Wave& wave, const Op& op, u32 queue);
  void wait(const Op& op, Op::Wait wait);
  void retire(u32 queue, u32 number);
  std::optional<u32> clash(const isa::Wave& wave, const Op& op, const Load& load, u32 queue) const;
  void report(const isa::Wave& wave, const Op& op, const Load& load, u32 queue, u32 id);

  const isa::KernelShape& shape_;
  Progress& progress_;
  Log& log_;
  std::array<Queue, kQueues.size()> queues_;
  RegisterBits busy_{};
  bool share_registers_ = false;  // some of the loads in flight do
};

extern const Rule kRegisterInFlight;

constexpr bool is_ordered(u32 queue) { return kQueues[queue].stream != isa::Stream::unordered; }
/// The most that the queue can hold before its oldest instruction must be complete.
u32 queue_limit(u32 queue, const isa::Target& target);
/// Whether a load that joins `queues` writes its registers after an earlier one of `queue` has.
bool lands_later(std::span<const u8> queues, u32 queue, const isa::Target& target);
bool uses_other_lanes(const isa::Instruction& instruction);

std::string in_flight_message(u32 id, bool is_read, const isa::KernelShape& shape);
/// How to wait for an instruction that `later` of its queue have followed. `weak_wait` is the last wait since
/// it was issued, if any, and `later_there` the count at that place.
std::string wait_advice(u32 queue, u32 later, const isa::Instruction* weak_wait, u32 later_there,
                        const isa::Target& target);
/// The weakest wait that sees an instruction complete when `later` of its queue have followed it.
std::string sufficient_wait(u32 queue, u32 later, const isa::Target& target);

}  // namespace gfxsim::check
