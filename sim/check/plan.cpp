#include "sim/check/plan.h"

#include <algorithm>

#include "sim/code/disassembly.h"
#include "sim/code/instruction_census.h"

namespace gfxsim::check {
namespace {

using isa::Control;
using isa::Direction;
using isa::Feature;
using Role = Op::Role;
namespace slot = isa::slot;
namespace trait = isa::trait;

bool has_device_scope(const isa::Instruction& instruction, const isa::Target& target) {
  if (instruction.cache.device_scope || instruction.direction == Direction::atomic) return true;
  // With one L2, every store writes through to it.
  return instruction.direction == Direction::store && !target.has(Feature::several_l2s);
}

bool can_listen(const isa::Instruction& instruction) {
  if (instruction.direction == Direction::atomic) return !instruction.writes.empty();
  if (instruction.cache.device_scope)
    return instruction.cache.invalidates || instruction.direction == Direction::load;
  if (instruction.control == Control::barrier_signal) return instruction.barrier == isa::kClusterBarrier;
  // A call may lead to any of these.
  return instruction.control == Control::global_sync || instruction.control == Control::call;
}

bool listens(const Program& program) {
  // A sweep checks a library's kernels one after another, and they share most of their instructions.
  thread_local InstructionCensus census([](const isa::Disassembly& line, const isa::KernelShape& shape) {
    if (isa::stays_in_workgroup(line)) return 0U;
    isa::Instruction instruction;
    return decode_line(line, shape, instruction) && can_listen(instruction) ? 1U : 0U;
  });
  return census.count(program.kernel()).by_class.size() > 1;
}

RegisterBits bits_of(const std::vector<isa::Use>& ranges, const isa::KernelShape& shape, u32 m0) {
  RegisterBits bits{};
  for (isa::Use range : ranges) {
    range.first += std::min(field(m0, range.index_first, range.index_width), kRegisterIds);
    const u32 end = std::min(range.first + range.count, range.vector ? shape.vgprs : slot::kZero);
    for (u32 number = range.first; number < end; ++number)
      assign(bits, (range.vector ? kFirstVector : 0) + number, true);
  }
  return bits;
}

Role role_of(const isa::Instruction& instruction) {
  const Control control = instruction.control;
  if (control == Control::barrier || control == Control::barrier_signal) return Role::signal;
  if (control == Control::barrier_join) return Role::join;
  if (control == Control::barrier_wait || control == Control::barrier_upkeep) return Role::other_barrier;
  if (control == Control::global_sync) return Role::global_sync;
  if (control == Control::end) return Role::end;
  const isa::CacheUse& cache = instruction.cache;
  if (cache.device_scope && (cache.writes_back || cache.invalidates)) return Role::cache_control;
  const bool reaches_memory = instruction.is(trait::kScalarMemory | trait::kMemory);
  return reaches_memory && !instruction.steps.empty() ? Role::memory : Role::plain;
}

void read_counting(Op& op, const isa::Target& target) {
  op.queues = queues_of(*op.instruction, target);
  for (std::size_t queue = 0; queue < kQueues.size(); ++queue) {
    const u8 count = op.instruction->waits[static_cast<std::size_t>(kQueues[queue].counter)];
    if (count != isa::kNoWait) op.waits.push_back({static_cast<u8>(queue), count});
  }
}

void read_registers(Op& op, const isa::KernelShape& shape, u32 m0) {
  RegisterBits touched = bits_of(op.instruction->reads, shape, m0);
  op.reads = RegisterSet(touched);
  op.writes = RegisterSet(bits_of(op.instruction->writes, shape, m0));
  op.writes.add_to(touched);
  op.touched = RegisterSet(touched);
}

Op describe(const isa::Instruction& instruction, const Block& block, const isa::KernelShape& shape) {
  Op op{&instruction, block.pc, role_of(instruction)};
  read_registers(op, shape, 0);
  read_counting(op, *shape.target);
  op.is_indirect = instruction.is(trait::kIndirect);
  if (op.role == Role::memory && !op.queues.empty()) {
    op.is_copy = kQueues[op.lds_queue()].counter != isa::Counter::lds;
    op.has_device_scope = has_device_scope(instruction, *shape.target);
  }
  return op;
}

void mark_deciding_loads(std::vector<Op>& ops) {
  const Op& last = ops.back();
  if (last.instruction->control != Control::conditional_branch && !last.writes.contains(slot::kExec)) return;
  RegisterBits needed{};
  last.reads.add_to(needed);
  for (auto op = ops.rbegin() + 1; op != ops.rend(); ++op) {
    if (!op->writes.meets(needed)) continue;
    op->writes.remove_from(needed);
    op->decides = op->role == Role::memory;
    if (!op->decides) op->reads.add_to(needed);
  }
}

/// What M0 chooses is known only when the instruction is about to run.
bool fits_stretch(const Op& op) { return op.role == Role::plain && !op.is_indirect; }

Stretch make_stretch(const std::vector<Op>& ops, u32 first) {
  Stretch stretch;
  RegisterBits all{};
  RegisterBits part{};
  u32 part_first = first;
  u32 next = first;
  const auto close_part = [&](const Op* counted) {
    stretch.parts.push_back(
        {RegisterSet(std::exchange(part, {})), std::exchange(part_first, next), next, counted});
  };
  while (next < ops.size() && fits_stretch(ops[next])) {
    const Op& op = ops[next++];
    op.touched.add_to(all);
    op.touched.add_to(part);
    if (!op.waits.empty() || !op.queues.empty()) close_part(&op);
  }
  if (part_first != next) close_part(nullptr);
  stretch.length = next - first;
  stretch.touched = RegisterSet(all);
  return stretch;
}

}  // namespace

std::vector<u8> queues_of(const isa::Instruction& instruction, const isa::Target& target) {
  std::vector<u8> queues;
  for (const isa::Raise& raise : isa::raises_of(instruction, target))
    queues.push_back(static_cast<u8>(std::ranges::find(kQueues, raise) - kQueues.begin()));
  return queues;
}

Op Op::indexed_by(u32 m0, const isa::KernelShape& shape) const {
  Op op = *this;
  read_registers(op, shape, m0);
  return op;
}

u32 Op::used_bits(u32 id) const {
  if (id < kFirstVector) return ~0U;
  u32 bits = 0;
  for (const std::vector<isa::Use>* uses : {&instruction->reads, &instruction->writes}) {
    for (const isa::Use& use : *uses) bits |= use.overlaps({true, id - kFirstVector, 1}) ? use.bits : 0;
  }
  return bits != 0 ? bits : ~0U;
}

Plans::Plans(const Program& program) : shape_(program.shape()), communicate_(listens(program)) {}

const Plan& Plans::of(const Block& block) {
  const std::scoped_lock lock(mutex_);
  const auto [found, is_new] = plans_.try_emplace(&block);
  Plan& plan = found->second;
  if (!is_new) return plan;
  for (const isa::Instruction& instruction : block.instructions) {
    plan.ops.push_back(describe(instruction, block, shape_));
    if (instruction.erratum || instruction.broken_rule != nullptr) plan.flawed.push_back(&instruction);
    if (plan.needs_all_lanes == nullptr && instruction.is(trait::kNeedsAllLanes))
      plan.needs_all_lanes = &instruction;
  }
  mark_deciding_loads(plan.ops);
  for (u32 next = 0; next < plan.ops.size();) {
    if (!fits_stretch(plan.ops[next])) {
      ++next;
      continue;
    }
    plan.ops[next].stretch = low_word(plan.stretches.size());
    next += plan.stretches.emplace_back(make_stretch(plan.ops, next)).length;
  }
  RegisterBits touched{};
  for (const Op& op : plan.ops) op.touched.add_to(touched);
  plan.touched = RegisterSet(touched);
  return plan;
}

}  // namespace gfxsim::check
