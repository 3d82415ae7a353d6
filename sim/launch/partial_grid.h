// Running part of a grid: which workgroups, and which parts of D they owe.
#pragma once

#include "host_ref/reference.h"
#include "sim/engine/dispatch.h"
#include "sim/launch/scope.h"

namespace gfxsim {

struct PartialGrid {
  std::vector<u64> workgroups;
  std::vector<ref::Region> owed;
};

/// `choice` is a count, or a list of numbers, `first` and `last`. Workgroups that share a tile with a chosen
/// one, as the slices of split-K do, are added.
PartialGrid choose_workgroups(const std::string& choice, const Dispatch& dispatch, const Node& tile,
                              const Scope& scope, const ref::Gemm& gemm);

}  // namespace gfxsim
