// Where each element of a matrix operand lies in the registers of a wave.
#pragma once

#include "isa_models/matrix/shape.h"
#include "isa_models/target.h"

namespace gfxsim::isa {

enum class Side : u8 { a, b };

/// A lane's elements are packed from the low bits of its first register upwards; `item` counts them.
struct Place {
  u32 lane;
  u32 item;
};

class MatrixLayout {
 public:
  MatrixLayout(const MatrixShape& shape, const Target& target, u32 lanes);

  /// `outer` is A's row or B's column, and `k` counts stored elements. Of several copies, this is the first.
  Place input(Side side, u32 block, u32 outer, u32 k) const;
  /// For C and D, as if their elements had 32 bits or more.
  Place output(u32 block, u32 row, u32 column) const;

  /// How many times A and B are held, in successive groups of 16 lanes. Each group of D uses its own copy.
  u32 copies() const { return rule_ == Rule::replicated ? lanes_ / 16 : 1; }
  /// Elements in each lane.
  u32 input_items(Side side) const;
  u32 output_items() const { return shape_.m * shape_.n * shape_.blocks / lanes_; }
  /// Whether 16-bit elements of C and D lie two to a register, and not one in a half that OPSEL picks.
  bool packs_outputs() const { return rule_ != Rule::replicated; }

 private:
  enum class Rule : u8 { mfma, replicated, rdna4, cdna5 };

  u32 stored_k(Side side) const { return side == Side::a ? shape_.stored_k() : shape_.k; }
  u32 element_bits(Side side) const { return bits_of(side == Side::a ? shape_.a : shape_.b); }
  u32 run(Side side) const;
  bool spreads(Side side) const;

  MatrixShape shape_;
  Rule rule_;
  u32 lanes_;
};

}  // namespace gfxsim::isa
