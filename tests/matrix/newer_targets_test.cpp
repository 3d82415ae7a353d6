// gfx950 and gfx1250, which AMD's tables lack. Each case states its layout as the ISA guide's figures do:
// the k that each element of a lane holds.
#include <fmt/format.h>

#include <functional>

#include "tests/matrix/operands.h"
#include "tests/support/support.h"

namespace gfxsim::test {
namespace {

using isa::Format;

/// The stored k of a lane group's item.
using Order = std::function<u32(u32 group, u32 item)>;

/// Runs of `run` elements go round `groups` groups of lanes.
Order runs(u32 run, u32 groups) {
  return [=](u32 group, u32 item) { return item % run + group * run + item / run * run * groups; };
}

struct Side {
  Format format;
  Order order;
  /// Where the scale of a row or column, and block of k, lies.
  std::function<Bits(u32 outer, u32 block)> scale = nullptr;
  Format scale_format = Format::e8m0;
};

struct Case {
  std::string target;
  std::string mnemonic;
  Side a;
  Side b;
  std::string modifiers = {};
};

using Matrix = std::vector<std::vector<f64>>;  // by row of A or column of B, then k

Matrix fill_side(BareWave& bench, const isa::MatrixShape& shape, const Side& side, bool is_a,
                 std::mt19937& random, u32& registers) {
  const u32 outer = is_a ? shape.m : shape.n;
  const u32 stored = is_a ? shape.stored_k() : shape.k;
  const u32 across = shape.wmma ? 16 : outer;
  const u32 items = stored * across / bench.wave.lanes;
  const u32 width = isa::bits_of(side.format);
  registers = items * (outer / across) * width / 32;
  Matrix values(outer, std::vector<f64>(shape.k));
  for (u32 lane = 0; lane < bench.wave.lanes; ++lane) {
    for (u32 item = 0; item < items * (outer / across); ++item) {
      const auto value =
          static_cast<f64>(static_cast<int>(random() % 4) - (side.format == Format::u8 ? 0 : 1));
      write_bits(bench, is_a ? kA : kB, {lane, item * width, width}, encode_value(side.format, value));
      u32 k = side.order(lane / across, item % items);
      if (is_a && shape.sparse) k = k / 2 * 4 + low_word(read_bits(bench, kIndex, {lane, item * 2, 2}));
      values[lane % across + item / items * across][k] = value;
    }
  }
  for (u32 index = 0; side.scale && index < outer * shape.k / shape.scale_block; ++index) {
    const f64 scale = 0.5 * (1 << random() % 3);
    write_bits(bench, is_a ? kScaleA : kScaleB, side.scale(index % outer, index / outer),
               encode_value(side.scale_format, scale));
    for (u32 k = 0; k < shape.scale_block; ++k)
      values[index % outer][index / outer * shape.scale_block + k] *= scale;
  }
  return values;
}

Bits output_place(const isa::MatrixShape& shape, Format format, u32 row, u32 column) {
  const u32 width = isa::bits_of(format);
  if (shape.wmma) return {column + row / 8 % 2 * 16, (row % 8 + row / 16 * 8) * width, width};
  const u32 groups = 64 / shape.n;
  return {column + row / 4 % groups * shape.n, (row % 4 + row / 4 / groups * 4) * width, width};
}

void check(const Case& each, bool exact_numerics = false) {
  const isa::MatrixShape shape = shape_on(each.target, each.mnemonic);
  BareWave bench(each.target, shape.wmma ? 32 : 64);
  bench.shape.exact_numerics = exact_numerics;
  std::mt19937 random(11);
  for (const u32 number : {kIndex, kIndex + 1}) {
    for (u32& word : bench.wave.reg(number)) word = random_positions(random);
  }
  u32 a_registers = 0;
  u32 b_registers = 0;
  const Matrix a = fill_side(bench, shape, each.a, true, random, a_registers);
  const Matrix b = fill_side(bench, shape, each.b, false, random, b_registers);
  std::vector<f64> expected;
  for (u32 index = 0; index < shape.m * shape.n; ++index) {
    auto sum = static_cast<f64>(random() % 8);
    write_bits(bench, shape.sparse ? kD : kC, output_place(shape, shape.c, index / shape.n, index % shape.n),
               encode_value(shape.c, sum));
    for (u32 k = 0; k < shape.k; ++k) sum += a[index / shape.n][k] * b[index % shape.n][k];
    expected.push_back(sum);
  }
  const auto outputs = [&](u32 first, Format format) {
    return range('v', first, shape.m * shape.n * isa::bits_of(format) / 32 / bench.wave.lanes);
  };
  const u32 scale_registers = shape.scale_block == 16 ? 2 : 1;
  const std::string text = fmt::format(
      "{} {}, {}, {}, {}{} {}", each.mnemonic, outputs(kD, shape.sparse ? shape.c : shape.d),
      range('v', kA, a_registers), range('v', kB, b_registers),
      shape.sparse ? range('v', kIndex, shape.wmma && shape.k == 128 ? 2 : 1) : outputs(kC, shape.c),
      shape.scale_block == 0
          ? ""
          : ", " + range('v', kScaleA, scale_registers) + ", " + range('v', kScaleB, scale_registers),
      each.modifiers);
  INFO(text);
  bench.run(text);
  std::vector<f64> actual;
  actual.reserve(expected.size());
  for (u32 index = 0; index < expected.size(); ++index)
    actual.push_back(decode_value(
        shape.d, read_bits(bench, kD, output_place(shape, shape.d, index / shape.n, index % shape.n))));
  CHECK(actual == expected);
}

TEST_CASE("gfx950's wider, mixed, scaled and sparse MFMAs") {
  const auto scale = [](u32 size, u32 byte) {
    return [=](u32 outer, u32 block) { return Bits{outer + block * size, byte * 8, 8}; };
  };
  const std::vector<Case> cases = {
      {"gfx950", "v_mfma_f32_16x16x32_bf16", {Format::bf16, runs(8, 4)}, {Format::bf16, runs(8, 4)}},
      {"gfx950", "v_mfma_i32_32x32x32_i8", {Format::i8, runs(16, 2)}, {Format::i8, runs(16, 2)}},
      {"gfx950", "v_mfma_f32_16x16x32_fp8_bf8", {Format::fp8, runs(8, 4)}, {Format::bf8, runs(8, 4)}},
      {"gfx950",
       "v_mfma_f32_16x16x128_f8f6f4",
       {Format::fp8, runs(16, 4)},
       {Format::bf6, runs(32, 4)},
       "blgp:3"},
      {"gfx950",
       "v_mfma_scale_f32_16x16x128_f8f6f4",
       {Format::fp4, runs(32, 4), scale(16, 1)},
       {Format::bf8, runs(16, 4), scale(16, 2)},
       "op_sel:[1,0,0] op_sel_hi:[0,1,0] cbsz:4 blgp:1"},
      {"gfx950",
       "v_mfma_scale_f32_32x32x64_f8f6f4",
       {Format::fp8, runs(16, 2), scale(32, 0)},
       {Format::fp6, runs(32, 2), scale(32, 3)},
       "op_sel:[0,1,0] op_sel_hi:[0,1,0] blgp:2"},
      {"gfx950", "v_smfmac_f32_16x16x64_f16", {Format::f16, runs(8, 4)}, {Format::f16, runs(8, 4)}},
      {"gfx950", "v_smfmac_i32_32x32x64_i8", {Format::i8, runs(16, 2)}, {Format::i8, runs(16, 2)}},
  };
  for (const Case& each : cases) {
    check(each);
    check(each, true);
  }
}

TEST_CASE("gfx1250's WMMAs") {
  const auto scale = [](u32 first_lane) {
    return [=](u32 outer, u32 block) { return Bits{first_lane + outer, block * 8, 8}; };
  };
  const Side half{Format::f16, runs(8, 2)};
  const Side brain{Format::bf16, runs(8, 2)};
  const std::vector<Case> cases = {
      {"gfx1250", "v_wmma_f32_16x16x4_f32", {Format::f32, runs(2, 2)}, {Format::f32, runs(2, 2)}},
      {"gfx1250", "v_wmma_f16_16x16x32_f16", half, half},
      {"gfx1250", "v_wmma_bf16f32_16x16x32_bf16", brain, brain},
      {"gfx1250",
       "v_wmma_i32_16x16x64_iu8",
       {Format::i8, runs(8, 2)},
       {Format::u8, runs(8, 2)},
       "neg_lo:[1,0,0]"},
      {"gfx1250", "v_wmma_f16_16x16x128_bf8_fp8", {Format::bf8, runs(8, 2)}, {Format::fp8, runs(8, 2)}},
      {"gfx1250",
       "v_wmma_f32_16x16x128_f8f6f4",
       {Format::fp6, runs(32, 2)},
       {Format::fp8, runs(16, 2)},
       "matrix_a_fmt:MATRIX_FMT_FP6"},
      {"gfx1250",
       "v_wmma_scale_f32_16x16x128_f8f6f4",
       {Format::fp8, runs(16, 2), scale(16)},
       {Format::fp4, runs(32, 2), scale(0)},
       "matrix_b_fmt:MATRIX_FMT_FP4 matrix_a_scale:MATRIX_SCALE_ROW1"},
      {"gfx1250",
       "v_wmma_scale16_f32_32x16x128_f4",
       {Format::fp4, runs(32, 2), scale(0), Format::fp8},
       {Format::fp4, runs(32, 2), scale(16), Format::fp8},
       "matrix_b_scale:MATRIX_SCALE_ROW1 matrix_a_scale_fmt:MATRIX_SCALE_FMT_E4M3 "
       "matrix_b_scale_fmt:MATRIX_SCALE_FMT_E4M3"},
      {"gfx1250", "v_swmmac_f32_16x16x64_f16", half, {Format::f16, runs(16, 2)}},
      {"gfx1250", "v_swmmac_bf16f32_16x16x64_bf16", brain, {Format::bf16, runs(16, 2)}},
      {"gfx1250", "v_swmmac_f32_16x16x128_fp8_bf8", {Format::fp8, runs(8, 2)}, {Format::bf8, runs(16, 2)}},
  };
  for (const Case& each : cases) check(each);
}

}  // namespace
}  // namespace gfxsim::test
