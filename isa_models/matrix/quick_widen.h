// Widens A or B a register at a time, to the same values as `widen_values`.
#pragma once

#include "isa_models/matrix/widen.h"

namespace gfxsim::isa {

/// Of an operand that is held several times, the step widens only the first copy if all are equal. One more
/// row after the last copy says whether it did.
Step::Run widen_operand(Format format, bool flush_denormals, const Widening& widening);

// For the operands at these offsets in the workspace, with `rows` in each copy.

/// Whether their first copies stand for all.
bool copies_are_shared(const Wave& wave, std::span<const u32> operands, u32 rows, u32 copies);
void fill_in_copies(Wave& wave, std::span<const u32> operands, u32 rows, u32 copies);

}  // namespace gfxsim::isa
