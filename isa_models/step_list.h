// Steps that stand for several instructions.
#pragma once

#include <span>

#include "isa_models/instruction.h"

namespace gfxsim::isa {

struct OwningStep {
  Step step;
  std::shared_ptr<const void> detail;
};

template <class Detail>
OwningStep with_detail(Step step, Detail detail) {
  auto owned = std::make_shared<const Detail>(std::move(detail));
  step.imm = std::bit_cast<u64>(owned.get());
  return {step, std::move(owned)};
}

struct StepList {
  std::vector<TypedStep> steps;
  std::vector<u32> owners;  // for each step, the index of its instruction
  std::vector<std::shared_ptr<const void>> details;

  void append(std::span<const TypedStep> more, u32 owner) {
    steps.insert(steps.end(), more.begin(), more.end());
    owners.resize(steps.size(), owner);
  }
  void append(OwningStep made, u32 owner) {
    steps.push_back({made.step});
    owners.push_back(owner);
    details.push_back(std::move(made.detail));
  }
};

}  // namespace gfxsim::isa
