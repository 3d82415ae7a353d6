// The barriers and semaphores that all workgroups of a cooperative launch share.
#include "isa_models/decode/table.h"
#include "isa_models/errors.h"
#include "isa_models/vector/operands.h"

namespace gfxsim::isa {
namespace {

/// `step.a` is the row of values, `step.b` the offset, and `step.c` the operation. The guides leave M0 out of
/// the resource's number, and LLVM adds it.
void synchronize_globally(Wave& wave, const Step& step) {
  if (wave.exec() == 0) throw Unsupported("global wave sync with no active lane is not modelled");
  const auto operation = static_cast<SyncOperation>(step.c);
  wave.barriers->synchronize(wave, operation, (field(wave.sgpr[slot::kM0], 16, 6) + step.b) % kSyncResources,
                             wave.vgpr[step.a + std::countr_zero(wave.exec())]);
  // Hardware holds the wave at the wait that must follow at once, which comes to the same.
  if (!is_blocking(operation)) return;
  wave.barrier = kGlobalSync;
  wave.status = WaveStatus::waiting;
}

/// Without an operand, the value is 1.
Rule sync_rule(SyncOperation operation, bool has_operand) {
  return [=](Lowering& lowering) {
    // It raises lgkmcnt, and completes in no order with LDS instructions.
    lowering.runs_on(Pipe::lds, Completion::scalar_memory);
    lowering.flag("gds");
    lowering.read_exec();
    lowering.read_slot(slot::kM0);
    const Row values =
        has_operand ? lowering.read_vector(lowering.operand(0), Port::source0) : broadcast(lowering, 1);
    lowering.emit(
        {synchronize_globally, 0, values, lowering.number_or("offset", 0), static_cast<u32>(operation)});
    lowering.end_block();
  };
}

}  // namespace

void add_global_wave_sync(Table& table) {
  const auto add = [&](std::string_view name, SyncOperation operation, bool has_operand) {
    table.add(name, sync_rule(operation, has_operand)).is(Control::global_sync).is(trait::kReadsM0Early);
  };
  add("ds_gws_init", SyncOperation::initialize, true);
  add("ds_gws_barrier", SyncOperation::barrier, true);
  add("ds_gws_sema_p", SyncOperation::acquire, false);
  add("ds_gws_sema_v", SyncOperation::release, false);
  add("ds_gws_sema_br", SyncOperation::release, true);
  add("ds_gws_sema_release_all", SyncOperation::release_all, false);
}

}  // namespace gfxsim::isa
