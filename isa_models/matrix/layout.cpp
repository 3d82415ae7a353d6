#include "isa_models/matrix/layout.h"

#include <algorithm>

namespace gfxsim::isa {
namespace {

/// RDNA 4 in wave64 moves the second half of a wave32 lane's elements to the lane 32 higher.
Place spread(Place place, u32 items) { return {place.lane + place.item / items * 32, place.item % items}; }

}  // namespace

MatrixLayout::MatrixLayout(const MatrixShape& shape, const Target& target, u32 lanes)
    : shape_(shape),
      rule_(!shape.wmma                            ? Rule::mfma
            : target.has(Feature::wmma_replicated) ? Rule::replicated
            : target.has(Feature::wmma_f32)        ? Rule::cdna5
                                                   : Rule::rdna4),
      lanes_(lanes) {}

bool MatrixLayout::spreads(Side side) const {
  // What fits in one register stays in the first 32 lanes.
  return rule_ == Rule::rdna4 && lanes_ == 64 && stored_k(side) / 2 * element_bits(side) > 32;
}

u32 MatrixLayout::input_items(Side side) const {
  const u32 outer = side == Side::a ? shape_.m : shape_.n;
  const u32 lanes = rule_ == Rule::mfma || spreads(side) ? 64 : rule_ == Rule::replicated ? 16 : 32;
  return outer * shape_.blocks * stored_k(side) / lanes;
}

/// How many consecutive k a lane holds before the next group of lanes takes over.
u32 MatrixLayout::run(Side side) const {
  const u32 bits = element_bits(side);
  const u32 widening = shape_.sparse && side == Side::b ? 2 : 1;
  switch (rule_) {
    case Rule::mfma:
      return bits < 8 ? 32 : std::min(input_items(side), 128 / bits);
    case Rule::replicated:
      return shape_.k;
    case Rule::rdna4:
      return bits == 16 ? 4 * widening : stored_k(side) / 2;
    default:
      return bits == 32 ? 2 : bits < 8 ? 32 : shape_.chooses_formats ? 16 : 8 * widening;
  }
}

Place MatrixLayout::input(Side side, u32 block, u32 outer, u32 k) const {
  const u32 length = run(side);
  if (rule_ == Rule::mfma) {
    const u32 width = shape_.m * shape_.blocks;
    const u32 groups = 64 / width;
    return {outer + shape_.m * block + k / length % groups * width,
            k % length + k / length / groups * length};
  }
  // Rows from 16 upwards follow in further registers.
  const Place place{outer % 16 + k / length % 2 * 16,
                    k % length + k / length / 2 * length + outer / 16 * stored_k(side) / 2};
  return spreads(side) ? spread(place, input_items(side)) : place;
}

Place MatrixLayout::output(u32 block, u32 row, u32 column) const {
  const u32 m = shape_.m;
  const u32 n = shape_.n;
  if (rule_ == Rule::replicated) return {column + row % copies() * 16, row / copies()};
  if (rule_ != Rule::mfma) return spread({column + row / 8 % 2 * 16, row % 8 + row / 16 * 8}, output_items());
  if (shape_.d == Format::f64) return {column + n * block + row % 4 * 16, row / 4};
  // Groups of four rows, block after block, go round the groups of n lanes.
  const u32 group = (block * m + row) / 4;
  return {column + group % (64 / n) * n, row % 4 + group / (64 / n) * 4};
}

}  // namespace gfxsim::isa
