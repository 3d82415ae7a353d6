// The host's floating-point settings, where the simulator runs inside somebody else's program.
#pragma once

#include <cfenv>

namespace gfxsim {

/// The program may have its own rounding, or flush denormals as -ffast-math does.
class DefaultFloatingPoint {
 public:
  DefaultFloatingPoint() {
    std::fegetenv(&programs_);
    std::fesetenv(FE_DFL_ENV);
  }
  DefaultFloatingPoint(const DefaultFloatingPoint&) = delete;
  DefaultFloatingPoint& operator=(const DefaultFloatingPoint&) = delete;
  ~DefaultFloatingPoint() { std::fesetenv(&programs_); }

 private:
  std::fenv_t programs_{};
};

}  // namespace gfxsim
