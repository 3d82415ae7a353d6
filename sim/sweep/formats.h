// The forms of file that a sweep reads.
#pragma once

#include "sim/sweep/plan.h"

namespace gfxsim::sweep {

extern const Format kOwnForm;
extern const Format kTensile;
extern const Format kTuneGemm;

const Format* find_format(std::string_view name);

/// The argument is a sweep file; or a launch file, a bundled kernel or a library that the command line gives
/// all the rest for.
std::pair<const Format*, Plan> read_plan(const std::string& argument, const Overrides& overrides);

}  // namespace gfxsim::sweep
