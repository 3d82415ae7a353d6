// `--log-wave WG:WAVE`: each instruction of one wave, with the values that it writes.
#pragma once

#include "sim/debug/tool.h"

namespace gfxsim::debug {

/// Throws `InputError` unless the text is of that form.
std::unique_ptr<Tool> make_wave_log(const std::string& text);

}  // namespace gfxsim::debug
