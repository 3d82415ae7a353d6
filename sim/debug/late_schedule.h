// `--schedule late`: memory instructions take effect as late as the waits allow, and waves run in reverse.
#pragma once

#include "sim/debug/tool.h"

namespace gfxsim::debug {

/// It must be the outermost observer, so that the others see each instruction's effect before it is undone.
std::unique_ptr<Observer> make_late_schedule();

}  // namespace gfxsim::debug
