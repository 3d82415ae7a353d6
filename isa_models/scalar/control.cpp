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
    lowering.emit({branch_on_mask, 0, tested, nonzero ? 1U : 0U, 0, branch_target(lowering)}, Opcode::branch);
    lowering.instruction().control =
        tested == slot::kZero && !nonzero ? Control::branch : Control::conditional_branch;
    lowering.instruction().jumps_if_zero = !nonzero;
    if (lowering.immediate16() == 0x3f) lowering.meets(Feature::branch_offset_bug);
    lowering.end_block();
  };
}

/// Jumps to `step.a` plus `step.imm`, and saves the return address in `step.d`.
void jump(Wave& wave, const Step& step) {
  wave.set_pair(step.d, std::exchange(wave.pc, (wave.pair(step.a) + step.imm) & ~u64{3}));
}

void emit_jump(Lowering& lowering, u32 link, u32 base, u64 offset) {
  lowering.emit({jump, link, base, 0, 0, offset});
  lowering.instruction().control = link == slot::kDiscard ? Control::jump : Control::call;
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
    lowering.mark(trait::kReadsPc);
    lowering.emit({.run = [](Wave& wave, const Step& step) { wave.set_pair(step.d, step.imm); },
                   .d = lowering.write_scalars(lowering.operand(0), 2),
                   .imm = lowering.next_pc()},
                  Opcode::set_pair);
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
  if (barrier.is_constant()) lowering.instruction().barrier = static_cast<i32>(barrier.value);
}

void add_barriers(Table& table) {
  table
      .add("s_barrier",
           [](Lowering& lowering) {
             const auto signal_and_wait = [](Wave& wave, const Step& step) {
               wave.barriers->signal(wave, kWorkgroupBarrier);
               wait_at_barrier(wave, step);
             };
             lowering.emit({signal_and_wait, 0, static_cast<u32>(kWorkgroupBarrier)});
             lowering.instruction().barrier = kWorkgroupBarrier;
             lowering.end_block();
           })
      .is(Control::barrier);
  table
      .add("s_barrier_wait",
           [](Lowering& lowering) {
             const i32 barrier = sign_extend(lowering.immediate16(), 16);
             lowering.emit({wait_at_barrier, 0, static_cast<u32>(barrier)});
             lowering.instruction().barrier = barrier;
             lowering.end_block();
           })
      .is(Control::barrier_wait);
  table.add("s_barrier_signal", [](Lowering& lowering) { emit_on_barrier(lowering, signal_barrier); })
      .is(Control::barrier_signal);
  table
      .add("s_barrier_signal_isfirst",
           [](Lowering& lowering) {
             lowering.runs_on(Pipe::control, Completion::scalar_memory);
             emit_on_barrier(lowering, signal_barrier, lowering.write_slot(slot::kScc));
           })
      .is(Control::barrier_signal);
  table
      .add("s_barrier_init",
           [](Lowering& lowering) {
             emit_on_barrier(lowering, [](Wave& wave, const Step& step) {
               wave.barriers->initialize(barrier_of(wave, step), members_of(wave, step));
             });
           })
      .is(Control::barrier_upkeep);
  table
      .add("s_barrier_join",
           [](Lowering& lowering) {
             emit_on_barrier(lowering, [](Wave& wave, const Step& step) {
               wave.barriers->join(wave, barrier_of(wave, step));
             });
           })
      .is(Control::barrier_join);
  table
      .add("s_barrier_leave",
           [](Lowering& lowering) {
             lowering.runs_on(Pipe::control, Completion::scalar_memory);
             lowering.emit({[](Wave& wave, const Step& step) {
                              wave.sgpr[step.d] = wave.barriers->leave(wave) ? 1 : 0;
                            },
                            lowering.write_slot(slot::kScc)});
           })
      .is(Control::barrier_upkeep);
  table
      .add("s_get_barrier_state",
           [](Lowering& lowering) {
             lowering.runs_on(Pipe::control, Completion::scalar_memory);
             const auto read_state = [](Wave& wave, const Step& step) {
               const BarrierState state = wave.barriers->state(barrier_of(wave, step));
               wave.sgpr[step.d] =
                   wave.named_barriers / 4 << 24 | state.signalled << 16 | state.members << 4 | 1;
             };
             emit_on_barrier(lowering, read_state, lowering.write_scalars(lowering.operand(0), 1));
           })
      .is(Control::barrier_upkeep);
}

