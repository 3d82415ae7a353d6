// The ways in which a command ends other than by passing. Each has its own exit code.
#pragma once

#include <array>
#include <optional>
#include <stdexcept>
#include <string>

#include "isa_models/types.h"

namespace gfxsim {

/// The input is at fault: usage, a bad file, a compile error, a limit.
struct InputError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The launch is at odds with what the kernel asks of it. `check` reports that as a finding.
struct LaunchMismatch : InputError {
  using InputError::InputError;
};

/// It does not apply to this target.
struct NotApplicable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Where a wave was when it stopped the run.
struct WavePosition {
  u64 pc = 0;  // as the code object's own addresses count, which is what a disassembly shows
  std::string instruction;
  std::array<u32, 3> workgroup{};
  u32 wave = 0;

  /// The lines of a message that name the instruction and the wave. `source` is "file:line", or empty.
  std::string describe(const std::string& source) const;
};

/// A running kernel stopped the run.
struct KernelStop : std::runtime_error {
  enum class Kind : u8 { fault, bounds, hang, unsupported };

  KernelStop(Kind kind, const std::string& message, std::optional<WavePosition> position)
      : std::runtime_error(message), kind(kind), position(std::move(position)) {}

  Kind kind;
  std::optional<WavePosition> position;
};

}  // namespace gfxsim
