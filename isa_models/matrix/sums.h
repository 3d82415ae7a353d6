// Some columns of one row of a matrix product, as a vector of the host: from C, through its products, to D.
#pragma once

#include <limits>

#include "isa_models/matrix/multiply.h"
#include "isa_models/numbers/multiply_add.h"

namespace gfxsim::isa {

template <Summation How, u32 Columns>
struct RowSums {
  using Value = std::conditional_t<How == Summation::doubles, f64, f32>;
  using Values = Vector<Value, Columns>;
  using Words = Vector<u32, Columns>;
  static constexpr bool kIntegers =
      How == Summation::wrapping_integers || How == Summation::saturating_integers;

  /// Integer products are summed from zero in f32, which is exact below 2^24, and then added to C.
  [[gnu::always_inline]] static Values start(const u32* c, std::size_t lanes) {
    if constexpr (kIntegers) {
      return Values{};
    } else if constexpr (How == Summation::doubles) {
      using Longs = Vector<u64, Columns>;
      return std::bit_cast<Values>(__builtin_convertvector(load<Words>(c), Longs) |
                                   __builtin_convertvector(load<Words>(c + lanes), Longs) << 32);
    } else {
      return load<Values>(c);
    }
  }

  [[gnu::always_inline]] static Values add_product(Values a, Values b, Values sums) {
    if constexpr (kHostHasFma) return fused_multiply_add(a, b, sums);
    return a * b + sums;
  }
  [[gnu::always_inline]] static Values add_product(Value a, Values b, Values sums) {
    return add_product(a - Values{}, b, sums);
  }

  /// Two huge scales must not make NaN of a block of zeros.
  [[gnu::always_inline]] static Values add_scaled(Values block, Values scale, Values sums) {
    constexpr f32 kLargest = std::numeric_limits<f32>::max();
    return add_product(block, scale > kLargest ? kLargest - Values{} : scale, sums);
  }

  [[gnu::always_inline]] static Values flushed(Values sums) {
    const auto bits = std::bit_cast<Words>(sums);
    return std::bit_cast<Values>(bits & ~(std::bit_cast<Words>((bits & 0x7f800000) == 0) >> 1));
  }

  [[gnu::always_inline]] static void finish_integers(Words exact, const u32* c, u32* d) {
    const auto addend = load<Words>(c);
    const Words sum = addend + exact;
    if constexpr (How == Summation::wrapping_integers) return store(d, sum);
    store<Words>(d, ((sum ^ addend) & (sum ^ exact)) >> 31 != 0 ? (addend >> 31) + 0x7fffffff : sum);
  }

  [[gnu::always_inline]] static void finish(Values sums, const u32* c, u32* d, std::size_t lanes) {
    if constexpr (kIntegers) {
      finish_integers(std::bit_cast<Words>(__builtin_convertvector(sums, Vector<i32, Columns>)), c, d);
    } else if constexpr (How == Summation::doubles) {
      const auto bits = std::bit_cast<Vector<u64, Columns>>(sums);
      store(d, __builtin_convertvector(bits, Words));
      store(d + lanes, __builtin_convertvector(bits >> 32, Words));
    } else {
      store(d, sums);
    }
  }
};

}  // namespace gfxsim::isa
