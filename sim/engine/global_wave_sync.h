// The barriers and semaphores of `ds_gws`, which all workgroups of a cooperative launch share.
#pragma once

#include <deque>
#include <map>
#include <mutex>
#include <optional>

#include "isa_models/wave.h"

namespace gfxsim {

class GlobalWaveSync {
 public:
  /// As AMD's runtime leaves it: resource 0 is a barrier for one wave of each workgroup.
  explicit GlobalWaveSync(u64 workgroups);
  /// For a workgroup that runs alone, while the others are taken to keep pace.
  static GlobalWaveSync& never_waiting();

  /// Returns the operation's number in the launch. Throws `isa::Fault` if nothing has initialised the
  /// resource.
  u64 operate(isa::SyncOperation operation, u32 resource, u32 value);
  /// The number of the operation that has released the blocking one with that number. It is told only once.
  std::optional<u64> take_release(u64 number);

 private:
  struct Resource {
    std::optional<u64> counter;
    std::deque<u64> waiting;  // the numbers of their operations
  };

  GlobalWaveSync() : makes_waves_wait_(false) {}

  bool makes_waves_wait_ = true;
  std::mutex mutex_;
  std::map<u32, Resource> resources_;
  std::map<u64, u64> releases_;
  u64 operations_ = 0;
};

}  // namespace gfxsim
