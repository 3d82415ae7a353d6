// Whether the grid of a problem covers D, as far as that can be told without running it.
#pragma once

#include "sim/launch/request.h"

namespace gfxsim::sweep {

struct Coverage {
  enum class Answer : u8 { covered, gap, unknown };

  Answer answer = Answer::unknown;
  /// Of a gap, in words.
  std::string message;
};

/// From the `tile` maps. Throws `InputError`.
Coverage coverage_of(const Request& request);

}  // namespace gfxsim::sweep
