// The host's SIMD vectors, and moves of any value to and from memory of any type and alignment.
#pragma once

#include <array>
#include <cstring>
#include <utility>

#include "isa_models/types.h"

namespace gfxsim::isa {

template <class Element, u32 Count>
struct VectorOf {
  using Type [[gnu::vector_size(sizeof(Element) * Count)]] = Element;
};

template <class Element, u32 Count>
using Vector = typename VectorOf<Element, Count>::Type;

/// The words in one of the host's registers, or in two before AVX.
#ifdef __AVX512BW__
constexpr u32 kHostWords = 16;
#else
constexpr u32 kHostWords = 8;
#endif
using HostWords = Vector<u32, kHostWords>;

/// Element `index` of the result is element `Pick(index)` of both vectors, one after the other.
template <u32 Count, auto Pick, class Values>
[[gnu::always_inline]] inline auto shuffled(Values one, Values other) {
  return [&]<u32... Index>(std::integer_sequence<u32, Index...>) __attribute__((always_inline)) {
    return __builtin_shufflevector(one, other, Pick(Index)...);
  }(std::make_integer_sequence<u32, Count>{});
}

/// `Count` elements from `First` on.
template <u32 First, u32 Count, class Values>
[[gnu::always_inline]] inline auto part_of(Values one, Values other) {
  return shuffled<Count, [](u32 index) { return First + index; }>(one, other);
}

/// The vectors `part(first)`, `part(first + 1)` and so on, as one.
template <u32 Parts, class Part>
[[gnu::always_inline]] inline auto joined(Part part, u32 first = 0) {
  if constexpr (Parts == 1) {
    return part(first);
  } else {
    const auto low = joined<Parts / 2>(part, first);
    return part_of<0, 2 * sizeof low / sizeof low[0]>(low, joined<Parts / 2>(part, first + Parts / 2));
  }
}

template <class Bits>
[[gnu::always_inline]] inline bool any_bit(Bits bits) {
  u64 all = 0;
  for (const u64 part : std::bit_cast<std::array<u64, sizeof bits / sizeof(u64)>>(bits)) all |= part;
  return all != 0;
}

template <class T>
[[gnu::always_inline]] inline T load(const void* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <class T>
[[gnu::always_inline]] inline void store(void* to, const T& value) {
  std::memcpy(to, &value, sizeof value);
}

/// The auto-vectoriser would OR the lanes' bits together, and the next branch would wait five times as long.
[[gnu::always_inline]] inline u32 sign_bits(const std::array<u32, 32>& words) {
  u32 bits = 0;
#pragma GCC unroll 8
  for (u32 first = 0; first < words.size(); first += kHostWords) {
#ifdef __AVX512BW__
    bits |= u32{__builtin_ia32_cvtd2mask512(load<Vector<i32, 16>>(&words[first]))} << first;
#elif defined(__AVX__)
    bits |= static_cast<u32>(__builtin_ia32_movmskps256(load<Vector<f32, 8>>(&words[first]))) << first;
#else
    for (u32 lane = first; lane < first + kHostWords; ++lane) bits |= words[lane] >> 31 << lane;
#endif
  }
  return bits;
}

}  // namespace gfxsim::isa
