#include "sim/check/in_flight.h"

#include <fmt/format.h>

namespace gfxsim::check {
namespace {

/// More than any counter holds. It bounds a queue that completes in no order and is never waited for.
constexpr std::size_t kMostLoads = 256;

}  // namespace

const Rule kRegisterInFlight("register-in-flight", FindingKind::wait);

u32 queue_limit(u32 queue, const isa::Target& target) {
  return is_ordered(queue) ? isa::counter_limit(kQueues[queue].counter, target) : ~0U;
}

bool lands_later(std::span<const u8> queues, u32 queue, const isa::Target& target) {
  // From gfx12 on, only the counter keeps order, and not the writes of vector memory loads.
  return is_ordered(queue) && queues.size() == 1 && queues[0] == queue &&
         (queue == kLdsQueue || !target.has(isa::Feature::split_counters));
}

bool uses_other_lanes(const isa::Instruction& instruction) {
  return instruction.is(isa::trait::kIgnoresExec | isa::trait::kReadLane | isa::trait::kPermlane);
}

std::string in_flight_message(u32 id, bool is_read, const isa::KernelShape& shape) {
  return fmt::format("{} is {} while a load to it is in flight", register_name(id, shape),
                     is_read ? "read" : "overwritten");
}

std::string wait_advice(u32 queue, u32 later, const isa::Instruction* weak_wait, u32 later_there,
                        const isa::Target& target) {
  const std::string needed = sufficient_wait(queue, later, target);
  std::string text = fmt::format("`{}` before it would have been enough", needed);
  if (weak_wait != nullptr) {
    const std::string there = sufficient_wait(queue, later_there, target);
    text += fmt::format("; the last wait, `{}`, is too weak{}", weak_wait->text,
                        there == needed ? "" : fmt::format(", and would have to be `{}`", there));
  }
  if (!is_ordered(queue))
    text += "; scalar and flat loads complete in any order, so only a count of 0 will do";
  return text;
}

std::string sufficient_wait(u32 queue, u32 later, const isa::Target& target) {
  const isa::Counter counter = kQueues[queue].counter;
  return isa::wait_text(
      counter, is_ordered(queue) ? std::min(later, isa::counter_limit(counter, target) - 1) : 0, target);
}

InFlight::InFlight(const isa::KernelShape& shape, Progress& progress, Log& log)
    : shape_(shape), progress_(progress), log_(log) {
  for (u32 queue = 0; queue < kQueues.size(); ++queue)
    queues_[queue].limit = queue_limit(queue, *shape.target);
}

void InFlight::issue(const isa::Wave& wave, const Op& op, u32 queue) {
  Queue& state = queues_[queue];
  const u32 number = ++progress_.issued(queue);
  if (number - progress_.retired(queue) > state.limit) retire(queue, number - state.limit);
  if (op.writes.empty()) return;
  if (state.loads.size() == kMostLoads) state.loads.pop_front();
  share_registers_ |= op.writes.meets(busy_);
  op.writes.add_to(busy_);
  state.loads.push_back({&op, number, wave.exec()});
}

void InFlight::wait(const Op& op, Op::Wait wait) {
  const u32 issued = progress_.issued(wait.queue);
  queues_[wait.queue].last_wait = &op;
  queues_[wait.queue].issued_at_last_wait = issued;
  if (issued - progress_.retired(wait.queue) > wait.count && (wait.count == 0 || is_ordered(wait.queue)))
    retire(wait.queue, issued - wait.count);
}

void InFlight::retire(u32 queue, u32 number) {
  progress_.retired(queue) = std::max(progress_.retired(queue), number);
  Fifo<Load>& loads = queues_[queue].loads;
  for (; !loads.empty() && loads.front().number <= number; loads.pop_front())
    loads.front().op->writes.remove_from(busy_);
  if (!std::exchange(share_registers_, false)) return;
  busy_ = {};
  for (const Queue& each : queues_) {
    for (const Load& load : each.loads) {
      share_registers_ |= load.op->writes.meets(busy_);
      load.op->writes.add_to(busy_);
    }
  }
}

/// The first register over which the instruction and the load clash.
std::optional<u32> InFlight::clash(const isa::Wave& wave, const Op& op, const Load& load, u32 queue) const {
  const bool is_later = lands_later(op.queues, queue, *shape_.target);
  const bool shares_lanes = (load.lanes & (uses_other_lanes(*op.instruction) ? ~u64{0} : wave.exec())) != 0;
  std::optional<u32> found;
  load.op->writes.for_each([&](u32 id) {
    if (found || !op.touched.contains(id) || !contains(busy_, id)) return;
    if (id >= kFirstVector) {
      if (!shares_lanes || (is_later && !op.reads.contains(id))) return;
      if ((op.used_bits(id) & load.op->used_bits(id)) == 0) return;
    }
    found = id;
  });
  return found;
}

void InFlight::check(const isa::Wave& wave, const Op& op) {
  for (u32 queue = 0; queue < kQueues.size(); ++queue) {
    const Fifo<Load>& loads = queues_[queue].loads;
    for (auto load = loads.rbegin(); load != loads.rend(); ++load) {
      const std::optional<u32> id = clash(wave, op, *load, queue);
      if (!id) continue;
      report(wave, op, *load, queue, *id);
      retire(queue, is_ordered(queue) ? load->number : progress_.issued(queue));
      break;
    }
  }
}

void InFlight::list_lds_reads(PendingReads& reads) const {
  const Fifo<Load>& loads = queues_[kLdsQueue].loads;
  if (loads.empty() || !reads.open(progress_.issued(kLdsQueue))) return;
  for (const Load& load : loads) reads.add(*load.op, load.lanes);
}

std::string InFlight::fix(u32 queue, u32 number) const {
  const Queue& state = queues_[queue];
  const bool was_waited_for = state.last_wait != nullptr && state.issued_at_last_wait >= number;
  return wait_advice(queue, progress_.issued(queue) - number,
                     was_waited_for ? state.last_wait->instruction : nullptr,
                     state.issued_at_last_wait - number, *shape_.target);
}

void InFlight::report(const isa::Wave& wave, const Op& op, const Load& load, u32 queue, u32 id) {
  const Queue& state = queues_[queue];
  const bool was_waited_for = state.last_wait != nullptr && state.issued_at_last_wait >= load.number;
  // One wait that is missing or weak leaves many loads in flight; the latest of them needs the lowest count.
  const u64 cause =
      (state.last_wait != nullptr ? state.last_wait->instruction->pc : 0) * kQueues.size() + queue;
  const u32 later = (was_waited_for ? state.issued_at_last_wait : progress_.issued(queue)) - load.number;
  const auto describe = [&] {
    return Sighting{op.instruction,
                    wave.index,
                    id >= kFirstVector ? first_lane(load.lanes) : std::nullopt,
                    in_flight_message(id, op.reads.contains(id), shape_),
                    fix(queue, load.number),
                    load.op->instruction,
                    "loaded by"};
  };
  log_.add(kRegisterInFlight, cause, describe, {.rank = is_ordered(queue) ? later : 0});
}

}  // namespace gfxsim::check
