// Single instructions that go wrong: by a bug of the target, by their operands, or by the lanes that are on.
#pragma once

#include "sim/check/log.h"

namespace gfxsim::check {

/// What is wrong with the instruction wherever it runs, if anything.
void log_flaws(Log& log, const isa::Instruction& instruction, const isa::Target& target, u32 wave);
/// `lanes` are those that are off, if they are known.
void log_lanes_off(Log& log, const isa::Instruction& instruction, u32 wave, u64 lanes);
void log_descriptor_errata(Log& log, const KernelDescriptor& descriptor, const isa::KernelShape& shape);

}  // namespace gfxsim::check
