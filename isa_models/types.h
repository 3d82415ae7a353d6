// Short names for the machine's types, and bit-field helpers.
#pragma once

#include <bit>
#include <cstdint>

namespace gfxsim {

using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using i8 = std::int8_t;
using i16 = std::int16_t;
using i32 = std::int32_t;
using i64 = std::int64_t;
using f32 = float;
using f64 = double;

constexpr u64 low_bits(u32 count) { return count >= 64 ? ~u64{0} : (u64{1} << count) - 1; }

template <class T>
constexpr T field(T value, u32 first, u32 width) {
  return static_cast<T>((value >> first) & static_cast<T>(low_bits(width)));
}

constexpr bool bit(u64 value, u32 index) { return ((value >> index) & 1) != 0; }

constexpr i32 sign_extend(u32 value, u32 width) {
  return static_cast<i32>(value << (32 - width)) >> (32 - width);
}

constexpr u32 low_word(u64 value) { return static_cast<u32>(value); }
constexpr u32 high_word(u64 value) { return static_cast<u32>(value >> 32); }
constexpr u64 join_words(u32 low, u32 high) { return low | u64{high} << 32; }

constexpr u64 round_up(u64 value, u64 multiple) { return (value + multiple - 1) / multiple * multiple; }

/// Calls `visit` with the index of each set bit, lowest first.
template <class Visit>
constexpr void for_each_bit(u64 mask, Visit visit) {
  for (; mask != 0; mask &= mask - 1) visit(static_cast<u32>(std::countr_zero(mask)));
}

}  // namespace gfxsim
