// One step of a matrix core's sum, to the bit, for 16 outputs at once.
//
// It works in f64, which holds every product and every aligned sum exactly. An exponent is carried as its
// power of two, a "unit", so that aligning a term is a multiplication, a floor and a multiplication.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "isa_models/host_vectors.h"
#include "isa_models/matrix/arithmetic.h"

namespace gfxsim::isa {

class Accumulator {
 public:
  static constexpr u32 kWidth = 16;
  using Reals = Vector<f64, kWidth>;
  using Words = Vector<u32, kWidth>;

  /// A factor or a product. The unit of zero is 0, of an infinite factor 1, and of a NaN factor NaN.
  struct Term {
    Reals value;
    Reals unit;

    [[gnu::always_inline]] Term operator*(const Term& other) const {
      return {value * other.value, unit * other.unit};
    }
  };

  /// `sum` is f32, f16 or bf16. `limits_overflow` is MODE.FP16_OVFL.
  Accumulator(const Arithmetic& arithmetic, Format sum, bool limits_overflow)
      : rule_(arithmetic),
        sum_(sum),
        limits_overflow_(limits_overflow),
        product_grid_(std::ldexp(1.0, -arithmetic.product_bits)),
        addend_grid_(std::ldexp(1.0, -arithmetic.addend_bits)),
        least_sum_(least_normal(sum)) {}

  static f64 least_normal(Format format) { return std::ldexp(1.0, 1 - encoding_of(format).bias); }

  u32 products() const { return rule_.products; }

  /// From values that f32 holds exactly, and the least normal value of their own format.
  [[gnu::always_inline]] Term factor(Vector<f32, kWidth> narrow, f64 least) const {
    Reals value = __builtin_convertvector(narrow, Reals);
    if (rule_.flushes_factors) value = flushed(value, least);
    const Reals size = magnitude(value);
    const Reals unit = larger(unit_of(value), least + Reals{});
    return {value, size == 0 ? Reals{} : size < HUGE_VAL ? unit : size == HUGE_VAL ? 1 + Reals{} : size};
  }

  /// C, as the first step takes it. Sums are f32 bits, whatever their own format.
  [[gnu::always_inline]] Words first_addend(Words bits) const {
    if (!rule_.flushes_sums) return bits;
    const Words zero = rule_.adder == Adder::pairwise ? Words{} : bits & kSign;
    return (bits & kInfinity) == 0 ? zero : bits;
  }

  /// Adds `product(0)` to `product(count - 1)`, times the power of two `scale`, to `addend`.
  template <class Product>
  [[gnu::always_inline]] Words step(Words addend, u32 count, Product product, const Reals* scale) const {
    const Reals c = __builtin_convertvector(std::bit_cast<Vector<f32, kWidth>>(addend), Reals);
    Reals largest{};  // of the products' units, where one may overflow unseen
    Reals total;
    switch (rule_.adder) {
      case Adder::exact:
        total = add_exactly(c, count, product);
        break;
      case Adder::pairwise:
        total = add_pairwise(c, count, product);
        break;
      case Adder::two_stage:
        total = add_in_two_stages(c, count, product, scale, largest);
        break;
      case Adder::flooring:
        total = add_floored(c, count, product);
        break;
      default:
        total = add_complements(c, product);
    }
    Words result = rounded(total);
    const auto suspects =
        __builtin_convertvector(~(magnitude(total) < HUGE_VAL) | (largest >= kOverflow / 2), Words);
    u32 any = 0;
    for (u32 lane = 0; lane < kWidth; ++lane) any |= suspects[lane];
    if (any != 0) [[unlikely]] {
      std::array<Term, kMostProducts> terms;
      for (u32 index = 0; index < count; ++index) terms[index] = product(index);
      replace_specials(std::span(terms).first(count), scale, addend, result);
    }
    if (limits_overflow_ && rule_.mode_bans_specials) {
      const Words size = result & ~kSign;
      result = size > kInfinity ? Words{} : size == kInfinity ? result - 1 : result;
    }
    return result;
  }

 private:
  using Longs = Vector<u64, kWidth>;

  static constexpr u32 kMostProducts = 32;
  static constexpr u32 kSign = 0x80000000;
  static constexpr u32 kInfinity = 0x7f800000;
  static constexpr u64 kWideSign = u64{1} << 63;
  static constexpr f64 kOverflow = 0x1p128;
  static constexpr f64 kLeastF32 = 0x1p-126;
  /// Below any product's unit, whatever its scale, and far from f64's own limits.
  static constexpr f64 kNoUnit = 0x1p-600;

