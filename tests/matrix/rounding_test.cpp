// Each target's rounding, on sums worked out from its rule, and against plain models of the simpler ones.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>

#include "isa_models/errors.h"
#include "isa_models/matrix/layout.h"
#include "isa_models/numbers/half.h"
#include "tests/matrix/operands.h"
#include "tests/support/support.h"

namespace gfxsim::test {
namespace {

using isa::Format;
using Products = std::vector<std::pair<f64, f64>>;

constexpr f64 kInfinity = std::numeric_limits<f64>::infinity();
constexpr f64 kNan = std::numeric_limits<f64>::quiet_NaN();
constexpr u32 kBansSpecials = 1 << isa::mode::kFp16Overflow;

u32 float_bits(f64 value) { return std::bit_cast<u32>(static_cast<f32>(value)); }

/// One element of one dense instruction.
class Dot {
 public:
  Dot(const std::string& target, const std::string& mnemonic, const std::string& rest = "")
      : shape_(shape_on(target, mnemonic)),
        bench_(target, shape_.wmma ? 32 : 64),
        layout_(shape_, *bench_.shape.target, bench_.shape.lanes) {
    bench_.shape.exact_numerics = true;
    const bool packed = isa::bits_of(shape_.d) == 16 && layout_.packs_outputs();
    const std::string sums =
        range(target == "gfx908" ? 'a' : 'v', kC, layout_.output_items() / (packed ? 2 : 1));
    const u32 inputs = layout_.input_items(isa::Side::a) * isa::bits_of(shape_.a) / 32;
    sum_register_ = target == "gfx908" ? 256 + kC : kC;
    code_ = assemble(target, bench_.shape.lanes,
                     fmt::format("{} {}, {}, {}, {}{}", mnemonic, sums, range('v', kA, inputs),
                                 range('v', kB, inputs), sums, rest));
  }

  /// Products that are not given are 0 x 0.
  u32 operator()(const Products& products, u32 c, u32 mode = 0) {
    for (u32 k = 0; k < shape_.k; ++k) {
      const auto [a, b] = k < products.size() ? products[k] : std::pair(0.0, 0.0);
      put(isa::Side::a, k, a);
      put(isa::Side::b, k, b);
    }
    bench_.wave.mode = 0xf0 | mode;
    bench_.wave.reg(sum_register_)[0] = c;
    bench_.run(code_);
    return bench_.wave.reg(sum_register_)[0];
  }

  isa::Wave& wave() { return bench_.wave; }

 private:
  void put(isa::Side side, u32 k, f64 value) {
    const Format format = side == isa::Side::a ? shape_.a : shape_.b;
    const isa::Place place = layout_.input(side, 0, 0, k);
    write_bits(bench_, side == isa::Side::a ? kA : kB,
               {place.lane, place.item * isa::bits_of(format), isa::bits_of(format)},
               encode_value(format, value));
  }

