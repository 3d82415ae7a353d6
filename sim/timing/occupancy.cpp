#include "sim/timing/occupancy.h"

#include <algorithm>

namespace gfxsim::timing {

Occupancy occupancy(const Device& device, const LoadedKernel& kernel, u64 work_items, u64 dynamic_lds_bytes) {
  constexpr u64 kUnlimited = ~u32{0};
  constexpr u64 kSgprGranule = 16;
  const isa::KernelShape shape = kernel.shape();
  // A wave64 on a target of wave32 takes two rows for each register.
  const u32 rows = shape.lanes / shape.target->default_lanes();
  const u32 used =
      shape.target->has(isa::Feature::separate_accumulators) ? shape.first_accumulator : shape.vgprs;
  const u64 vgprs = round_up(used, device.vgpr_granule / rows);
  const u64 sgprs = round_up(kernel.kernel->metadata.sgprs, kSgprGranule);
  const u64 lds = round_up(kernel.kernel->descriptor.lds_bytes + std::min(dynamic_lds_bytes, kUnlimited),
                           device.lds_granule);
  const u64 waves = round_up(std::clamp<u64>(work_items, 1, kUnlimited), shape.lanes) / shape.lanes;

  const auto by_waves = [&](u64 on_each_simd) { return on_each_simd * kSimds / waves; };
  const std::array<std::pair<u64, const char*>, 5> limits = {{
      {by_waves(device.waves_per_simd), "waves"},
      {by_waves(device.vgprs_per_simd / rows / vgprs), "vgprs"},
      {lds == 0 ? kUnlimited : u64{device.lds_kib} * 1024 / lds, "lds"},
      {device.sgprs_per_simd == 0 || sgprs == 0 ? kUnlimited : by_waves(device.sgprs_per_simd / sgprs),
       "sgprs"},
      {waves == 1 ? kUnlimited : device.workgroups_per_processor, "barriers"},
  }};
  const auto& [workgroups, limiter] =
      *std::ranges::min_element(limits, {}, &std::pair<u64, const char*>::first);
  return {low_word(workgroups), low_word(waves), limiter, low_word(vgprs),
          low_word(std::min(lds, kUnlimited))};
}

}  // namespace gfxsim::timing
