#include "host_ref/judge.h"

#include <algorithm>
#include <bit>

namespace gfxsim::ref {
namespace {

double share_of(double excess, double bound) {
  const double share = excess / bound;
  return excess == 0 ? 0 : share < HUGE_VAL ? share : HUGE_VAL;
}

}  // namespace

void Judge::judge_row(const Line& row, const Row& expect, const Row& idle, const std::vector<Scale>& scales) {
  codes_.resize(row.length);
  expected_.resize(row.length);
  for (std::vector<double>* each : {&actual_, &values_, &most_, &typical_, &excesses_})
    each->resize(row.length);
  already_wrong_.assign(row.length, false);
  verdict_.count_checked(row);
  for (int part = 0; part < tensor_.type->parts; ++part) {
    tensor_.read(stored_, row, part, codes_.data());
    expect(part, expected_.data());
    judge_part(row, part, scales);
    verdict_.is_telling = verdict_.is_telling || tells(part, idle, !scales.empty());
  }
}

void Judge::judge_part(const Line& row, int part, const std::vector<Scale>& scales) {
  const auto position = [&](Index index) {
    return Coordinates{row.start[kBatch], row.start[kRow], row.start[kColumn] + index};
  };
  tensor_.type->decode(codes_, actual_.data());
  for (Index index = 0; index < row.length; ++index) {
    values_[index] = expected_[index].value;
    most_[index] = expected_[index].error.most;
    typical_[index] = expected_[index].error.typical;
  }
  if (scales.empty()) conversion_.excesses(actual_, values_.data(), excesses_.data());
  for (std::size_t index = 0; index < scales.size(); ++index)
    excesses_[index] = scaled_excess(actual_[index], values_[index], scales[index]);
  // NaN may be the right answer, but the kernel must still write it.
  if (std::ranges::count_if(actual_, [](double value) { return std::isnan(value); }) != 0 &&
      tensor_.shows_unwritten()) {
    for (Index index = 0; index < row.length; ++index) {
      if (codes_[index] == initial_code(position(index), part)) excesses_[index] = HUGE_VAL;
    }
  }
  if (counts_bias_) count_bias();
  const ErrorStatistics statistics = ErrorStatistics::of(excesses_, typical_.data());
  verdict_.statistics.merge(statistics);
  // Positive numbers are in the order of their bits, and a maximum of integers vectorises.
  Index largest_bits = 0;
  for (Index index = 0; index < row.length; ++index)
    largest_bits = std::max(largest_bits, std::bit_cast<Index>(share_of(excesses_[index], most_[index])));
  const auto largest = std::bit_cast<double>(largest_bits);
  verdict_.max_error = std::max(verdict_.max_error, largest);
  if (largest <= 1 && !ErrorStatistics::is_outlier(statistics.mean(), 1)) return;
  for (Index index = 0; index < row.length; ++index) {
    const double share = share_of(excesses_[index], most_[index]);
    if (share > 1 || ErrorStatistics::is_outlier(excesses_[index], typical_[index]))
      note(index, {.position = position(index), .share = share, .part = part},
           scales.empty() ? 1 : scales[index].factor);
  }
}

/// The kernel chooses the scale, and must not escape the test by one that is far too large or too small.
double Judge::scaled_excess(double stored, double value, const Scale& scale) const {
  const Element& type = *tensor_.type;
  const double actual = stored * scale.factor;
  if (actual == value || (std::isnan(actual) && std::isnan(value))) return 0;
  if (!std::isfinite(actual) || !std::isfinite(value) || !(scale.factor > 0)) return HUGE_VAL;
  // The MX formats' own rule for the scale lets values of up to twice the largest saturate.
  if (std::fabs(value) > 2 * type.largest() * scale.factor) return std::fabs(actual - value);
  const int kept_bits = type.is_integer() ? type.bits - 3 : type.precision();
  const Conversion saturating{&type, conversion_.rounding, true};
  return scale.factor *
         saturating.excess(stored, value / scale.factor, std::ldexp(scale.largest_stored, -kept_bits));
}

void Judge::count_bias() {
  // A last place is at most this share of a value.
  const double place = std::ldexp(1.0, -tensor_.type->fraction_bits);
  Index close = 0;
  Index misrounded = 0;
  Index shrunk = 0;
#pragma omp simd reduction(+ : close, misrounded, shrunk)
  for (std::size_t index = 0; index < values_.size(); ++index) {
    const double stored = actual_[index];
    const double value = values_[index];
    const double excess = excesses_[index];
    const Index is_close = stored != value && excess < place * std::fabs(value) ? 1 : 0;
    const Index is_misrounded = excess > 0 ? is_close : 0;
    close += is_close;
    misrounded += is_misrounded;
    shrunk += std::fabs(stored) < std::fabs(value) ? is_misrounded : 0;
  }
  verdict_.statistics.merge({.close = close, .shrunk = shrunk, .grown = misrounded - shrunk});
}

/// `found` is an element that is wrong or an outlier, and lacks its values.
void Judge::note(Index index, Mismatch found, double scale) {
  const bool is_wrong = found.share > 1;
  if (!is_wrong && !verdict_.wants_sample(found)) return;
  const Bounded& expected = expected_[index];
  found.expected = expected.value;
  found.actual = actual_[index] * scale;
  const double converted = conversion_.apply(expected.value / scale) * scale;
  const bool is_exact = expected.error.most == 0;
  if (is_exact && (conversion_.rounding != Rounding::any || tensor_.type->is_integer())) {
    found.expected = scale == 1 ? converted : expected.value;
  } else if (!is_exact || converted != expected.value) {
    found.bound = expected.error.most + scale * tensor_.type->spacing(expected.value / scale) /
                                            (conversion_.rounding == Rounding::nearest ? 2 : 1);
  }
  const bool was_written = codes_[index] != initial_code(found.position, found.part);
  if (was_written && std::isfinite(found.actual)) verdict_.keep_sample(found);
  if (!is_wrong || already_wrong_[index]) return;
  already_wrong_[index] = true;
  verdict_.count_wrong(found, was_written);
}

bool Judge::tells(int part, const Row& idle, bool is_scaled) const {
  std::vector<Bounded> left(expected_.size());
  idle(part, left.data());
  for (std::size_t index = 0; index < left.size(); ++index) {
    const Bounded& expected = expected_[index];
    if (std::isnan(expected.value)) continue;
    const double excess = is_scaled
                              ? std::fabs(expected.value - left[index].value)
                              : conversion_.excess(conversion_.apply(left[index].value), expected.value);
    if (excess > expected.error.most || std::isinf(excess)) return true;
  }
  return false;
}

Code Judge::initial_code(const Coordinates& position, int part) const {
  return tensor_.values ? tensor_.type->encode(value_at(tensor_.values, position, part))
                        : tensor_.filler(tensor_.layout.index_of(position));
}

}  // namespace gfxsim::ref
