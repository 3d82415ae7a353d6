// Checks that leaving out a loop's loads and stores did not change the path of a traced workgroup.
#pragma once

#include <set>

#include "sim/timing/listing.h"

namespace gfxsim::timing {

/// Whether a value that such an access would have given, or stored, reaches a branch. `operands` are the
/// buffers of a GEMM's matrices, whose values are taken to decide nothing, in the LDS too.
bool skipped_data_steers(const Recording& recording, const Listing& listing, const WorkgroupTrace& workgroup,
                         const std::set<u32>& operands);

}  // namespace gfxsim::timing
