// The part of the API that is the command line: jobs in, and typed reports out.
#include <fmt/format.h>

#include "sim/cli/execute.h"
#include "sim/engine/floating_point.h"

// Last, as it says.
#include "sim/api/reports.h"

namespace gfxsim::api {
namespace {

template <class Value>
void take(const Json& object, const char* key, Value& value) {
  if (const auto found = object.find(key); found != object.end() && !found->is_null()) found->get_to(value);
}

Finding finding_in(const Json& json) {
  Finding finding;
  take(json, "kind", finding.kind);
  take(json, "severity", finding.severity);
  take(json, "rule", finding.rule);
  take(json, "message", finding.message);
  take(json, "pc", finding.pc);
  take(json, "instruction", finding.instruction);
  take(json, "source", finding.source);
  return finding;
}

Stats stats_in(const Json& json) {
  Stats stats;
  take(json, "wave_instructions", stats.wave_instructions);
  take(json, "workgroups", stats.workgroups);
  take(json, "flops", stats.flops);
  take(json, "sim_seconds", stats.sim_seconds);
  return stats;
}

std::optional<Validation> validation_in(const Json& json) {
  Validation validation;
  take(json, "checked", validation.checked);
  take(json, "mismatches", validation.mismatches);
  take(json, "max_error", validation.max_error);
  return validation.checked + validation.mismatches != 0 ? std::optional(validation) : std::nullopt;
}

std::optional<Timing> timing_in(const Json& json) {
  if (!json.contains("us")) return std::nullopt;
  Timing timing;
  take(json, "device", timing.device);
  take(json, "calibrated", timing.calibrated);
  take(json, "us", timing.us);
  take(json, "cycles", timing.cycles);
  take(json, "tflops", timing.tflops);
  take(json, "bound", timing.bound);
  return timing;
}

/// The typed values are read from the JSON, so that the two cannot disagree.
Report typed(const gfxsim::Report& inner) {
  const auto part = [&](const char* key) { return inner.details.value(key, Json()); };
  Report report{.status = static_cast<Status>(inner.status),
                .message = inner.message,
                .stats = stats_in(part("stats")),
                .validation = validation_in(part("validation")),
                .timing = timing_in(part("timing")),
                .text = inner.text,
                .json = inner.json()};
  take(inner.details, "target", report.target);
  take(inner.details, "kernel", report.kernel);
  for (const Json& finding : part("findings")) report.findings.push_back(finding_in(finding));
  if (!inner.message.empty()) report.text += fmt::format("{}: {}\n", name_of(inner.status), inner.message);
  return report;
}

Report run_job(const std::string& name, const Job& job) {
  std::vector<std::string> words = {name};
  const auto add_text = [&](const char* flag, const std::string& value) {
    if (!value.empty()) words.push_back(fmt::format("{}={}", flag, value));
  };
  const auto add_size = [&](const char* flag, const std::optional<std::int64_t>& size) {
    if (size) words.insert(words.end(), {flag, std::to_string(*size)});
  };
  const auto add_scalar = [&](const char* flag, const std::optional<std::complex<double>>& value) {
    if (value) add_text(flag, fmt::format("{},{}", value->real(), value->imag()));
  };
  add_text("--target", job.target);
  add_text("--kernel", job.kernel);
  add_text("--type", job.type);
  add_text("--out-type", job.out_type);
  add_text("--trans", job.trans);
  add_size("-m", job.m);
  add_size("-n", job.n);
  add_size("-k", job.k);
  add_size("--batch", job.batch);
  add_scalar("--alpha", job.alpha);
  add_scalar("--beta", job.beta);
  for (const auto& [param, value] : job.params) add_text("--set", param + "=" + value);
  if (name == "time") add_text("--device", job.device);
  words.insert(words.end(), job.options.begin(), job.options.end());
  if (!job.launch.empty()) words.insert(words.end(), {"--", job.launch});
  return command(words);
}

}  // namespace

const char* version() { return GFXSIM_VERSION; }

Report report_of(const std::function<void(gfxsim::Report&)>& work) {
  const DefaultFloatingPoint floating_point;
  return typed(cli::report_of(work));
}

Report command(const std::vector<std::string>& words) {
  return report_of([&](gfxsim::Report& report) {
    report = cli::execute_command(words);
    if (report.once_delivered) report.once_delivered();
  });
}

Report run(const Job& job) { return run_job("run", job); }
Report check(const Job& job) { return run_job("check", job); }
Report time(const Job& job) { return run_job("time", job); }

}  // namespace gfxsim::api
