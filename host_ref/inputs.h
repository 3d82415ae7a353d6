// Chooses the input data of a GEMM so that a wrong kernel cannot pass. README.md here gives the reasons.
#pragma once

#include "host_ref/gemm.h"

namespace gfxsim::ref {

enum class DataKind : std::uint8_t { random, integer };

/// Which release's data to make. Records of device runs from 0.1.0 have the first.
enum class DataVersion : std::uint8_t { first, present };

/// Whether one wrong product could hide in random data, behind the sums' errors or the output's range.
bool needs_integer_data(const Gemm& gemm);

/// Gives values to those of A, B, C and their scales that have none yet, and notes in `gemm` what they
/// promise.
void generate_inputs(Gemm& gemm, DataKind kind, std::uint64_t seed,
                     DataVersion version = DataVersion::present);

/// For a further input, such as a bias.
Values generate_values(const Tensor& tensor, DataKind kind, std::uint64_t seed);

}  // namespace gfxsim::ref
