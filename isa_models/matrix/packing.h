// Matrix operands for the host's dot products: panels like those of widen.h, but each word holds several k.
#pragma once

#include <optional>

#include "isa_models/matrix/widen.h"

namespace gfxsim::isa {

/// What a word of a panel holds.
enum class FactorPacking : u8 {
  value,
  bf16_pair,  // the earlier k in the high half
  four_bytes,
};

constexpr u32 depth_of(FactorPacking packing) { return 1U << static_cast<u32>(packing); }

/// The densest that this host multiplies well, and that holds every value of both formats.
FactorPacking densest_packing(Format a, Format b);

/// Where packed words go, in place of the values of `plan`. Nothing if they cannot be packed.
std::optional<Widening> plan_packing(const Widening& plan, FactorPacking packing);

/// A step like those of `widen_operand`, for a plan from `plan_packing`. It leaves the operand's notes.
Step::Run pack_operand(Format format, bool flush_denormals);

/// Whether the format's registers already hold such words.
bool is_packed_already(Format format, FactorPacking packing);

/// The step copies each 16 lanes of each register to the next row of the workspace, whatever the plan's rows.
void copy_operand(Wave& wave, const Step& step);

}  // namespace gfxsim::isa
