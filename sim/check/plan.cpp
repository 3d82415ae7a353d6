#include "sim/check/plan.h"

#include <algorithm>

#include "isa_models/decode/syntax.h"

namespace gfxsim::check {
namespace {

using isa::Feature;
using isa::Pipe;
using Role = Op::Role;
namespace slot = isa::slot;

bool has(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

// Scopes and cache controls, from the memory model in LLVM's AMDGPU guide.

bool names_device_scope(std::string_view text) {
  return has(text, " glc") || has(text, " sc1") || has(text, "SCOPE_DEV") || has(text, "SCOPE_SYS");
}

bool invalidates(std::string_view text) {
  if (text.starts_with("buffer_inv ") || text.starts_with("global_inv") || text.starts_with("global_wbinv"))
    return names_device_scope(text);
  return text.starts_with("buffer_wbinvl1") || text.starts_with("buffer_gl1_inv") ||
         text.starts_with("s_dcache_inv");
}

bool writes_back(std::string_view text) {
  return (text.starts_with("buffer_wbl2") || text.starts_with("global_wb")) && names_device_scope(text);
}

bool has_device_scope(const isa::Instruction& instruction, const isa::Target& target) {
  if (has(instruction.mnemonic, "atomic") || names_device_scope(instruction.text)) return true;
  // With one L2, every store writes through to it.
  return has(instruction.mnemonic, "store") && !target.has(Feature::several_l2s);
}

bool can_listen(std::string_view text) {
  if (has(text, "atomic")) return has(text, " glc") || has(text, " sc0") || has(text, "RETURN");
  // A call may lead to any of these.
  return (has(text, "load") && names_device_scope(text)) || invalidates(text) ||
         text == "s_barrier_signal -3" || text.starts_with("s_swap");
}

bool listens(const Program& program) {
  const LoadedKernel& kernel = program.kernel();
  const isa::Disassembler disassembler(*program.shape().target, program.shape().lanes);
  for (u64 address = kernel.first_instruction(); address < kernel.kernel->end;) {
    const auto disassembly = disassembler.disassemble(kernel.object->code_at(address));
    if (disassembly && can_listen(disassembly->text)) return true;
    address += disassembly ? disassembly->size : 4;
  }
  return false;
}

/// Only gfx9 allocates scalar registers, 16 at a time.
u32 allocated_scalars(const Program& program) {
  if (!program.shape().target->has(Feature::gpr_indexing)) return slot::kSgprCount;
  const u32 granules = field(program.kernel().kernel->descriptor.resources1, 6, 4) + 1;
  return std::min(low_word(round_up(granules * 8, 16)), slot::kSgprCount);
}

RegisterBits bits_of(const std::vector<isa::RegisterRange>& ranges, const isa::KernelShape& shape) {
  RegisterBits bits{};
  for (const isa::RegisterRange& range : ranges) {
    const u32 end = std::min(range.first + range.count, range.vector ? shape.vgprs : slot::kZero);
    for (u32 number = range.first; number < end; ++number)
      assign(bits, (range.vector ? kFirstVector : 0) + number, true);
  }
  return bits;
}

Role role_of(const isa::Instruction& instruction) {
  const std::string& name = instruction.mnemonic;
  if (name == "s_barrier" || name.starts_with("s_barrier_signal")) return Role::signal;
  if (name == "s_barrier_join") return Role::join;
  if (name.starts_with("s_barrier") || name == "s_get_barrier_state") return Role::other_barrier;
  if (name.starts_with("s_endpgm")) return Role::end;
  if (writes_back(instruction.text)) return Role::write_back;
  if (invalidates(instruction.text)) return Role::invalidate;
  const bool reaches_memory = instruction.pipe == Pipe::scalar_memory ||
                              instruction.pipe == Pipe::vector_memory || instruction.pipe == Pipe::lds;
  return reaches_memory && !instruction.steps.empty() ? Role::memory : Role::plain;
}

void read_counting(Op& op, const isa::Target& target) {
  const isa::Counting counting = isa::counting_of(*op.instruction, target);
  for (const isa::Counting::Raise& raise : counting.raises)
    op.queues.push_back(static_cast<u8>(std::ranges::find(kQueues, raise) - kQueues.begin()));
  for (std::size_t queue = 0; queue < kQueues.size(); ++queue) {
    const u8 count = counting.waits[static_cast<std::size_t>(kQueues[queue].counter)];
    if (count != isa::Counting::kNoWait) op.waits.push_back({static_cast<u8>(queue), count});
  }
}

Op describe(const isa::Instruction& instruction, const Block& block, const isa::KernelShape& shape) {
  Op op{&instruction, block.pc, role_of(instruction)};
  RegisterBits touched = bits_of(instruction.reads, shape);
  op.reads = RegisterSet(touched);
  op.writes = RegisterSet(bits_of(instruction.writes, shape));
  op.writes.add_to(touched);
  op.touched = RegisterSet(touched);
  read_counting(op, *shape.target);
  op.is_indirect = has(instruction.mnemonic, "movrel") || has(instruction.mnemonic, "swaprel");
  if (op.role == Role::memory && !op.queues.empty()) {
    op.is_copy = kQueues[op.lds_queue()].counter != isa::Counter::lds;
    op.has_device_scope = has_device_scope(instruction, *shape.target);
  }
  if (op.role == Role::signal || op.role == Role::join) {
    const std::string_view last = std::string_view(instruction.text).substr(instruction.text.rfind(' ') + 1);
    if (last != "m0") op.barrier = last == "s_barrier" ? isa::kWorkgroupBarrier : isa::parse_integer(last);
  }
  return op;
}

void mark_deciding_loads(std::vector<Op>& ops) {
  const Op& last = ops.back();
  if (!last.instruction->mnemonic.starts_with("s_cbranch") && !last.writes.contains(slot::kExec)) return;
  RegisterBits needed{};
  last.reads.add_to(needed);
  for (auto op = ops.rbegin() + 1; op != ops.rend(); ++op) {
    if (!op->writes.meets(needed)) continue;
    op->writes.remove_from(needed);
    op->decides = op->role == Role::memory;
    if (!op->decides) op->reads.add_to(needed);
  }
}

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
  while (next < ops.size() && ops[next].role == Role::plain) {
    const Op& op = ops[next++];
    op.touched.add_to(all);
    op.touched.add_to(part);
    if (op.is_indirect) all.fill(~u64{0});
    if (!op.waits.empty() || !op.queues.empty()) close_part(&op);
  }
  if (part_first != next) close_part(nullptr);
  stretch.length = next - first;
  stretch.touched = RegisterSet(all);
  return stretch;
}

}  // namespace

Plans::Plans(const Program& program)
    : shape_(program.shape()),
      scalar_registers_(allocated_scalars(program)),
      communicate_(listens(program)) {}

const Plan& Plans::of(const Block& block) {
  const std::scoped_lock lock(mutex_);
  const auto [found, is_new] = plans_.try_emplace(&block);
  Plan& plan = found->second;
  if (!is_new) return plan;
  for (const isa::Instruction& instruction : block.instructions)
    plan.ops.push_back(describe(instruction, block, shape_));
  mark_deciding_loads(plan.ops);
  for (u32 next = 0; next < plan.ops.size();) {
    if (plan.ops[next].role != Role::plain) {
      ++next;
      continue;
    }
    plan.ops[next].stretch = low_word(plan.stretches.size());
    next += plan.stretches.emplace_back(make_stretch(plan.ops, next)).length;
  }
  const RegisterBits missing =
      bits_of({{false, scalar_registers_, slot::kSgprCount - scalar_registers_}}, shape_);
  const auto past = std::ranges::find_if(plan.ops, [&](const Op& op) { return op.touched.meets(missing); });
  if (past != plan.ops.end()) plan.past_scalar_registers = &*past;
  return plan;
}

}  // namespace gfxsim::check
