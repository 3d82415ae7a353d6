// The part of the API that runs launch files and bundled kernels.
#include <fmt/format.h>

#include "sim/cli/execute.h"
#include "sim/engine/floating_point.h"
#include "sim/launch/prediction.h"
#include "sim/report/findings.h"
#include "sim/support/file_use.h"
#include "sim/support/host_limits.h"
#include "sim/timing/device.h"

// Last, as it says.
#include "sim/api/reports.h"

namespace gfxsim::api {
namespace {

Report typed(const gfxsim::Report& inner) {
  const Figures& figures = inner.figures;
  Report report{.status = static_cast<Status>(inner.status),
                .message = inner.message,
                .target = figures.target,
                .kernel = figures.kernel,
                .stats = {figures.wave_instructions, figures.workgroups, figures.flops, figures.sim_seconds},
                .text = inner.text,
                .json = inner.json()};
  if (const auto& each = figures.validation)
    report.validation = {each->checked, each->mismatches, each->max_error};
  if (const auto& each = figures.timing)
    report.timing = {each->device,         each->calibrated,    each->us,
                     each->cycles,         each->tflops,        each->bound,
                     each->interval_us[0], each->interval_us[1]};
  for (const gfxsim::Finding& each : figures.findings) {
    const CodePlace place = each.place.value_or(CodePlace{});
    report.findings.push_back({std::string(name_of(each.kind)), std::string(severity_of(each)), each.rule,
                               body_of(each), place.pc, place.instruction, place.source});
  }
  if (!inner.message.empty()) report.text += fmt::format("{}: {}\n", name_of(inner.status), inner.message);
  return report;
}

/// A value that `parse` refuses is named by its option, as on the command line.
template <class Value, class Parse, class Result>
void take(const char* option, const Value& value, Parse parse, Result& result) {
  result = at_input(fmt::format("{} {}", option, value), [&] { return parse(value); });
}

void apply(const Job& job, Request& request) {
  if (!job.launch.empty()) request.launch = job.launch;
  if (!job.kernel.empty()) request.kernel = job.kernel;
  if (!job.target.empty()) take("--target", job.target, parse_modelled_target, request.target);
  if (!job.type.empty()) take("--type", job.type, DataType::parse, request.type);
  if (!job.out_type.empty()) take("--out-type", job.out_type, DataType::parse, request.out_type);
  if (!job.trans.empty()) take("--trans", job.trans, parse_trans, request.trans);
  if (job.m) take("-m", *job.m, checked_size, request.m);
  if (job.n) take("-n", *job.n, checked_size, request.n);
  if (job.k) take("-k", *job.k, checked_size, request.k);
  if (job.batch) take("--batch", *job.batch, checked_batch, request.batch);
  request.default_size &= !job.m && !job.n && !job.k;
  request.alpha = job.alpha.value_or(request.alpha);
  request.beta = job.beta.value_or(request.beta);
  request.given_alpha |= job.alpha.has_value();
  request.given_beta |= job.beta.has_value();
  request.settings.insert(job.params.begin(), job.params.end());
}

/// The job's `options` are the caller's own words, so the command line's parser reads them.
Report run_job(const std::string& name, const Job& given) {
  return report_of([&](gfxsim::Report& report) {
    const FileGuard guard;
    cli::Job job = cli::parse_job(name, given.options);
    apply(given, job.request);
    const timing::Device* product = timing::find_product(given.target);
    if (job.device.empty())
      job.device = given.device.empty() && product != nullptr ? product->name : given.device;
    RunResult result;
    with_threads(job.threads, [&] {
      if (name == "time") {
        result = predict(job.request, job.device, job.conditions);
        report = report_time(result);
      } else {
        report_run(job.request, job.run, result, report);
      }
    });
    write_files(result, job.files, job.request.launch);
  });
}

}  // namespace

const char* version() { return GFXSIM_VERSION; }

Report report_of(const std::function<void(gfxsim::Report&)>& work) {
  const DefaultFloatingPoint floating_point;
  return typed(gfxsim::report_of(work));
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
