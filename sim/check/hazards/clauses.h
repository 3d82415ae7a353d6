// The rules for instructions in a row: a soft clause, which a page fault replays as a whole; a hard clause,
// which s_clause opens; and the wait that must follow a global wave sync.
#pragma once

#include "sim/check/hazards/hazard.h"
#include "sim/check/hazards/rules.h"

namespace gfxsim::hazards {

struct Clauses {
  std::vector<const Instruction*> soft;  // the accesses of one kind that came last, with nothing between
  const Instruction* opener = nullptr;   // of the hard clause, while it lasts
  const Instruction* leader = nullptr;   // its first instruction, which gives it its type
  u32 left = 0;
  const Instruction* global_sync = nullptr;  // if that came last

  auto operator<=>(const Clauses&) const = default;
};

/// The hazard that `next` meets, if any. `clauses` then takes it into account.
std::optional<Hazard> step_clauses(Clauses& clauses, const Instruction& next, const isa::KernelShape& shape);

}  // namespace gfxsim::hazards
