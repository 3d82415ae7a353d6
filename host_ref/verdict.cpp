#include "host_ref/verdict.h"

#include <algorithm>
#include <cmath>

#include "host_ref/sum_errors.h"

namespace gfxsim::ref {
namespace {

// README.md here derives the chance that a correct kernel passes these limits.
constexpr double kMostMean = 1.5;
constexpr double kSizeMargin = 70;
constexpr double kMostShrunk = 0.125;
constexpr double kBiasMargin = 8;

constexpr double kFractions = 256;

std::uint64_t sample_rank(const Mismatch& mismatch) {
  static const Noise noise(0, "samples");
  return noise(mismatch.position, mismatch.part) >> 1 | std::uint64_t{mismatch.share <= 1} << 63;
}

/// Among equal shares, a number's distance decides, and then the earlier position.
void keep_worse(std::optional<Mismatch>& worst, const Mismatch& other) {
  const auto rank = [](const Mismatch& each) {
    const double distance = std::fabs(each.actual - each.expected);
    return std::pair(each.share, std::isnan(distance) ? HUGE_VAL : distance);
  };
  if (!worst || rank(other) > rank(*worst) ||
      (rank(other) == rank(*worst) && other.position < worst->position))
    worst = other;
}

}  // namespace

void RangeSet::insert(Index first, Index end) {
  auto next = ranges_.upper_bound(first);
  if (next != ranges_.begin() && std::prev(next)->second >= first) {
    if ((--next)->second >= end) return;
    first = next->first;
  }
  for (; next != ranges_.end() && next->first <= end; next = ranges_.erase(next))
    end = std::max(end, next->second);
  ranges_.emplace(first, end);
}

Index RangeSet::count() const {
  Index total = 0;
  for (const auto& [first, end] : ranges_) total += end - first;
  return total;
}

ErrorStatistics ErrorStatistics::of(std::span<const double> errors, const double* typical) {
  Index count = 0;
  Index outliers = 0;
  double total = 0;
#pragma omp simd reduction(+ : count, outliers, total)
  for (std::size_t index = 0; index < errors.size(); ++index) {
    const double ratio = errors[index] / typical[index];
    const double fractions = std::floor((ratio < kMostOverTypical ? ratio : kMostOverTypical) * kFractions);
    count += typical[index] > 0 ? 1 : 0;
    outliers += is_outlier(errors[index], typical[index]) ? 1 : 0;
    total += typical[index] > 0 ? fractions : 0;
  }
  return {count, static_cast<Index>(total), outliers};
}

bool ErrorStatistics::is_outlier(double error, double typical) {
  return typical > 0 && error > kMostMean * typical;
}

void ErrorStatistics::merge(const ErrorStatistics& other) {
  count += other.count;
  total += other.total;
  outliers += other.outliers;
  close += other.close;
  shrunk += other.shrunk;
  grown += other.grown;
}

double ErrorStatistics::mean() const {
  return static_cast<double>(total) / kFractions / static_cast<double>(std::max<Index>(count, 1));
}

double ErrorStatistics::size() const {
  return static_cast<double>(total) / kFractions / (kMostMean * static_cast<double>(count) + kSizeMargin);
}

double ErrorStatistics::bias() const {
  if (shrunk <= grown) return 0;
  return static_cast<double>(shrunk - grown) / (kMostShrunk * static_cast<double>(close) +
                                                kBiasMargin * std::sqrt(static_cast<double>(shrunk + grown)));
}

Verdict::Verdict(std::string name, const Coordinates& shape) : name(std::move(name)), shape(shape) {
  while (cell_size * kMapRows < shape[kRow] || cell_size * kMapColumns < shape[kColumn]) cell_size *= 2;
}

void Verdict::count_checked(const Line& row) {
  checked += row.length;
  const Index end = row.start[kColumn] + row.length;
  for (Index column = row.start[kColumn]; column < end;) {
    const Index next = std::min((column / cell_size + 1) * cell_size, end);
    cells[{row.start[kRow] / cell_size, column / cell_size}].checked += next - column;
    column = next;
  }
}

void Verdict::count_wrong(const Mismatch& mismatch, bool was_written) {
  ++wrong;
  if (!was_written) ++unwritten;
  if (was_written && std::isnan(mismatch.actual)) ++not_numbers;
  keep_worse(worst, mismatch);
  const Coordinates& at = mismatch.position;
  for (const Axis axis : {kBatch, kRow, kColumn}) wrong_along[axis].insert(at[axis], at[axis] + 1);
  ++cells[{at[kRow] / cell_size, at[kColumn] / cell_size}].wrong;
}

bool Verdict::wants_sample(const Mismatch& mismatch) const {
  return samples.size() < kMostSamples || sample_rank(mismatch) < samples.rbegin()->first;
}

void Verdict::keep_sample(const Mismatch& mismatch) {
  if (wants_sample(mismatch)) samples.emplace(sample_rank(mismatch), mismatch);
  if (samples.size() > kMostSamples) samples.erase(std::prev(samples.end()));
}

void Verdict::merge(const Verdict& other) {
  statistics.merge(other.statistics);
  is_telling |= other.is_telling;
  for (const auto& [rank, sample] : other.samples) keep_sample(sample);
  checked += other.checked;
  wrong += other.wrong;
  unwritten += other.unwritten;
  not_numbers += other.not_numbers;
  max_error = std::max(max_error, other.max_error);
  if (other.worst) keep_worse(worst, *other.worst);
  for (const Axis axis : {kBatch, kRow, kColumn}) {
    for (const auto& [first, end] : other.wrong_along[axis].ranges()) wrong_along[axis].insert(first, end);
  }
  for (const auto& [place, cell] : other.cells) {
    cells[place].checked += cell.checked;
    cells[place].wrong += cell.wrong;
  }
}

}  // namespace gfxsim::ref
