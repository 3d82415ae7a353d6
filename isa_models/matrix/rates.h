// How long a matrix instruction takes on a target.
#pragma once

#include <optional>

#include "isa_models/instruction.h"

namespace gfxsim::isa {

struct MatrixRate {
  u32 cycles = 0;         // for which it holds its SIMD's matrix pipe
  u32 vector_cycles = 0;  // the first of those, in which no other vector instruction can start
  u32 flops = 0;          // a sparse instruction counts its zeros too

  /// The unit in which the CDNA guides count wait states.
  u32 passes() const { return cycles / 4; }
};

/// Nothing if it is not a matrix instruction. It needs only the mnemonic, and the text for the formats of A
/// and B.
std::optional<MatrixRate> matrix_rate(const Target& target, const Instruction& instruction);

}  // namespace gfxsim::isa
