// Accesses that go outside their memory, and that hardware lets pass.
#pragma once

#include "sim/check/shadow_execution.h"

namespace gfxsim::check {

class Bounds {
 public:
  /// `shadow` may be null.
  Bounds(const LaunchContext& launch, ShadowExecution* shadow, Log& log)
      : launch_(launch), shadow_(shadow), log_(log) {}

  /// `footprint` is null if no lane is inside.
  void check_lds(const isa::Wave& wave, const Op& op, const isa::MemoryAccess& access,
                 const Footprint* footprint);
  /// Returns whether every lane is within one allocation that nothing can write.
  bool check_global(const isa::Wave& wave, const Op& op, const isa::MemoryAccess& access);
  /// Reports what was held back until the workgroup's end.
  void finish();

 private:
  void report_past_end(const isa::Wave& wave, const Op& op, const isa::MemoryAccess& access, u32 lane,
                       const isa::Region& region);

  const LaunchContext& launch_;
  ShadowExecution* shadow_;
  Log& log_;
  /// By address, loads of the aligned word within which an allocation ends. An atomic on a small last element
  /// starts with such a load, so an atomic on that word excuses them.
  std::map<u64, Log> last_word_loads_;
};

}  // namespace gfxsim::check
