// A resident workgroup: its waves, LDS and barriers. It runs in turns, and can be resumed on any thread.
#pragma once

#include <functional>

#include "sim/engine/barriers.h"
#include "sim/engine/dispatch.h"
#include "sim/engine/observer.h"
#include "sim/errors.h"

namespace gfxsim {

class Workgroup {
 public:
  enum class Turn : u8 {
    finished,
    progressed,  // and now waits for another workgroup
    stuck,       // came back to a state that it was in before: only another workgroup can change that
    cancelled,
  };

  /// Told of the instructions executed, every so often. It returns false to cancel, or throws.
  using Checkpoint = std::function<bool(Workgroup&, u64 instructions)>;

  explicit Workgroup(const Dispatch& dispatch);

  /// Makes this the workgroup with that number. `observer` and `cluster` may be null.
  void start(u64 number, std::shared_ptr<Cluster> cluster, Observer* observer);
  /// Throws `KernelStop`. `workspace` has `isa::kMatrixWorkspaceBytes`, and is needed only during the turn.
  Turn take_turn(std::byte* workspace, const Checkpoint& checkpoint);

  u64 number() const { return number_; }
  /// Where the wave that last ran is.
  WavePosition position() const;

  /// What counts against the limit for one workgroup, which the scheduler keeps.
  u64 charged_instructions = 0;

 private:
  struct Resident {
    isa::Wave wave;
    const Block* block = nullptr;  // the last that it ran
  };

  void run(Resident& resident);
  void run_observed(Resident& resident, u64 end);
  WavePosition position_of(const Resident& resident, const isa::Instruction& instruction) const;
  [[noreturn]] void rethrow_at(const Resident& resident, const isa::Instruction& instruction) const;
  bool has_been_here_before();

  const Dispatch& dispatch_;
  std::size_t register_bytes_;  // of one wave
  std::size_t state_bytes_;
  Reservation storage_;  // the waves' registers, then LDS, then scratch
  std::vector<Resident> waves_;
  WorkgroupBarriers barriers_;
  std::unique_ptr<WorkgroupObserver> observer_;
  bool reversed_ = false;
  u64 number_ = 0;
  Dim3 id_{};
  std::size_t last_wave_ = 0;
  u32 patience_ = 1;  // rounds of polling before a turn ends
  std::vector<u64> recent_states_;
};

}  // namespace gfxsim
