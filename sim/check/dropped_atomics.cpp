// Finds hardware float atomics on fine-grained memory, which only the L2 of some targets can do.
#include <fmt/format.h>

#include "sim/check/check.h"

namespace gfxsim::check {
namespace {

const Rule kDroppedAtomic("dropped-atomic", FindingKind::hazard);

const char* way_to_coarse_grain(isa::Region::Home home) {
  if (home == isa::Region::Home::managed) return "give it `hipMemAdviseSetCoarseGrain`";
  if (home == isa::Region::Home::device) return "allocate it with `hipMalloc`";
  return "allocate it with `hipHostMallocNonCoherent`, or register it with `hipExtHostRegisterCoarseGrained`";
}

class DroppedAtomics final : public Check {
 public:
  /// Only a HIP program has fine-grained memory.
  static bool applies(const LaunchContext& launch) {
    return launch.touches() != nullptr && launch.shape().target->has(isa::Feature::coarse_float_atomics);
  }

  DroppedAtomics(const LaunchContext& launch, Log& log) : launch_(launch), log_(log) {}

  void on_access(const isa::Wave& wave, const Op& op, const isa::MemoryAccess& access) override {
    if (access.space != isa::Space::global || !op.instruction->is(isa::trait::kFloatAtomic)) return;
    for_each_bit(access.lanes, [&](u32 lane) {
      const u64 address = access.addresses[lane];
      const isa::Region* region = launch_.region_at(address);
      if (region == nullptr || !region->is_fine_grained(address)) return;
      log_.add(kDroppedAtomic, op.instruction->pc, [&] {
        return Sighting{
            op.instruction, wave.index, lane,
            fmt::format("byte {} of {} is fine-grained memory, where a float atomic of {} does nothing",
                        address - region->base, region->name, launch_.shape().target->name),
            fmt::format("make the memory coarse-grained: {}. Or do without `unsafeAtomicAdd` and "
                        "`-munsafe-fp-atomics`, so that the compiler makes a compare-and-swap loop",
                        way_to_coarse_grain(region->home))};
      });
    });
  }

 private:
  const LaunchContext& launch_;
  Log& log_;
};

const Registration kDroppedAtomics({FindingKind::hazard, Sees::accesses, make_check<DroppedAtomics>,
                                    DroppedAtomics::applies});

}  // namespace
}  // namespace gfxsim::check
