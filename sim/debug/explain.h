// `--explain ROW,COL`: the instructions that produced one element of an output.
#pragma once

#include "sim/debug/tool.h"

namespace gfxsim::debug {

/// The text is `[BUFFER:]ROW,COL[,BATCH]`; throws `InputError` if it is not. The request is run once more
/// beforehand, with `schedule` if that is not null, to learn which workgroups are worth recording.
std::unique_ptr<Tool> make_explanation(const std::string& text, Observer* schedule);

}  // namespace gfxsim::debug
