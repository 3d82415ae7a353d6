// Follows 32-bit integers whose exact value did not fit, to the accesses whose addresses they become.
#pragma once

#include <unordered_map>

#include "isa_models/decode/syntax.h"
#include "sim/check/launch_context.h"
#include "sim/check/log.h"

namespace gfxsim::check {

class Wraps {
 public:
  /// Only in an allocation of more than 2 GiB can an offset be right and not fit.
  static bool can_happen(const LaunchContext& launch) { return launch.largest_region() > u64{1} << 31; }

  Wraps(const LaunchContext& launch, Log& log);

  /// Before the instruction with that index runs.
  void before(const isa::Wave& wave, const Plan& plan, u32 index);
  void access(const isa::Wave& wave, const Op& op, const isa::MemoryAccess& access);
  void on_fault(const isa::Wave& wave, const Op& op);

 private:
  /// The lanes of a register that hold, or were computed from, a value that did not fit.
  struct Mark {
    u64 past_signed = 0;    // at least 2^31, which is wrong only if it is taken as signed
    u64 past_unsigned = 0;  // at least 2^32
    const Op* origin = nullptr;
    f64 exact = 0;
  };

  struct Source {
    std::optional<u32> id;
    u32 constant = 0;
  };

  struct Arithmetic {
    f64 (*exact)(f64, f64, f64) = nullptr;
    std::array<Source, 3> sources;
    u32 result = 0;
  };

  static Arithmetic read_arithmetic(const Plan& plan, u32 index);
  void evaluate(const isa::Wave& wave, const Op& op, const Arithmetic& arithmetic, Mark& mark) const;
  void report(const isa::Wave& wave, const Op& op, u64 lanes, const char* outcome);

  const LaunchContext& launch_;
  Log& log_;
  std::vector<std::vector<Mark>> marks_;  // by wave and register
  std::vector<RegisterBits> marked_;
  std::unordered_map<const Op*, Arithmetic> arithmetic_;
  Mark sources_;  // of the running instruction
};

}  // namespace gfxsim::check
