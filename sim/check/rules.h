// Every rule of the checks. A finding is the repeats of one rule with one cause.
#pragma once

#include <algorithm>

#include "sim/check/finding.h"

namespace gfxsim::check {

struct RuleEntry {
  std::string_view name;
  FindingKind kind;
  Severity severity = Severity::error;
};

inline constexpr auto kRules = std::to_array<RuleEntry>({
    {"register-in-flight", FindingKind::wait},
    {"lds-in-flight", FindingKind::wait},
    {"missing-barrier", FindingKind::race},
    {"pending-at-barrier", FindingKind::race},
    {"store-pending-at-barrier", FindingKind::race, Severity::note},
    {"unordered-lds-stores", FindingKind::race, Severity::note},
    {"raced-value-used", FindingKind::race},
    {"lds-flag", FindingKind::race, Severity::suspicion},
    {"unordered-workgroups", FindingKind::race},
    {"published-early", FindingKind::race},
    {"published-without-scope", FindingKind::race},
    {"read-without-scope", FindingKind::race},
    {"first-read-without-scope", FindingKind::race, Severity::note},
    {"same-value-stores", FindingKind::race, Severity::note},
    {"too-many-accesses", FindingKind::race, Severity::note},
    {"missing-wait-states", FindingKind::hazard},
    {"cautionary-wait-states", FindingKind::hazard, Severity::note},
    {"memory-fault", FindingKind::bounds},
    {"load-past-end", FindingKind::bounds},
    {"scalar-register", FindingKind::bounds},
    {"outside-lds", FindingKind::bounds, Severity::note},
    {"outside-value-used", FindingKind::bounds},
    {"dropped-by-range-check", FindingKind::bounds, Severity::note},
    {"unwritten-value-used", FindingKind::undefined},
    {"stored-to-workspace", FindingKind::undefined, Severity::suspicion},
    {"offset-wraps", FindingKind::overflow, Severity::suspicion},
    {"no-progress", FindingKind::hang},
    {"skipped-barrier", FindingKind::hang},
    {"ended-before-barrier", FindingKind::hang, Severity::note},
    {"refused-launch", FindingKind::launch},
    {"wave-size", FindingKind::launch},
    {"argument-layout", FindingKind::launch, Severity::suspicion},
    {"missing-argument-used", FindingKind::launch},
});

/// A rule is written as its name, and a name that is not in the table does not compile.
class Rule {
 public:
  consteval Rule(const char* name) {
    while (kRules.at(index_).name != name) ++index_;
  }

  const RuleEntry* operator->() const { return &kRules[index_]; }
  auto operator<=>(const Rule&) const = default;

  Finding finding(std::string message, std::string mend = "") const;

 private:
  u8 index_ = 0;
};

}  // namespace gfxsim::check
