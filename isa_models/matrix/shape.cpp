#include "isa_models/matrix/shape.h"

#include <fmt/format.h>

#include <array>
#include <vector>

namespace gfxsim::isa {
namespace {

struct Size {
  u32 m;  // and n, unless that is given
  u32 k;
  u32 blocks = 1;
  u32 n = 0;
};

struct Inputs {
  const char* name;
  Format a;
  Format b;
};

struct Accumulator {
  const char* name;
  Format c;
  Format d;
};

using InputList = std::initializer_list<Inputs>;

constexpr Inputs kF64{"f64", Format::f64, Format::f64};
constexpr Inputs kF32{"f32", Format::f32, Format::f32};
constexpr Inputs kXf32{"xf32", Format::xf32, Format::xf32};
constexpr Inputs kF16{"f16", Format::f16, Format::f16};
constexpr Inputs kBf16{"bf16", Format::bf16, Format::bf16};
constexpr Inputs kBf16Wide{"bf16_1k", Format::bf16, Format::bf16};
constexpr Inputs kI8{"i8", Format::i8, Format::i8};
constexpr Inputs kIu8{"iu8", Format::u8, Format::u8};
constexpr Inputs kIu4{"iu4", Format::u4, Format::u4};
constexpr Inputs kF4{"f4", Format::fp4, Format::fp4};
constexpr Inputs kChosen{"f8f6f4", Format::fp8, Format::fp8};
constexpr InputList kFp8Pairs = {{"fp8_fp8", Format::fp8, Format::fp8},
                                 {"fp8_bf8", Format::fp8, Format::bf8},
                                 {"bf8_fp8", Format::bf8, Format::fp8},
                                 {"bf8_bf8", Format::bf8, Format::bf8}};

constexpr Accumulator kToF64{"f64", Format::f64, Format::f64};
constexpr Accumulator kToF32{"f32", Format::f32, Format::f32};
constexpr Accumulator kToI32{"i32", Format::i32, Format::i32};
constexpr Accumulator kToF16{"f16", Format::f16, Format::f16};
constexpr Accumulator kToBf16{"bf16", Format::bf16, Format::bf16};
constexpr Accumulator kF32ToBf16{"bf16f32", Format::f32, Format::bf16};

struct Family {
  const char* name;
  bool wmma = false;
  bool sparse = false;
  u32 scale_block = 0;
  bool terse = false;  // the spelling before CDNA 3: no block count, and no underscore before the type
};

constexpr Family kOldMfma{.name = "mfma", .terse = true};
constexpr Family kMfma{"mfma"};
constexpr Family kScaledMfma{.name = "mfma_scale", .scale_block = 32};
constexpr Family kSmfmac{.name = "smfmac", .sparse = true};
constexpr Family kWmma{"wmma", true};
constexpr Family kScaledWmma{"wmma_scale", true, false, 32};
constexpr Family kScaled16Wmma{"wmma_scale16", true, false, 16};
constexpr Family kSwmmac{"swmmac", true, true};

std::vector<MatrixShape> make_shapes() {
  std::vector<MatrixShape> shapes;
  const auto add = [&](const Family& family, const Accumulator& sum, InputList inputs,
                       std::initializer_list<Size> sizes) {
    for (const Inputs& input : inputs) {
      for (const Size& size : sizes) {
        const u32 n = size.n != 0 ? size.n : size.m;
        const std::string joint = family.terse      ? ""
                                  : size.blocks > 1 ? fmt::format("_{}b_", size.blocks)
                                                    : "_";
        shapes.push_back(
            {fmt::format("v_{}_{}_{}x{}x{}{}{}", family.name, sum.name, size.m, n, size.k, joint, input.name),
             size.m, n, size.k, size.blocks, input.a, input.b, sum.c, sum.d, family.wmma, family.sparse,
             input.name == std::string_view(kChosen.name), family.scale_block});
      }
    }
  };
  for (const Family& family : {kOldMfma, kMfma}) {
    add(family, kToF64, {kF64}, {{16, 4}, {4, 4, 4}});
    add(family, kToF32, {kF32}, {{32, 1, 2}, {16, 1, 4}, {4, 1, 16}, {32, 2}, {16, 4}});
    add(family, kToF32, {kF16, family.terse ? kBf16Wide : kBf16},
        {{32, 4, 2}, {16, 4, 4}, {4, 4, 16}, {32, 8}, {16, 16}});
    add(family, kToI32, {kI8}, {{32, 4, 2}, {16, 4, 4}, {4, 4, 16}});
  }
  add(kOldMfma, kToF32, {kBf16}, {{32, 2, 2}, {16, 2, 4}, {4, 2, 16}, {32, 4}, {16, 8}});
  add(kOldMfma, kToI32, {kI8}, {{32, 8}, {16, 16}});
  add(kMfma, kToF32, {kXf32}, {{32, 4}, {16, 8}});
  add(kMfma, kToF32, {kF16, kBf16}, {{32, 16}, {16, 32}});
  add(kMfma, kToF32, kFp8Pairs, {{32, 16}, {16, 32}});
  add(kMfma, kToI32, {kI8}, {{32, 16}, {16, 32}, {32, 32}, {16, 64}});
  for (const Family& family : {kMfma, kScaledMfma}) add(family, kToF32, {kChosen}, {{32, 64}, {16, 128}});
  add(kSmfmac, kToF32, {kF16, kBf16}, {{32, 16}, {16, 32}, {32, 32}, {16, 64}});
  add(kSmfmac, kToF32, kFp8Pairs, {{32, 32}, {16, 64}, {32, 64}, {16, 128}});
  add(kSmfmac, kToI32, {kI8}, {{32, 32}, {16, 64}, {32, 64}, {16, 128}});

  for (const Family& family : {kWmma, kSwmmac}) {
    const u32 k = family.sparse ? 32 : 16;
    add(family, kToF32, {kF16, kBf16}, {{16, k}, {16, 2 * k}});
    add(family, kToF16, {kF16}, {{16, k}, {16, 2 * k}});
    add(family, kToBf16, {kBf16}, {{16, k}, {16, 2 * k}});
    add(family, kF32ToBf16, {kBf16}, {{16, 2 * k}});
    add(family, kToF32, kFp8Pairs, {{16, k}, {16, 4 * k}});
    add(family, kToF16, kFp8Pairs, {{16, 4 * k}});
    add(family, kToI32, {kIu8}, {{16, k}, {16, 4 * k}});
    add(family, kToI32, {kIu4}, {{16, k}, {16, 2 * k}});
  }
  add(kWmma, kToF32, {kF32}, {{16, 4}});
  for (const Accumulator& sum : {kToF32, kToF16}) add(kWmma, sum, kFp8Pairs, {{16, 128}});
  for (const Family& family : {kWmma, kScaledWmma, kScaled16Wmma}) {
    add(family, kToF32, {kChosen}, {{16, 128}});
    add(family, kToF32, {kF4}, {{32, 128, 1, 16}});
  }
  return shapes;
}

}  // namespace

std::span<const MatrixShape> all_matrix_shapes() {
  static const std::vector<MatrixShape> shapes = make_shapes();
  return shapes;
}

}  // namespace gfxsim::isa
