#include "tests/matrix/operands.h"

#include <fmt/format.h>

#include <algorithm>

#include "host_ref/element.h"

namespace gfxsim::test {
namespace {

const ref::Element& element_of(isa::Format format) {
  constexpr std::array kNames = {"fp8",  "bf8",  "fp6", "bf6", "fp4", "fp8_fnuz", "bf8_fnuz",
                                 "e5m3", "e8m0", "i8",  "u8",  "i4",  "u4",       "f16",
                                 "bf16", "xf32", "f32", "i32", "f64"};
  return ref::element(kNames.at(static_cast<std::size_t>(format)));
}

}  // namespace

u64 read_bits(const BareWave& bench, u32 first_register, Bits bits) {
  const u32 number = first_register + bits.first / 32;
  return field(join_words(bench.wave.reg(number)[bits.lane], bench.wave.reg(number + 1)[bits.lane]),
               bits.first % 32, bits.width);
}

void write_bits(BareWave& bench, u32 first_register, Bits bits, u64 code) {
  u32& low = bench.wave.reg(first_register + bits.first / 32)[bits.lane];
  u32& high = bench.wave.reg(first_register + bits.first / 32 + 1)[bits.lane];
  const u64 pair =
      (join_words(low, high) & ~(low_bits(bits.width) << bits.first % 32)) | code << bits.first % 32;
  low = low_word(pair);
  high = high_word(pair);
}

u64 encode_value(isa::Format format, f64 value) { return element_of(format).encode(value); }

f64 decode_value(isa::Format format, u64 code) { return element_of(format).decode(code); }

isa::MatrixShape shape_on(const std::string& target, const std::string& mnemonic) {
  const auto shapes = isa::all_matrix_shapes();
  const auto found = std::ranges::find(shapes, mnemonic, &isa::MatrixShape::mnemonic);
  if (found == shapes.end()) throw std::runtime_error(mnemonic + " has no shape");
  isa::MatrixShape shape = *found;
  for (isa::Format* format : {&shape.a, &shape.b}) {
    if (target == "gfx942" && *format == isa::Format::fp8) *format = isa::Format::fp8_fnuz;
    if (target == "gfx942" && *format == isa::Format::bf8) *format = isa::Format::bf8_fnuz;
  }
  return shape;
}

std::string range(char file, u32 first, u32 count) {
  return count == 1 ? fmt::format("{}{}", file, first)
                    : fmt::format("{}[{}:{}]", file, first, first + count - 1);
}

u32 random_positions(std::mt19937& random) {
  constexpr std::array<u32, 6> kPairs = {0x4, 0x8, 0xc, 0x9, 0xd, 0xe};
  u32 word = 0;
  for (u32 first = 0; first < 32; first += 4) word |= kPairs[random() % kPairs.size()] << first;
  return word;
}

}  // namespace gfxsim::test
