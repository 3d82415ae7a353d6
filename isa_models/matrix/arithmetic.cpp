#include "isa_models/matrix/arithmetic.h"

#include <algorithm>
#include <array>

#include "isa_models/errors.h"

namespace gfxsim::isa {
namespace {

constexpr u32 kRdnaFactorNan = 0xffc00a3d;

constexpr Arithmetic cdna1(u32 products) { return {.adder = Adder::exact, .products = products}; }

constexpr Arithmetic cdna2(u32 products) {
  return {.adder = Adder::pairwise,
          .products = products,
          .flushes_factors = true,
          .flushes_sums = true,
          .products_overflow = true};
}

constexpr Arithmetic cdna3(u32 products) {
  return {
      .adder = Adder::two_stage, .products = products, .products_overflow = true, .mode_bans_specials = true};
}

constexpr Arithmetic kCdna3EightBits = {.adder = Adder::two_stage,
                                        .products = 16,
                                        .groups = 2,
                                        .interleaved = true,
                                        .drops_far_addend = true,
                                        .mode_bans_specials = true};

constexpr Arithmetic cdna4_narrow(u32 products) {
  return {.adder = Adder::two_stage,
          .products = products,
          .groups = products / 8,
          .product_bits = 13,
          .drops_far_addend = true,
          .mode_bans_specials = true};
}

constexpr Arithmetic kCdna4Dot2 = {.adder = Adder::two_stage, .products = 2, .products_overflow = true};

constexpr Arithmetic rdna3(bool flushes_factors) {
  return {.adder = Adder::complementing,
          .products = 2,
          .addend_bits = 26,
          .flushes_factors = flushes_factors,
          .flushes_sums = true,
          .factor_nan = kRdnaFactorNan,
          .keeps_addend_nan = true};
}

constexpr Arithmetic rdna4(u32 products, u32 groups, u32 invalid_nan = Arithmetic::kInvalid) {
  return {.adder = Adder::flooring,
          .products = products,
          .groups = groups,
          .addend_bits = 26,
          .factor_nan = kRdnaFactorNan,
          .invalid_nan = invalid_nan,
          .keeps_addend_nan = true};
}

constexpr auto kPublished = std::to_array<PublishedArithmetic>({
    {Generation::cdna1, Factors::f16, cdna1(4)},
    {Generation::cdna1, Factors::older_bf16, cdna1(2)},

    {Generation::cdna2, Factors::f16, cdna2(4)},
    {Generation::cdna2, Factors::older_bf16, cdna2(2)},
    {Generation::cdna2, Factors::bf16, cdna2(4)},

    {Generation::cdna3, Factors::f16, cdna3(8)},
    {Generation::cdna3, Factors::bf16, cdna3(8)},
    {Generation::cdna3, Factors::xf32, cdna3(4)},
    {Generation::cdna3, Factors::eight_bits, kCdna3EightBits},

    {Generation::cdna4, Factors::f16, cdna3(8)},
    {Generation::cdna4, Factors::bf16, cdna3(8)},
    {Generation::cdna4, Factors::eight_bits, cdna4_narrow(16)},
    {Generation::cdna4, Factors::fewer_bits, cdna4_narrow(32)},
    {Generation::cdna4, Factors::dot2_bf16, kCdna4Dot2},

    {Generation::rdna3, Factors::f16, rdna3(false)},
    {Generation::rdna3, Factors::bf16, rdna3(true)},
    {Generation::rdna3, Factors::clamped_i8, {.products = 2}},
    {Generation::rdna3, Factors::clamped_i4, {.products = 4}},
    {Generation::rdna3, Factors::dot2_f16, rdna3(false)},
    {Generation::rdna3, Factors::dot2_bf16, rdna3(true)},

    {Generation::rdna4, Factors::f16, rdna4(4, 2)},
    {Generation::rdna4, Factors::bf16, rdna4(4, 2)},
    {Generation::rdna4, Factors::eight_bits, rdna4(8, 2, kRdnaFactorNan)},
    {Generation::rdna4, Factors::clamped_i8, {.products = 8}},
    {Generation::rdna4, Factors::clamped_i4, {.products = 16}},
    {Generation::rdna4, Factors::dot2_f16, rdna4(2, 1)},
    {Generation::rdna4, Factors::dot2_bf16, rdna4(2, 1)},
    {Generation::rdna4, Factors::dot4_eight_bits, rdna4(4, 1, kRdnaFactorNan)},
});

}  // namespace

std::span<const PublishedArithmetic> published_arithmetic() { return kPublished; }

const PublishedArithmetic* find_arithmetic(const Target& target, Factors factors) {
  const auto* found = std::ranges::find_if(kPublished, [&](const PublishedArithmetic& row) {
    return row.generation == target.generation && row.factors == factors;
  });
  return found == kPublished.end() ? nullptr : found;
}

void require_arithmetic(const Target& target) {
  if ((target.has(Feature::mfma) || target.has(Feature::wmma)) &&
      find_arithmetic(target, Factors::f16) == nullptr) {
    throw Unsupported("exact numerics are not modelled on " + target.name +
                      ": no model of its matrix cores' rounding is published; use --numerics fast");
  }
}

}  // namespace gfxsim::isa
