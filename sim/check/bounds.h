// Accesses that go outside their memory, and that hardware lets pass.
#pragma once

#include "sim/check/twin.h"

namespace gfxsim::check {

class Bounds {
 public:
  /// `twin` may be null.
  Bounds(const LaunchContext& launch, Twin* twin, Log& log) : launch_(launch), twin_(twin), log_(log) {}

  /// `footprint` is null if no lane is inside.
  void check_lds(const isa::Wave& wave, const Op& op, const isa::MemoryAccess& access,
                 const Footprint* footprint);
  /// Returns whether every lane is within one allocation that nothing can write.
  bool check_global(const isa::Wave& wave, const Op& op, const isa::MemoryAccess& access);

 private:
  void report_past_end(const isa::Wave& wave, const Op& op, const isa::MemoryAccess& access, u32 lane,
                       const isa::Region& region);

  const LaunchContext& launch_;
  Twin* twin_;
  Log& log_;
};

}  // namespace gfxsim::check
