// A command as findings name it, and its place in the order that the program has asked for.
#pragma once

#include <llvm/ADT/SmallVector.h>

#include "sim/hip/runtime/memory.h"

namespace gfxsim::hip {

/// The commands that are known to come before something. A strand is a chain of commands, each ordered after
/// the last. There are only as many as run side by side, however many streams come and go.
class VectorClock {
 public:
  struct Tick {
    u32 strand = 0;
    u64 count = 0;
  };

  std::span<const Tick> ticks() const { return ticks_; }
  bool has(const Tick& tick) const;
  bool has_all(const VectorClock& other) const {
    return std::ranges::all_of(other.ticks_, [&](const Tick& tick) { return has(tick); });
  }
  void add(const Tick& tick);
  void add_all(const VectorClock& other) {
    for (const Tick& tick : other.ticks_) add(tick);
  }

 private:
  llvm::SmallVector<Tick, 2> ticks_;  // by strand
};

struct Action {
  CallSite call;
  std::string stream;
  u64 number = 0;  // in the order of submission
  // Of a launch.
  u64 launch = 0;
  std::shared_ptr<Program> program;
  DispatchRequest request;
  // Under --check, once it has begun. A marker has no tick of its own.
  VectorClock clock;
  VectorClock::Tick tick;

  /// Such as "hipMemcpyAsync", or "launch 3".
  std::string name() const;
  ProgramCall describe(std::string role, const Memory& memory) const;
};

}  // namespace gfxsim::hip
