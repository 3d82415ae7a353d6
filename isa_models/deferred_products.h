// Speeds up the inner loops of GEMMs. A block's multiply-adds or matrix products are put off until something
// needs a sum, and then done together with the sums in the host's registers. Each sum takes its products in
// the same order, so the bits are the same; but registers lag between instructions, so this is for unobserved
// runs.
#pragma once

#include <span>

#include "isa_models/instruction.h"

namespace gfxsim::isa {

struct StepList {
  std::vector<Step> steps;
  std::vector<u32> owners;  // for each step, the index of its instruction
  std::vector<std::shared_ptr<const void>> details;

  void append(std::span<const Instruction> instructions, u32 index) {
    steps.insert(steps.end(), instructions[index].steps.begin(), instructions[index].steps.end());
    owners.resize(steps.size(), index);
  }
};

/// The steps of a block. Those that it adds never throw.
StepList defer_products(std::span<const Instruction> instructions, u32 lanes);

}  // namespace gfxsim::isa