/// Every instruction completes before the next starts, so waits and scheduling hints have nothing to do.
/// They still reach observers.
void lower_without_effect(Lowering& lowering) { lowering.accept_all_modifiers(); }

/// A register operand can only raise the count, so taking the constant alone raises no false alarm.
Rule wait_for(Counter counter) {
  return [counter](Lowering& lowering) {
    lowering.instruction().waits[static_cast<u32>(counter)] = std::min<u32>(lowering.immediate16(), kNoWait);
  };
}

Rule wait_for_lds_and(Counter counter) {
  return [counter](Lowering& lowering) {
    Waits& waits = lowering.instruction().waits;
    waits[static_cast<u32>(counter)] = field(lowering.immediate16(), 8, 6);
    waits[static_cast<u32>(Counter::lds)] = field(lowering.immediate16(), 0, 6);
  };
}

/// Each generation has its own fields, which LLVM prints by name.
void lower_shared_wait(Lowering& lowering) {
  lowering.accept_all_modifiers();
  const std::string_view text = lowering.instruction().text;
  for (const auto& [name, counter] :
       {std::pair<std::string_view, Counter>(" vmcnt(", Counter::load), {" lgkmcnt(", Counter::lds}}) {
    const std::size_t at = text.find(name);
    if (at == std::string_view::npos) continue;
    const std::string_view rest = text.substr(at + name.size());
    lowering.instruction().waits[static_cast<u32>(counter)] = parse_integer(rest.substr(0, rest.find(')')));
  }
}

void lower_dependency_wait(Lowering& lowering) {
  lowering.accept_all_modifiers();
  const u32 counts = lowering.immediate16();
  lowering.instruction().va_vdst = field(counts, 12, 4);
  lowering.instruction().vm_vsrc = field(counts, 2, 3);
  lowering.mark(trait::kWaitsVaVdst, field(counts, 12, 4) == 0);
  lowering.mark(trait::kWaitsVaSdst, field(counts, 9, 3) == 0);
  lowering.mark(trait::kWaitsVaVcc, !bit(counts, 1));
  lowering.mark(trait::kWaitsSaSdst, !bit(counts, 0));
}

void add_waits(Table& table) {
  using namespace trait;
  const auto add = [&](std::string_view name, const Rule& rule) -> TableRow& {
    return table.add(name, rule).is(kWait);
  };
  add("s_waitcnt", lower_shared_wait);
  add("s_waitcnt_vmcnt s_wait_loadcnt", wait_for(Counter::load));
  add("s_waitcnt_vscnt s_wait_storecnt", wait_for(Counter::store));
  add("s_waitcnt_lgkmcnt s_wait_dscnt", wait_for(Counter::lds));
  add("s_wait_kmcnt", wait_for(Counter::scalar));
  add("s_wait_asynccnt", wait_for(Counter::asynchronous));
  add("s_wait_tensorcnt", wait_for(Counter::tensor));
  add("s_wait_loadcnt_dscnt", wait_for_lds_and(Counter::load));
  add("s_wait_storecnt_dscnt", wait_for_lds_and(Counter::store));
  add("s_wait_idle", [](Lowering& lowering) {
    lowering.instruction().waits.fill(0);
    lowering.instruction().vm_vsrc = lowering.instruction().xcnt = 0;
  }).is(kWaitsVaVdst | kWaitsVaSdst | kWaitsVaVcc | kWaitsSaSdst);
  add("s_waitcnt_depctr", lower_dependency_wait);
  add("s_wait_alu", lower_dependency_wait).is(Control::hint);
  add("s_wait_xcnt",
      [](Lowering& lowering) { lowering.instruction().xcnt = field(lowering.immediate16(), 0, 6); });
  add("s_waitcnt_expcnt s_wait_event s_wait_{exp,sample,bvh}cnt", lower_without_effect);
}

