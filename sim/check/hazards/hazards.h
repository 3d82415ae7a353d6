// Finds the wait states that software owes and has not paid. README.md here lists the rules.
#pragma once

#include <memory>
#include <span>

#include "sim/check/hazards/hazard.h"
#include "sim/engine/program.h"

namespace gfxsim {

namespace hazards {
struct Node;
}

/// What one wave ran lately. A new wave starts with a default one.
class HazardHistory {
  friend class HazardRules;
  const hazards::Node* node_ = nullptr;
};

/// One for each program, shared by all threads. A block is analysed once for each history that leads to it.
class HazardRules {
 public:
  explicit HazardRules(const Program& program);
  HazardRules(const HazardRules&) = delete;
  HazardRules& operator=(const HazardRules&) = delete;
  ~HazardRules();

  /// Call it before each block runs. The result lives as long as this object.
  std::span<const Hazard> enter(HazardHistory& history, const Block& block);

 private:
  class Memo;
  std::unique_ptr<Memo> memo_;
};

}  // namespace gfxsim