  template <class Function>
  [[gnu::always_inline]] static Reals each(Reals values, Function function) {
    Reals results;
#pragma GCC unroll 16
    for (u32 lane = 0; lane < kWidth; ++lane) results[lane] = function(values[lane]);
    return results;
  }
  [[gnu::always_inline]] static Reals floor(Reals x) {
    return each(x, [](f64 one) { return std::floor(one); });
  }
  [[gnu::always_inline]] static Reals trunc(Reals x) {
    return each(x, [](f64 one) { return std::trunc(one); });
  }
  [[gnu::always_inline]] static Longs bits(Reals x) { return std::bit_cast<Longs>(x); }
  [[gnu::always_inline]] static Reals real(Longs x) { return std::bit_cast<Reals>(x); }
  [[gnu::always_inline]] static Reals magnitude(Reals x) { return real(bits(x) & ~kWideSign); }
  [[gnu::always_inline]] static Reals unit_of(Reals x) { return real(bits(x) & u64{0x7ff} << 52); }
  [[gnu::always_inline]] static Reals inverse(Reals unit) { return real((u64{2046} << 52) - bits(unit)); }
  [[gnu::always_inline]] static Reals larger(Reals x, Reals y) { return x > y ? x : y; }
  [[gnu::always_inline]] static Reals floor_to(Reals x, Reals grid) {
    return floor(x * inverse(grid)) * grid;
  }
  [[gnu::always_inline]] static Reals to_f32(Reals x) {
    return __builtin_convertvector(__builtin_convertvector(x, Vector<f32, kWidth>), Reals);
  }
  [[gnu::always_inline]] static Reals signed_zero_below(Reals x, f64 least) {
    return magnitude(x) < least ? real(bits(x) & kWideSign) : x;
  }
  [[gnu::always_inline]] Reals flushed(Reals x, f64 least) const {
    if (rule_.adder == Adder::pairwise) return magnitude(x) < least ? Reals{} : x;
    return signed_zero_below(x, least);
  }

  /// Replaces `sum` with the rounded sum, and `term` with what the rounding lost.
  [[gnu::always_inline]] static void add_with_error(Reals& sum, Reals& term) {
    const Reals rounded = sum + term;
    const Reals of_term = rounded - sum;
    term = (sum - (rounded - of_term)) + (term - of_term);
    sum = rounded;
  }

  /// The sum is kept as parts that do not overlap. Adding those from the least, with an inexact result made
  /// odd, leaves a value that rounds to f32 as the true sum does.
  template <class Product>
  [[gnu::always_inline]] static Reals add_exactly(Reals c, u32 count, Product product) {
    std::array<Reals, 5> parts = {c};
    for (u32 index = 0; index < count; ++index) {
      Reals carry = product(index).value;
      for (u32 part = 0; part <= index; ++part) add_with_error(carry, parts[part]);
      parts[index + 1] = carry;
    }
    Reals total = parts[0];
    for (u32 part = 1; part <= count; ++part) {
      add_with_error(total, parts[part]);
      const Longs toward_zero = bits(total) - ((bits(total) ^ bits(parts[part])) >> 63);
      total = magnitude(parts[part]) > 0 ? real(toward_zero | 1) : total;
    }
    return total + 0.0;
  }

  template <class Product>
  [[gnu::always_inline]] static Reals add_pairwise(Reals c, u32 count, Product product) {
    const auto narrow = [](Reals x) { return signed_zero_below(to_f32(x), kLeastF32); };
    const auto pair = [&](u32 first) {
      return narrow(narrow(product(first).value) + narrow(product(first + 1).value));
    };
    return narrow(c + (count == 2 ? pair(0) : narrow(pair(0) + pair(2))));
  }

  /// A group's sum, with its products aligned to the largest of them, and that one's unit.
  template <bool Floors, class Product>
  [[gnu::always_inline]] Term add_group(u32 group, u32 count, Product product) const {
    const u32 size = count / rule_.groups;
    const u32 stride = rule_.interleaved ? rule_.groups : 1;
    const u32 first = rule_.interleaved ? group : group * size;
    const u32 end = first + size * stride;
    Reals top = kNoUnit + Reals{};
    for (u32 index = first; index < end; index += stride) top = larger(top, product(index).unit);
    const Reals grid = top * product_grid_;
    const Reals to_steps = inverse(grid);
    Reals steps{};
    for (u32 index = first; index < end; index += stride) {
      const Reals exact = product(index).value * to_steps;
      steps += Floors ? floor(exact) : trunc(exact);
    }
    return {steps * grid, top};
  }

