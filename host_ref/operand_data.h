// The generated values of a GEMM's A and B, in each kind of data.
#pragma once

#include "host_ref/inputs.h"
#include "host_ref/pairing.h"

namespace gfxsim::ref {

/// The largest of C and of further inputs in integer data.
constexpr int kLargestAddend = 3;

constexpr auto kEverywhere = [](const Coordinates& /*position*/) { return true; };

/// The arrays have A's first.
struct OperandData {
  std::array<Values, 2> values;
  std::array<Values, 2> scales;
  Values positions;
  bool random_signs = false;
  bool exact_sums = false;
};

OperandData random_data(const Gemm& gemm, std::uint64_t seed);
/// Whether the output's range is too small for sums of random data.
bool overflows_output(const Gemm& gemm);
OperandData integer_data(const Gemm& gemm, std::uint64_t seed);
OperandData first_version_data(const Gemm& gemm, DataKind kind, std::uint64_t seed);

/// For a sparse A: two different positions out of each four, in ascending order.
Values sparse_positions(std::uint64_t seed, const Pairings& pairings);

/// How one of A and B lies along k.
struct Side {
  Side(const Gemm& gemm, std::size_t index)
      : operand(index == 0 ? gemm.a : gemm.b),
        type(*operand.tensor->type),
        k_axis(index == 0 ? kColumn : kRow),
        step(operand.positions != nullptr ? 2 : 1) {}

  Index scale_step() const {
    return k_axis == kRow ? operand.scales->block_rows : operand.scales->block_columns;
  }

  const Operand& operand;
  const Element& type;
  Axis k_axis;
  Index step;  // of k, from one stored element to the next
};

}  // namespace gfxsim::ref
