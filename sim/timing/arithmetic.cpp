#include "sim/timing/arithmetic.h"

#include <algorithm>

#include "sim/timing/processor.h"

namespace gfxsim::timing {
namespace {

/// Calls `visit(operation, executions)` for each.
template <typename Visit>
void for_each_multiply_add(const Recording& recording, const WorkgroupTrace& workgroup, Visit visit) {
  std::vector<f64> visits(recording.blocks.size());
  for (const WaveTrace& wave : workgroup.waves) {
    for (const Run& run : wave.runs) {
      for (const u32 block : run.blocks) visits[block] += static_cast<f64>(run.repeats);
    }
  }
  for (u32 block = 0; block < visits.size(); ++block) {
    for (const Operation& operation : recording.operations_of(block)) {
      if (operation.flops != 0) visit(operation, visits[block]);
    }
  }
}

}  // namespace

f64 flops_of(const Recording& recording, const WorkgroupTrace& workgroup) {
  f64 flops = 0;
  for_each_multiply_add(recording, workgroup, [&](const Operation& operation, f64 executions) {
    flops += operation.flops * executions;
  });
  return flops;
}

f64 flops_of(const Recording& recording) {
  f64 flops = 0;
  for (const WorkgroupTrace& workgroup : recording.workgroups)
    flops += flops_of(recording, workgroup) * workgroup.share * static_cast<f64>(recording.grid);
  return flops;
}

Peak peak_of(const Work& work, f64 flops, const Device& device) {
  struct Use {
    f64 flops = 0;
    f64 flops_per_cycle = 0;
  };
  std::map<std::string, Use> by_mnemonic;
  f64 executed = 0;
  f64 least_cycles = 0;  // if one SIMD did everything
  for (const Recording& recording : work.launches) {
    f64 matrix_cycles = 0;
    f64 vector_cycles = 0;
    for (const WorkgroupTrace& workgroup : recording.workgroups) {
      for_each_multiply_add(recording, workgroup, [&](const Operation& operation, f64 executions) {
        const f64 in_grid = executions * workgroup.share * static_cast<f64>(recording.grid);
        const f64 cycles = pipe_cycles(operation, device);
        Use& use = by_mnemonic[recording.mnemonics[&operation - recording.operations.data()]];
        use.flops += operation.flops * in_grid;
        use.flops_per_cycle = std::max(use.flops_per_cycle, operation.flops / cycles);
        executed += operation.flops * in_grid;
        (operation.kind == Kind::matrix ? matrix_cycles : vector_cycles) += cycles * in_grid;
      });
    }
    least_cycles += std::max(matrix_cycles, vector_cycles);
  }
  if (executed == 0) return {};
  const auto& [mnemonic, use] =
      *std::ranges::max_element(by_mnemonic, {}, [](const auto& each) { return each.second.flops; });
  const f64 mixed = std::min(flops, executed) / least_cycles;
  constexpr f64 kRounding = 1 + 1e-9;
  return {std::max(use.flops_per_cycle, mixed) * kSimds * device.processors() * device.clock_mhz / 1e6,
          mixed > use.flops_per_cycle * kRounding ? mnemonic + " and others" : mnemonic};
}

}  // namespace gfxsim::timing
