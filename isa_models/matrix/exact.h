// The steps of `--numerics exact`: matrix instructions and dot products that round as the hardware does.
#pragma once

#include "isa_models/matrix/arithmetic.h"
#include "isa_models/matrix/multiply.h"
#include "isa_models/matrix/shape.h"

namespace gfxsim::isa {

struct ExactProduct {
  const Arithmetic* arithmetic;
  MatrixShape shape;
  bool limits_overflow;  // MODE.FP16_OVFL
  std::vector<OutputRun> runs;
  std::array<u32, 2> panel_rows;  // of all panels, by side
  ProductExtras extras;
};

/// The arithmetic of a matrix instruction, or null for one that is exact or IEEE FMAs as `multiply` does it.
/// Throws `Unsupported` where none is published.
const Arithmetic* arithmetic_of(const MatrixShape& shape, Summation summation, const Target& target);

/// Takes the operands of `multiply`. Its detail is an `ExactProduct`.
void multiply_exactly(Wave& wave, const Step& step);

/// The immediate of `dot_exactly`.
struct ExactDot {
  u8 published : 7;  // an index into `published_arithmetic`
  u8 limits_overflow : 1;
  Format a;
  Format b;
  Format sum;
};

/// A lane step for the float dot products.
void dot_exactly(Wave& wave, const Step& step);

}  // namespace gfxsim::isa
