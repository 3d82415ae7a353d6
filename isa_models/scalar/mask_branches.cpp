// Branches that split EXEC by themselves: fork and join with their stack in SGPRs, and subvector loops.
#include "isa_models/decode/table.h"
#include "isa_models/scalar/branch_target.h"

namespace gfxsim::isa {
namespace {

// MODE's top three bits count the stack's entries, which are four SGPRs each: a mask, then an address.
constexpr u32 kStackPointer = 29;

/// The lanes of the mask `step.a` go to `step.b` plus `step.imm`. The smaller side runs first.
void fork_paths(Wave& wave, const Step& step) {
  const u64 passing = wave.pair(step.a) & wave.exec();
  const u64 failing = wave.exec() & ~passing;
  const u64 target = wave.pair(step.b) + step.imm;
  if (failing == 0) wave.pc = target;
  if (failing == 0 || passing == 0) return;
  const bool jumps = std::popcount(failing) >= std::popcount(passing);
  const u32 entry = (wave.mode >> kStackPointer) * 4;
  wave.set_pair(entry, jumps ? failing : passing);
  wave.set_pair(entry + 2, jumps ? std::exchange(wave.pc, target) : target);
  wave.set_pair(slot::kExec, jumps ? passing : failing);
  wave.mode += 1U << kStackPointer;
}

void join_paths(Wave& wave, const Step& step) {
  if (wave.mode >> kStackPointer == wave.sgpr[step.a]) return;
  wave.mode -= 1U << kStackPointer;
  const u32 entry = (wave.mode >> kStackPointer) * 4;
  wave.set_pair(slot::kExec, wave.pair(entry));
  wave.pc = wave.pair(entry + 2);
}

void begin_subvector_loop(Wave& wave, const Step& step) {
  if (wave.pair(slot::kExec) == 0) {
    wave.pc = step.imm;
  } else {
    wave.sgpr[step.d] = wave.sgpr[slot::kExec] == 0 ? 0 : std::exchange(wave.sgpr[slot::kExec + 1], 0);
  }
}

void end_subvector_loop(Wave& wave, const Step& step) {
  u32& low = wave.sgpr[slot::kExec];
  u32& high = wave.sgpr[slot::kExec + 1];
  if (high != 0) {
    low = wave.sgpr[step.d];
  } else if (wave.sgpr[step.d] != 0) {
    high = std::exchange(wave.sgpr[step.d], std::exchange(low, 0));
    wave.pc = step.imm;
  }
}

void emit_on_exec(Lowering& lowering, const Step& step) {
  lowering.write_slot(lowering.read_slot(slot::kExec, 2), 2);
  lowering.emit(step);
  lowering.instruction().control = Control::conditional_branch;
}

Rule subvector_loop(Step::Run run) {
  return [run](Lowering& lowering) {
    lowering.read_scalar(lowering.operand(0), Type::b32);
    emit_on_exec(
        lowering,
        {.run = run, .d = lowering.write_scalars(lowering.operand(0), 1), .imm = branch_target(lowering)});
  };
}

}  // namespace

void add_mask_branches(Table& table) {
  table.add("s_cbranch_i_fork", [](Lowering& lowering) {
    emit_on_exec(lowering, {fork_paths, 0, lowering.read_scalar(lowering.operand(0), Type::u64), slot::kZero,
                            0, branch_target(lowering)});
  });
  table.add("s_cbranch_g_fork", [](Lowering& lowering) {
    emit_on_exec(lowering, {fork_paths, 0, lowering.read_scalar(lowering.operand(0), Type::u64),
                            lowering.read_scalar(lowering.operand(1), Type::u64)});
  });
  table.add("s_cbranch_join", [](Lowering& lowering) {
    emit_on_exec(lowering, {join_paths, 0, lowering.read_scalar(lowering.operand(0), Type::b32)});
  });
  table.add("s_subvector_loop_begin", subvector_loop(begin_subvector_loop));
  table.add("s_subvector_loop_end", subvector_loop(end_subvector_loop));
}

}  // namespace gfxsim::isa