  template <class Product>
  [[gnu::always_inline]] Reals add_in_two_stages(Reals c, u32 count, Product product, const Reals* scale,
                                                 Reals& largest) const {
    Term sum = add_group<false>(0, count, product);
    for (u32 group = 1; group < rule_.groups; ++group) {
      const Term next = add_group<false>(group, count, product);
      sum.unit = larger(sum.unit, next.unit);
      sum.value = floor_to(sum.value, sum.unit * 0x1p-24) + floor_to(next.value, sum.unit * 0x1p-24);
    }
    largest = sum.unit;
    if (scale != nullptr) sum = sum * Term{*scale, *scale};
    const Reals c_unit = larger(unit_of(c), kLeastF32 + Reals{});
    const Reals top = larger(sum.unit, c_unit);
    if (rule_.drops_far_addend) c = c_unit < top * 0x1p-25 ? Reals{} : c;
    const Reals total = floor_to(sum.value, top * 0x1p-32) + floor_to(c, top * addend_grid_);
    // Normalising floors once more.
    return floor_to(total, larger(unit_of(total), kLeastF32 + Reals{}) * 0x1p-31);
  }

  [[gnu::always_inline]] Reals common_grid(Reals top, Reals c) const {
    return larger(top * product_grid_, larger(unit_of(c), least_sum_ + Reals{}) * addend_grid_);
  }

  template <class Product>
  [[gnu::always_inline]] Reals add_floored(Reals c, u32 count, Product product) const {
    const Term one = add_group<true>(0, count, product);
    const Term other = rule_.groups == 2 ? add_group<true>(1, count, product) : Term{};
    const Reals grid = common_grid(larger(one.unit, other.unit), c);
    // A C that is shifted out altogether leaves no borrow, unless the grid is itself denormal.
    c = ((magnitude(c) < grid) & (grid > least_sum_)) ? Reals{} : c;
    return floor_to(one.value, grid) + floor_to(other.value, grid) + floor_to(c, grid);
  }

  template <class Product>
  [[gnu::always_inline]] Reals add_complements(Reals c, Product product) const {
    const Term one = product(0);
    const Term other = product(1);
    const Reals grid = common_grid(larger(one.unit, other.unit), c);
    const Longs frame = bits(c) & kWideSign;
    const auto steps = [&](Reals term) {
      const Reals framed = real(bits(term) ^ frame);
      return trunc(framed * inverse(grid)) - (bits(framed) >= kWideSign ? 1 + Reals{} : Reals{});
    };
    return real(bits((steps(c) + steps(one.value) + steps(other.value)) * grid) ^ frame);
  }

  /// To nearest even in f16 or f32. bf16 is that f32, cut.
  [[gnu::always_inline]] Words rounded(Reals total) const {
    const auto to_precision = [&](f64 least, f64 last_place) {
      const Reals shifter = larger(unit_of(total), least + Reals{}) * (last_place * 0x1.8p52);
      return total + shifter - shifter;
    };
    if (sum_ == Format::f16) {
      total = to_precision(least_sum_, 0x1p-10);
      const Longs limit = bits((limits_overflow_ ? 65504 : HUGE_VAL) + Reals{});
      total = magnitude(total) > 65504 ? real((bits(total) & kWideSign) | limit) : total;
    } else if (rule_.adder == Adder::complementing) {
      // It rounds as if there were no least exponent, and then flushes.
      total = signed_zero_below(to_precision(kNoUnit, 0x1p-23), kLeastF32);
    }
    auto result = std::bit_cast<Words>(__builtin_convertvector(total, Vector<f32, kWidth>));
    if (rule_.adder != Adder::exact && rule_.adder != Adder::pairwise)
      result = result == kSign ? Words{} : result;
    return sum_ == Format::bf16 ? result & 0xffff0000 : result;
  }

  /// Gives NaN or infinity to the lanes whose terms call for it.
  void replace_specials(std::span<const Term> products, const Reals* scale, const Words& addend,
                        Words& result) const;

  Arithmetic rule_;
  Format sum_;
  bool limits_overflow_;
  f64 product_grid_;
  f64 addend_grid_;
  f64 least_sum_;
};

}  // namespace gfxsim::isa
