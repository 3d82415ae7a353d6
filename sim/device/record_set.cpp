#include "sim/device/record_set.h"

#include <fmt/format.h>

#include <algorithm>

#include "sim/support/errors.h"

namespace gfxsim::device {
namespace {

bool is_of_stand_in(const Compared& each) { return each.report.details.at("device").at("stand_in"); }

f64 mean_error(const timing::Device& device, std::span<const timing::Measurement> measurements) {
  f64 sum = 0;
  for (const timing::Measurement& each : measurements)
    sum += std::fabs(timing::estimate(each.work, device, each.conditions).us / each.us - 1);
  return sum / static_cast<f64>(measurements.size());
}

}  // namespace

Report report_records(std::span<const Compared> all) {
  Report report;
  report.text = "status       differing   max ULPs  measured us  predicted us    error  record\n";
  std::string failures;
  std::size_t passed = 0;
  for (const Compared& each : all) {
    const Report& one = each.report;
    const auto number = [&](const char* place) {
      return one.details.value(Json::json_pointer(place), f64{NAN});
    };
    const std::string file = one.details.at("record");
    report.text +=
        fmt::format("{:<11} {:>10} {:>10.4g} {:>12.2f} {:>13.2f} {:>+7.1f}%  {}\n", name_of(one.status),
                    number("/difference/elements"), number("/difference/max_ulps"), number("/measured/us"),
                    number("/timing/us"), number("/timing/error") * 100, file);
    Json entry = {{"status", name_of(one.status)}, {"message", one.message}};
    entry.update(one.details);
    report.details["cases"].push_back(entry);
    if (one.status == Status::pass) {
      ++passed;
      continue;
    }
    failures += fmt::format("\n  {}: {}", file, one.message.substr(0, one.message.find('\n')));
    if (report.status != Status::fail) report.status = one.status;
  }
  report.message = fmt::format("{} of {} records pass{}", passed, all.size(), failures);
  if (const auto count = std::ranges::count_if(all, is_of_stand_in))
    report.message +=
        fmt::format("\n  {} of them are of gfxsim's stand-in runtime, and say nothing about hardware", count);
  return report;
}

void fit_device(std::span<const Compared> all, const fs::path& file, Report& report) {
  const timing::Device* model = nullptr;
  std::vector<timing::Measurement> measurements;
  for (const Compared& each : all) {
    if (!each.model || each.report.details.at("device").at("status") != "pass" || each.measurement.us <= 0)
      continue;
    if (model != nullptr && model->name != each.model->name) {
      throw InputError(fmt::format("--fit: the runs are of {} and of {}, and a fit is for one device",
                                   model->name, each.model->name));
    }
    model = &*each.model;
    measurements.push_back(each.measurement);
  }
  if (model == nullptr) throw InputError("--fit: no run has a right result and a time to fit to");
  timing::Device fitted = timing::refit(*model, measurements);
  if (std::ranges::any_of(all, is_of_stand_in))
    fitted.calibration += " of the stand-in runtime, not of hardware";
  write_file(file, timing::to_yaml(fitted));
  const f64 before = mean_error(*model, measurements);
  const f64 after = mean_error(fitted, measurements);
  report.details["fit"] = {{"file", file.string()},
                           {"runs", measurements.size()},
                           {"mean_error_before", before},
                           {"mean_error", after}};
  report.text +=
      fmt::format("{:<10} {} to {} runs, whose mean error goes from {:.1f}% to {:.1f}%; use --device {}\n",
                  "fitted", model->name, measurements.size(), before * 100, after * 100, file.string());
}

}  // namespace gfxsim::device
