#include "host_ref/sum_errors.h"

#include <algorithm>
#include <cmath>

namespace gfxsim::ref {
namespace {

/// A kernel may split its sums this many ways without declaring it, and scale each part by alpha.
constexpr double kUndeclaredSplits = 32;

/// The errors of several kinds of rounding, as shares of a size.
class Tally {
 public:
  /// Values are rounded `steps` times one after the other, each by at most `unit` of its size. In squares of
  /// the size that is measured against, the rounded values add up to `weight`.
  void add_nearest(double unit, double steps, double weight) {
    growth_ += steps * std::log1p(unit);
    variance_ += unit * unit * weight / 3;
  }
  /// Errors that all have one sign do not cancel.
  void add_directed(double unit, double steps, double weight) {
    growth_ += steps * std::log1p(2 * unit);
    drift_ += unit * std::sqrt(steps * weight);
  }

  /// `magnitudes` is the most that the terms' magnitudes add up to.
  Error error(double magnitudes, bool random_signs) const {
    const double worst = std::expm1(std::min(growth_, 64.0)) * magnitudes;
    const double typical = std::min(std::sqrt(variance_) + drift_, worst);
    return {random_signs ? std::min(kMostOverTypical * typical, worst) : worst, typical};
  }

 private:
  double growth_ = 0;
  double variance_ = 0;
  double drift_ = 0;
};

double unit_of(const Element& type) {
  return std::ldexp(1.0, -1 - (type.is_integer() ? element("f32") : type).precision());
}

bool is_power_of_two(std::complex<double> value) {
  int exponent = 0;
  return value.imag() == 0 && std::fabs(std::frexp(value.real(), &exponent)) == 0.5;
}

class SumModel {
 public:
  SumModel(const Gemm& gemm, Index terms) : gemm_(gemm), terms_(static_cast<double>(terms)) {}

  SumError error() const {
    Tally addend;
    add_roundings(addend, *gemm_.compute, terms_, terms_);
    if (gemm_.partials != nullptr) add_roundings(addend, *gemm_.partials, splits() + 1, splits() + 1);
    const double alpha = size_of(gemm_.alpha);
    const double least_normal =
        gemm_.compute->is_integer() || is_exact() ? 0 : std::ldexp(1.0, 1 - gemm_.compute->bias);
    return {.per_norm = products().error(std::sqrt(terms_), gemm_.random_signs) * alpha,
            .per_addend = gemm_.has_integer_sums() ? Error{} : addend.error(1, gemm_.random_signs),
            .underflow = least_normal * std::max(alpha, 1.0) * (gemm_.random_signs ? 1 : terms_)};
  }

 private:
  bool is_exact() const {
    if (terms_ == 0) return true;
    if (gemm_.has_integer_sums()) return stays_integer(gemm_);
    return gemm_.has_exact_sums() && scalars_denominator(gemm_) != 0;
  }

  double splits() const { return std::min(static_cast<double>(gemm_.splits), terms_); }

  void add_roundings(Tally& tally, const Element& type, double steps, double weight) const {
    // A declared rounding is that of the conversion to D's type, wherever the kernel does it.
    const bool is_declared = gemm_.rounding != Rounding::nearest && !gemm_.d->type->is_integer() &&
                             !type.is_integer() && type.precision() <= gemm_.d->type->precision();
    if (is_declared || (gemm_.matrix_cores && &type == gemm_.compute)) {
      tally.add_directed(unit_of(type), steps, weight);
    } else {
      tally.add_nearest(unit_of(type), steps, weight);
    }
  }

  /// The last rounding to D's own type is that of the result, which is allowed for by itself.
  double without_last(const Element& type, double steps) const {
    const bool is_last = &type == gemm_.d->type && gemm_.beta == 0.0 && !gemm_.epilogue && !gemm_.d_scales &&
                         !gemm_.matrix_cores;
    return is_last ? steps - 1 : steps;
  }

  Tally products() const {
    Tally tally;
    if (is_exact()) return tally;
    const double additions =
        gemm_.has_exact_sums() ? std::min(terms_, gemm_.has_integer_sums() ? 1 : kUndeclaredSplits) : terms_;
    const double scalings = (gemm_.a.scales ? 1 : 0) + (gemm_.b.scales ? 1 : 0) +
                            (is_power_of_two(gemm_.alpha) ? 0 : gemm_.d->type->parts);
    // One long chain has the largest partial sums of any order: the t-th holds t of the products.
    const double steps = additions + scalings;
    const double weight = (additions + 3) / 2 + scalings;
    const Element& sums = *gemm_.compute;
    add_roundings(tally, sums, gemm_.partials == nullptr ? without_last(sums, steps) : steps, weight);
    // The reference is no better than the kernel there.
    if (sums.bits == 64) tally.add_nearest(unit_of(sums), steps, weight);
    if (gemm_.partials != nullptr) {
      // C and a bias may each be added as one more partial sum, and the total may be scaled afterwards.
      const double parts =
          splits() + (gemm_.beta != 0.0 ? 1 : 0) + (gemm_.epilogue ? 1 : 0) + std::min(scalings, 1.0);
      add_roundings(tally, *gemm_.partials, without_last(*gemm_.partials, parts), (parts + 3) / 2);
    }
    add_input_losses(tally);
    return tally;
  }

  void add_input_losses(Tally& tally) const {
    for (const Operand* operand : {&gemm_.a, &gemm_.b}) {
      const Element& type = *operand->tensor->type;
      if (type.unused_bits == 0 || (gemm_.random_signs && type.bits == 16)) continue;
      // Generated data has no bits to lose, but an xf32 product made of three in bf16 leaves out the least
      // part.
      tally.add_directed(gemm_.random_signs ? 0x1p-16 : unit_of(type), 1, 1);
    }
    const Element& factor = *gemm_.a.tensor->type;
    if (gemm_.matrix_cores && gemm_.matrix_cores->narrow_product_bits != 0 && factor.bits <= 8)
      tally.add_directed(std::ldexp(3.5, -gemm_.matrix_cores->narrow_product_bits), 1, 1);
  }

  const Gemm& gemm_;
  double terms_;
};

}  // namespace

SumError sum_error(const Gemm& gemm, Index terms) { return SumModel(gemm, terms).error(); }

double size_of(std::complex<double> value) { return std::fabs(value.real()) + std::fabs(value.imag()); }

double scalars_denominator(const Gemm& gemm) {
  const std::array parts = {gemm.alpha.real(), gemm.alpha.imag(), gemm.beta.real(), gemm.beta.imag()};
  for (const double denominator : {1, 2, 4, 8, 16}) {
    if (std::ranges::all_of(parts, [&](double part) { return std::fmod(part * denominator, 1) == 0; }))
      return denominator;
  }
  return 0;
}

bool stays_integer(const Gemm& gemm) {
  return gemm.has_integer_sums() && gemm.d->type->is_integer() && scalars_denominator(gemm) == 1;
}

}  // namespace gfxsim::ref
