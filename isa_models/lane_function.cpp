#include "isa_models/lane_function.h"

#include <unordered_map>

// The linker gathers the section that vector/lanes.h fills.
extern const gfxsim::isa::LaneFunction first_lane_function asm("__start_gfxsim_lane_functions")
    __attribute__((weak, visibility("hidden")));
extern const gfxsim::isa::LaneFunction end_of_lane_functions asm("__stop_gfxsim_lane_functions")
    __attribute__((weak, visibility("hidden")));

namespace gfxsim::isa {

const LaneFunction* lane_function_of(const Step& step) {
  static const auto by_run = [] {
    std::unordered_map<Step::Run, const LaneFunction*> all;
    for (const LaneFunction& each : std::span(&first_lane_function, &end_of_lane_functions))
      all[each.run] = &each;
    return all;
  }();
  const auto found = by_run.find(step.run);
  return found == by_run.end() ? nullptr : found->second;
}

}  // namespace gfxsim::isa
