// Small integers, whose sums are exact in any order.
#include <cmath>

#include "host_ref/operand_data.h"
#include "host_ref/sum_errors.h"

namespace gfxsim::ref {
namespace {

/// A sum with random signs passes this many standard deviations with a chance under 4e-22.
constexpr double kDeviations = 10;
constexpr double kMostUnpaired = 256;
/// What an epilogue may add to a sum.
constexpr double kEpilogueRoom = 16;

double largest_scaling(const Gemm& gemm) { return (gemm.a.scales ? 2 : 1) * (gemm.b.scales ? 2 : 1); }

/// How large a partial sum of unscaled products may get and still be exact.
double exact_budget(const Gemm& gemm) {
  double limit = gemm.compute->exact_integers();
  if (gemm.partials != nullptr) limit = std::min(limit, gemm.partials->exact_integers());
  limit /= std::max(scalars_denominator(gemm), 1.0);
  limit -= kLargestAddend * size_of(gemm.beta) + (gemm.epilogue ? kEpilogueRoom : 0);
  return limit / std::max(size_of(gemm.alpha), 1.0) / largest_scaling(gemm);
}

/// How large a whole sum may get and still show one product in the output.
double visible_budget(const Gemm& gemm) {
  const Element& output = *gemm.d->type;
  const double range = gemm.d_scales ? HUGE_VAL : output.largest() / size_of(gemm.alpha);
  return std::min(output.exact_integers(), range) / largest_scaling(gemm);
}

/// The most products of size 1 whose partial sums stay within the budget.
double most_terms(double budget, bool has_signs) {
  return has_signs ? std::max(budget, std::pow(budget / kDeviations, 2)) : budget;
}

struct IntegerPlan {
  int largest = 1;
  Pairings pairings;
  /// Each sum has one of this many products, and zeros for the rest.
  Index period = 1;
  bool is_exact = true;
};

IntegerPlan plan_integers(const Gemm& gemm, std::uint64_t seed, bool has_signs) {
  const double parts = gemm.d->type->parts;
  const double budget = exact_budget(gemm);
  IntegerPlan plan;
  double terms = 0;
  for (plan.largest = 3;; --plan.largest) {
    const double product = plan.largest * plan.largest;
    const double unpaired = std::pow(visible_budget(gemm) / (4 * product), 2) / parts;
    plan.pairings = Pairings(gemm, std::clamp(unpaired, 1.0, kMostUnpaired), seed);
    // A product and its mirror cannot both add to a partial sum.
    terms = static_cast<double>(gemm.k - (gemm.groups.empty() ? plan.pairings.of(0).half : 0));
    if (terms * parts <= most_terms(budget / product, has_signs) && (unpaired >= 16 || plan.largest == 1))
      return plan;
    if (plan.largest == 1) break;
  }
  // The periods do not fit k evenly, which adds up to four products.
  const double kept = most_terms(budget, has_signs) / parts - 4;
  plan.is_exact = kept >= 1 && budget > 0;
  plan.period = plan.is_exact ? static_cast<Index>(std::ceil(terms / kept)) : 1;
  return plan;
}

}  // namespace

OperandData integer_data(const Gemm& gemm, std::uint64_t seed) {
  const bool has_signs = gemm.a.tensor->type->has_sign() || gemm.b.tensor->type->has_sign();
  const IntegerPlan plan = plan_integers(gemm, seed, has_signs);
  OperandData data{.positions = sparse_positions(seed, plan.pairings),
                   .random_signs = has_signs,
                   .exact_sums = plan.is_exact};
  // Each row of A and column of B keeps a different share of k, so that every k reaches some element.
  const Index period_a = gemm.a.positions != nullptr ? 1 : std::clamp<Index>(gemm.m, 1, plan.period);
  const Index period_b = (plan.period + period_a - 1) / period_a;
  for (const std::size_t index : {0, 1}) {
    const Side side(gemm, index);
    const Index period = index == 0 ? period_a : period_b;
    const Index run = index == 0 ? 1 : period_a;
    data.values[index] = by_source(
        plan.pairings, side.k_axis, side.step,
        [period, run, largest = plan.largest, has_sign = side.type.has_sign(),
         negates = plan.pairings.negated_side() == index, noise = Noise(seed, side.operand.tensor->name)](
            Index batch, Index line, Index source, bool is_mirror, int part) {
          if (period != 1 && (source / run + line) % period != 0) return 0.0;
          const std::uint64_t bits = noise({batch, line, source}, part);
          const auto magnitude = static_cast<double>(1 + static_cast<int>((bits >> 48) * largest >> 16));
          return has_sign && ((bits & 1) != 0) != (negates && is_mirror) ? -magnitude : magnitude;
        });
    if (!side.operand.scales) continue;
    data.scales[index] =
        by_source(plan.pairings, side.k_axis, side.scale_step(),
                  [noise = Noise(seed, side.operand.scales->tensor->name)](
                      Index batch, Index line, Index source, bool /*is_mirror*/, int /*part*/) {
                    return static_cast<double>(1 + (noise({batch, line, source}, 0) >> 63));
                  });
  }
  return data;
}

}  // namespace gfxsim::ref
