// Records a dispatch: traces a few of its workgroups, and surveys how its rounds share data.
#pragma once

#include <set>

#include "sim/engine/dispatch.h"
#include "sim/timing/recording.h"

namespace gfxsim::timing {

struct RecordOptions {
  /// The addresses of allocations whose contents do not matter, and read as zeros.
  std::set<u64> blank;
  /// The arithmetic that the grid is known to need.
  f64 flops = 0;
  u64 instruction_limit = u64{1} << 28;  // of one workgroup
  /// Executes every load and store, and not only those of a loop's first iterations.
  bool whole = false;
  bool finds_steering = false;
};

/// It works on a copy of what it touches, so the dispatch's memory stays as it is. Of the device, only sizes
/// and counts matter. Throws `KernelStop`, and `InputError` if a workgroup does not fit.
Recording record(const Dispatch& dispatch, const Device& device, const RecordOptions& options = {});

}  // namespace gfxsim::timing
