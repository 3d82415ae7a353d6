#include "isa_models/memory/buffer_format.h"

#include <string>

#include "isa_models/numbers/arithmetic.h"

namespace gfxsim::isa {
namespace {

using Number = BufferFormat::Number;

struct Layout {
  std::string_view name;
  u32 bits;  // 0 where the components differ in width
  u32 components;
  u32 formats_in_rdna3;  // RDNA 3 dropped some, which moved the later ones' numbers
  u32 formats_in_rdna2 = formats_in_rdna3;
};

/// In the order of DATA_FORMAT, from 1.
constexpr auto kLayouts = std::to_array<Layout>({
    {"8", 8, 1, 6},
    {"16", 16, 1, 7},
    {"8_8", 8, 2, 6},
    {"32", 32, 1, 3},
    {"16_16", 16, 2, 7},
    {"10_11_11", 0, 3, 1, 7},
    {"11_11_10", 0, 3, 1, 7},
    {"10_10_10_2", 0, 4, 4, 6},
    {"2_10_10_10", 0, 4, 6},
    {"8_8_8_8", 8, 4, 6},
    {"32_32", 32, 2, 3},
    {"16_16_16_16", 16, 4, 7},
    {"32_32_32", 32, 3, 3},
    {"32_32_32_32", 32, 4, 3},
});

constexpr std::array<std::string_view, 8> kNumberNames = {"UNORM", "SNORM", "USCALED",    "SSCALED",
                                                          "UINT",  "SINT",  "RESERVED_6", "FLOAT"};

BufferFormat combine(const Layout& layout, u32 number_index) {
  const auto number = static_cast<Number>(number_index);
  const bool exists = number != Number::reserved && (layout.bits != 8 || number != Number::floating) &&
                      (layout.bits != 32 || number >= Number::uint);
  return {exists ? layout.bits : 0, layout.components, number};
}

bool is_signed(Number number) {
  return number == Number::snorm || number == Number::sscaled || number == Number::sint;
}

/// The integer that stands for 1.
f64 unit_of(const BufferFormat& format) {
  if (format.number != Number::unorm && format.number != Number::snorm) return 1;
  return static_cast<f64>(low_bits(format.bits - (is_signed(format.number) ? 1 : 0)));
}

}  // namespace

u32 BufferFormat::widen(u32 component) const {
  if (bits == 32) return component;
  if (number == Number::floating) return bits_of(f32{from_bits<F16>(component)});
  const i32 value = is_signed(number) ? sign_extend(component, bits) : static_cast<i32>(component);
  if (is_integer()) return static_cast<u32>(value);
  const auto real = static_cast<f32>(value / unit_of(*this));
  return bits_of(number == Number::snorm ? std::max(real, -1.0F) : real);
}

u32 BufferFormat::narrow(u32 word) const {
  if (bits == 32) return word;
  const auto real = from_bits<f32>(word);
  if (number == Number::floating) return F16(real).bits;
  const auto most = static_cast<f64>(low_bits(is_signed(number) ? bits - 1 : bits));
  const f64 least = number == Number::snorm ? -most : is_signed(number) ? -most - 1 : 0;
  const f64 value = number == Number::uint   ? word
                    : number == Number::sint ? static_cast<i32>(word)
                                             : op::kRoundEven<f64>(real * unit_of(*this));
  return field(static_cast<u32>(op::kToInteger<i32, f64>(std::clamp(value, least, most))), 0, bits);
}

BufferFormat descriptor_format(DescriptorKind kind, u32 word) {
  if (kind <= DescriptorKind::gfx9_4) {
    const u32 layout = field(word, 15, 4) - 1;
    return layout < kLayouts.size() ? combine(kLayouts[layout], field(word, 12, 3)) : BufferFormat{};
  }
  // RDNA numbers the valid pairs of layout and number in one sequence.
  const bool rdna3 = kind >= DescriptorKind::gfx11;
  u32 index = field(word, 12, rdna3 ? 6 : 7) - 1;
  for (const Layout& layout : kLayouts) {
    const u32 count = rdna3 ? layout.formats_in_rdna3 : layout.formats_in_rdna2;
    if (index < count) {
      const u32 number = index + static_cast<u32>(layout.bits == 32 ? Number::uint : Number::unorm);
      return combine(layout, number == static_cast<u32>(Number::reserved) ? number + 1 : number);
    }
    index -= count;
  }
  return {};
}

BufferFormat named_format(std::string_view text) {
  // [BUF_FMT_8_8_SINT], or [BUF_DATA_FORMAT_8_8,BUF_NUM_FORMAT_SINT] with either part left out at its
  // default.
  const auto ends_a_part = [&](const std::string& words) {
    return text.find(words + ",") != std::string_view::npos || text.ends_with(words + "]");
  };
  u32 number = 0;
  for (u32 index = 0; index < kNumberNames.size(); ++index) {
    if (ends_a_part("_" + std::string(kNumberNames[index]))) number = index;
  }
  if (text.empty() || text.starts_with("[BUF_NUM_")) return combine(kLayouts.front(), number);
  for (const Layout& layout : kLayouts) {
    const std::string name(layout.name);
    if (ends_a_part("DATA_FORMAT_" + name) ||
        ends_a_part("FMT_" + name + "_" + std::string(kNumberNames[number])))
      return combine(layout, number);
  }
  return {};
}

}  // namespace gfxsim::isa
