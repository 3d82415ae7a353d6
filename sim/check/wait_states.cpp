// Reports the hazards that hazards/ finds on the paths that the waves take.
#include "sim/check/wait_states.h"

#include "sim/check/check.h"
#include "sim/check/hazards/hazards.h"

namespace gfxsim::check {
namespace {

const Rule kMissingWaitStates("missing-wait-states", FindingKind::hazard);
const Rule kMissingAluWait("missing-alu-wait", FindingKind::hazard);
const Rule kUnsafeReplay("unsafe-replay", FindingKind::hazard);
const Rule kBrokenClause("broken-clause", FindingKind::hazard);
const Rule kCautionaryWaitStates("cautionary-wait-states", FindingKind::hazard, Severity::note);
const Rule kCautionaryReplay("cautionary-replay", FindingKind::hazard, Severity::note);

class WaitStates final : public Check {
 public:
  WaitStates(const LaunchContext& launch, Log& log)
      : rules_(launch.program_facts().get<HazardRules>()),
        log_(log),
        histories_(launch.dispatch().waves_per_workgroup()) {}

  void on_block(const isa::Wave& wave, const Block& block, const Plan& /*plan*/) override {
    for (const Hazard& hazard : rules_.enter(histories_[wave.index], block))
      log_hazard(log_, hazard, wave.index);
  }

 private:
  HazardRules& rules_;
  Log& log_;
  std::vector<HazardHistory> histories_;
};

const Registration kWaitStates({FindingKind::hazard, Sees::blocks, make_check<WaitStates>});

}  // namespace

void log_hazard(Log& log, const Hazard& hazard, u32 wave) {
  const auto describe = [&] {
    return Sighting{hazard.second, wave, std::nullopt, hazard.message, hazard.fix, hazard.first, "after"};
  };
  if (hazard.is_error) {
    const std::array rules = {kMissingWaitStates, kMissingAluWait, kUnsafeReplay, kBrokenClause};
    log.add(rules[static_cast<std::size_t>(hazard.kind)], hazard.second->pc, describe);
  } else {
    log.add(hazard.kind == Hazard::Kind::replay ? kCautionaryReplay : kCautionaryWaitStates,
            std::hash<std::string_view>()(hazard.source), describe);
  }
}

}  // namespace gfxsim::check
