#include "host_ref/bounded.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace gfxsim::ref {
namespace {

/// Roundings allowed for a function built from a few hardware approximations.
constexpr double kFunctionRoundings = 16;

/// Exact sums leave room for small addends with a few fraction bits.
constexpr double kLargestExactAddend = 16;

Error carried(const Bounded& sum, double addend) {
  if (sum.per_addend.most == 0) return {};
  const double size = std::fabs(addend);
  const bool stays_exact =
      sum.error.most == 0 && size <= kLargestExactAddend && size * 16 == std::trunc(size * 16);
  return stays_exact ? Error{} : sum.per_addend * size;
}

}  // namespace

BoundedArithmetic::BoundedArithmetic(const Element& type)
    : type_(type.is_integer() ? element("f32") : type), unit_(std::ldexp(1.0, -type_.precision())) {}

Bounded BoundedArithmetic::rounded(double value, Error error, Error per_addend) const {
  // In f64 only small integers can be shown to be exact.
  const auto is_exact = [&] {
    return type_.bits == 64 ? value == std::trunc(value) && std::fabs(value) < type_.exact_integers()
                            : type_.round(value) == value;
  };
  if (error.most == 0 && is_exact()) return {value, {}, per_addend};
  const double last_place = type_.spacing(std::fabs(value) + error.most);
  return {value, error + Error{last_place, last_place / 2}, per_addend};
}

Bounded BoundedArithmetic::approximated(double value, Error error, double scale) const {
  return {value, error + Error::of(kFunctionRoundings * unit_ * scale)};
}

Bounded BoundedArithmetic::add(const Bounded& a, const Bounded& b) const {
  return rounded(a.value + b.value, a.error + b.error + carried(a, b.value) + carried(b, a.value),
                 a.per_addend + b.per_addend);
}

Bounded BoundedArithmetic::multiply(const Bounded& a, const Bounded& b) const {
  return rounded(a.value * b.value,
                 b.error * (std::fabs(a.value) + a.error.most) + a.error * std::fabs(b.value),
                 a.per_addend + b.per_addend);
}

Bounded BoundedArithmetic::divide(const Bounded& a, const Bounded& b) const {
  const double quotient = a.value / b.value;
  const double least = std::fabs(b.value) - b.error.most;
  if (least <= 0) return {quotient, Error::of(HUGE_VAL)};
  return approximated(quotient, (a.error + b.error * std::fabs(quotient)) * (1 / least), std::fabs(quotient));
}

Bounded BoundedArithmetic::max(const Bounded& a, const Bounded& b) {
  if (a.value < b.value) return max(b, a);
  const double reach = b.value + b.error.most - a.value;
  return {a.value,
          {std::max(a.error.most, reach), std::max(a.error.typical, std::min(b.error.typical, reach))}};
}

Bounded BoundedArithmetic::exp(const Bounded& a) const {
  const double value = std::exp(a.value);
  // The argument is first multiplied by log2(e), and that rounding is magnified.
  return approximated(value, a.error * (value * std::exp(a.error.most)), value * (1 + std::fabs(a.value)));
}

Bounded BoundedArithmetic::tanh(const Bounded& a) const {
  return approximated(std::tanh(a.value), a.error, 1);
}

Bounded BoundedArithmetic::sigmoid(const Bounded& a) const {
  return approximated(1 / (1 + std::exp(-a.value)), a.error * 0.25, 1);
}

Bounded BoundedArithmetic::gelu(const Bounded& a) const {
  constexpr double kSteepest = 1.13;
  const double x = a.value;
  const double exact = x / 2 * std::erfc(-x / std::numbers::sqrt2);
  const double usual = x / 2 * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x)));
  return approximated(exact, a.error * kSteepest + Error::of(std::fabs(usual - exact)), std::fabs(x));
}

Bounded BoundedArithmetic::gelu_slope(const Bounded& a) const {
  constexpr double kSteepest = 0.8;
  const double x = a.value;
  const double factor = std::sqrt(2 / std::numbers::pi);
  const double exact = std::erfc(-x / std::numbers::sqrt2) / 2 + x * factor / 2 * std::exp(-x * x / 2);
  const double inner = std::tanh(factor * (x + 0.044715 * x * x * x));
  const double usual = (1 + inner) / 2 + x * factor / 2 * (1 - inner * inner) * (1 + 3 * 0.044715 * x * x);
  // It has two terms of about this size, and libraries write its constants with six digits.
  return approximated(exact, a.error * kSteepest + Error::of(std::fabs(usual - exact)), 2);
}

}  // namespace gfxsim::ref
