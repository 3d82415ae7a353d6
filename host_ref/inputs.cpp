#include "host_ref/inputs.h"

#include <cmath>

#include "host_ref/operand_data.h"
#include "host_ref/sum_errors.h"

namespace gfxsim::ref {
namespace {

/// Beside the user's own A, B or scales, nothing can be arranged.
OperandData plain_data(const Gemm& gemm, DataKind kind, std::uint64_t seed) {
  OperandData data{.positions = sparse_positions(seed, {})};
  for (const std::size_t index : {0, 1}) {
    const Side side(gemm, index);
    data.values[index] = generate_values(*side.operand.tensor, kind, seed);
    if (!side.operand.scales) continue;
    const Tensor& scales = *side.operand.scales->tensor;
    data.scales[index] = random_scales(*scales.type, {seed, scales.name}, usual_scale(side.type));
  }
  return data;
}

bool is_given(const Operand& operand) {
  return operand.tensor->values || (operand.scales && operand.scales->tensor->values);
}

}  // namespace

Values sparse_positions(std::uint64_t seed, const Pairings& pairings) {
  return by_source(pairings, kColumn, 2,
                   [noise = Noise(seed, "positions")](Index batch, Index row, Index source,
                                                      bool /*is_mirror*/, int /*part*/) {
                     constexpr std::array<std::array<double, 2>, 6> kPairs = {
                         {{0, 1}, {0, 2}, {0, 3}, {1, 2}, {1, 3}, {2, 3}}};
                     return kPairs[noise({batch, row, source / 2}, 0) % kPairs.size()][source % 2];
                   });
}

bool needs_integer_data(const Gemm& gemm) {
  if (gemm.alpha == 0.0 || gemm.k == 0) return false;
  if (gemm.has_narrow_sums() || overflows_output(gemm)) return true;
  if (gemm.has_integer_sums()) return false;
  Gemm on_random_data = gemm;
  on_random_data.alpha = 1;
  on_random_data.random_signs = true;
  on_random_data.exact_sums = false;
  // The least product is about two fifths of a typical one.
  const Index terms = gemm.k * gemm.d->type->parts;
  return sum_error(on_random_data, terms).per_norm.most * std::sqrt(static_cast<double>(terms)) > 0.4;
}

Values generate_values(const Tensor& tensor, DataKind kind, std::uint64_t seed) {
  const Noise noise(seed, tensor.name);
  if (kind == DataKind::random || tensor.type->kind == Element::Kind::power_of_two)
    return random_values(*tensor.type, noise);
  return small_integers(*tensor.type, noise, kLargestAddend, kEverywhere);
}

void generate_inputs(Gemm& gemm, DataKind kind, std::uint64_t seed, DataVersion version) {
  const bool has_given = is_given(gemm.a) || is_given(gemm.b);
  const bool is_plain = has_given || gemm.a.tensor->type->kind == Element::Kind::power_of_two ||
                        gemm.b.tensor->type->kind == Element::Kind::power_of_two;
  const OperandData data = version == DataVersion::first ? first_version_data(gemm, kind, seed)
                           : is_plain                    ? plain_data(gemm, kind, seed)
                           : kind == DataKind::random    ? random_data(gemm, seed)
                                                         : integer_data(gemm, seed);
  const bool adds_c = gemm.beta != 0.0;
  gemm.random_signs = data.random_signs;
  gemm.exact_sums = data.exact_sums && !has_given && !(adds_c && gemm.c->values);
  for (const std::size_t index : {0, 1}) {
    const Operand& operand = index == 0 ? gemm.a : gemm.b;
    if (!operand.tensor->values) operand.tensor->values = data.values[index];
    if (operand.scales && !operand.scales->tensor->values)
      operand.scales->tensor->values = data.scales[index];
    if (operand.positions != nullptr && !operand.positions->values)
      operand.positions->values = data.positions;
  }
  // With beta 0, C stays NaN: a kernel must not read it.
  if (adds_c && !gemm.c->values) gemm.c->values = generate_values(*gemm.c, kind, seed);
}

}  // namespace gfxsim::ref
