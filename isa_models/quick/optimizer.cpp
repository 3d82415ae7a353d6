#include "isa_models/quick/optimizer.h"

#include <algorithm>

#include "isa_models/memory/lds_line_stores.h"
#include "isa_models/memory/wave_atomics.h"
#include "isa_models/quick/chains.h"
#include "isa_models/quick/deferred_products.h"
#include "isa_models/quick/fusion.h"
#include "isa_models/quick/load_groups.h"

namespace gfxsim::isa {

StepList optimize_block(std::span<const Instruction> instructions, u32 lanes) {
  std::vector<Instruction> grouped = group_lds_loads(instructions, lanes);
  join_line_stores(grouped, lanes);
  join_adjacent_atomics(grouped, lanes);
  const bool has_matrix = std::ranges::find(grouped, Pipe::matrix, &Instruction::pipe) != grouped.end();
  StepList list = has_matrix ? chain_matrix_products(grouped, lanes) : defer_products(grouped, lanes);
  for (const Instruction& instruction : grouped)
    list.details.insert(list.details.end(), instruction.details.begin(), instruction.details.end());
  return fuse_runs(std::move(list), lanes);
}

std::optional<u32> register_set_to_constant(const TypedStep& step, u32 lanes) {
  if (step.opcode != Opcode::fill || step.d < kStagingRows * lanes) return std::nullopt;
  return step.d / lanes - kStagingRows;
}

Liveness liveness_of(u32 number, std::span<const Instruction> instructions, u32 lanes) {
  const auto has_it = [&](const RegisterRange& range) { return range.overlaps({true, number, 1}); };
  for (const Instruction& instruction : instructions) {
    if (std::ranges::any_of(instruction.reads, has_it) || instruction.is(trait::kIndirect))
      return Liveness::live;
    if (std::ranges::none_of(instruction.writes, has_it)) continue;
    if (instruction.steps.empty()) return Liveness::live;
    const TypedStep& last = instruction.steps.back();
    const bool loads_it =
        last.opcode == Opcode::load_global && (kStagingRows + number) * lanes - last.d < last.rows * lanes;
    return loads_it ? Liveness::dead : Liveness::live;
  }
  return Liveness::undecided;
}

}  // namespace gfxsim::isa
