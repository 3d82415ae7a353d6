#include "sim/check/rules.h"

namespace gfxsim::check {
namespace {

std::vector<Rule>& registered_rules() {
  static std::vector<Rule> rules;
  return rules;
}

}  // namespace

Rule::Rule(std::string_view name, FindingKind kind, Severity severity) noexcept
    : name_(name), kind_(kind), severity_(severity), number_(low_word(registered_rules().size())) {
  registered_rules().push_back(*this);
}

Finding Rule::finding(std::string message, std::string fix) const {
  return {kind_, severity_, std::string(name_), "", std::move(message), std::move(fix)};
}

std::span<const Rule> all_rules() { return registered_rules(); }

const Rule kMissingBarrier("missing-barrier", FindingKind::race);
const Rule kTooManyAccesses("too-many-accesses", FindingKind::race, Severity::note);
const Rule kOutsideValueUsed("outside-value-used", FindingKind::bounds);
const Rule kUnwrittenValueUsed("unwritten-value-used", FindingKind::undefined);
const Rule kMemoryFault("memory-fault", FindingKind::bounds);
const Rule kNoProgress("no-progress", FindingKind::hang);
const Rule kWaveSize("wave-size", FindingKind::launch);

}  // namespace gfxsim::check
