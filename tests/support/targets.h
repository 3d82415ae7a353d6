// The targets that a test runs on follow from their files, so that a new one is tested too.
#pragma once

#include <algorithm>
#include <cstdlib>
#include <ranges>

#include "isa_models/target.h"

namespace gfxsim::test {

/// The head of each family, or with GFXSIM_ALL_TARGETS its relatives too.
inline bool is_tested(const isa::Target& target) {
  return target.heads_family() || std::getenv("GFXSIM_ALL_TARGETS") != nullptr;
}

inline auto tested_targets() { return isa::all_targets() | std::views::filter(is_tested); }

/// The names of those that have all these features.
inline std::vector<std::string> targets_with(std::initializer_list<isa::Feature> features) {
  std::vector<std::string> names;
  for (const isa::Target& target : tested_targets()) {
    if (std::ranges::all_of(features, [&](isa::Feature each) { return target.has(each); }))
      names.push_back(target.name);
  }
  return names;
}

inline std::vector<std::string> every_target() { return targets_with({}); }

}  // namespace gfxsim::test
