#include "sim/report/run_report.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <limits>

#include "sim/check/rules.h"
#include "sim/report/debug_report.h"
#include "sim/report/findings.h"
#include "sim/report/printable.h"
#include "sim/report/timing_report.h"
#include "sim/report/wrong_result.h"

namespace gfxsim {
namespace {

void add_stop(const RunResult& result, const KernelStop& stop, Report& report) {
  report.status = stop.kind == KernelStop::Kind::unsupported ? Status::unsupported : Status::fail;
  report.message = stop.what();
  if (stop.position) report.message += stop.position->describe(short_source(result.stop_source));
  report.message += callers_text(result.stop_callers);
}

std::optional<Finding> finding_of(const RunResult& result, const KernelStop& stop) {
  const bool hangs = stop.kind == KernelStop::Kind::hang;
  if (!stop.position || (!hangs && stop.kind != KernelStop::Kind::bounds)) return std::nullopt;
  Finding finding =
      hangs ? check::kNoProgress.finding(
                  stop.what(),
                  "make sure that the loop ends, that the value it waits for gets written, "
                  "and that the workgroup which writes it is resident at the same time")
            : check::kMemoryFault.finding(
                  stop.what(), "mask the accesses that lie past the edge, or allocate more memory");
  finding.kernel = result.kernel;
  finding.place = {stop.position->pc, stop.position->instruction, result.stop_source, result.stop_callers};
  finding.workgroup = stop.position->workgroup;
  finding.wave = stop.position->wave;
  return finding;
}

void add_checks(const RunResult& result, Report& report) {
  report.text += findings_text(result.findings);
  const std::string summary = findings_summary(all_findings(result));
  if (report.status != Status::pass) {
    if (const auto stop = result.stop ? finding_of(result, *result.stop) : std::nullopt)
      report.message += "\n  fix: " + stop->fix;
    report.message += "\n  the checks found " + summary;
  } else if (std::ranges::none_of(result.findings, &Finding::is_error)) {
    report.message += "; the checks found " + summary;
  } else {
    report.status = Status::fail;
    report.message = fmt::format("the checks found {}{}", summary,
                                 result.refused            ? ", and nothing ran"
                                 : result.verdicts.empty() ? ""
                                                           : ", although this run's result is right");
  }
}

void add_validation(const RunResult& result, Report& report) {
  i64 checked = 0;
  i64 mismatches = 0;
  i64 unwritten = 0;
  i64 stray_writes = 0;
  f64 max_error = 0;
  std::vector<std::string> failures;
  for (const ref::Verdict& verdict : result.verdicts) {
    checked += verdict.checked;
    mismatches += verdict.mismatches();
    unwritten += verdict.unwritten;
    stray_writes += verdict.stray_writes;
    max_error = std::max(max_error, verdict.max_error);
    if (verdict.fails_statistics())
      max_error = std::max({max_error, verdict.statistics.size(), verdict.statistics.bias()});
    if (!verdict.passed()) failures.push_back(describe_failure(verdict));
    report.text += draw_map(verdict);
  }
  // JSON has no infinity.
  Json& validation = report.details["validation"] = {
      {"mismatches", mismatches},
      {"max_error", std::min<f64>(max_error, std::numeric_limits<f32>::max())},
      {"checked", checked},
      {"unwritten", unwritten},
      {"stray_writes", stray_writes}};
  if (checked + mismatches != 0)
    report.figures.validation = {static_cast<u64>(checked), static_cast<u64>(mismatches),
                                 std::min<f64>(max_error, std::numeric_limits<f32>::max())};
  const char* data = result.data == ref::DataKind::integer ? "integer" : "random";
  if (result.data) validation["data"] = data;
  if (result.has_loaded_data) data = "loaded";
  if (!failures.empty()) {
    report.status = Status::fail;
    report.message = fmt::to_string(fmt::join(failures, "\n  "));
  } else if (result.verdicts.empty()) {
    report.message = "the kernel ran; nothing was compared, since the launch has no gemm and no `expect`";
  } else if (result.problem.empty()) {
    report.message = fmt::format("{} elements are as expected", checked);
  } else if (max_error == 0) {
    report.message = fmt::format("{} elements equal Eigen's exactly, once rounded ({} data)", checked, data);
  } else {
    report.message =
        fmt::format("{} elements agree with Eigen; the largest error is {:.2g} of its bound ({} data)",
                    checked, max_error, data);
  }
}

void add_further_runs(const RunResult& result, Report& report) {
  constexpr std::size_t kShown = 8;
  const std::vector<std::string>& runs = result.further_runs;
  if (runs.empty()) return;
  report.details["further_runs"] = runs;
  if (!result.failed_with.empty()) {
    report.details["failed_with"] = runs.back();
    report.message +=
        fmt::format("\n  this happened with {}\n  to run it alone: {}", result.failed_with, runs.back());
    return;
  }
  for (std::size_t index = 0; index < std::min(runs.size(), kShown); ++index)
    report.text += fmt::format("{:<9}{}\n", index == 0 ? "also ran" : "", runs[index]);
  if (runs.size() > kShown) report.text += fmt::format("         {} more\n", runs.size() - kShown);
}

void add_conditions(const RunResult& result, Report& report) {
  for (const std::string& condition : result.broken_conditions)
    report.message += "\n  the kernel is not meant for this problem: " + condition;
  if (!result.unknown_conditions.empty())
    report.message += fmt::format("\n  its library also has conditions that gfxsim cannot test: {}",
                                  fmt::join(result.unknown_conditions, ", "));
}

}  // namespace

std::vector<Finding> all_findings(const RunResult& result) {
  std::vector<Finding> findings = result.findings;
  if (const auto stop = result.stop ? finding_of(result, *result.stop) : std::nullopt)
    findings.insert(findings.begin(), *stop);
  return findings;
}

void name_subject(const RunResult& result, Report& report) {
  report.details.update({{"target", result.target}, {"kernel", result.kernel}});
  report.figures.target = result.target;
  report.figures.kernel = result.kernel;
}

Report report_run(const RunResult& result) {
  const auto flops = static_cast<u64>(std::min(result.flops, 0x1p63));
  Report report{.figures = {result.target, result.kernel, result.wave_instructions, result.workgroups, flops,
                            result.sim_seconds}};
  report.figures.findings = all_findings(result);
  report.details = {{"target", result.target},
                    {"kernel", result.kernel},
                    {"findings", findings_json(report.figures.findings)},
                    {"stats",
                     {{"wave_instructions", result.wave_instructions},
                      {"flops", flops},
                      {"sim_seconds", result.sim_seconds},
                      {"workgroups", result.workgroups}}}};
  report.text = fmt::format("kernel   {} on {}\n", printable(result.kernel, ""), result.target);
  if (!result.problem.empty()) report.text += fmt::format("problem  {}\n", result.problem);
  if (result.stop) {
    add_stop(result, *result.stop, report);
  } else if (!result.refused) {
    report.text += fmt::format("ran      {} wave instructions in {} workgroups, in {:.3f} s\n",
                               result.wave_instructions, result.workgroups, result.sim_seconds);
    add_validation(result, report);
  }
  if (result.failed_with.empty()) add_further_runs(result, report);
  if (result.checked) add_checks(result, report);
  if (!result.failed_with.empty()) add_further_runs(result, report);
  if (!result.assumed.empty()) report.details["assumed"] = result.assumed;
  if (report.status == Status::fail && !result.assumed.empty()) {
    report.message +=
        fmt::format("\n  the kernel's file does not give these settings, so they were assumed: {}",
                    fmt::join(result.assumed, " "));
  }
  if (report.status == Status::fail) add_conditions(result, report);
  for (const fs::path& file : result.captures) {
    report.details["captures"].push_back(file.string());
    report.text += fmt::format("saved    {}\n", file.string());
  }
  add_debugging(result.debug, report);
  return report;
}

void report_run(const Request& request, const RunOptions& options, RunResult& result, Report& report) try {
  run(request, options, result);
  report = report_run(result);
} catch (const std::exception&) {
  name_subject(result, report);
  throw;
}

Report report_time(const RunResult& result) {
  if (result.prediction) return report_prediction(*result.prediction);
  Report report = report_run(result);
  report.text.clear();
  return report;
}

void write_files(const RunResult& result, const OutputFiles& files, const std::string& launch) {
  if (files.sarif)
    write_file(*files.sarif, findings_sarif(all_findings(result), launch.empty() ? result.kernel : launch));
  if (files.suppressions) write_file(*files.suppressions, suppressions_for(result.findings));
  if (files.trace && result.prediction) write_file(*files.trace, timing_trace(*result.prediction));
  if (files.html && result.prediction) write_file(*files.html, timing_page(*result.prediction));
}

}  // namespace gfxsim
