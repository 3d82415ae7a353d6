#include "host_ref/bounded.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

namespace gfxsim::ref {
namespace {

/// Roundings allowed for a function built from a few hardware approximations.
constexpr double kFunctionRoundings = 16;

}  // namespace

BoundedArithmetic::BoundedArithmetic(const Element& type)
    : type_(type.is_integer() ? element("f32") : type), unit_(std::ldexp(1.0, -type_.precision())) {}

Bounded BoundedArithmetic::rounded(double value, double error) const {
  // In f64 only small integers can be shown to be exact.
  const bool is_exact = type_.bits == 64
                            ? value == std::trunc(value) && std::fabs(value) < type_.exact_integers()
                            : type_.round(value) == value;
  if (error == 0 && is_exact) return {value, 0};
  return {value, error + type_.spacing(std::fabs(value) + error)};
}

Bounded BoundedArithmetic::approximated(double value, double error, double scale) const {
  return {value, error + kFunctionRoundings * unit_ * scale};
}

Bounded BoundedArithmetic::add(Bounded a, Bounded b) const {
  return rounded(a.value + b.value, a.error + b.error);
}

Bounded BoundedArithmetic::multiply(Bounded a, Bounded b) const {
  return rounded(a.value * b.value,
                 std::fabs(a.value) * b.error + std::fabs(b.value) * a.error + a.error * b.error);
}

Bounded BoundedArithmetic::divide(Bounded a, Bounded b) const {
  const double quotient = a.value / b.value;
  const double least = std::fabs(b.value) - b.error;
  if (least <= 0) return {quotient, std::numeric_limits<double>::infinity()};
  return approximated(quotient, (a.error + std::fabs(quotient) * b.error) / least, std::fabs(quotient));
}

Bounded BoundedArithmetic::min(Bounded a, Bounded b) {
  const Bounded largest = max({-a.value, a.error}, {-b.value, b.error});
  return {-largest.value, largest.error};
}

Bounded BoundedArithmetic::max(Bounded a, Bounded b) {
  if (a.value < b.value) std::swap(a, b);
  return {a.value, std::max(a.error, b.value + b.error - a.value)};
}

Bounded BoundedArithmetic::exp(Bounded a) const {
  const double value = std::exp(a.value);
  // The argument is first multiplied by log2(e), and that rounding is magnified.
  return approximated(value, value * std::expm1(a.error), value * (1 + std::fabs(a.value)));
}

Bounded BoundedArithmetic::tanh(Bounded a) const { return approximated(std::tanh(a.value), a.error, 1); }

Bounded BoundedArithmetic::sigmoid(Bounded a) const {
  return approximated(1 / (1 + std::exp(-a.value)), a.error / 4, 1);
}

Bounded BoundedArithmetic::gelu(Bounded a) const {
  constexpr double kSteepest = 1.13;
  const double x = a.value;
  const double exact = x / 2 * std::erfc(-x / std::numbers::sqrt2);
  const double usual = x / 2 * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x)));
  return approximated(exact, kSteepest * a.error + std::fabs(usual - exact), std::fabs(x));
}

}  // namespace gfxsim::ref
