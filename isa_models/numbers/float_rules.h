// What hardware does where IEEE 754 leaves a choice or MODE departs from it: which NaN a result is, when a
// result is too small to keep, and when it may overflow.
#pragma once

#include "isa_models/numbers/arithmetic.h"

namespace gfxsim::isa {

/// The last parameter of a float operation. Without `kApply` the operation is the host's own, which is right
/// unless its result is special, or is the least normal value where results are flushed.
struct FloatRules {
  enum Flag : u8 {
    kApply = 1 << 0,
    kPassesSignalling = 1 << 1,  // a signalling NaN stays one
    kSignallingWins = 1 << 2,    // over a number, in a minimum or maximum
    kPrefersSecondNan = 1 << 3,  // in a minimum or maximum
    kFlushesResult = 1 << 4,
    kLimitsOverflow = 1 << 5,
  };

  u32 flags = 0;

  bool has(Flag flag) const { return (flags & flag) != 0; }
};

template <class T>
auto magnitude_bits(T value) {
  return static_cast<FloatBits<T>::Bits>(bits_of(value) & ~FloatBits<T>::kSign);
}

template <class T>
constexpr FloatBits<T>::Bits kLeastNormalBits = FloatBits<T>::kMantissa + 1;

/// NaN, or a 16-bit infinity.
template <class T>
bool is_special(T value) {
  if constexpr (sizeof(T) == 2) return magnitude_bits(value) >= FloatBits<T>::kExponent;
  return op::is_nan(value);
}

template <class T>
bool is_special(Pair<T> pair) {
  return std::max(magnitude_bits(pair.low), magnitude_bits(pair.high)) >= FloatBits<T>::kExponent;
}

template <class T>
bool is_least_normal(T value) {
  return magnitude_bits(value) == kLeastNormalBits<T>;
}

template <class T>
bool is_least_normal(Pair<T> pair) {
  return std::min(magnitude_bits(pair.low) ^ kLeastNormalBits<T>,
                  magnitude_bits(pair.high) ^ kLeastNormalBits<T>) == 0;
}

namespace op {

/// What an operation without a meaningful result gives.
template <class T>
T invalid_nan() {
  return from_bits<T>(FloatBits<T>::kSign | FloatBits<T>::kExponent | FloatBits<T>::kQuiet);
}

template <class T>
T with_sign_of(T sign, u64 magnitude) {
  return from_bits<T>((bits_of(sign) & FloatBits<T>::kSign) | magnitude);
}

/// The first source that is NaN, with its sign and the top of its payload.
template <class T>
T first_nan(FloatRules /*rules*/) {
  return invalid_nan<T>();
}

template <class T, class Source, class... Others>
T first_nan(FloatRules rules, Source source, Others... others) {
  if constexpr (kIsFloat<Source>) {
    if (is_nan(source)) {
      using To = FloatBits<T>;
      using From = FloatBits<Source>;
      const u64 payload = u64{bits_of(source)} << (64 - From::kMantissaBits) >> (64 - To::kMantissaBits);
      const bool signals = rules.has(FloatRules::kPassesSignalling) && sizeof(T) >= sizeof(Source);
      return from_bits<T>(((bits_of(source) & From::kSign) != 0 ? To::kSign : 0) | To::kExponent | payload |
                          (signals ? 0 : To::kQuiet));
    }
  }
  return first_nan<T>(rules, others...);
}

/// Under FP16_OVFL only an infinite source gives infinity. Captures show that even 1 / 0 does not.
template <class T, class... Sources>
T limit_overflow(FloatRules rules, T result, Sources... sources) {
  const bool limits = rules.has(FloatRules::kLimitsOverflow) && std::isinf(Host<T>(result)) &&
                      !(std::isinf(static_cast<f64>(sources)) || ...);
  return limits ? with_sign_of(result, FloatBits<T>::kExponent - 1) : result;
}

// Twice the result of a conversion, a product, ldexp and a multiply-add.

template <class Function, class T>
auto twice(Function function, T a) {
  return function(kAdd<T>(a, a));
}

template <class Function, class T, class Other>
auto twice(Function function, T a, Other b) {
  if constexpr (kIsFloat<Other>) {
    return function(kAdd<T>(a, a), b);
  } else {
    return function(a, static_cast<Other>(b + 1));
  }
}

template <class Function, class T>
auto twice(Function function, T a, T b, T c) {
  return function(kAdd<T>(a, a), b, kAdd<T>(c, c));
}

/// Whether an operation's result can be inexact near the least normal value, and `twice` fits it.
enum class Underflow : u8 { exact, rounds };

/// `Function` under the rules. One with three sources must be a multiply-add.
template <class Function, Underflow How = Underflow::exact, class Signature = decltype(&Function::operator())>
struct Ruled;

template <class Function, Underflow How, class Closure, class T, class... Sources>
struct Ruled<Function, How, T (Closure::*)(Sources...) const> {
  T operator()(Sources... sources, FloatRules rules) const {
    const T result = Function{}(sources...);
    if (!rules.has(FloatRules::kApply)) return result;
    if (is_nan(result)) return nan_of(rules, sources...);
    if constexpr (How == Underflow::rounds) {
      // Hardware rounds as if there were no denormals, and then flushes.
      if (rules.has(FloatRules::kFlushesResult) && is_least_normal(result) &&
          magnitude_bits(twice(Function{}, sources...)) < 2 * kLeastNormalBits<T>) {
        return with_sign_of(result, 0);
      }
    }
    return limit_overflow(rules, result, sources...);
  }

