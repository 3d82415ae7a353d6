// What a matrix instruction computes: D = A x B + C for each of its blocks.
#pragma once

#include <span>
#include <string>

#include "isa_models/numbers/format.h"

namespace gfxsim::isa {

struct MatrixShape {
  std::string mnemonic;
  u32 m = 0;
  u32 n = 0;
  u32 k = 0;
  u32 blocks = 1;
  // fp8 and bf8 are FNUZ where the target's are, and a WMMA's integers are unsigned unless NEG says
  // otherwise.
  Format a = Format::f32;
  Format b = Format::f32;
  Format c = Format::f32;
  Format d = Format::f32;
  bool wmma = false;
  bool sparse = false;           // A keeps 2 of every 4 elements, and D is also C
  bool chooses_formats = false;  // modifiers give the formats of A and B
  u32 scale_block = 0;           // the elements along k that share a scale, or 0

  u32 stored_k() const { return sparse ? k / 2 : k; }
};

std::span<const MatrixShape> all_matrix_shapes();

}  // namespace gfxsim::isa
