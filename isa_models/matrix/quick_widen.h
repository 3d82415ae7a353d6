// Widens A or B a register at a time, to the same values as `widen_values`.
#pragma once

#include "isa_models/matrix/widen.h"

namespace gfxsim::isa {

/// Of an operand that is held several times, the step leaves the notes of operand_notes.h.
Step::Run widen_operand(Format format, bool flush_denormals, const Widening& widening);

}  // namespace gfxsim::isa
