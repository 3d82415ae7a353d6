// The barriers of a workgroup, and those that it shares with its cluster and its grid.
#pragma once

#include <array>
#include <memory>
#include <mutex>
#include <vector>

#include "sim/engine/global_wave_sync.h"

namespace gfxsim {

/// Completes, and starts its next phase, when every member has signalled.
struct Barrier {
  u32 members = 0;
  u32 signalled = 0;
  u64 phase = 0;

  /// Returns whether this is the phase's first signal.
  bool signal();
  void remove_member(bool has_signalled);
};

struct Cluster {
  std::mutex mutex;
  Barrier barrier;  // its members are workgroups
};

class WorkgroupBarriers final : public isa::Barriers {
 public:
  /// `cluster` and `grid` may be null.
  void reset(u32 waves, std::shared_ptr<Cluster> cluster, GlobalWaveSync* grid);
  /// Whether the barrier that the wave waits at has completed since the wave last passed it.
  bool try_pass(const isa::Wave& wave);
  /// A wave that ends no longer counts, nor does a workgroup once all its waves have.
  void end(const isa::Wave& wave);
  /// Each may have released another workgroup, and so is progress even if the registers show none.
  u64 global_operations() const { return global_operations_; }

  bool signal(const isa::Wave& wave, i32 barrier) override;
  void set_members(i32 barrier, u32 members) override;
  void initialize(i32 barrier, u32 members) override;
  void join(const isa::Wave& wave, i32 barrier) override;
  bool leave(const isa::Wave& wave) override;
  isa::BarrierState state(i32 barrier) override;
  void synchronize(const isa::Wave& wave, isa::SyncOperation operation, u32 resource, u32 value) override;
  u64 releaser_of(const isa::Wave& wave) const override { return waves_[wave.index].releaser; }

 private:
  static constexpr u64 kNever = ~u64{0};

  /// The phases of a wave's last signal and last passes.
  struct Progress {
    u64 signalled = kNever;
    u64 workgroup = 0;
    u64 cluster = 0;
    u64 named = 0;
    i32 joined = 0;
    // The numbers of operations of global wave sync.
    u64 operation = 0;
    u64 releaser = 0;
  };

  Barrier* named(i32 barrier);

  Barrier workgroup_;
  std::array<Barrier, isa::kNamedBarriers> named_{};
  std::shared_ptr<Cluster> cluster_;
  u64 signalled_cluster_phase_ = kNever;
  GlobalWaveSync* grid_ = nullptr;
  u64 global_operations_ = 0;
  std::vector<Progress> waves_;
};

}  // namespace gfxsim
