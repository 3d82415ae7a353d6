// How checks and timing watch a run. With no observer, none of this is on the hot path.
#pragma once

#include <memory>

#include "isa_models/instruction.h"
#include "sim/code/kernel.h"

namespace gfxsim {

/// Sees one workgroup, on one thread at a time. Between `before` and `after` come the instruction's accesses.
/// The wave is not const there, so that an observer can hold back a load's result.
class WorkgroupObserver : public isa::AccessListener {
 public:
  virtual void before(isa::Wave& /*wave*/, const isa::Instruction& /*instruction*/) {}
  void on_access(const isa::Wave& /*wave*/, const isa::MemoryAccess& /*access*/) override {}
  virtual void after(isa::Wave& /*wave*/, const isa::Instruction& /*instruction*/) {}
  /// The barrier that the wave waited at has completed.
  virtual void on_release(const isa::Wave& /*wave*/, i32 /*barrier*/) {}
  virtual void on_end() {}
};

class Observer {
 public:
  virtual ~Observer() = default;
  /// Called from any thread. Null leaves the workgroup unobserved.
  virtual std::unique_ptr<WorkgroupObserver> observe(const Dim3& workgroup) = 0;
};

}  // namespace gfxsim
