// What the checks can find. A finding is the repeats of one rule with one cause.
#pragma once

#include <span>

#include "sim/check/finding.h"

namespace gfxsim::check {

class Rule {
 public:
  /// A constant made so adds the rule to the program. It stands in the file that reports it.
  Rule(std::string_view name, FindingKind kind, Severity severity = Severity::error) noexcept;

  std::string_view name() const { return name_; }
  FindingKind kind() const { return kind_; }
  Finding finding(std::string message, std::string fix = "") const;

  bool operator==(const Rule& other) const { return number_ == other.number_; }
  auto operator<=>(const Rule& other) const { return number_ <=> other.number_; }

 private:
  std::string_view name_;
  FindingKind kind_;
  Severity severity_;
  u32 number_;
};

std::span<const Rule> all_rules();

// The rules that several files report.
extern const Rule kMissingBarrier;
extern const Rule kTooManyAccesses;
extern const Rule kOutsideValueUsed;
extern const Rule kUnwrittenValueUsed;
extern const Rule kMemoryFault;
extern const Rule kNoProgress;
extern const Rule kWaveSize;

}  // namespace gfxsim::check