  isa::MatrixShape shape_;
  BareWave bench_;
  isa::MatrixLayout layout_;
  std::vector<isa::Disassembly> code_;
  u32 sum_register_;
};

/// f16 values of every exponent, with many that cancel.
Products random_halves(std::mt19937& random, u32 count) {
  const auto any = [&] {
    const u32 code = random() % 0x7c00 & (random() % 2 == 0 ? 0x7fff : 0x7e01);
    return decode_value(Format::f16, code | (random() & 0x8000));
  };
  Products products;
  while (products.size() < count) {
    const bool cancels = !products.empty() && random() % 4 == 0;
    products.push_back(cancels ? std::pair(-products.back().first, products.back().second)
                               : std::pair(any(), any()));
  }
  return products;
}

f32 random_addend(std::mt19937& random) {
  return std::ldexp(static_cast<f32>(static_cast<i32>(random()) >> 7), static_cast<i32>(random() % 70) - 60);
}

TEST_CASE("gfx908 rounds the true sum of four products and C once") {
  Dot dot("gfx908", "v_mfma_f32_32x32x8f16");
  std::mt19937 random(1);
  for (int trial = 0; trial < 1500; ++trial) {
    const Products products = random_halves(random, 8);
    const f32 c = random_addend(random);
    f32 sum = c;
    for (u32 first = 0; first < 8; first += 4) {
      // Everything here is a multiple of 2^-60 below 2^40.
      auto exact = static_cast<__int128>(std::ldexp(f64{sum}, 60));
      for (u32 k = first; k < first + 4; ++k)
        exact += static_cast<__int128>(std::ldexp(products[k].first * products[k].second, 60));
      sum = std::ldexp(static_cast<f32>(exact), -60);
    }
    REQUIRE(dot(products, float_bits(c)) == float_bits(sum));
  }
  Dot wide("gfx908", "v_mfma_f32_32x32x4bf16");
  CHECK(wide({{0x1p100, 0x1p100}, {-0x1p100, 0x1p100}}, float_bits(0x1p-149)) == 1);
  CHECK(wide({{1, 0x1p-24}, {0x1p-100, 0x1p-100}}, float_bits(1)) == float_bits(1 + 0x1p-23));
  CHECK(wide({{1, 0x1p-24}, {0, 0}, {1, 0x1p-24}}, float_bits(1)) == float_bits(1));
}

TEST_CASE("an integer WMMA that clamps saturates after each step") {
  struct Step {
    const char* target;
    const char* mnemonic;
    u32 products;
  };
  for (const auto [target, mnemonic, products] : {Step{"gfx1100", "v_wmma_i32_16x16x16_iu8", 2},
                                                  {"gfx1100", "v_wmma_i32_16x16x16_iu4", 4},
                                                  {"gfx1201", "v_wmma_i32_16x16x16_iu8", 8},
                                                  {"gfx1201", "v_wmma_i32_16x16x16_iu4", 8},
                                                  {"gfx1201", "v_wmma_i32_16x16x32_iu4", 16}}) {
    INFO(target << " " << mnemonic);
    Dot dot(target, mnemonic, " neg_lo:[1,1,0] clamp");
    const auto with_minus_at = [&](u32 k) {
      Products terms(k + 1, {0, 0});
      terms.front() = {3, 3};
      // The codes are written unsigned.
      terms.back() = {std::string_view(mnemonic).ends_with('8') ? 255 : 15, 5};
      return dot(terms, 0x7fffffff);
    };
    CHECK(with_minus_at(products - 1) == 0x7fffffff);
    CHECK(with_minus_at(products) == 0x7fffffff - 5);
  }
}

TEST_CASE("gfx90a adds products pairwise in f32, and flushes") {
  Dot dot("gfx90a", "v_mfma_f32_32x32x8f16");
  std::mt19937 random(2);
  for (int trial = 0; trial < 1500; ++trial) {
    const Products products = random_halves(random, 8);
    const auto at = [&](u32 k) {
      const auto flushed = [](f64 value) { return std::fabs(value) < 0x1p-14 ? 0 : value; };
      return static_cast<f32>(flushed(products[k].first) * flushed(products[k].second));
    };
    const f32 c = random_addend(random);
    const f32 sum = c + ((at(0) + at(1)) + (at(2) + at(3))) + ((at(4) + at(5)) + (at(6) + at(7)));
    REQUIRE(dot(products, float_bits(c)) == float_bits(sum));
  }
  const Products halves = {{1, 0x1p-24}, {0, 0}, {1, 0x1p-24}};
  Dot in_fours("gfx90a", "v_mfma_f32_32x32x8bf16_1k");
  CHECK(in_fours(halves, float_bits(1)) == float_bits(1 + 0x1p-23));
  CHECK(Dot("gfx90a", "v_mfma_f32_32x32x4bf16")(halves, float_bits(1)) == float_bits(1));
  CHECK(in_fours({{0x1p-64, 0x1p-64}}, 1) == 0);
  CHECK(in_fours({{0x1p64, 0x1p64}, {-0x1p64, 0x1p64}}, 0) == 0xffc00000);
}

TEST_CASE("gfx942 cuts products toward zero, and floors their sum and C") {
  Dot dot("gfx942", "v_mfma_f32_16x16x16_f16");
  CHECK(dot({{1, 1}, {-1, 1}, {0x1p-12, 0x1.cp-12}}, 0) == float_bits(0x1p-24));
  CHECK(dot({{1, 1}, {-1, 1}, {0x1p-12, -0x1.cp-12}}, 0) == float_bits(-0x1p-24));
  CHECK(dot({{1, 1}}, float_bits(-0x1p-100)) == float_bits(1 - 0x1p-24));
  CHECK(dot({{0x1p-24, 0x1p-24}}, 0) == float_bits(0x1p-48));
  CHECK(dot({}, 0x80000001) == 0x80000001);
  CHECK(dot(Products(16, {-0.0, 1}), float_bits(-0.0)) == 0);
  CHECK(dot({{kInfinity, -1}}, float_bits(5)) == float_bits(-kInfinity));
  CHECK(dot({{kInfinity, 0}}, 0) == 0xffc00000);
  CHECK(dot({}, 0x7fc12345) == 0xffc00000);
  CHECK(dot({{kInfinity, 1}}, 0, kBansSpecials) == 0x7f7fffff);
  CHECK(dot({{kNan, 1}}, float_bits(5), kBansSpecials) == 0);

  Dot wide("gfx942", "v_mfma_f32_16x16x8_xf32");
  CHECK(wide({{0x1p64, 0x1p64}, {-0x1p64, 0x1p63}}, 0) == float_bits(kInfinity));
  CHECK(wide({{0x1p64, 0x1p63}, {0x1p64, 0x1p63}}, float_bits(-0x1p127)) == float_bits(0x1p127));
}

TEST_CASE("gfx942 aligns even and odd fp8 products apart, and gfx950 keeps 13 bits of each run of 8") {
  Dot older("gfx942", "v_mfma_f32_16x16x32_bf8_bf8");
  CHECK(older({{1, 1}, {0, 0}, {-0x1p-14, 0x1p-14}}, 0) == float_bits(1));
  CHECK(older({{1, 1}, {-0x1p-14, 0x1p-14}}, 0) == float_bits(1 - 0x1p-24));
  CHECK(older({{1, 1}}, float_bits(-0x1p-26)) == float_bits(1));

  Dot newer("gfx950", "v_mfma_f32_16x16x32_bf8_bf8");
  Products products = {{1, 1}, {0x1p-7, 0x1p-7}};
  CHECK(newer(products, 0) == float_bits(1));
  products.resize(9);
  products[8] = products[1];
  CHECK(newer(products, 0) == float_bits(1 + 0x1p-14));
}

TEST_CASE("gfx950's scales move a step's exponent") {
  Dot dot("gfx950", "v_mfma_scale_f32_16x16x128_f8f6f4", ", v98, v100 op_sel_hi:[0,0,0]");
  const auto with = [&](u32 a, u32 b, const Products& products, u32 c) {
    std::ranges::fill(dot.wave().reg(kScaleA), a);
    std::ranges::fill(dot.wave().reg(kScaleB), b);
    return dot(products, c);
  };
  CHECK(with(254, 0, {{3, 2}}, float_bits(1)) == float_bits(7));
  CHECK(with(254, 254, {}, float_bits(1)) == float_bits(1));
  // Products that cancel still push C out.
  CHECK(with(160, 127, {{1, 1}, {-1, 1}}, float_bits(1)) == 0);
  CHECK(with(255, 127, {}, float_bits(1)) == 0xffc00000);
}

TEST_CASE("gfx1100 takes the ones' complement of what opposes C") {
  Dot dot("gfx1100", "v_wmma_f32_16x16x16_f16");
  CHECK(dot({{2, 1}, {1, 1}}, float_bits(5)) == float_bits(8));
  CHECK(dot({{-1, 1}}, float_bits(2)) == float_bits(1 - 0x1p-24));
  CHECK(dot({}, 1) == 0);
  CHECK(dot({{kNan, 1}}, 0x7fc12345) == 0xffc00a3d);
  CHECK(dot({{1, 1}}, 0x7f812345) == 0x7fc12345);
  CHECK(Dot("gfx1100", "v_wmma_f32_16x16x16_bf16")({{0x1p-130, 0x1p100}}, 0) == 0);
  CHECK(Dot("gfx1100", "v_wmma_bf16_16x16x16_bf16")({{-1, 1}}, 0x4000) == 0x3f7f);
}

TEST_CASE("gfx1201 floors, and rounds 16-bit sums at every step") {
  Dot dot("gfx1201", "v_wmma_f32_16x16x16_f16");
  CHECK(dot({{1, 1}, {-0x1p-20, 0x1p-20}}, 0) == float_bits(1 - 0x1p-24));
  CHECK(dot({{1, 1}}, float_bits(-0x1p-100)) == float_bits(1));
  CHECK(dot({{kInfinity, 1}}, float_bits(-kInfinity)) == 0xffc00000);
  CHECK(Dot("gfx1201", "v_wmma_f32_16x16x16_bf8_bf8")({{kInfinity, 0}}, 0) == 0xffc00a3d);

  Dot half("gfx1201", "v_wmma_f16_16x16x16_f16");
  CHECK(half({{1, 0x1p-11}, {0, 0}, {0, 0}, {0, 0}, {1, 0x1p-11}}, 0x3c00) == 0x3c00);
  CHECK(half({{1, 0x1p-11}, {1, 0x1p-11}}, 0x3c00) == 0x3c01);
  CHECK(half({{300, 300}}, 0) == 0x7c00);
  CHECK(half({{300, 300}}, 0, kBansSpecials) == 0x7bff);
  CHECK((half({{kNan, 1}}, 0) & 0xffff) == 0xfe3d);
  CHECK(Dot("gfx1201", "v_wmma_bf16_16x16x16_bf16")({{1, 0x1.fp-8}}, 0x3f80) == 0x3f80);
}

TEST_CASE("exact numerics refuse gfx1250's matrix instructions") {
  CHECK_THROWS_AS(Dot("gfx1250", "v_wmma_f32_16x16x32_f16")({}, 0), isa::Unsupported);
}

}  // namespace
}  // namespace gfxsim::test
