// Runs the first iterations of the workgroups that a device holds at once, to see which data they share.
#pragma once

#include "sim/timing/tracer.h"

namespace gfxsim::timing {

/// Sets the shares and the crowding of each `BufferUse`, whose traffic and steps must be known.
void survey_sharing(TraceContext& context);

}  // namespace gfxsim::timing
