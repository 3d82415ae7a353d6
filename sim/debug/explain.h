// `--explain ROW,COL`: the instructions that produced one element of an output.
#pragma once

#include "sim/debug/tool.h"

namespace gfxsim::debug {

/// Each launch is tried on a copy of its memory first, to learn which workgroups are worth recording.
std::unique_ptr<Tool> make_explanation(Element element, std::vector<PlacedTensor> tensors);

}  // namespace gfxsim::debug
