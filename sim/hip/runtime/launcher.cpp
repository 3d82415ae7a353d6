#include "sim/hip/runtime/launcher.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cstring>

#include "sim/check/rules.h"
#include "sim/engine/host_services.h"
#include "sim/report/debug_report.h"

namespace gfxsim::hip {

Launcher::Launcher(const Settings& settings, Journal& journal, runtime::Device& device, const Memory& memory)
    : settings_(settings), journal_(journal), device_(device), memory_(memory) {
  for (const std::string& kind : settings.checks) checks_.kinds.insert(parse_finding_kind(kind));
  for (const std::string& what : settings.suppressions) checks_.suppressions.emplace_back(what);
  if (!settings.capture.empty()) capturer_.emplace(settings.capture, settings.most_captures);
  if (!settings.debugging.asks_for_any()) return;
  debugger_.emplace(settings.debugging);
  for (const std::string& element : settings.debugging.explain)
    debugger_->explain(debug::raw_element(element));
}

const runtime::Launch& Launcher::launch_of(Function& function, u32 gpu, const timing::Device& product) {
  if (const auto known = function.launches.find(gpu); known != function.launches.end()) return known->second;
  const Kernel& kernel = *function.kernel.kernel;
  for (const KernelArgument& argument : kernel.metadata.arguments) {
    require(argument.kind != "hidden_printf_buffer",
            "gfxsim does not provide buffered printf; build with -mprintf-kind=hostcall",
            Error::not_supported);
    if (argument.kind == "hidden_hostcall_buffer" || argument.kind == "hidden_heap_v1")
      device_.memory().host_services().print_to(stdout);
  }
  runtime::Launch launch{function.module->loaded_on(gpu).function(
      function.kernel, {settings_.lockstep, settings_.exact_numerics})};
  runtime::LaunchOptions& options = launch.options;
  options.max_instructions_per_workgroup = settings_.most_instructions;
  if (settings_.time && !timing_) timing_ = {product, {}, timing::Conditions{.copies = 1}};
  options.undefined_memory = undefined_memory();
  if (timing_) options.timing = &*timing_;
  if (settings_.chooses(kernel.name)) {
    if (settings_.check) options.check = &checks_;
    if (debugger_) options.debugger = &*debugger_;
    if (capturer_) options.capturer = &*capturer_;
    options.captures_only_failure = capturer_ && settings_.check && settings_.captures_only_failures;
  }
  return function.launches[gpu] = std::move(launch);
}

/// All is written at once, since the program may not end in good order.
void Launcher::report(const Action& launch, runtime::LaunchResult result) {
  const Program& program = *launch.program;
  const std::string& kernel = program.kernel().kernel->name;
  const auto [key, is_new] = journal_keys_.try_emplace(program.serial());
  if (is_new) key->second = journal_.add_kernel(kernel);
  const f64 us = result.prediction ? result.prediction->estimate.us : 0;
  journal_.add_launch(
      key->second, {1, result.stats.workgroups, result.stats.wave_instructions,
                    static_cast<u64>(result.sim_seconds * 1e9), static_cast<u64>(std::llround(us * 1000))});
  if (result.capture) journal_.add_note("captures", result.capture->string());
  if (!result.capture_failure.empty()) journal_.add_note("errors", "--capture: " + result.capture_failure);
  if (!result.timing_failure.empty()) {
    journal_.add_note("warnings", fmt::format("--time: {} counts as 0 us: {}", readable_name(kernel),
                                              result.timing_failure));
  }
  if (result.stop) report_stop(launch, result);
  if (result.error) report_error(kernel, result.error);
  if (settings_.check) report_findings(launch, std::move(result.findings));
  if (debugger_ && settings_.chooses(kernel)) {
    debugged_process_ = getpid();
    report_debugging(false);
  }
}

void Launcher::report(Finding finding) {
  if (wants(finding.kind)) journal_.add_finding(std::move(finding));
}

void Launcher::fail(Error error, const char* kind, const std::string& message) {
  fmt::print(stderr, "gfxsim: {}\n", message);
  journal_.add_note(kind, message);
  device_.discard_work(true);
  failure_ = error;
}

void Launcher::clear_failure() {
  failure_ = Error::success;
  device_.discard_work(false);
}

void Launcher::report_stop(const Action& launch, const runtime::LaunchResult& result) {
  const std::string& kernel = launch.program->kernel().kernel->name;
  using Kind = KernelStop::Kind;
  const KernelStop& stop = *result.stop;
  const Error error = stop.kind == Kind::bounds        ? Error::illegal_address
                      : stop.kind == Kind::hang        ? Error::launch_timeout
                      : stop.kind == Kind::unsupported ? Error::not_supported
                      : result.failed_assertion        ? Error::assertion
                                                       : Error::launch_failure;
  const WavePosition at = stop.position.value_or(WavePosition{});
  fail(error, stop.kind == Kind::unsupported ? "unsupported" : "faults",
       fmt::format("{}: {} ({}){}", readable_name(kernel), stop.what(), name_of(error),
                   at.describe(result.stop_source)));
  const bool is_finding = stop.kind == Kind::bounds || stop.kind == Kind::hang;
  const ProgramCall call = launch.describe("in", memory_);
  if (!is_finding || !settings_.check) journal_.add_stopped_launch(call);
  if (!is_finding) return;
  Finding finding = (stop.kind == Kind::hang ? check::kNoProgress : check::kMemoryFault).finding(stop.what());
  finding.kernel = kernel;
  finding.place = {at.pc, at.instruction, result.stop_source, result.stop_callers};
  finding.calls = {call};
  if (stop.position) {
    finding.workgroup = at.workgroup;
    finding.wave = at.wave;
  }
  const std::vector<std::byte>& arguments = launch.request.arguments;
  for (std::size_t offset = 0; stop.kind == Kind::bounds && offset + sizeof(u64) <= arguments.size();
       offset += sizeof(u64)) {
    u64 word = 0;
    std::memcpy(&word, &arguments[offset], sizeof word);
    if (const auto place = memory_.place_of(word); place && place->is_freed)
      finding.fix = fmt::format("the launch is given {}, which has been freed; free it after its last use",
                                place->buffer);
  }
  journal_.add_finding(finding);
}

void Launcher::report_error(const std::string& kernel, const std::exception_ptr& error) {
  const Report report = report_of([&](Report&) { std::rethrow_exception(error); });
  const bool is_unsupported = report.status == Status::unsupported;
  fail(is_unsupported ? Error::not_supported : Error::launch_failure,
       is_unsupported ? "unsupported" : "errors", readable_name(kernel) + ": " + report.message);
}

void Launcher::report_findings(const Action& launch, std::vector<Finding> findings) {
  const auto key_of = [](const Finding& each) {
    return FindingKey(each.kernel, each.rule, each.place ? each.place->pc : 0);
  };
  const auto describe = [&] { return launch.describe("in", memory_); };
  undefined_memory_.name_launch(describe);
  std::erase_if(findings, [&](const Finding& each) { return reported_.contains(key_of(each)); });
  const bool went_wrong = failure_ != Error::success;
  const ProgramCall call = findings.empty() ? ProgramCall{} : describe();
  for (Finding& finding : findings) {
    reported_.insert(key_of(finding));
    finding.calls = {call};
    if (!went_wrong && finding.severity == Severity::suspicion) suspicions_.push_back(finding);
  }
  // A fault may come of what an earlier launch did.
  if (went_wrong) std::ranges::move(std::exchange(suspicions_, {}), std::back_inserter(findings));
  for (Finding& finding : judge(std::move(findings), checks_, went_wrong)) report(std::move(finding));
}

/// Returns what could not be shown.
std::vector<std::string> Launcher::report_debugging(bool is_last) {
  std::vector<std::string> failures;
  const Report report = report_of([&](Report& made) {
    debug::Results results = debugger_->take_results(is_last);
    failures = std::exchange(results.failures, {});
    add_debugging(results, made);
  });
  if (report.status != Status::pass) journal_.add_note("errors", report.message);
  if (!report.text.empty())
    journal_.add_note("debugged", {{"text", report.text}, {"details", report.details}});
  if (!is_last) {
    for (const std::string& failure : failures) journal_.add_note("errors", failure);
  }
  return failures;
}

void Launcher::finish_debugging() {
  // A forked child leaves it to its parent.
  if (std::exchange(debugged_process_, 0) == getpid()) journal_.add_note("not_shown", report_debugging(true));
}

}  // namespace gfxsim::hip
