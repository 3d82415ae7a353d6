#include "sim/cli/sweep_stages.h"

#include <fmt/format.h>

#include "sim/launch/setup.h"
#include "sim/report/run_report.h"
#include "sim/report/sweep_report.h"
#include "sim/report/timing_report.h"

namespace gfxsim::cli {
namespace {

const timing::Device& device_for(const isa::Target& target, const Devices& devices) {
  return devices.contains(&target) ? devices.at(&target) : timing::default_device(target);
}

void validate(bool check, const Request& request, sweep::Result& result) {
  RunResult ran;
  (void)check;
  run(request, {}, ran);
  record_run(report_run(ran), result);
}

sweep::CaseTiming predict(const Devices& devices, const Request& request) {
  Setup setup(request);
  const Json json =
      timing_json(timing::predict(setup, device_for(main_kernel(setup.selection()).target(), devices)));
  return {json.at("device"), json.at("us"), json.at("cycles"), json.at("bound")};
}

}  // namespace

sweep::Stages stages_for(const sweep::Plan& plan, const Devices& devices) {
  sweep::Stages stages{.validate = std::bind_front(validate, plan.check),
                       .settings = plan.check ? "check" : ""};
  if (!plan.time) return stages;
  stages.time = std::bind_front(predict, devices);
  for (const isa::Target& target : isa::all_targets())
    stages.settings += timing::to_yaml(device_for(target, devices));
  return stages;
}

void note_devices(sweep::Plan& plan, const Devices& devices) {
  std::vector<std::string> names;
  for (const isa::Target& target : isa::all_targets()) {
    if (std::ranges::none_of(
            plan.cases, [&](const sweep::Case& each) { return each.request.target->model() == &target; }))
      continue;
    const timing::Device& device = device_for(target, devices);
    names.push_back(device.name + (device.is_calibrated() ? "" : " (uncalibrated)"));
  }
  if (plan.time && !names.empty())
    plan.remarks.notes.push_back(fmt::format("times are predicted, for {}", fmt::join(names, ", ")));
}

}  // namespace gfxsim::cli
