// Findings that the user has accepted.
#pragma once

#include "sim/check/finding.h"

namespace gfxsim {

/// `KIND`, `RULE`, `PLACE`, or one of the first two and `@PLACE`. A place is a PC such as 0x1a4, or
/// `FILE:LINE`.
class Suppression {
 public:
  /// Throws `std::invalid_argument`.
  explicit Suppression(std::string_view text);

  bool matches(const Finding& finding) const;

 private:
  bool matches(const std::optional<CodePlace>& place) const;

  std::string name_;
  std::optional<u64> pc_;
  std::string source_;
};

}  // namespace gfxsim
