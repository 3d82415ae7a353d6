// The figures are those of AMD's Matrix Instruction Calculator, of the CDNA 4 guide for gfx950, and of LLVM's
// scheduling model for gfx1250.
#include "isa_models/matrix/rates.h"

namespace gfxsim::isa {
namespace {

bool chooses_8_bits(const MatrixShape& shape) {
  return shape.chooses_formats && (bits_of(shape.a) == 8 || bits_of(shape.b) == 8);
}

u8 mfma_cycles(const Target& target, const MatrixShape& shape) {
  if (shape.a == Format::f64) return (shape.m == 4 ? 16 : 32) * (target.has(Feature::mx) ? 2 : 1);
  const bool double_rate =
      target.has(Feature::fp8) && shape.blocks == 1 && shape.a != Format::f32 && !chooses_8_bits(shape);
  return double_rate ? shape.m : shape.m * 2;
}

u8 mfma_vector_cycles(const Target& target, const MatrixShape& shape, u8 cycles) {
  if (shape.a == Format::f64 || (shape.a == Format::f32 && target.has(Feature::fp8))) return cycles;
  return shape.sparse || target.has(Feature::separate_accumulators) || target.has(Feature::mx) ? 8 : 4;
}

u8 wmma_cycles(const Target& target, const MatrixShape& shape) {
  if (target.has(Feature::wmma_replicated)) return bits_of(shape.a) == 4 ? 16 : 32;
  if (target.has(Feature::wmma_f32)) return shape.a == Format::f32 || shape.d == Format::i32 ? 16 : 8;
  return bits_of(shape.a) == 16 ? 16 : 8;
}

/// As the hazards of CDNA 5 count them.
u8 wmma_passes(const MatrixShape& shape) {
  if (shape.d == Format::i32) return 16;
  if (shape.chooses_formats) return shape.a == Format::fp4 && shape.b == Format::fp4 ? 4 : 8;
  return !shape.sparse && shape.k == 64 ? 4 : 8;
}

}  // namespace

MatrixRate matrix_rate(const Target& target, const MatrixShape& shape) {
  if (!shape.wmma) {
    const u8 cycles = mfma_cycles(target, shape);
    return {cycles, mfma_vector_cycles(target, shape, cycles), static_cast<u8>(cycles / 4)};
  }
  const u8 cycles = wmma_cycles(target, shape);
  const bool overlaps = target.has(Feature::wmma_f32) && shape.a != Format::f32;
  return {cycles, overlaps ? u8{2} : cycles, wmma_passes(shape),
          shape.d == Format::i32 || chooses_8_bits(shape) ? u8{16} : u8{8}};
}

}  // namespace gfxsim::isa
