// Branches, calls, barriers, waits and the end of a wave.
#include <fmt/format.h>

#include "isa_models/decode/table.h"
#include "isa_models/errors.h"
#include "isa_models/scalar/branch_target.h"

namespace gfxsim::isa {
namespace {

/// Jumps if the slots from `step.a` are zero, or with `step.b` if they are not.
void branch_on_mask(Wave& wave, const Step& step) {
  if ((wave.lane_mask(step.a) != 0) == (step.b != 0)) wave.pc = step.imm;
}

Rule branch_if(u32 tested, bool nonzero) {
  return [=](Lowering& lowering) {
    if (tested != slot::kZero) lowering.read_slot(tested, tested == slot::kScc ? 1 : lowering.mask_words());
    lowering.emit({branch_on_mask, 0, tested, nonzero ? 1U : 0U, 0, branch_target(lowering)});
    lowering.end_block();
  };
}

/// Jumps to `step.a` plus `step.imm`, and saves the return address in `step.d`.
void jump(Wave& wave, const Step& step) {
  wave.set_pair(step.d, std::exchange(wave.pc, (wave.pair(step.a) + step.imm) & ~u64{3}));
}

void emit_jump(Lowering& lowering, u32 link, u32 base, u64 offset) {
  lowering.emit({jump, link, base, 0, 0, offset});
  lowering.end_block();
}

void add_jumps(Table& table) {
  table.add("s_branch", branch_if(slot::kZero, false));
  table.add("s_cbranch_scc0", branch_if(slot::kScc, false));
  table.add("s_cbranch_scc1", branch_if(slot::kScc, true));
  table.add("s_cbranch_vccz", branch_if(slot::kVcc, false));
  table.add("s_cbranch_vccnz", branch_if(slot::kVcc, true));
  table.add("s_cbranch_execz", branch_if(slot::kExec, false));
  table.add("s_cbranch_execnz", branch_if(slot::kExec, true));
  // These jump only under a debugger.
  table.add("s_cbranch_cdbg{sys,user,sys_or_user,sys_and_user}", branch_if(slot::kZero, true));
  table.add("s_getpc_b64 s_get_pc_i64", [](Lowering& lowering) {
    lowering.runs_on(Pipe::scalar);
    lowering.emit({.run = [](Wave& wave, const Step& step) { wave.set_pair(step.d, step.imm); },
                   .d = lowering.write_scalars(lowering.operand(0), 2),
                   .imm = lowering.next_pc()});
  });
  table.add("s_setpc_b64 s_set_pc_i64", [](Lowering& lowering) {
    emit_jump(lowering, slot::kDiscard, lowering.read_scalar(lowering.operand(0), Type::u64), 0);
  });
  table.add("s_add_pc_i64", [](Lowering& lowering) {
    emit_jump(lowering, slot::kDiscard, lowering.read_scalar(lowering.operand(0), Type::i64),
              lowering.next_pc());
  });
  table.add("s_swappc_b64 s_swap_pc_i64", [](Lowering& lowering) {
    const u32 target = lowering.read_scalar(lowering.operand(1), Type::u64);
    emit_jump(lowering, lowering.write_scalars(lowering.operand(0), 2), target, 0);
  });
  table.add("s_call_{b64,i64}", [](Lowering& lowering) {
    emit_jump(lowering, lowering.write_scalars(lowering.operand(0), 2), slot::kZero, branch_target(lowering));
  });
}

/// `step.a` holds the barrier's number, or with `step.b` is M0: a named barrier and a member count.
i32 barrier_of(const Wave& wave, const Step& step) {
  return static_cast<i32>(step.b != 0 ? wave.sgpr[step.a] & 31 : wave.sgpr[step.a]);
}

u32 members_of(const Wave& wave, const Step& step) {
  return step.b != 0 ? field(wave.sgpr[step.a], 16, 7) : 0;
}

void signal_barrier(Wave& wave, const Step& step) {
  const i32 barrier = barrier_of(wave, step);
  if (const u32 members = members_of(wave, step); members != 0) wave.barriers->set_members(barrier, members);
  wave.sgpr[step.d] = wave.barriers->signal(wave, barrier) ? 1 : 0;
}

void wait_at_barrier(Wave& wave, const Step& step) {
  wave.barrier = static_cast<i32>(step.a);
  wave.status = WaveStatus::waiting;
}

void emit_on_barrier(Lowering& lowering, Step::Run run, u32 result = slot::kDiscard) {
  const Operand& barrier = lowering.operand(lowering.operand_count() - 1);
  lowering.emit({run, result, lowering.read_scalar(barrier, Type::b32), barrier.is_constant() ? 0U : 1U});
}

void add_barriers(Table& table) {
  table.add("s_barrier", [](Lowering& lowering) {
    const auto signal_and_wait = [](Wave& wave, const Step& step) {
      wave.barriers->signal(wave, kWorkgroupBarrier);
      wait_at_barrier(wave, step);
    };
    lowering.emit({signal_and_wait, 0, static_cast<u32>(kWorkgroupBarrier)});
    lowering.end_block();
  });
  table.add("s_barrier_wait", [](Lowering& lowering) {
    lowering.emit({wait_at_barrier, 0, static_cast<u32>(sign_extend(lowering.immediate16(), 16))});
    lowering.end_block();
  });
  table.add("s_barrier_signal", [](Lowering& lowering) { emit_on_barrier(lowering, signal_barrier); });
  table.add("s_barrier_signal_isfirst", [](Lowering& lowering) {
    lowering.runs_on(Pipe::control, Completion::scalar_memory);
    emit_on_barrier(lowering, signal_barrier, lowering.write_slot(slot::kScc));
  });
  table.add("s_barrier_init", [](Lowering& lowering) {
    emit_on_barrier(lowering, [](Wave& wave, const Step& step) {
      wave.barriers->initialize(barrier_of(wave, step), members_of(wave, step));
    });
  });
  table.add("s_barrier_join", [](Lowering& lowering) {
    emit_on_barrier(lowering,
                    [](Wave& wave, const Step& step) { wave.barriers->join(wave, barrier_of(wave, step)); });
  });
  table.add("s_barrier_leave", [](Lowering& lowering) {
    lowering.runs_on(Pipe::control, Completion::scalar_memory);
    lowering.emit(
        {[](Wave& wave, const Step& step) { wave.sgpr[step.d] = wave.barriers->leave(wave) ? 1 : 0; },
         lowering.write_slot(slot::kScc)});
  });
  table.add("s_get_barrier_state", [](Lowering& lowering) {
    lowering.runs_on(Pipe::control, Completion::scalar_memory);
    const auto read_state = [](Wave& wave, const Step& step) {
      const BarrierState state = wave.barriers->state(barrier_of(wave, step));
      wave.sgpr[step.d] = wave.named_barriers / 4 << 24 | state.signalled << 16 | state.members << 4 | 1;
    };
    emit_on_barrier(lowering, read_state, lowering.write_scalars(lowering.operand(0), 1));
  });
}

/// Every instruction completes before the next starts, so waits and scheduling hints have nothing to do.
/// They still reach observers.
void lower_without_effect(Lowering& lowering) { lowering.accept_all_modifiers(); }

void lower_message(Lowering& lowering) {
  // Releasing the registers early is the only message that a kernel can send without a host to hear it.
  if (!lowering.operand(0).text.starts_with("sendmsg(MSG_DEALLOC_VGPRS"))
    lowering.unsupported("the message " + lowering.operand(0).text);
}

void lower_trap(Lowering& lowering) {
  constexpr u32 kDebugTrap = 3;  // continues where no debugger is attached
  if (field(lowering.immediate16(), 0, 8) != kDebugTrap)
    throw Fault("the kernel trapped, as abort() and a failed assert do");
}

}  // namespace

void add_control(Table& table) {
  add_jumps(table);
  add_barriers(table);
  table.add("s_endpgm{,_saved}", [](Lowering& lowering) {
    lowering.emit({[](Wave& wave, const Step& /*step*/) { wave.status = WaveStatus::ended; }});
    lowering.end_block();
  });
  table.add(
      "s_waitcnt{,_vmcnt,_vscnt,_lgkmcnt,_expcnt,_depctr} "
      "s_wait_{idle,alu,event,loadcnt_dscnt,storecnt_dscnt} "
      "s_wait_{load,store,ds,km,exp,sample,bvh,async,tensor,x}cnt",
      lower_without_effect);
  table.add(
      "s_{nop,clause,delay_alu,setprio,setprio_inc_wg,version,inst_prefetch,set_inst_prefetch_distance} "
      "s_{sleep,sleep_var,monitor_sleep,wakeup,wakeup_barrier,incperflevel,decperflevel,ttracedata,"
      "ttracedata_imm}",
      lower_without_effect);
  table.add("v_{nop,pipeflush,clrexcp}", [](Lowering& lowering) { lowering.runs_on(Pipe::vector); });
  table.add("s_sendmsg", lower_message);
  table.add("s_trap", lower_trap);
  table.add("s_sethalt", [](Lowering& lowering) {
    if (bit(lowering.immediate16(), 0)) throw Fault("the wave halted itself, and nothing would resume it");
  });
  table.add("s_code_end v_illegal",
            [](Lowering& /*lowering*/) { throw Fault("the wave ran past the end of its code"); });
}

}  // namespace gfxsim::isa
