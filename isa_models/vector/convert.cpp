// Conversions among integers and floats of 16 bits or more.
#include "isa_models/numbers/float_rules.h"
#include "isa_models/vector/operation.h"

namespace gfxsim::isa {
namespace {

using namespace op;

template <u32 Byte>
constexpr auto kByteToFloat = [](u32 a) { return static_cast<f32>(static_cast<i32>(field(a, Byte * 8, 8))); };

/// Maps [-1, 1] or [0, 1] onto the integer's range.
template <class Integer, class T>
constexpr auto kNormalize = [](T a) {
  constexpr f64 kLeast = std::is_signed_v<Integer> ? -1 : 0;
  return kToInteger<Integer, f64>(
      kRoundEven<f64>(std::clamp<f64>(a, kLeast, 1) * std::numeric_limits<Integer>::max()));
};

template <class T, auto Convert>
constexpr auto kPack = [](T a, T b) { return Pair<decltype(Convert(a))>{Convert(a), Convert(b)}; };

template <class T, class Convert>
constexpr auto kRuledPack = [](T a, T b, FloatRules rules) {
  return Pair<decltype(Convert{}(a, rules))>{Convert{}(a, rules), Convert{}(b, rules)};
};

/// Captures show that it quiets a NaN, as arithmetic does.
constexpr auto kSameHalf = ruled([](F16 a) { return a; });

/// Captures show that these conversions saturate a NaN by its sign.
i32 floor_to_integer(f32 source, f64 offset) {
  constexpr f32 kInfinity = std::numeric_limits<f32>::infinity();
  return kToInteger<i32, f64>(
      std::floor((is_nan(source) ? std::copysign(kInfinity, source) : source) + offset));
}

constexpr auto kPackByte = [](f32 a, u32 byte, u32 word) {
  const u32 first = (byte & 3) * 8;
  return (word & ~(0xffU << first)) | u32{kToInteger<u8, f32>(std::nearbyint(a))} << first;
};

}  // namespace

void add_vector_convert(Table& table) {
  add_lanewise(table, "v_cvt_f32_i32", kConvert<f32, i32>);
  add_lanewise(table, "v_cvt_f32_u32", kConvert<f32, u32>);
  add_lanewise(table, "v_cvt_f32_f16", kRuledConvert<f32, F16>);
  add_lanewise(table, "v_cvt_f32_bf16", kConvert<f32, BF16>, kKeepsDenormals);
  add_lanewise(table, "v_cvt_f32_f64", kRuledConvert<f32, f64>);
  add_lanewise(table, "v_cvt_f64_i32", kConvert<f64, i32>);
  add_lanewise(table, "v_cvt_f64_u32", kConvert<f64, u32>);
  add_lanewise(table, "v_cvt_f64_f32", kRuledConvert<f64, f32>);
  add_lanewise(table, "v_cvt_f16_f32", kRuledConvert<F16, f32>);
  add_lanewise(table, "v_cvt_f16_i16", kConvert<F16, i16>);
  add_lanewise(table, "v_cvt_f16_u16", kRuledConvert<F16, u16>);
  add_lanewise(table, "v_cvt_i32_f32", kToInteger<i32, f32>);
  add_lanewise(table, "v_cvt_u32_f32", kToInteger<u32, f32>);
  add_lanewise(table, "v_cvt_i32_f64", kToInteger<i32, f64>);
  add_lanewise(table, "v_cvt_u32_f64", kToInteger<u32, f64>);
  add_lanewise(table, "v_cvt_i16_f16", kToInteger<i16, F16>);
  add_lanewise(table, "v_cvt_u16_f16", kToInteger<u16, F16>);
  add_lanewise(table, "v_cvt_{flr,floor}_i32_f32", [](f32 a) { return floor_to_integer(a, 0); });
  add_lanewise(table, "v_cvt_{rpi,nearest}_i32_f32", [](f32 a) { return floor_to_integer(a, 0.5); });
  add_lanewise(table, "v_cvt_f32_ubyte0", kByteToFloat<0>);
  add_lanewise(table, "v_cvt_f32_ubyte1", kByteToFloat<1>);
  add_lanewise(table, "v_cvt_f32_ubyte2", kByteToFloat<2>);
  add_lanewise(table, "v_cvt_f32_ubyte3", kByteToFloat<3>);
  add_lanewise(table, "v_cvt_off_f32_i4", [](u32 a) { return static_cast<f32>(sign_extend(a, 4)) / 16; });
  add_lanewise(table, "v_cvt_norm_i16_f16", kNormalize<i16, F16>);
  add_lanewise(table, "v_cvt_norm_u16_f16", kNormalize<u16, F16>);
  add_lanewise(table, "v_cvt_pk{,_}norm_i16_f16", kPack<F16, kNormalize<i16, F16>>);
  add_lanewise(table, "v_cvt_pk{,_}norm_u16_f16", kPack<F16, kNormalize<u16, F16>>);
  add_lanewise(table, "v_cvt_pk{,_}norm_i16_f32", kPack<f32, kNormalize<i16, f32>>);
  add_lanewise(table, "v_cvt_pk{,_}norm_u16_f32", kPack<f32, kNormalize<u16, f32>>);
  add_lanewise(table, "v_cvt_pk_i16_f32", kPack<f32, kToInteger<i16, f32>>);
  add_lanewise(table, "v_cvt_pk_u16_f32", kPack<f32, kToInteger<u16, f32>>);
  const auto add_packing = [&](std::string_view name, auto function, u32 flags) {
    table.add(name, rule_for(operation(function, flags), Feature::fewer_clamps, kIgnoresClamp));
  };
  add_packing("v_cvt_pk_f16_f32", kRuledPack<f32, decltype(kRuledConvert<F16, f32>)>, kRoundsToNearest);
  add_packing("v_cvt_pk_bf16_f32", kRuledPack<f32, decltype(kRuledConvert<BF16, f32>)>, kKeepsDenormals);
  add_packing("v_cvt_pk{,_}rtz_f16_f32", kPackTruncated, 0);
  add_lanewise(table, "v_pack_b32_f16", kRuledPack<F16, decltype(kSameHalf)>, kKeepsDenormalResult);
  add_lanewise(table, "v_cvt_pk_u8_f32", kPackByte, kRoundsBySource);
  add_lanewise(table, "v_cvt_pkaccum_u8_f32", kPackByte, kRoundsBySource | kAccumulates);
}

}  // namespace gfxsim::isa