/// The guides and LLVM's getSNopBits agree on the bits that count, so `s_nop 16` is `s_nop 0` before gfx12.
void lower_nop(Lowering& lowering) {
  const u32 width = lowering.has(Feature::long_nops) ? 7 : 4;
  lowering.instruction().wait_states = field(lowering.operand(0).value, 0, width) + 1;
}

Rule with_amount(u32 width) {
  return [width](Lowering& lowering) {
    lowering.instruction().amount = field(lowering.immediate16(), 0, width);
  };
}

void lower_sleep(Lowering& lowering) {
  constexpr u32 kForever = 15;
  with_amount(7)(lowering);
  lowering.mark(trait::kNeedsTranslated, bit(lowering.immediate16(), kForever));
}

void lower_clause(Lowering& lowering) {
  lowering.instruction().clause_length = field(lowering.immediate16(), 0, 6) + 1;
}

void add_hints(Table& table) {
  const auto lower_vector_nop = [](Lowering& lowering) { lowering.runs_on(Pipe::vector); };
  table.add("s_nop", lower_nop).is(Control::nop);
  table.add("v_nop", lower_vector_nop).is(Control::nop);
  table.add("v_{pipeflush,clrexcp}", lower_vector_nop);
  table.add("s_sleep", lower_sleep).is(Control::sleep);
  table.add("s_setprio", with_amount(2)).is(Control::priority).is(trait::kSetPriority);
  table.add("s_setprio_inc_wg", lower_without_effect).is(trait::kSetPriority);
  table.add("s_clause", lower_clause).is(Control::hint);
  table.add("s_delay_alu", lower_without_effect).is(Control::hint);
  table.add("s_inst_prefetch", [](Lowering& lowering) { lowering.meets(Feature::prefetch_bug); });
  table.add(
      "s_{version,set_inst_prefetch_distance,sleep_var,monitor_sleep,wakeup,wakeup_barrier} "
      "s_{incperflevel,decperflevel,ttracedata,ttracedata_imm}",
      lower_without_effect);
}

void lower_message(Lowering& lowering) {
  // Releasing the registers early is the only message that a kernel can send without a host to hear it.
  if (!lowering.operand(0).text.starts_with("sendmsg(MSG_DEALLOC_VGPRS"))
    lowering.unsupported("the message " + lowering.operand(0).text);
  lowering.mark(trait::kFreesVgprs);
}

void lower_trap(Lowering& lowering) {
  constexpr u32 kDebugTrap = 3;  // continues where no debugger is attached
  if (field(lowering.immediate16(), 0, 8) != kDebugTrap)
    throw Trap("the kernel trapped, as abort() and a failed assert do");
}

}  // namespace

void add_control(Table& table) {
  add_jumps(table);
  add_barriers(table);
  add_waits(table);
  add_hints(table);
  table
      .add("s_endpgm{,_saved}",
           [](Lowering& lowering) {
             lowering.emit({[](Wave& wave, const Step& /*step*/) { wave.status = WaveStatus::ended; }},
                           Opcode::end);
             lowering.end_block();
           })
      .is(Control::end);
  table.add("s_sendmsg", lower_message).is(trait::kMessage | trait::kReadsM0Early);
  table.add("s_trap", lower_trap);
  table.add("s_sethalt", [](Lowering& lowering) {
    if (bit(lowering.immediate16(), 0)) throw Trap("the wave halted itself, and nothing would resume it");
  });
  table.add("s_code_end v_illegal",
            [](Lowering& /*lowering*/) { throw Trap("the wave ran past the end of its code"); });
}

}  // namespace gfxsim::isa
