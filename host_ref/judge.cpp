#include "host_ref/judge.h"

#include <algorithm>

namespace gfxsim::ref {

void Judge::judge_row(const Line& row, const Row& expect, const Row& idle, const std::vector<Scale>& scales) {
  codes_.resize(row.length);
  expected_.resize(row.length);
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
  for (Index index = 0; index < row.length; ++index) {
    const Bounded& expected = expected_[index];
    const Coordinates position = {row.start[kBatch], row.start[kRow], row.start[kColumn] + index};
    const double stored = tensor_.type->decode(codes_[index]);
    double excess = scales.empty() ? conversion_.excess(stored, expected.value)
                                   : scaled_excess(stored, expected.value, scales[index]);
    // NaN may be the right answer, but the kernel must still write it.
    if (std::isnan(stored) && tensor_.shows_unwritten() && codes_[index] == initial_code(position, part))
      excess = HUGE_VAL;
    if (counts_bias_) count_bias(stored, expected.value, excess);
    const bool is_rated = expected.error.typical > 0;
    if (excess == 0) {
      verdict_.statistics.count += is_rated ? 1 : 0;
      continue;
    }
    const bool is_outlier =
        is_rated && verdict_.statistics.add(std::isinf(excess) ? excess : excess / expected.error.typical);
    const double share =
        excess < HUGE_VAL && expected.error.most > 0 ? excess / expected.error.most : HUGE_VAL;
    verdict_.max_error = std::max(verdict_.max_error, share);
    const bool is_wrong = share > 1;
    if (!is_wrong && !is_outlier) continue;
    Mismatch found = describe(expected, stored, share, scales.empty() ? 1 : scales[index].factor);
    found.position = position;
    found.part = part;
    const bool was_written = codes_[index] != initial_code(position, part);
    if (was_written && std::isfinite(found.actual)) verdict_.keep_sample(found);
    if (!is_wrong || already_wrong_[index]) continue;
    already_wrong_[index] = true;
    verdict_.count_wrong(found, was_written);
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

void Judge::count_bias(double stored, double value, double excess) {
  if (stored == value) return;
  ErrorStatistics& statistics = verdict_.statistics;
  if (excess == 0) {
    ++statistics.close;
  } else if (excess < 1.5 * tensor_.type->spacing(value) && stored * value > 0) {
    ++statistics.close;
    statistics.shrunk += std::fabs(stored) < std::fabs(value) ? 1 : -1;
  }
}

Mismatch Judge::describe(const Bounded& expected, double stored, double share, double scale) const {
  Mismatch found{.expected = expected.value, .actual = stored * scale, .share = share};
  const double converted = conversion_.apply(expected.value / scale) * scale;
  const bool is_exact = expected.error.most == 0;
  if (is_exact && (conversion_.rounding != Rounding::any || tensor_.type->is_integer())) {
    found.expected = scale == 1 ? converted : expected.value;
  } else if (!is_exact || converted != expected.value) {
    found.bound = expected.error.most + scale * tensor_.type->spacing(expected.value / scale) /
                                            (conversion_.rounding == Rounding::nearest ? 2 : 1);
  }
  return found;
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
