#include "sim/timing/pipe_use.h"

#include <algorithm>

#include "sim/timing/processor_state.h"

namespace gfxsim::timing {
namespace {

/// Whether the last of these needs a result that is not ready as soon as it could issue.
bool waits_for_result(std::span<const Operation> operations, const Device& device) {
  f64 elapsed = 0;
  for (auto earlier = operations.rbegin() + 1;
       earlier != operations.rend() && elapsed < device.vector_latency_cycles; ++earlier) {
    for (const u16 source : operations.back().sources) {
      if (source >= earlier->result && source < earlier->result + earlier->results) return true;
    }
    elapsed += device.issue_cycles;
  }
  return false;
}

}  // namespace

std::vector<PipeUse> pipe_uses(const Recording& recording, const Device& device) {
  std::vector<PipeUse> uses(recording.operations.size() + 1);
  for (u32 block = 0; block < recording.blocks.size(); ++block) {
    const auto operations = recording.operations_of(block);
    const bool multiplies = std::ranges::count(operations, Kind::matrix, &Operation::kind) != 0;
    for (std::size_t index = 0; index < operations.size(); ++index) {
      const Operation& operation = operations[index];
      if (operation.kind < Kind::simple_vector || operation.kind > Kind::matrix) continue;
      PipeUse& use = uses[recording.blocks[block].first + index];
      use.cycles = pipe_cycles(operation, device) +
                   (operation.kind == Kind::matrix ? device.matrix_gap_cycles
                                                   : operation.bank_conflicts * device.register_bank_cycles);
      use.is_chained = !multiplies && index != 0 && operation.result != 0 &&
                       port_of(operation.kind) == Port::vector &&
                       port_of(operations[index - 1].kind) == Port::vector &&
                       use.cycles >= operation.issue_slots * device.issue_cycles &&
                       !waits_for_result(operations.first(index + 1), device);
    }
  }
  return uses;
}

}  // namespace gfxsim::timing
