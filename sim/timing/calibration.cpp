// Damped Gauss-Newton steps on the logarithms of the quantities and of the times, with a loss that lets no
// single measurement pull hard.
#include "sim/timing/calibration.h"

#include <fmt/format.h>
#include <tbb/parallel_for.h>

#include <algorithm>
#include <cmath>

#include "sim/support/errors.h"
#include "sim/support/lists.h"
#include "sim/timing/interval.h"

namespace gfxsim::timing {
namespace {

using Vector = std::vector<f64>;
using Matrix = std::vector<Vector>;

constexpr auto kMostTelling = std::to_array<std::string_view>(
    {"launch_us", "loaded_clock_share", "read_efficiency", "memory_latency_ns", "write_efficiency",
     "in_flight_kib", "memory_issue_cycles", "llc_gbps", "llc_latency_ns", "l2_bytes_per_cycle",
     "atomic_bytes_per_cycle", "fetch_cycles"});

/// Errors below the first count as squares, and larger ones as their size. Beyond the second they count less
/// and less, since such a measurement was often made under other conditions than it says.
constexpr f64 kNoise = 0.02;
constexpr f64 kOutlier = 0.15;
/// What it costs to move a quantity by a factor of e, so that one that no measurement shows stays where it
/// is.
constexpr f64 kInertia = 0.02;
constexpr f64 kProbe = 0.1;
constexpr f64 kShortest = 1e-3;
/// A fit replays each measurement dozens of times, and can bear noise of a few tenths of a percent.
constexpr f64 kHaste = 0.02;
constexpr f64 kLongestStep = 0.5;
constexpr f64 kLeastDamping = 1e-4;

/// Solves a positive definite system, whose right side is the last column.
Vector solve(Matrix rows) {
  for (std::size_t pivot = 0; pivot < rows.size(); ++pivot) {
    for (std::size_t row = 0; row < rows.size(); ++row) {
      const f64 factor = row == pivot ? 0 : rows[row][pivot] / rows[pivot][pivot];
      for (std::size_t column = 0; column <= rows.size(); ++column)
        rows[row][column] -= factor * rows[pivot][column];
    }
  }
  Vector solution;
  for (std::size_t row = 0; row < rows.size(); ++row) solution.push_back(rows[row].back() / rows[row][row]);
  return solution;
}

/// Those that the device's file marks as fitted, or else the most telling ones: one for every four
/// measurements, and at most a dozen.
std::vector<const Quantity*> quantities_to_fit(const Device& device, std::size_t measurements) {
  std::vector<const Quantity*> marked;
  for (const Quantity& quantity : all_quantities()) {
    if (device.sources.at(quantity.name) == kFitted) marked.push_back(&quantity);
  }
  const std::size_t most = std::clamp<std::size_t>(measurements / 4, 1, kMostTelling.size());
  if (marked.empty() || marked.size() > std::max(most, measurements / 4)) {
    marked.clear();
    for (const std::string_view name : std::span(kMostTelling).first(most))
      marked.push_back(&*std::ranges::find(all_quantities(), name, &Quantity::name));
  }
  std::erase_if(marked, [&](const Quantity* quantity) {
    return quantity->of(device) == 0 || std::holds_alternative<u32 Device::*>(quantity->member);
  });
  return marked;
}

class Fit {
 public:
  struct Point {
    Device device;
    Vector errors;  // the logarithm of predicted over measured
  };

  Fit(const Device& start, std::span<const Measurement> measurements)
      : measurements_(measurements),
        quantities_(quantities_to_fit(start, measurements.size())),
        start_(at(start)) {}

  const Point& start() const { return start_; }
  const std::vector<const Quantity*>& quantities() const { return quantities_; }

  /// By quantity, how each error changes with it.
  Matrix slopes(const Point& point) const {
    Matrix columns;
    for (const Quantity* quantity : quantities_) {
      const f64 value = quantity->of(point.device);
      const f64 probe = value * std::exp(kProbe) > quantity->most ? -kProbe : kProbe;
      Device moved = point.device;
      quantity->set(moved, value * std::exp(probe));
      Vector& column = columns.emplace_back(at(moved).errors);
      for (std::size_t row = 0; row < column.size(); ++row)
        column[row] = (column[row] - point.errors[row]) / probe;
    }
    return columns;
  }

