// The rules about a HIP program's calls. The stand-in runtime reports them, and the command line names them.
#pragma once

#include "sim/check/rules.h"

namespace gfxsim::check {

extern const Rule kUnorderedStreams;
extern const Rule kHostDoesNotWait;
extern const Rule kFreedInUse;
extern const Rule kUsedBeforeAllocation;
extern const Rule kUseAfterFree;
extern const Rule kLeak;

}  // namespace gfxsim::check
