#include "sim/check/program_rules.h"

namespace gfxsim::check {

const Rule kUnorderedStreams("unordered-streams", FindingKind::race);
const Rule kHostDoesNotWait("host-does-not-wait", FindingKind::race);
const Rule kFreedInUse("freed-in-use", FindingKind::race);
const Rule kUsedBeforeAllocation("used-before-allocation", FindingKind::race);
const Rule kUseAfterFree("use-after-free", FindingKind::bounds);
const Rule kLeak("leak", FindingKind::bounds, Severity::note);

}  // namespace gfxsim::check
