#include "sim/hip/runtime/launcher.h"

#include <fmt/format.h>
#include <llvm/ADT/ScopeExit.h>

#include <chrono>
#include <nlohmann/json.hpp>
#include <sstream>

#include "sim/check/rules.h"
#include "sim/code/host_limits.h"
#include "sim/code/source_lines.h"
#include "sim/engine/floating_point.h"
#include "sim/engine/host_services.h"
#include "sim/engine/scheduler.h"
#include "sim/timing/predict.h"

namespace gfxsim::hip {

/// With --time, the loader swaps this for the function of clock.c. It is weak so that calls go through the
/// loader.
GFXSIM_EXPORT [[gnu::weak]] void gfxsim_note_launch(bool /*starts*/, u64 /*predicted_nanoseconds*/) {}

namespace {

CheckOptions check_options(const Settings& settings) {
  CheckOptions options;
  std::istringstream kinds(settings.checks);
  for (std::string line; std::getline(kinds, line);) options.kinds.insert(parse_finding_kind(line));
  std::istringstream suppressions(settings.suppressions);
  for (std::string line; std::getline(suppressions, line);) options.suppressions.emplace_back(line);
  options.role_of = [](const isa::Region& region) {
    return region.pager != nullptr ? BufferRole::unchecked : BufferRole::output;
  };
  return options;
}

int thread_count(const Settings& settings) {
  return usable_threads(settings.threads > 0 ? settings.threads : tbb::this_task_arena::max_concurrency());
}

}  // namespace

Launcher::Launcher(Runtime& runtime)
    : runtime_(runtime),
      settings_(runtime.settings),
      parallelism_(tbb::global_control::max_allowed_parallelism,
                   std::max(thread_count(settings_), tbb::this_task_arena::max_concurrency())),
      all_threads_(thread_count(settings_)) {
  if (!settings_.capture.empty()) capturer_.emplace(settings_, runtime.memory);
  if (settings_.check) checker_.emplace(check_options(settings_));
}

void Launcher::run(Function& function, const DispatchRequest& request) {
  const DefaultFloatingPoint floating_point;
  const Kernel& kernel = *function.kernel.kernel;
  if (!function.program) {
    function.program =
        std::make_unique<Program>(function.kernel, function.module->loaded().address(),
                                  ProgramOptions{settings_.lockstep, settings_.exact_numerics});
    function.journal_key = runtime_.journal.add_kernel(kernel.name);
    if (std::ranges::count(kernel.metadata.arguments, "hidden_hostcall_buffer", &KernelArgument::kind) != 0) {
      services_ = &runtime_.memory.device().host_services();
      services_->print_to(stdout);
    }
  }
  if (capturer_ && settings_.chooses(kernel.name)) {
    try {
      if (const auto file = capturer_->save(function, request))
        runtime_.journal.add_note("captures", file->string());
    } catch (const std::runtime_error& error) {
      runtime_.journal.add_note("errors", fmt::format("--capture: {}", error.what()));
      capturer_.reset();
    }
  }
  Usage usage;
  gfxsim_note_launch(true, 0);
  const llvm::scope_exit ends([&] { gfxsim_note_launch(false, usage.predicted_nanoseconds); });
  (volume(request.grid) == 1 ? one_thread_ : all_threads_).execute([&] {
    usage = execute(function, request);
  });
  runtime_.journal.add_launch(function.journal_key, usage);
  if (checker_) report_findings();
}

/// Each is written as it first appears, since the program may not end in good order.
void Launcher::report_findings() {
  for (const Finding& finding : checker_->findings(runtime_.broken != Error::success)) {
    if (!reported_
             .emplace(finding.kernel, finding.rule, finding.place.value_or(CodePlace{}).pc, finding.severity)
             .second)
      continue;
    runtime_.journal.add_finding(finding);
  }
}

Usage Launcher::execute(Function& function, const DispatchRequest& request) {
  const Dispatch dispatch(*function.program, runtime_.memory.device(), request);
  const ExecutionOptions options{
      .max_instructions_per_workgroup = settings_.most_instructions,
      .observer = checker_ && settings_.chooses(dispatch.kernel().name) ? &*checker_ : nullptr};
  const f64 predicted_us = settings_.time ? predict(dispatch, key_of(function, request)) : 0;
  runtime_.predicted_microseconds += predicted_us;
  ExecutionStats stats;
  const auto start = std::chrono::steady_clock::now();
  try {
    gfxsim::execute(dispatch, options, stats);
  } catch (const KernelStop& stop) {
    report_stop(function, stop);
  }
  const std::chrono::nanoseconds taken = std::chrono::steady_clock::now() - start;
  return {1, stats.workgroups, stats.wave_instructions, static_cast<u64>(taken.count()),
          static_cast<u64>(std::llround(predicted_us * 1000))};
}

/// A benchmark repeats its launch, and one prediction serves them all.
f64 Launcher::predict(const Dispatch& dispatch, const LaunchKey& key) {
  constexpr std::size_t kMostRemembered = 4096;
  if (const auto known = predictions_.find(key); known != predictions_.end()) return known->second;
  if (predictions_.size() == kMostRemembered) predictions_.clear();
  try {
    return predictions_[key] = timing::predict(dispatch, runtime_.device()).estimate.us;
  } catch (const std::runtime_error& error) {
    const std::string why =
        fmt::format("--time: {} counts as 0 us: {}", readable_name(dispatch.kernel().name), error.what());
    runtime_.journal.add_note("warnings", why);
    return predictions_[key] = 0;
  }
}

void Launcher::report_stop(const Function& function, const KernelStop& stop) {
  using Kind = KernelStop::Kind;
  const bool asserted = services_ != nullptr && services_->failed_assertions() != failed_assertions_;
  if (asserted) failed_assertions_ = services_->failed_assertions();
  runtime_.broken = stop.kind == Kind::bounds        ? Error::illegal_address
                    : stop.kind == Kind::hang        ? Error::launch_timeout
                    : stop.kind == Kind::unsupported ? Error::not_supported
                    : asserted                       ? Error::assertion
                                                     : Error::launch_failure;
  const std::string& name = function.kernel.kernel->name;
  const WavePosition at = stop.position.value_or(WavePosition{});
  const std::string source = source_line(*function.kernel.object, at.pc);
  const std::string message = fmt::format("{}: {} ({}){}", readable_name(name), stop.what(),
                                          name_of(runtime_.broken), at.describe(source));
  fmt::print(stderr, "gfxsim: {}\n", message);
  runtime_.journal.add_note(stop.kind == Kind::unsupported ? "unsupported" : "faults", message);
  if (stop.kind != Kind::bounds && stop.kind != Kind::hang) return;
  Finding finding = (stop.kind == Kind::hang ? check::kNoProgress : check::kMemoryFault).finding(stop.what());
  finding.kernel = name;
  finding.place = {at.pc, at.instruction, source};
  runtime_.journal.add_finding(finding);
}

}  // namespace gfxsim::hip
