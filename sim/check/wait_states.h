// From hazards to findings.
#pragma once

#include "sim/check/hazards/hazard.h"
#include "sim/check/log.h"

namespace gfxsim::check {

void log_hazard(Log& log, const Hazard& hazard, u32 wave);

}  // namespace gfxsim::check
