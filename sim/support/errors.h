// The ways in which a command ends other than by passing. Each has its own exit code.
#pragma once

#include <fmt/format.h>

#include <array>
#include <optional>
#include <stdexcept>
#include <string>

#include "isa_models/types.h"

namespace gfxsim {

/// Its message is a text, or a format and its values.
struct FormattedError : std::runtime_error {
  using std::runtime_error::runtime_error;

  template <class... Values>
    requires(sizeof...(Values) != 0)
  FormattedError(fmt::format_string<Values...> format, Values&&... values)
      : std::runtime_error(fmt::format(format, std::forward<Values>(values)...)) {}
};

/// The input is at fault: usage, a bad file, a compile error, a limit.
struct InputError : FormattedError {
  using FormattedError::FormattedError;
};

/// The launch is at odds with what the kernel asks of it. `check` reports that as a finding.
struct LaunchMismatch : InputError {
  using InputError::InputError;
};

/// Turns `std::invalid_argument` into an `InputError` that starts with the file or option at fault.
template <class Action>
auto at_input(const std::string& input, Action action) try {
  return action();
} catch (const std::invalid_argument& error) {
  throw InputError(input + ": " + error.what());
}

/// It does not apply to this target.
struct NotApplicable : FormattedError {
  using FormattedError::FormattedError;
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
