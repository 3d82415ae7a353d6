// Turns a block into steps that leave the same bits at its end, more quickly. Registers lag between its
// instructions, so this is for unobserved runs.
#pragma once

#include <optional>

#include "isa_models/step_list.h"

namespace gfxsim::isa {

/// The steps that it adds never throw.
StepList optimize_block(std::span<const Instruction> instructions, u32 lanes);

/// The vector register whose every lane the step sets to a constant, if that is what it does.
std::optional<u32> register_set_to_constant(const TypedStep& step, u32 lanes);

enum class Liveness : u8 { undecided, live, dead };

/// Whether the instructions read the value in a vector register, or overwrite it first. In doubt, it is live.
Liveness liveness_of(u32 number, std::span<const Instruction> instructions, u32 lanes);

}  // namespace gfxsim::isa
