#include "sim/device/comparison.h"

#include <fmt/format.h>

#include <cstring>

#include "sim/device/difference.h"
#include "sim/launch/prediction.h"
#include "sim/launch/run.h"
#include "sim/launch/trials.h"
#include "sim/report/run_report.h"
#include "sim/report/timing_report.h"
#include "sim/report/wrong_result.h"
#include "sim/support/host_limits.h"
#include "sim/support/text.h"

namespace gfxsim::device {
namespace {

/// JSON has no infinity.
f64 finite(f64 value) { return std::min<f64>(value, std::numeric_limits<f32>::max()); }

/// The bundled device whose name is in the GPU's, or else one with as many processors.
timing::Device model_of(const Record& record, const isa::Target& target, const std::string& chosen) {
  if (!chosen.empty()) return timing::choose_device(chosen, target);
  std::string name = lower_case(record.device.at("name").get<std::string>());
  std::erase(name, ' ');
  const auto likeness = [&](const timing::Device& device) {
    return (mentions(name, device.name) ? 2 : 0) +
           (record.device.at("multiprocessors") == device.processors() ? 1 : 0);
  };
  const timing::Device* best = &timing::default_device(target);
  for (const auto& [key, device] : timing::bundled_devices()) {
    if (device.target == &target && likeness(device) > likeness(*best)) best = &device;
  }
  return *best;
}

Request for_device(Request request) {
  request.for_device = true;
  request.default_size = false;
  return request;
}

class Comparison {
 public:
  Comparison(const Request& request, const CompareOptions& options, const Selection& selection)
      : request_(request), options_(options), selection_(selection), device_(request, selection) {
    if (!request.workgroups.empty()) throw InputError("--workgroups: a device runs the whole grid");
    u64 total = 0;
    for (const Buffer& buffer : device_.problem().buffers().all()) total += buffer.tensor.bytes();
    if (total > memory_limit() / 4) {
      throw InputError(
          fmt::format("the buffers take {} MiB, and the limit for a comparison is {} MiB, an eighth of "
                      "the host's memory",
                      total >> 20, memory_limit() >> 22));
    }
    device_.problem().buffers().fill(false);
    identity_ = Identity::of(device_);
  }

  const Identity& identity() const { return identity_; }

  Compared compare(const Record& record) {
    place_outputs(record);
    simulate(record, true);
    judge_device();
    compare_times(record);
    return finish(record);
  }

  Compared after_fault(const Record& description, const std::string& why) {
    simulate(description, false);
    failures_.insert(failures_.begin(), "the kernel failed on the device: " + why);
    compared_.report.details["device"]["status"] = name_of(Status::fail);
    if (options_.simulate && compared_.report.status == Status::pass)
      failures_.emplace_back("the simulator ran it");
    return finish(description);
  }

 private:
  void line(const char* title, const std::string& text) {
    compared_.report.text += fmt::format("{:<10} {}\n", title, text);
  }

  void place_outputs(const Record& record) {
    for (const auto& [name, bytes] : record.outputs) {
      const Buffer* buffer = device_.problem().buffers().find(name);
      if (buffer == nullptr || buffer->allocation->bytes().size() != bytes.size())
        throw InputError(
            fmt::format("/outputs/{} has {} bytes, and the launch has no such buffer", name, bytes.size()));
      std::memcpy(buffer->allocation->bytes().data(), bytes.data(), bytes.size());
    }
  }

