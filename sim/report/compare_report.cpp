#include "sim/report/compare_report.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "sim/report/run_report.h"
#include "sim/report/timing_report.h"
#include "sim/report/wrong_result.h"

namespace gfxsim {
namespace {

/// JSON has no infinity.
f64 finite_ulps(f64 ulps) { return std::min<f64>(ulps, std::numeric_limits<f32>::max()); }

std::string headline_of(const Report& report) { return report.message.substr(0, report.message.find('\n')); }

class ComparisonWriter {
 public:
  explicit ComparisonWriter(const device::Comparison& compared)
      : compared_(compared), record_(compared.record) {}

  Report write() && {
    const Report simulated = compared_.simulated ? report_run(*compared_.simulated) : Report{};
    report_ = {.status = simulated.status, .figures = simulated.figures};
    name_subject({record_.identity.target, record_.identity.kernel}, report_);
    report_.details.update(simulated.details);
    add_gpu();
    if (compared_.simulated) add_side("simulator", simulated, 1, report_.details);
    if (compared_.on_device) {
      const Report judged = report_run(*compared_.on_device);
      Json& details = report_.details["device"];
      details.update({{"status", name_of(judged.status)}, {"validation", judged.details.at("validation")}});
      add_side("device", judged, 0, details);
      if (!compared_.differences.empty()) add_differences();
      add_times();
    } else {
      failures_.insert(failures_.begin(), "the kernel failed on the device: " + compared_.fault);
      report_.details["device"]["status"] = name_of(Status::fail);
      if (compared_.simulated && simulated.status == Status::pass)
        failures_.emplace_back("the simulator ran it");
    }
    if (report_.details["device"]["status"] != name_of(Status::pass))
      failures_.insert(failures_.end(), compared_.unlisted_arguments.begin(),
                       compared_.unlisted_arguments.end());
    report_.message = failures_.empty() ? agreement_ : fmt::to_string(fmt::join(failures_, "\n  "));
    // What the simulator does not model counts only if the device has nothing to answer for.
    if (failures_.size() > (simulated.status == Status::pass ? 0 : 1)) report_.status = Status::fail;
    if (record_.stand_in)
      report_.message += "\n  the device was gfxsim's stand-in runtime, so this says nothing about hardware";
    if (!compared_.file.empty()) report_.details["record"] = compared_.file;
    return std::move(report_);
  }

 private:
  void line(const char* title, const std::string& text) {
    report_.text += fmt::format("{:<10} {}\n", title, text);
  }

  void add_gpu() {
    report_.details["device"] = record_.device;
    report_.details["device"].update({{"stand_in", record_.stand_in},
                                      {"driver", record_.driver},
                                      {"code_object_version", record_.code_object_version}});
    const int version = record_.driver.at("runtime_version");
    line("kernel", record_.identity.kernel + " on " + record_.identity.target);
    if (!record_.identity.problem.empty()) line("problem", record_.identity.problem);
    line("gpu", fmt::format("{}, {}, HIP {}.{}{}", record_.device.at("name").get<std::string>(),
                            record_.device.at("architecture").get<std::string>(), version / 10'000'000,
                            version / 100'000 % 100,
                            record_.stand_in ? ": the stand-in runtime, not hardware" : ""));
  }

  /// `place` is the side's among the errors in ULPs.
  void add_side(const char* side, const Report& judged, std::size_t place, Json& details) {
    line(side, headline_of(judged));
    if (place < compared_.errors.size()) {
      const auto [most, mean] = compared_.errors[place];
      details["validation"].update({{"max_ulps", finite_ulps(most)}, {"mean_ulps", finite_ulps(mean)}});
      line("", fmt::format("against Eigen: {:.3g} ULPs on average, {:.3g} at most", mean, most));
    }
    if (judged.status != Status::pass)
      failures_.push_back(fmt::format("on the {}: {}", side, judged.message));
  }

  void add_differences() {
    i64 compared = 0;
    i64 elements = 0;
    u64 bits = 0;
    const device::Difference* worst = nullptr;
    for (const device::Difference& each : compared_.differences) {
      compared += each.where.checked;
      elements += each.where.wrong;
      bits += each.bits;
      if (each.where.worst && (worst == nullptr || each.most_ulps > worst->most_ulps)) worst = &each;
    }
    Json& details = report_.details["difference"] = {{"compared", compared},
                                                     {"elements", elements},
                                                     {"bits", bits},
                                                     {"max_ulps", worst ? finite_ulps(worst->most_ulps) : 0}};
    if (worst == nullptr) {
      agreement_ = fmt::format("the simulator and the device agree in every bit of {} elements", compared);
      return line("difference", "none");
    }
    const ref::Mismatch& at = *worst->where.worst;
    details["worst"] = {{"buffer", worst->where.name},
                        {"position", at.position},
                        {"simulator", at.expected},
                        {"device", at.actual}};
    agreement_ =
        fmt::format("the simulator and the device differ in {} of {} elements, by at most {:.6g} ULPs",
                    elements, compared, worst->most_ulps);
    line("difference",
         fmt::format(
             "{} elements, {} bits; most in {} at {}row {}, column {}: simulator {}, device {}", elements,
             bits, worst->where.name,
             worst->where.shape[ref::kBatch] > 1 ? fmt::format("batch {}, ", at.position[ref::kBatch]) : "",
             at.position[ref::kRow], at.position[ref::kColumn], at.expected, at.actual));
    report_.text += draw_map(worst->where);
    if (worst->most_ulps > compared_.allowed_ulps || !failures_.empty()) failures_.push_back(agreement_);
  }

