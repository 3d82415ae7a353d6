// The hazards of RDNA 1, which no number of wait states ends: an instruction overtakes an earlier one of
// another unit, and changes what that one has yet to read.
#pragma once

#include <map>

#include "sim/check/hazards/hazard.h"
#include "sim/check/hazards/rules.h"

namespace gfxsim::hazards {

/// The instructions that a later one could still overtake.
struct LateReaders {
  std::map<u32, const Instruction*>
      vector_memory;  // by the scalar register that it reads; the LDS is among these
  std::map<u32, const Instruction*> scalar_memory;
  const Instruction* exec_reader = nullptr;  // outside the VALU
  const Instruction* exec_writer = nullptr;  // the last VALU instruction, if that was a v_cmpx
  const Instruction* last_access = nullptr;  // to the LDS or to vector memory
  bool access_is_complete = false;
  bool branched_since_access = false;

  auto operator<=>(const LateReaders&) const = default;
};

/// The hazard that `next` meets, if any. `readers` then takes it into account.
std::optional<Hazard> step_late_readers(LateReaders& readers, const Instruction& next,
                                        const isa::KernelShape& shape);

}  // namespace gfxsim::hazards
