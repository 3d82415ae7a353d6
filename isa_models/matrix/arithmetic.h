// How each generation's matrix cores round, as data for the one accumulator. README.md here gives the
// evidence.
#pragma once

#include <span>

#include "isa_models/numbers/format.h"
#include "isa_models/target.h"

namespace gfxsim::isa {

/// How the products of one step and C become a sum.
enum class Adder : u8 {
  exact,          // nothing is lost before the one rounding
  pairwise,       // a tree of f32 additions
  two_stage,      // products are cut toward zero and summed; that sum and C are then floored to meet
  flooring,       // products, groups and C are floored
  complementing,  // magnitudes are cut, and a term whose sign is not C's enters as a ones' complement
};

/// Bits count from the largest exponent among the terms that are aligned. A product's exponent is the sum of
/// its factors', so it is not normalised.
struct Arithmetic {
  static constexpr u32 kInvalid = 0xffc00000;

  Adder adder = Adder::exact;
  u32 products = 0;          // in a step, whose result is the next step's C
  u32 groups = 1;            // of products that are aligned by themselves
  bool interleaved = false;  // a group takes every `groups`-th product, and not a run of them
  i32 product_bits = 24;     // kept of a product in its group
  i32 addend_bits = 24;      // kept of C

  bool drops_far_addend = false;  // C counts as zero from 26 binades below the products
  bool flushes_factors = false;
  bool flushes_sums = false;        // C and the result
  bool products_overflow = false;   // a product of 2^128 or more is infinite
  bool mode_bans_specials = false;  // MODE.FP16_OVFL turns NaN into 0, and infinity into the largest value

  u32 factor_nan = kInvalid;   // the result where a factor is NaN
  u32 invalid_nan = kInvalid;  // for infinity times zero, or minus infinity
  bool keeps_addend_nan = false;
};

/// What an instruction multiplies.
enum class Factors : u8 {
  f16,
  bf16,
  older_bf16,  // the instructions that take two for each lane
  xf32,
  eight_bits,  // in A or B
  fewer_bits,  // in both
  clamped_i8,  // integers whose exact sum saturates after each step, which takes at most half of k
  clamped_i4,
  dot2_f16,  // the vector instructions
  dot2_bf16,
  dot4_eight_bits,
};

struct PublishedArithmetic {
  Generation generation;
  Factors factors;
  Arithmetic arithmetic;
};

std::span<const PublishedArithmetic> published_arithmetic();
/// Null if none is published.
const PublishedArithmetic* find_arithmetic(const Target& target, Factors factors);
/// Throws `Unsupported` for a target that has matrix cores and no published model of them.
void require_arithmetic(const Target& target);

}  // namespace gfxsim::isa
