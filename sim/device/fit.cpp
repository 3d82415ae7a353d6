#include "sim/device/fit.h"

#include <algorithm>

#include "sim/support/errors.h"
#include "sim/timing/calibration.h"

namespace gfxsim::device {
namespace {

f64 mean_error(const timing::Device& device, std::span<const timing::Measurement> measurements) {
  f64 sum = 0;
  for (const timing::Measurement& each : measurements)
    sum += std::fabs(timing::estimate(each.work, device, each.conditions).us / each.us - 1);
  return sum / static_cast<f64>(measurements.size());
}

}  // namespace

Fit fit_device(std::span<const Comparison> all, const fs::path& file) {
  const timing::Device* model = nullptr;
  std::vector<timing::Measurement> measurements;
  for (const Comparison& each : all) {
    if (!each.prediction || !each.on_device->passed() || each.record.median_us() <= 0) continue;
    const timing::Prediction& predicted = *each.prediction;
    if (model != nullptr && model->name != predicted.device.name) {
      throw InputError("--fit: the runs are of {} and of {}, and a fit is for one device", model->name,
                       predicted.device.name);
    }
    model = &predicted.device;
    measurements.push_back(
        {predicted.work, predicted.conditions, each.record.median_us(), each.record.identity.kernel});
  }
  if (model == nullptr) throw InputError("--fit: no run has a right result and a time to fit to");
  timing::Device fitted = timing::calibrate(*model, measurements).device;
  if (std::ranges::any_of(all, [](const Comparison& each) { return each.record.stand_in; }))
    fitted.calibration += " of the stand-in runtime, not of hardware";
  write_file(file, timing::to_yaml(fitted));
  return {file, model->name, measurements.size(), mean_error(*model, measurements),
          mean_error(fitted, measurements)};
}

}  // namespace gfxsim::device
