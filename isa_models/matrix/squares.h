// The quick matrix product: whole panels of A times whole panels of B, with the sums in the host's registers
// through any number of instructions. It gives the bits that `multiply` gives.
#pragma once

#include "isa_models/matrix/multiply.h"
#include "isa_models/step_list.h"

namespace gfxsim::isa {

/// As a step's `c`: C is all zeros.
constexpr u32 kZeroAddend = ~0U;

/// A step like those of `multiply`, for a dense product of squares without scales, or null if there is
/// none for that k. Copies of an operand must have been widened by `widen_operand`, in quick_widen.h.
Step::Run multiply_squares(Summation summation, u32 k);

/// Steps of `multiply_squares` with one detail, each of which adds to the result of the one before.
using Chain = std::vector<Step>;

/// The most steps like this one of `multiply_squares` in a chain.
std::size_t longest_chain(const Step& step);
/// The chains have one detail, and none reads or writes another's D.
OwningStep multiply_chains(std::span<const Chain> chains);

}  // namespace gfxsim::isa
