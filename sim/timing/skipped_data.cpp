#include "sim/timing/skipped_data.h"

#include "sim/timing/taint.h"

namespace gfxsim::timing {
namespace {

/// What may differ from a run of every instruction.
struct Stale {
  bool anything = false;
  bool lds = false;
  std::set<u32> buffers;
};

bool matters(const Operation& operation, const Access& access, const std::set<u32>& operands) {
  return operation.kind == Kind::lds ? operands.empty() : !operands.contains(access.buffer);
}

Stale find_stale(const Recording& recording, const Listing& listing, const WorkgroupTrace& workgroup,
                 const std::set<u32>& operands) {
  Stale stale;
  for (const WaveTrace& wave : workgroup.waves) {
    for (const Run& run : wave.runs) {
      for (const u32 block : run.blocks) {
        if (!listing[block].skipped) continue;
        for (const Operation& operation : recording.operations_of(block)) {
          if (operation.kind < Kind::lds) continue;
          const Access& access = wave.accesses[operation.access];
          if (!matters(operation, access, operands)) continue;
          stale.anything = true;
          stale.lds |= access.lds_cycles != 0;
          if (operation.kind >= Kind::store) stale.buffers.insert(access.buffer);
        }
      }
    }
  }
  return stale;
}

}  // namespace

bool skipped_data_steers(const Recording& recording, const Listing& listing, const WorkgroupTrace& workgroup,
                         const std::set<u32>& operands) {
  // A loop may load data some iterations before it uses it.
  constexpr u64 kFollowedIterations = 3;
  const Stale stale = find_stale(recording, listing, workgroup, operands);
  if (!stale.anything) return false;
  const auto steers_in = [&](u32 block, const WaveTrace& wave, Taint& taint) {
    const Operation* next = recording.operations_of(block).data();
    return std::ranges::any_of(listing[block].block->instructions, [&](const isa::Instruction& instruction) {
      const Operation& operation = *next++;
      if (operation.access == kNoAccess)
        return !is_left_out(instruction) && taint.pass_through(instruction, false);
      const Access& access = wave.accesses[operation.access];
      const bool skipped =
          listing[block].skipped && operation.kind >= Kind::lds && matters(operation, access, operands);
      return taint.pass_through(
          instruction,
          skipped || (operation.kind == Kind::lds ? stale.lds : stale.buffers.contains(access.buffer)));
    });
  };
  for (const WaveTrace& wave : workgroup.waves) {
    Taint taint;
    for (const Run& run : wave.runs) {
      for (u64 iteration = 0; iteration < std::min(run.repeats, kFollowedIterations); ++iteration) {
        if (std::ranges::any_of(run.blocks, [&](u32 block) { return steers_in(block, wave, taint); }))
          return true;
      }
    }
  }
  return false;
}

}  // namespace gfxsim::timing