  void simulate(const Record& record, bool has_outputs) {
    RunResult result{identity_.target, identity_.kernel, identity_.problem};
    const auto on_done = [&](Setup& simulated) {
      if (has_outputs) compare_outputs(simulated);
    };
    if (options_.simulate) run(request_, {.on_done = on_done}, result);
    Report& report = compared_.report;
    Report simulated = options_.simulate ? report_run(result) : Report{};
    report.status = simulated.status;
    report.details = {{"target", identity_.target}, {"kernel", identity_.kernel}};
    report.details.update(simulated.details);
    report.details["device"] = record.device;
    report.details["device"].update({{"stand_in", record.stand_in}, {"driver", record.driver}});
    const int version = record.driver.at("runtime_version");
    line("kernel", identity_.kernel + " on " + identity_.target);
    if (!identity_.problem.empty()) line("problem", identity_.problem);
    line("gpu",
         fmt::format("{}, {}, HIP {}.{}{}", record.device.at("name").get<std::string>(),
                     record.device.at("architecture").get<std::string>(), version / 10'000'000,
                     version / 100'000 % 100, record.stand_in ? ": the stand-in runtime, not hardware" : ""));
    if (options_.simulate)
      judge("simulator", simulated, errors_.size() == 2 ? &errors_[1] : nullptr, report.details);
  }

  void compare_outputs(Setup& simulated) {
    for (const Buffer* buffer : outputs_of(simulated)) {
      const Buffer& on_device = *device_.problem().buffers().find(buffer->tensor.name);
      differences_.push_back(find_difference(buffer->tensor, buffer->stored(), on_device.stored()));
    }
    if (const auto& gemm = device_.problem().gemm())
      errors_ = errors_in_ulps(*gemm, std::array{device_.problem().output(), simulated.problem().output()});
  }

  void judge(const char* side, const Report& report, const UlpError* error, Json& details) {
    std::string text = report.message.substr(0, report.message.find('\n'));
    if (error != nullptr) {
      details["validation"].update({{"max_ulps", finite(error->most)}, {"mean_ulps", finite(error->mean)}});
      text += fmt::format("\n{:<10} against Eigen: {:.3g} ULPs on average, {:.3g} at most", "", error->mean,
                          error->most);
    }
    line(side, text);
    if (report.status != Status::pass)
      failures_.push_back(fmt::format("on the {}: {}", side, report.message));
  }

  void judge_device() {
    Problem& problem = device_.problem();
    RunResult result{.problem = identity_.problem, .verdicts = problem.validate()};
    if (const auto& gemm = problem.gemm()) {
      result.data = problem.data();
      if (errors_.empty()) errors_ = errors_in_ulps(*gemm, std::array{problem.output()});
    }
    if (!options_.simulate) require_telling(result);
    const Report report = report_run(result);
    Json& details = compared_.report.details["device"];
    details.update({{"status", name_of(report.status)}, {"validation", report.details.at("validation")}});
    judge("device", report, errors_.empty() ? nullptr : errors_.data(), details);
    if (!differences_.empty())
      report_differences(
          options_.most_ulps.value_or(result.verdicts.empty() || request_.exact_numerics ? 0 : HUGE_VAL));
  }

  void report_differences(f64 allowed_ulps) {
    i64 compared = 0;
    i64 elements = 0;
    u64 bits = 0;
    const Difference* worst = nullptr;
    for (const Difference& each : differences_) {
      compared += each.where.checked;
      elements += each.where.wrong;
      bits += each.bits;
      if (each.where.worst && (worst == nullptr || each.most_ulps > worst->most_ulps)) worst = &each;
    }
    Json& details =
        compared_.report.details["difference"] = {{"compared", compared},
                                                  {"elements", elements},
                                                  {"bits", bits},
                                                  {"max_ulps", worst ? finite(worst->most_ulps) : 0}};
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
    compared_.report.text += draw_map(worst->where);
    if (worst->most_ulps > allowed_ulps || !failures_.empty()) failures_.push_back(agreement_);
  }

  void compare_times(const Record& record) {
    const f64 median = record.median_us();
    const auto [least, most] = std::ranges::minmax(record.times_us);
    const f64 spread = median > 0 ? (most - least) / median : 0;
    const char* cache = record.cold ? "cold" : "warm";
    compared_.report.details["measured"] = {{"us", median},
                                            {"least_us", least},
                                            {"most_us", most},
                                            {"spread", spread},
                                            {"repeats", record.times_us.size()},
                                            {"warm_up", record.warm_up},
                                            {"cache", cache}};
    line("measured",
         fmt::format(
             "{:.2f} us, the median of {} runs with {} caches; {:.2f} to {:.2f} us, a spread of {:.1f}%",
             median, record.times_us.size(), cache, least, most, spread * 100));
    const timing::Device model = model_of(record, main_kernel(selection_).target(), options_.device);
    timing::Conditions conditions;
    if (!record.cold) conditions.copies = 1;
    try {
      Setup setup(request_, selection_);
      timing::Prediction prediction = predict(setup, model, conditions);
      const f64 us = prediction.estimate.us;
      const f64 error = median > 0 ? us / median - 1 : 0;
      (compared_.report.details["timing"] = timing_json(prediction))["error"] = error;
      line("predicted", fmt::format("{:.2f} us on {}{}, {:+.1f}% from the median", us, model.name,
                                    model.is_calibrated() ? "" : " (not calibrated)", error * 100));
      compared_.model = model;
      compared_.measurement = {std::move(prediction.work), conditions, median, identity_.kernel};
    } catch (const KernelStop& stop) {
      line("predicted", fmt::format("nothing: {}", stop.what()));
    }
  }

  Compared finish(const Record& record) {
    Report& report = compared_.report;
    report.message = failures_.empty() ? agreement_ : fmt::to_string(fmt::join(failures_, "\n  "));
    // What the simulator does not model counts only if the device has nothing to answer for.
    if (failures_.size() > (report.status == Status::pass ? 0 : 1)) report.status = Status::fail;
    if (record.stand_in)
      report.message += "\n  the device was gfxsim's stand-in runtime, so this says nothing about hardware";
    return std::move(compared_);
  }

  const Request& request_;
  const CompareOptions& options_;
  const Selection& selection_;
  Setup device_;  // holds the inputs, and then what the device made of them
  Identity identity_;
  std::vector<Difference> differences_;
  std::vector<UlpError> errors_;  // the device's, then the simulator's
  std::vector<std::string> failures_;
  std::string agreement_ = "the device ran it, and the simulator was not asked";
  Compared compared_;
};

}  // namespace

Compared compare_with_gpu(const Request& asked, const GpuOptions& gpu_options, const CompareOptions& options,
                          const std::function<void(Record&)>& keep) {
  const Request request = for_device(asked);
  const Selection selection = select(request);
  std::optional<Gpu> gpu(std::in_place, gpu_options, selection);
  const Record description = gpu->description();
  const timing::Device model = model_of(description, main_kernel(selection).target(), options.device);
  Comparison comparison(request, options, selection);
  Record record;
  try {
    record = gpu->measure(request, selection,
                          static_cast<u64>((model.l2_mib * model.chiplets + model.llc_mib) * 0x1p20));
  } catch (const DeviceFault& fault) {
    gpu.reset();
    return comparison.after_fault(description, fault.what());
  }
  gpu.reset();
  record.identity = comparison.identity();
  keep(record);
  return comparison.compare(record);
}

Compared compare_with_record(const Request& asked, const Record& record, const CompareOptions& options) {
  Request request = for_device(asked);
  Selection selection = select(request);
  std::optional<Comparison> comparison(std::in_place, request, options, selection);
  const Identity now = comparison->identity();
  const Identity& then = record.identity;
  const auto is_recorded = [&] {
    return comparison->identity().kernel_hash == then.kernel_hash &&
           comparison->identity().input_hash == then.input_hash;
  };
  // Only its hashes tell that a record has the call and the inputs of 0.1.0, and which kind of them.
  request.data_version = is_recorded() ? request.data_version : ref::DataVersion::first;
  for (const ref::DataKind kind : {ref::DataKind::random, ref::DataKind::integer}) {
    if (is_recorded()) break;
    request.data = asked.data.value_or(kind);
    try {
      selection = select(request);
      comparison.emplace(request, options, selection);
    } catch (const InputError&) {
      comparison.reset();  // 0.1.0 could not run this
      break;
    }
  }
  if (comparison && is_recorded()) return comparison->compare(record);
  const auto name = [](const Identity& each) {
    return fmt::format("{} on {}, with the hash {:.12}", each.kernel, each.target, each.kernel_hash);
  };
  const auto problem = [](const Identity& each) {
    return fmt::format("{}{}seed {}, with the hash {:.12}", each.problem, each.problem.empty() ? "" : ", ",
                       each.seed, each.input_hash);
  };
  if (now.kernel_hash != then.kernel_hash)
    throw InputError(
        fmt::format("it records other machine code\n  recorded: {}\n  here:     {}", name(then), name(now)));
  throw InputError(fmt::format("it records other inputs or arguments\n  recorded: {}\n  here:     {}",
                               problem(then), problem(now)));
}

}  // namespace gfxsim::device
