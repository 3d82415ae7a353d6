// For a host that runs out of memory or threads where no exception can be caught: in a destructor, on a
// thread of TBB, or inside LLVM.
#pragma once

namespace gfxsim::cli {

/// From now on the process then ends with a report and exit 2, in place of an abort.
void install_last_resort(bool as_json);

}  // namespace gfxsim::cli
