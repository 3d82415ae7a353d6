// The quick matrix product: whole panels of A times whole panels of B, with the sums in the host's registers
// through any number of instructions. It gives the bits that `multiply` gives.
#pragma once

#include "isa_models/matrix/square_jobs.h"
#include "isa_models/step_list.h"

namespace gfxsim::isa {

/// How `widen_operand`, `pack_operand` or `copy_operand` leaves A and B in the workspace.
struct OperandForms {
  FactorPacking packing = FactorPacking::value;
  bool are_copied = false;
  bool have_notes = false;
  std::array<Widening, 2> plans;  // by side
};

/// A dense product of squares without scales.
struct SquareProduct {
  /// `routine` must have been found for these forms.
  SquareProduct(const Product& product, const SquareRoutine& routine, const OperandForms& forms);

  ProductExtras plain;
  SquareRoutine routine;
  FactorPacking packing;
  std::vector<std::vector<Link>> links;  // by square, from the starts of A and B
  SquareJobs alone;
  std::optional<std::array<u32, 2>> notes;  // by side, their offset in the operand
};

/// A step like those of `multiply`, but its detail is a `SquareProduct`, and `c` may be `kZeroAddend`.
void multiply_squares(Wave& wave, const Step& step);

/// Steps of `multiply_squares` with one detail, each of which adds to the result of the one before.
using Chain = std::vector<Step>;

/// The chains have one detail, and none reads or writes another's D. With `from_registers`, each `a` and `b`
/// is the row that `copy_operand` would have copied.
OwningStep multiply_chains(std::span<const Chain> chains, bool from_registers);

}  // namespace gfxsim::isa
