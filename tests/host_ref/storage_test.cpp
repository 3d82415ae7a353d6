// Element types and layouts.
#include <cmath>
#include <numeric>
#include <random>

#include "host_ref/validate.h"
#include "isa_models/numbers/format.h"
#include "tests/support/support.h"

namespace gfxsim::test {
namespace {

using isa::Format;

TEST_CASE("the types have their published limits") {
  for (const auto& [name, largest] : {std::pair("f16", 65504.0),
                                      {"fp8", 448},
                                      {"bf8", 57344},
                                      {"fp8_fnuz", 240},
                                      {"bf8_fnuz", 57344},
                                      {"fp6", 7.5},
                                      {"bf6", 28},
                                      {"fp4", 6}}) {
    CHECK(ref::element(name).largest() == largest);
  }
  CHECK(ref::element("f16").encode(1 + 0x1p-11) == 0x3c00);
  CHECK(ref::element("f16").encode(1 + 0x3p-11) == 0x3c02);
  CHECK(ref::element("bf16").encode(-2) == 0xc000);
  CHECK(ref::element("i8").round(130) == -126);
}

TEST_CASE("the reference's conversions and the simulator's, written apart, agree") {
  std::mt19937 random(1);
  for (const auto& [name, format] : {std::pair("f16", Format::f16),
                                     {"bf16", Format::bf16},
                                     {"fp8", Format::fp8},
                                     {"bf8", Format::bf8},
                                     {"fp8_fnuz", Format::fp8_fnuz},
                                     {"bf8_fnuz", Format::bf8_fnuz},
                                     {"fp6", Format::fp6},
                                     {"bf6", Format::bf6},
                                     {"fp4", Format::fp4}}) {
    const ref::Element& type = ref::element(name);
    const auto same = [](f64 one, f64 other) {
      return one == other || (std::isnan(one) && std::isnan(other));
    };
    int differences = 0;
    for (u32 code = 0; code < 1U << type.bits; ++code)
      differences += same(type.decode(code), isa::decode(format, code)) ? 0 : 1;
    for (int trial = 0; trial < 20000; ++trial) {
      const f64 value =
          std::ldexp(static_cast<int>(random() % 8192) - 4096, static_cast<int>(random() % 48) - 38);
      differences += same(type.round(value), isa::decode(format, isa::encode(format, value))) ? 0 : 1;
    }
    CHECK_MESSAGE(differences == 0, name);
  }
}

TEST_CASE("a tiled layout puts elements where its digits say") {
  const auto layout = ref::Layout::tiled(
      {1, 20, 40}, {{ref::kRow, 16, 0}, {ref::kColumn, 32, 0}, {ref::kRow, 1, 16}, {ref::kColumn, 1, 32}});
  CHECK(layout.size() == 32 * 64);
  CHECK(layout.index_of({0, 17, 35}) == 1024 + 512 + 32 + 3);
  CHECK(layout.run_at(1024 + 512 + 32 + 8).is_padding);
  CHECK_THROWS_AS(
      ref::Layout::tiled({1, 20, 40}, {{ref::kRow, 8, 0}, {ref::kRow, 1, 4}, {ref::kColumn, 1, 0}}),
      std::invalid_argument);
}

TEST_CASE("any tensor reads back as it was written, in pieces of any size") {
  std::mt19937 random(2);
  for (const ref::Element& type : ref::all_elements()) {
    const ref::Coordinates shape = {2, 1 + static_cast<ref::Index>(random() % 40),
                                    1 + static_cast<ref::Index>(random() % 70)};
    for (const ref::Layout& layout :
         {ref::Layout::strided(shape, false, shape[ref::kRow] + 5),
          ref::Layout::tiled(
              shape, {{ref::kColumn, 8, 0}, {ref::kRow, 2, 0}, {ref::kColumn, 1, 8}, {ref::kRow, 1, 2}})}) {
      const ref::Tensor tensor{"t", &type, layout, ref::random_values(type, {1, "t"}), type.is_complex()};
      std::vector<std::byte> memory(tensor.bytes());
      for (std::size_t offset = 0, size = 0; offset < memory.size(); offset += size) {
        size = std::min<std::size_t>(1 + random() % 700, memory.size() - offset);
        tensor.write(offset, {memory.data() + offset, size});
      }
      const ref::Stored stored{.data = memory.data(), .touched = {{0, memory.size()}}};
      const ref::Values read = ref::values_in(tensor, stored);
      int differences = 0;
      for (ref::Index index = 0; index < shape[1] * shape[2]; ++index) {
        const ref::Coordinates at = {1, index / shape[2], index % shape[2]};
        differences +=
            ref::value_at(read, at, type.parts - 1) == ref::value_at(tensor.values, at, type.parts - 1) ? 0
                                                                                                        : 1;
      }
      CHECK_MESSAGE(differences == 0, type.name);
    }
  }
}

TEST_CASE("a row of codes decodes as each does alone") {
  for (const ref::Element& type : ref::all_elements()) {
    std::vector<ref::Code> codes(std::size_t{1} << std::min(type.bits, 16));
    std::iota(codes.begin(), codes.end(), 0);
    std::vector<double> values(codes.size());
    type.decode(codes, values.data());
    CHECK_MESSAGE(std::ranges::all_of(codes,
                                      [&](ref::Code code) {
                                        const double alone = type.decode(code);
                                        return std::isnan(alone) ? std::isnan(values[code])
                                                                 : alone == values[code];
                                      }),
                  type.name);
  }
}

}  // namespace
}  // namespace gfxsim::test
