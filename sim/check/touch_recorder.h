// Adds one workgroup's accesses to those of its launch, and tells flags from data.
#pragma once

#include "sim/check/launch_context.h"
#include "sim/check/touches.h"

namespace gfxsim::check {

class TouchRecorder {
 public:
  explicit TouchRecorder(const LaunchContext& launch) : launch_(launch), touches_(*launch.touches()) {}

  void see(const Op& op) {
    has_fenced_ |= op.role == Op::Role::cache_control || op.instruction->cache.writes_back;
  }
  /// For an access to global memory, before the bytes move.
  void record(const Plan& plan, const Op& op, const isa::MemoryAccess& access);
  /// The host waits for a checked launch until it pauses, which a wave that scans many flags would never do.
  void yield_to_host(isa::Wave& wave) {
    constexpr u32 kPollsInTurn = 16;
    if (host_polls_ < kPollsInTurn || wave.status != isa::WaveStatus::running) return;
    host_polls_ = 0;
    wave.status = isa::WaveStatus::polling;
  }

 private:
  struct Recent {
    u64 key = 0;
    TouchedPage* page = nullptr;
  };

  Touch classify(const Plan& plan, const Op& op, const isa::MemoryAccess& access, isa::Region::Home home);
  void add(Touch touch, const isa::Region& region, u64 begin, u64 end, const Op& op);

  const LaunchContext& launch_;
  Touches& touches_;
  bool has_fenced_ = false;
  u32 host_polls_ = 0;
  std::array<Recent, 512> recent_;
};

}  // namespace gfxsim::check
