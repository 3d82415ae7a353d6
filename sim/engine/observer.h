// How checks, timing and debugging watch a run. With no observer, none of this is on the hot path.
#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "isa_models/instruction.h"
#include "sim/code/kernel.h"

namespace gfxsim {

struct Block;
class Dispatch;

/// Sees one workgroup, on one thread at a time. Between `before` and `after` come the instruction's accesses.
/// The wave is not const there, so that an observer can hold back a load's result.
class WorkgroupObserver : public isa::AccessListener {
 public:
  virtual void enter(isa::Wave& /*wave*/, const Block& /*block*/) {}
  /// How many of the block's instructions from `next` on may run fused, without `before` and `after`. They
  /// must start and end at the block's ends or beside a memory or barrier instruction. An observer that is
  /// one of several is not asked.
  virtual u32 pass_over(isa::Wave& /*wave*/, u32 /*next*/) { return 0; }
  virtual void before(isa::Wave& /*wave*/, const isa::Instruction& /*instruction*/) {}
  void on_access(const isa::Wave& /*wave*/, const isa::MemoryAccess& /*access*/) override {}
  virtual void after(isa::Wave& /*wave*/, const isa::Instruction& /*instruction*/) {}
  /// The barrier that the wave waited at has completed.
  virtual void on_release(const isa::Wave& /*wave*/, i32 /*barrier*/) {}
  /// The instruction has faulted, and the run stops.
  virtual void on_fault(const isa::Wave& /*wave*/, const isa::Instruction& /*instruction*/) {}
  virtual void on_end() {}
};

class Observer {
 public:
  virtual ~Observer() = default;
  /// Before each launch.
  virtual void begin(const Dispatch& /*dispatch*/) {}
  /// Called from any thread. Null leaves the workgroup unobserved.
  virtual std::unique_ptr<WorkgroupObserver> observe(const Dim3& workgroup) = 0;
  /// After each launch, also one that stopped. Its workgroups' observers are gone by then.
  virtual void end() {}

  // Asked after `begin`.
  virtual bool reverses_waves() const { return false; }
  virtual bool needs_one_thread() const { return false; }
};

/// Several observers as one. The first is nearest to the instruction: last `before` it, and first `after`.
class Observers : public Observer {
 public:
  explicit Observers(std::vector<Observer*> all) : all_(std::move(all)) {}

  void begin(const Dispatch& dispatch) override {
    for (Observer* each : all_) each->begin(dispatch);
  }
  std::unique_ptr<WorkgroupObserver> observe(const Dim3& workgroup) override;
  void end() override {
    for (Observer* each : all_) each->end();
  }
  bool reverses_waves() const override { return std::ranges::any_of(all_, &Observer::reverses_waves); }
  bool needs_one_thread() const override { return std::ranges::any_of(all_, &Observer::needs_one_thread); }

 private:
  std::vector<Observer*> all_;
};

}  // namespace gfxsim
