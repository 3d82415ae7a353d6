// What the tests of sweeps share.
#pragma once

#include <string>
#include <vector>

#include "tests/support/support.h"

namespace gfxsim::test {

using Strings = std::vector<std::string>;

/// The text at a JSON pointer, such as "/status", in each case.
Strings of_cases(const Outcome& outcome, const std::string& pointer);

inline bool has(const std::string& text, const std::string& part) {
  return text.find(part) != std::string::npos;
}

}  // namespace gfxsim::test
