// Chooses the input data of a GEMM so that a wrong kernel cannot pass.
#pragma once

#include "host_ref/gemm.h"

namespace gfxsim::ref {

enum class DataKind : std::uint8_t { random, integer };

/// Random, unless its error bound would hide one dropped product.
DataKind default_data(const Gemm& gemm);

/// Gives values to those of A, B, C and their scales that have none yet, and sets `exact_sums`.
void generate_inputs(Gemm& gemm, DataKind kind, std::uint64_t seed);

/// For a further input, such as a bias.
Values generate_values(const Tensor& tensor, DataKind kind, std::uint64_t seed);

/// Makes an operand hold a given logical matrix, rounded to its type. Scales that have no values yet become
/// the least powers of two that fit. Throws `std::invalid_argument` if the matrix is not 2:4 sparse but must
/// be, or a value is out of the type's range.
void assign_operand(Operand& operand, const Values& logical, const Coordinates& shape);

/// Makes a tensor hold given values, rounded to its type. Throws likewise.
void assign_tensor(Tensor& tensor, const Values& values);

}  // namespace gfxsim::ref
