// Inputs whose values the user gives.
#pragma once

#include "host_ref/gemm.h"

namespace gfxsim::ref {

/// Makes an operand hold a given logical matrix, rounded to its type. Scales that have no values yet become
/// the least powers of two that fit. Throws `std::invalid_argument` if the matrix is not 2:4 sparse but must
/// be, or a value is out of the type's range.
void assign_operand(Operand& operand, const Values& logical, const Coordinates& shape);

/// Makes a tensor hold given values, rounded to its type. Throws likewise.
void assign_tensor(Tensor& tensor, const Values& values);

}  // namespace gfxsim::ref