  void add_times() {
    const f64 median = record_.median_us();
    const auto [least, most] = std::ranges::minmax(record_.times_us);
    const f64 spread = median > 0 ? (most - least) / median : 0;
    const char* cache = record_.cold ? "cold" : "warm";
    report_.details["measured"] = {{"us", median},
                                   {"least_us", least},
                                   {"most_us", most},
                                   {"spread", spread},
                                   {"repeats", record_.times_us.size()},
                                   {"warm_up", record_.warm_up},
                                   {"cache", cache},
                                   {"events_flush", record_.events_flush}};
    line("measured",
         fmt::format(
             "{:.2f} us, the median of {} runs with {} caches; {:.2f} to {:.2f} us, a spread of {:.1f}%",
             median, record_.times_us.size(), cache, least, most, spread * 100));
    if (record_.events_flush && !record_.cold)
      line("", "the runtime's events flushed the L2 before each run, so it was not warm");
    if (!compared_.model_mismatch.empty()) {
      line("model", compared_.model_mismatch);
      report_.details["model_mismatch"] = compared_.model_mismatch;
    }
    if (!compared_.prediction) return line("predicted", "nothing: " + compared_.why_no_prediction);
    const Figures::Timing& timing = report_.figures.timing.emplace(timing_figures(*compared_.prediction));
    const f64 error = median > 0 ? timing.us / median - 1 : 0;
    (report_.details["timing"] = timing_json(*compared_.prediction))["error"] = error;
    line("predicted",
         fmt::format("{:.2f} us on {}{}, {:+.1f}% from the median; its range is {:.2f} to {:.2f} us",
                     timing.us, timing.device, timing.calibrated ? "" : " (not calibrated)", error * 100,
                     timing.interval_us[0], timing.interval_us[1]));
  }

  const device::Comparison& compared_;
  const device::Record& record_;
  Report report_;
  std::vector<std::string> failures_;
  std::string agreement_ = "the device ran the kernel, and the simulation was skipped";
};

}  // namespace

Report report_comparisons(std::span<const device::Comparison> all) {
  if (all.size() == 1) return ComparisonWriter(all[0]).write();
  Report report;
  report.text = "status       differing   max ULPs  measured us  predicted us    error  record\n";
  std::string failures;
  std::set<std::string> mismatches;
  std::size_t passed = 0;
  for (const device::Comparison& each : all) {
    const Report one = ComparisonWriter(each).write();
    const auto number = [&](const char* place) {
      return one.details.value(Json::json_pointer(place), f64{NAN});
    };
    report.text +=
        fmt::format("{:<11} {:>10} {:>10.4g} {:>12.2f} {:>13.2f} {:>+7.1f}%  {}\n", name_of(one.status),
                    number("/difference/elements"), number("/difference/max_ulps"), number("/measured/us"),
                    number("/timing/us"), number("/timing/error") * 100, each.file);
    if (!each.model_mismatch.empty()) mismatches.insert(each.model_mismatch);
    Json entry = {{"status", name_of(one.status)}, {"message", one.message}};
    entry.update(one.details);
    report.details["cases"].push_back(entry);
    if (one.status == Status::pass) {
      ++passed;
      continue;
    }
    failures += fmt::format("\n  {}: {}", each.file, headline_of(one));
    if (report.status != Status::fail) report.status = one.status;
  }
  for (const std::string& mismatch : mismatches) report.text += mismatch + '\n';
  report.message = fmt::format("{} of {} records pass{}", passed, all.size(), failures);
  if (const auto count = std::ranges::count_if(all, [](const auto& each) { return each.record.stand_in; }))
    report.message +=
        fmt::format("\n  {} of them are of gfxsim's stand-in runtime, and say nothing about hardware", count);
  return report;
}

void add_fit(const device::Fit& fit, Report& report) {
  report.details["fit"] = {{"file", fit.file.string()},
                           {"runs", fit.runs},
                           {"mean_error_before", fit.mean_error_before},
                           {"mean_error", fit.mean_error}};
  report.text += fmt::format(
      "{:<10} {} to {} runs, whose mean error goes from {:.1f}% to {:.1f}%; use --device {}\n", "fitted",
      fit.device, fit.runs, fit.mean_error_before * 100, fit.mean_error * 100, fit.file.string());
}

}  // namespace gfxsim
