#include "isa_models/quick/hasten.h"

#include <algorithm>

#include "isa_models/memory/whole_wave.h"
#include "isa_models/quick/chains.h"
#include "isa_models/quick/deferred_products.h"
#include "isa_models/quick/fusion.h"
#include "isa_models/quick/load_groups.h"
#include "isa_models/vector/operands.h"

namespace gfxsim::isa {

StepList hasten(std::span<const Instruction> instructions, u32 lanes) {
  const std::vector<Instruction> grouped = group_lds_loads(instructions, lanes);
  const bool has_matrix = std::ranges::find(grouped, Pipe::matrix, &Instruction::pipe) != grouped.end();
  StepList list = has_matrix ? chain_matrix_products(grouped, lanes) : defer_products(grouped, lanes);
  for (const Instruction& instruction : grouped)
    list.details.insert(list.details.end(), instruction.details.begin(), instruction.details.end());
  return fuse_runs(std::move(list), lanes);
}

std::optional<u32> register_set_to_constant(const Step& step, u32 lanes) {
  if (!is_constant_fill(step) || step.d < kStagingRows * lanes) return std::nullopt;
  return step.d / lanes - kStagingRows;
}

Fate fate_of(u32 number, std::span<const Instruction> instructions, u32 lanes) {
  const auto has_it = [&](const RegisterRange& range) { return range.overlaps({true, number, 1}); };
  for (const Instruction& instruction : instructions) {
    // A vector instruction that ends a block may pick its registers at run time.
    if (std::ranges::any_of(instruction.reads, has_it) ||
        (instruction.ends_block && instruction.pipe == Pipe::vector))
      return Fate::needed;
    if (std::ranges::none_of(instruction.writes, has_it)) continue;
    return !instruction.steps.empty() &&
                   loads_every_lane(instruction.steps.back(), (kStagingRows + number) * lanes, lanes)
               ? Fate::overwritten
               : Fate::needed;
  }
  return Fate::untouched;
}

}  // namespace gfxsim::isa