  /// Steps down these slopes for as long as that lowers the loss of the measurements that are `used`.
  Point descend(Point point, const Matrix& slopes, const std::vector<bool>& used) const {
    constexpr int kMostSteps = 3;
    constexpr f64 kWorthAnother = 0.995;
    f64 damping = kLeastDamping;
    for (int step = 0; step < kMostSteps; ++step) {
      Point next = at(moved(point, slopes, used, damping));
      const f64 change = loss(next, used) / loss(point, used);
      if (change < 1) point = std::move(next);
      if (change < 1 && change > kWorthAnother) break;
      if (change >= 1) damping *= 30;
    }
    return point;
  }

  f64 loss(const Point& point, const std::vector<bool>& used) const {
    f64 sum = 0;
    for (std::size_t row = 0; row < used.size(); ++row)
      sum += used[row] ? kOutlier * std::log1p(std::hypot(point.errors[row], kNoise) / kOutlier) : 0;
    for (const Quantity* quantity : quantities_) sum += kInertia * std::pow(distance(point, *quantity), 2);
    return sum;
  }

  /// The least loss if the errors were linear, by reweighted least squares.
  Device moved(const Point& point, const Matrix& slopes, const std::vector<bool>& used, f64 damping) const {
    constexpr int kReweightings = 12;
    const std::size_t count = quantities_.size();
    Vector step(count);
    for (int round = 0; round < kReweightings; ++round) {
      Matrix system(count, Vector(count + 1));
      for (std::size_t row = 0; row < used.size(); ++row) {
        if (!used[row]) continue;
        f64 error = point.errors[row];
        for (std::size_t one = 0; one < count; ++one) error += slopes[one][row] * step[one];
        const f64 size = std::hypot(error, kNoise);
        const f64 weight = 1 / (size * (1 + size / kOutlier));
        for (std::size_t one = 0; one < count; ++one) {
          for (std::size_t other = 0; other < count; ++other)
            system[one][other] += weight * slopes[one][row] * slopes[other][row];
          system[one][count] -= weight * slopes[one][row] * point.errors[row];
        }
      }
      for (std::size_t one = 0; one < count; ++one) {
        const Quantity& quantity = *quantities_[one];
        const bool pinned = quantity.of(point.device) >= quantity.most && step[one] > 0;
        system[one][one] += 2 * kInertia + damping * static_cast<f64>(used.size()) + (pinned ? 1e9 : 0);
        system[one][count] -= 2 * kInertia * distance(point, quantity);
      }
      step = solve(std::move(system));
    }
    Device device = point.device;
    for (std::size_t one = 0; one < count; ++one) {
      const Quantity& quantity = *quantities_[one];
      const f64 value = quantity.of(device) * std::exp(std::clamp(step[one], -kLongestStep, kLongestStep));
      quantity.set(device, std::clamp(value, quantity.least, quantity.most));
    }
    return device;
  }

 private:
  Point at(const Device& device) const {
    Point point{device, Vector(measurements_.size())};
    tbb::parallel_for(std::size_t{0}, measurements_.size(), [&](std::size_t row) {
      const Measurement& each = measurements_[row];
      Conditions hasty = each.conditions;
      hasty.replay = {.weight = kHaste, .affordable_instructions = 0};
      point.errors[row] = std::log(std::max(estimate(each.work, device, hasty).us, kShortest) / each.us);
    });
    return point;
  }

  f64 distance(const Point& point, const Quantity& quantity) const {
    return std::log(quantity.of(point.device) / quantity.of(start_.device));
  }

