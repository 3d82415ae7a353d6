// Passes one workgroup's instructions and accesses to the checks: by name to those that share the clocks, the
// footprints and the shadow, and then to those that registered.
#pragma once

#include "sim/check/bounds.h"
#include "sim/check/check.h"
#include "sim/check/global_races.h"
#include "sim/check/lds_races.h"
#include "sim/check/touch_recorder.h"
#include "sim/check/wave_races.h"

namespace gfxsim::check {

/// What one workgroup works out and the next can use. It is lent to one at a time.
struct Workbench {
  explicit Workbench(const Dispatch& dispatch)
      : footprints(dispatch.declared_lds_bytes(), dispatch.lds_bytes()) {}

  Footprints footprints;
  ShadowTools shadow_tools;
  std::unordered_map<const Block*, const Plan*> plans;
};

/// What a workgroup leaves to its launch.
struct WorkgroupOutcome {
  Log log;
  AccessBatch accesses;
  bool finished = false;
  std::unique_ptr<Workbench> workbench;
};

class WorkgroupChecker final : public WorkgroupObserver {
 public:
  struct Shared {
    const LaunchContext& launch;
    const CheckOptions& options;
    Plans& plans;
    /// Where workgroups communicate, it is told of each access at once.
    GlobalRaces& global_races;
    std::function<void(WorkgroupOutcome)> hand_in;
    /// Held while an instruction writes global memory, so that what is read back is its own even in a race.
    mutable std::mutex writing;
  };

  WorkgroupChecker(const Shared& shared, u64 number, std::unique_ptr<Workbench> workbench);
  ~WorkgroupChecker() override;

  void enter(isa::Wave& wave, const Block& block) override;
  u32 pass_over(isa::Wave& wave, u32 next) override;
  void before(isa::Wave& wave, const isa::Instruction& instruction) override;
  void on_access(const isa::Wave& wave, const isa::MemoryAccess& access) override;
  void after(isa::Wave& wave, const isa::Instruction& instruction) override;
  void on_release(const isa::Wave& wave, i32 barrier) override;
  void on_fault(const isa::Wave& wave, const isa::Instruction& instruction) override;
  void on_end() override {
    bounds_.finish();
    finished_ = true;
  }

 private:
  struct WaveState {
    InFlight in_flight;
    bool has_started = false;
  };

  void synchronize(const isa::Wave& wave, const Op& op);
  void acquire(u32 wave, u32 flags);

  const Shared& shared_;
  std::unique_ptr<Workbench> workbench_;
  bool communicates_;
  bool checks_global_races_;
  std::unique_lock<std::mutex> writing_{shared_.writing, std::defer_lock};
  Log log_;
  Clocks clocks_;
  std::vector<WaveState> waves_;
  std::vector<PendingReads> pending_reads_;  // by wave
  std::unique_ptr<ShadowExecution> shadow_;
  LdsRaces lds_races_;
  Bounds bounds_;
  GlobalAccesses global_accesses_;
  std::optional<WaveRaces> wave_races_;
  std::optional<TouchRecorder> touches_;
  RegisteredChecks registered_;
  bool finished_ = false;

  const Plan* plan_ = nullptr;
  const Op* op_ = nullptr;
  bool has_recorded_ = false;
};

}  // namespace gfxsim::check