 private:
  static T nan_of(FloatRules rules, auto... sources) { return first_nan<T>(rules, sources...); }

  /// Infinity times zero comes before a NaN that is added to it.
  template <class Source>
  static T nan_of(FloatRules rules, Source a, Source b, Source c) {
    return is_nan(kMultiply<Source>(a, b)) ? first_nan<T>(rules, a, b) : first_nan<T>(rules, c);
  }
};

template <Underflow How = Underflow::exact, class Function>
constexpr Ruled<Function, How> ruled(Function /*function*/) {
  return {};
}

template <class T>
constexpr auto kRuledAdd = ruled(kAdd<T>);
template <class T>
constexpr auto kRuledMultiply = ruled<Underflow::rounds>(kMultiply<T>);
template <class T>
constexpr auto kRuledFma = ruled<Underflow::rounds>(kFma<T>);
template <class To, class From>
constexpr auto kRuledConvert =
    ruled<(sizeof(To) < sizeof(From) ? Underflow::rounds : Underflow::exact)>(kConvert<To, From>);

/// A minimum or maximum in which NaN gives way to a number. `Passing` is the one in which it does not.
template <class T, auto Passing>
constexpr auto kRuledExtreme = [](T a, T b, FloatRules rules) {
  if (!rules.has(FloatRules::kApply) || !(is_nan(a) || is_nan(b))) return Passing(a, b);
  const auto wins = [&](T value) {
    return rules.has(FloatRules::kSignallingWins) && is_nan(value) &&
           (bits_of(value) & FloatBits<T>::kQuiet) == 0;
  };
  if (wins(a) || wins(b)) return quiet(wins(a) ? a : b);
  if (!is_nan(a) || !is_nan(b)) return is_nan(a) ? b : a;
  return first_nan<T>(rules, rules.has(FloatRules::kPrefersSecondNan) ? b : a);
};

template <class T>
constexpr auto kRuledMin = kRuledExtreme<T, kMinimum<T>>;
template <class T>
constexpr auto kRuledMax = kRuledExtreme<T, kMaximum<T>>;

/// `outer(inner(a, b), c)`.
template <class T, auto Inner, auto Outer = Inner>
constexpr auto kRuledChain =
    [](T a, T b, T c, FloatRules rules) { return Outer(Inner(a, b, rules), c, rules); };

}  // namespace op
}  // namespace gfxsim::isa
