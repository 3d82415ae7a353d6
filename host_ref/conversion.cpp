#include "host_ref/conversion.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace gfxsim::ref {
namespace {

constexpr double kJustUnderOne = 1 - 0x1p-53;

double least_of(const Element& type) {
  if (type.kind == Element::Kind::signed_integer) return -type.largest() - 1;
  return type.kind == Element::Kind::real ? -type.largest() : 0;
}

double clamped(const Element& type, double value) {
  return std::clamp(value, least_of(type), type.largest());
}

/// Whether a value past the type's range may become its largest. For reals of 8 bits, MODE decides.
bool may_saturate(const Conversion& conversion, double value) {
  if (conversion.saturates || conversion.type->is_integer()) return conversion.saturates;
  return conversion.type->bits <= 8 || (conversion.rounding == Rounding::toward_zero && std::isfinite(value));
}

/// How far from `stored` a value on the side of `value` may be, and still become it. It has no branches, so
/// that a loop over it vectorises.
class Reach {
 public:
  explicit Reach(const Conversion& conversion)
      : least_step_(conversion.type->spacing(0)),
        step_share_(conversion.type->is_integer() ? 0 : std::ldexp(1.0, -conversion.type->fraction_bits)),
        outward_(conversion.rounding == Rounding::nearest ? 0.5 : kJustUnderOne),
        inward_(conversion.rounding == Rounding::toward_zero ? 0 : outward_) {}

  double operator()(double stored, double value) const {
    constexpr Code kExponent = Code{0x7ff} << 52;
    const double size = std::fabs(stored);
    const bool is_inward = size > 0 && value * std::copysign(1.0, stored) < size;
    // Below a power of two, the values lie twice as close.
    const double binade =
        std::bit_cast<double>((std::bit_cast<Code>(size) - (is_inward ? 1 : 0)) & kExponent);
    return std::max(binade * step_share_, least_step_) * (is_inward ? inward_ : outward_);
  }

 private:
  double least_step_;
  double step_share_;
  double outward_;
  double inward_;
};

}  // namespace

double Conversion::apply(double value) const {
  if (saturates) value = clamped(*type, value);
  if (rounding != Rounding::toward_zero || !std::isfinite(value)) return type->round(value);
  const double step = type->spacing(value);
  return type->round(std::trunc(value / step) * step);
}

double Conversion::excess(double stored, double value, double most_reach) const {
  if (stored == value) return 0;
  if (std::isnan(value)) return std::isnan(stored) ? 0 : HUGE_VAL;
  const Reach reach(*this);
  if (!std::isfinite(stored)) {
    const double overflowed = type->round(std::copysign(HUGE_VAL, value));
    if (saturates || (stored != overflowed && !(std::isnan(stored) && std::isnan(overflowed))))
      return HUGE_VAL;
    const double largest = type->largest();
    const double short_by =
        largest + (rounding == Rounding::nearest ? reach(largest, HUGE_VAL) : 0) - std::fabs(value);
    return short_by > largest / 2 ? HUGE_VAL : std::max(short_by, 0.0);
  }
  const double distance = std::fabs(stored - value) - std::min(reach(stored, value), most_reach);
  if (distance <= 0) return 0;
  if (value >= least_of(*type) && value <= type->largest()) return distance;
  if (may_saturate(*this, value)) return excess(stored, clamped(*type, value));
  if (!type->is_integer() || std::isinf(value)) return distance;
  const double wrapped = stored + std::remainder(value - stored, std::ldexp(1.0, type->bits));
  return std::max(std::fabs(stored - wrapped) - reach(value + (stored - wrapped), value), 0.0);
}

void Conversion::excesses(std::span<const double> stored, const double* values, double* out) const {
  const Reach reach(*this);
  const double largest = type->largest();
  const auto is_in_range = [&, least = least_of(*type)](std::size_t index) {
    const double value = values[index];
    const double size = std::fabs(stored[index]);
    return value >= least && value <= largest && size < HUGE_VAL;
  };
  std::size_t in_range = 0;
#pragma omp simd reduction(+ : in_range)
  for (std::size_t index = 0; index < stored.size(); ++index) {
    in_range += is_in_range(index) ? 1 : 0;
    out[index] =
        std::max(std::fabs(stored[index] - values[index]) - reach(stored[index], values[index]), 0.0);
  }
  for (std::size_t index = 0; index < stored.size() && in_range != stored.size(); ++index) {
    if (!is_in_range(index)) out[index] = excess(stored[index], values[index]);
  }
}

}  // namespace gfxsim::ref
