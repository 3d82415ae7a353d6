#include "host_ref/conversion.h"

#include <algorithm>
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

}  // namespace

double Conversion::apply(double value) const {
  if (saturates) value = clamped(*type, value);
  if (rounding != Rounding::toward_zero || !std::isfinite(value)) return type->round(value);
  const double step = type->spacing(value);
  return type->round(std::trunc(value / step) * step);
}

double Conversion::reach(double stored, double value) const {
  const double size = std::fabs(stored);
  const bool is_inward = stored > 0 ? value < stored : stored < 0 && value > stored;
  // Below a power of two, the values lie twice as close.
  const double step = type->spacing(is_inward ? size * kJustUnderOne : size);
  if (rounding == Rounding::nearest) return step / 2;
  return is_inward && rounding == Rounding::toward_zero ? 0 : step * kJustUnderOne;
}

double Conversion::excess(double stored, double value, double most_reach) const {
  if (stored == value) return 0;
  if (std::isnan(value)) return std::isnan(stored) ? 0 : HUGE_VAL;
  if (!std::isfinite(stored)) {
    if (saturates) return HUGE_VAL;
    const double largest = std::copysign(type->largest(), value);
    const double overflowed = type->round(std::copysign(HUGE_VAL, value));
    if (stored != overflowed && !(std::isnan(stored) && std::isnan(overflowed))) return HUGE_VAL;
    const double least_overflow =
        type->largest() + (rounding == Rounding::nearest ? reach(largest, 2 * largest) : 0);
    const double short_by = least_overflow - std::fabs(value);
    return short_by > type->largest() / 2 ? HUGE_VAL : std::max(short_by, 0.0);
  }
  const double distance = std::fabs(stored - value) - std::min(reach(stored, value), most_reach);
  if (distance <= 0) return 0;
  if (value >= least_of(*type) && value <= type->largest()) return distance;
  if (may_saturate(*this, value)) return excess(stored, clamped(*type, value));
  if (!type->is_integer() || std::isinf(value)) return distance;
  const double wrapped = stored + std::remainder(value - stored, std::ldexp(1.0, type->bits));
  return std::max(std::fabs(stored - wrapped) - reach(value + (stored - wrapped), value), 0.0);
}

}  // namespace gfxsim::ref
