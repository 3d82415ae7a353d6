// How many workgroups a processor holds at once, and what keeps it from holding more.
#pragma once

#include "sim/code/loader.h"
#include "sim/timing/device.h"

namespace gfxsim::timing {

struct Occupancy {
  /// On one processor: a compute unit, or on RDNA a pair of them. 0 if not even one fits.
  u32 workgroups = 0;
  u32 waves_per_workgroup = 0;
  /// "waves", "vgprs", "sgprs", "lds" or "barriers".
  std::string limiter;
  u32 vgprs = 0;  // of a wave, and `lds_bytes` of a workgroup, as they are allocated
  u32 lds_bytes = 0;

  f64 waves_per_simd() const { return static_cast<f64>(workgroups * waves_per_workgroup) / kSimds; }
  u64 on_device(const Device& device) const { return u64{workgroups} * device.processors(); }
};

Occupancy occupancy(const Device& device, const LoadedKernel& kernel, u64 work_items,
                    u64 dynamic_lds_bytes = 0);

}  // namespace gfxsim::timing
