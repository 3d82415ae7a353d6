// A check that stands alone: one file, which defines its rules and registers itself. docs/extending.md has
// the recipe.
#pragma once

#include "sim/check/launch_context.h"
#include "sim/check/log.h"

namespace gfxsim::check {

/// How closely a check looks. Each level has the events of those before it, and costs more.
enum class Sees : u8 {
  blocks,
  accesses,
  instructions,  // none can then run fused with others
};

/// Watches one workgroup, on one thread at a time, and tells that workgroup's log.
class Check {
 public:
  virtual ~Check() = default;

  /// Before a wave runs a block. `plan` has an `Op` for each of its instructions.
  virtual void on_block(const isa::Wave& /*wave*/, const Block& /*block*/, const Plan& /*plan*/) {}
  /// Before the bytes move.
  virtual void on_access(const isa::Wave& /*wave*/, const Op& /*op*/, const isa::MemoryAccess& /*access*/) {}
  /// The instruction has faulted, and the run stops. It needs `Sees::accesses`.
  virtual void on_fault(const isa::Wave& /*wave*/, const Op& /*op*/) {}
  /// Before the plan's instruction with that index runs.
  virtual void on_instruction(const isa::Wave& /*wave*/, const Plan& /*plan*/, u32 /*index*/) {}
};

struct CheckEntry {
  FindingKind kind;  // it runs only if this is wanted
  Sees sees;
  std::unique_ptr<Check> (*make)(const LaunchContext& launch, Log& log);
  /// Null if it applies to every launch.
  bool (*applies)(const LaunchContext& launch) = nullptr;
};

template <class Derived>
std::unique_ptr<Check> make_check(const LaunchContext& launch, Log& log) {
  return std::make_unique<Derived>(launch, log);
}

/// A constant of this type adds a check to the program.
struct Registration {
  explicit Registration(const CheckEntry& entry) noexcept;
};

/// The registered checks that watch one workgroup.
class RegisteredChecks {
 public:
  RegisteredChecks(const LaunchContext& launch, const CheckOptions& options, Log& log);

  const std::vector<Check*>& that_see(Sees events) const {
    return by_events_[static_cast<std::size_t>(events)];
  }

 private:
  std::vector<std::unique_ptr<Check>> checks_;
  std::array<std::vector<Check*>, 3> by_events_;
};

}  // namespace gfxsim::check
