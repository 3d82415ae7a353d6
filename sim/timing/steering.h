// Finds the buffers whose values can change a launch's time.
#pragma once

#include "sim/timing/listing.h"

namespace gfxsim::timing {

/// Sets `BufferUse::steers` of those whose values reach a branch, EXEC or an address in this workgroup.
void mark_steering_buffers(Recording& recording, const Listing& listing, const WorkgroupTrace& workgroup);

}  // namespace gfxsim::timing
