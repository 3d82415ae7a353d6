// The figures are those of AMD's Matrix Instruction Calculator, of the CDNA 4 guide for gfx950, and of LLVM's
// scheduling model for gfx1250.
#include "isa_models/matrix/rates.h"

#include <algorithm>
#include <unordered_map>

#include "isa_models/matrix/shape.h"

namespace gfxsim::isa {
namespace {

const MatrixShape* find_shape(const std::string& mnemonic) {
  static const auto by_mnemonic = [] {
    std::unordered_map<std::string, const MatrixShape*> shapes;
    for (const MatrixShape& shape : all_matrix_shapes()) shapes.emplace(shape.mnemonic, &shape);
    return shapes;
  }();
  const auto found = by_mnemonic.find(mnemonic);
  return found == by_mnemonic.end() ? nullptr : found->second;
}

/// Formats 0 and 1 have 8 bits, and 0 is not printed.
bool has_8_bit_operand(std::string_view text) {
  return std::ranges::any_of(std::array<std::string_view, 2>{"cbsz:", "blgp:"}, [&](std::string_view name) {
    const std::size_t at = text.find(name);
    return at == std::string_view::npos || text.substr(at + name.size()) < "2";
  });
}

u32 mfma_cycles(const Target& target, const MatrixShape& shape, std::string_view text) {
  if (shape.a == Format::f64) return (shape.m == 4 ? 16 : 32) * (target.has(Feature::mx) ? 2 : 1);
  const bool double_rate = target.has(Feature::fp8) && shape.blocks == 1 && shape.a != Format::f32 &&
                           !(shape.chooses_formats && has_8_bit_operand(text));
  return double_rate ? shape.m : shape.m * 2;
}

u32 mfma_vector_cycles(const Target& target, const MatrixShape& shape, u32 cycles) {
  if (shape.a == Format::f64 || (shape.a == Format::f32 && target.has(Feature::fp8))) return cycles;
  return shape.sparse || target.has(Feature::separate_accumulators) || target.has(Feature::mx) ? 8 : 4;
}

u32 wmma_cycles(const Target& target, const MatrixShape& shape) {
  if (target.has(Feature::wmma_replicated)) return shape.a == Format::u4 ? 16 : 32;
  if (target.has(Feature::wmma_f32)) return shape.a == Format::f32 || shape.a == Format::u8 ? 16 : 8;
  return bits_of(shape.a) == 16 ? 16 : 8;
}

}  // namespace

std::optional<MatrixRate> matrix_rate(const Target& target, const Instruction& instruction) {
  const MatrixShape* shape = find_shape(instruction.mnemonic);
  if (shape == nullptr) return std::nullopt;
  const u32 flops = 2 * shape->m * shape->n * shape->k * shape->blocks;
  if (!shape->wmma) {
    const u32 cycles = mfma_cycles(target, *shape, instruction.text);
    return MatrixRate{cycles, mfma_vector_cycles(target, *shape, cycles), flops};
  }
  const u32 cycles = wmma_cycles(target, *shape);
  const bool overlaps = target.has(Feature::wmma_f32) && shape->a != Format::f32;
  return MatrixRate{cycles, overlaps ? 2 : cycles, flops};
}

}  // namespace gfxsim::isa