  std::span<const Measurement> measurements_;
  std::vector<const Quantity*> quantities_;
  Point start_;
};

/// Kernels go, most measured first, each to the fold that has fewest measurements so far. This gives
/// the fold of each measurement.
std::vector<u32> deal_kernels(std::span<const Measurement> measurements, u32 folds) {
  std::map<std::string, u32> counts;
  for (const Measurement& each : measurements) ++counts[each.kernel];
  if (counts.size() < 2)
    throw InputError("cross-validation needs measurements of two kernels on each device");
  std::vector<std::pair<std::string, u32>> kernels(counts.begin(), counts.end());
  std::ranges::sort(kernels, std::greater(), &std::pair<std::string, u32>::second);
  std::vector<u32> sizes(std::min<std::size_t>(folds, kernels.size()));
  std::map<std::string, u32> fold_of;
  for (const auto& [kernel, count] : kernels) {
    const auto smallest = std::ranges::min_element(sizes);
    *smallest += count;
    fold_of[kernel] = low_word(smallest - sizes.begin());
  }
  return transformed(measurements, [&](const Measurement& each) { return fold_of.at(each.kernel); });
}

/// By kind, from the measurements that are `used`.
std::map<std::string, ErrorRange> error_ranges(std::span<const Measurement> measurements,
                                               std::span<const Estimate> held_out,
                                               const std::vector<bool>& used) {
  std::map<std::string_view, Vector> ratios;
  for (std::size_t row = 0; row < used.size(); ++row) {
    if (used[row])
      ratios[held_out[row].error_kind].push_back(measurements[row].us /
                                                 std::max(held_out[row].us, kShortest));
  }
  std::map<std::string, ErrorRange> ranges;
  for (auto& [kind, each] : ratios) {
    if (const auto range = range_of(std::move(each))) ranges.emplace(kind, *range);
  }
  return ranges;
}

/// Each fold takes one step from the fit to all, to where the other folds alone would have it.
std::vector<Estimate> hold_out(const Fit& fit, const Fit::Point& point, const Matrix& slopes,
                               std::span<const Measurement> measurements, std::span<const u32> fold_of) {
  std::vector<std::vector<bool>> used;
  std::vector<Device> devices;
  for (u32 fold = 0; fold <= std::ranges::max(fold_of); ++fold) {
    used.push_back(transformed(fold_of, [&](u32 each) { return each != fold; }));
    devices.push_back(fit.moved(point, slopes, used.back(), kLeastDamping));
  }
  std::vector<Estimate> held_out(measurements.size());
  tbb::parallel_for(std::size_t{0}, measurements.size(), [&](std::size_t row) {
    held_out[row] = estimate(measurements[row].work, devices[fold_of[row]], measurements[row].conditions);
  });
  for (std::size_t fold = 0; fold < devices.size(); ++fold)
    devices[fold].errors = error_ranges(measurements, held_out, used[fold]);
  for (std::size_t row = 0; row < held_out.size(); ++row)
    held_out[row].errors = errors_of(devices[fold_of[row]], held_out[row].error_kind);
  return held_out;
}

}  // namespace

Calibration calibrate(const Device& device, std::span<const Measurement> measurements, u32 folds) {
  constexpr int kMostRounds = 6;
  constexpr f64 kWorthAnother = 0.97;
  if (measurements.empty()) throw InputError("there are no measurements to fit " + device.name + " to");
  const std::vector<u32> fold_of = folds < 2 ? std::vector<u32>() : deal_kernels(measurements, folds);
  const Fit fit(device, measurements);
  const std::vector<bool> all(measurements.size(), true);
  Fit::Point point = fit.start();
  Matrix slopes;
  for (int round = 0; round < kMostRounds; ++round) {
    const f64 before = fit.loss(point, all);
    slopes = fit.slopes(point);
    point = fit.descend(point, slopes, all);
    if (fit.loss(point, all) > before * kWorthAnother) break;
  }
  Calibration result{point.device};
  result.device.errors.clear();
  if (folds >= 2) {
    result.held_out = hold_out(fit, point, slopes, measurements, fold_of);
    result.device.errors = error_ranges(measurements, result.held_out, all);
  }
  for (auto& [name, source] : result.device.sources) {
    if (source == kFitted) source = "fitted for " + device.name;
  }
  for (const Quantity* quantity : fit.quantities()) result.device.sources[quantity->name] = kFitted;
  result.device.calibration = fmt::format("{} measured times", measurements.size());
  return result;
}

}  // namespace gfxsim::timing
