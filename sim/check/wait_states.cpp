// Reports the hazards that hazards/ finds on the paths that the waves take.
#include "sim/check/check.h"
#include "sim/check/hazards/hazards.h"

namespace gfxsim::check {
namespace {

const Rule kMissingWaitStates("missing-wait-states", FindingKind::hazard);
const Rule kCautionaryWaitStates("cautionary-wait-states", FindingKind::hazard, Severity::note);

class WaitStates final : public Check {
 public:
  WaitStates(const LaunchContext& launch, Log& log)
      : rules_(launch.program_facts().get<HazardRules>()),
        log_(log),
        histories_(launch.dispatch().waves_per_workgroup()) {}

  void on_block(const isa::Wave& wave, const Block& block, const Plan& /*plan*/) override {
    for (const Hazard& hazard : rules_.enter(histories_[wave.index], block)) {
      const auto describe = [&] {
        return Sighting{hazard.second, wave.index,   std::nullopt, hazard.message,
                        hazard.fix,    hazard.first, "after"};
      };
      if (hazard.is_error) {
        log_.add(kMissingWaitStates, hazard.second->pc, describe);
      } else {
        log_.add(kCautionaryWaitStates, std::hash<std::string_view>()(hazard.source), describe);
      }
    }
  }

 private:
  HazardRules& rules_;
  Log& log_;
  std::vector<HazardHistory> histories_;
};

const Registration kWaitStates({FindingKind::hazard, Sees::blocks, make_check<WaitStates>});

}  // namespace
}  // namespace gfxsim::check
