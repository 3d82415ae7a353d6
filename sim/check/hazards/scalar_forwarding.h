// The hazards of three instructions on RDNA 3 and 4: a VALU instruction reads an SGPR, it is written, and
// whatever reads it next may get the old value unless a dependency counter was waited for.
#pragma once

#include <map>

#include "sim/check/hazards/hazard.h"
#include "sim/check/hazards/rules.h"

namespace gfxsim::hazards {

struct ScalarWrites {
  u64 exposed_pairs = 0;  // a bit for each pair of SGPRs that a VALU instruction has read
  std::map<u32, const Instruction*> unfinished;  // by SGPR, its writer

  auto operator<=>(const ScalarWrites&) const = default;
};

/// The hazard that `next` meets, if any. `writes` then takes it into account.
std::optional<Hazard> step_scalar_writes(ScalarWrites& writes, const Instruction& next,
                                         const isa::KernelShape& shape);

}  // namespace gfxsim::hazards
