#include "sim/report/run_report.h"

#include <fmt/format.h>

#include <limits>

#include "sim/report/wrong_result.h"

namespace gfxsim {
namespace {

void add_stop(const RunResult& result, const KernelStop& stop, Report& report) {
  report.status = stop.kind == KernelStop::Kind::unsupported ? Status::unsupported : Status::fail;
  report.message = stop.what();
  if (!stop.position) return;
  const WavePosition& at = *stop.position;
  report.message +=
      fmt::format("\n  at {}{:#x}: {}\n  in {}", result.stop_source.empty() ? "" : result.stop_source + ", ",
                  at.pc, at.instruction, at.wave);
  const bool is_finding = stop.kind == KernelStop::Kind::hang || stop.kind == KernelStop::Kind::bounds;
  if (!is_finding) return;
  report.details["findings"].push_back({{"kind", stop.kind == KernelStop::Kind::hang ? "hang" : "bounds"},
                                        {"severity", "error"},
                                        {"pc", at.pc},
                                        {"instruction", at.instruction},
                                        {"source", result.stop_source},
                                        {"message", report.message}});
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
    mismatches += verdict.wrong + verdict.stray_writes;
    unwritten += verdict.unwritten;
    stray_writes += verdict.stray_writes;
    max_error = std::max(max_error, verdict.max_error);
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
  const char* data = result.data == ref::DataKind::integer ? "integer" : "random";
  if (result.data) validation["data"] = data;
  if (!failures.empty()) {
    report.status = Status::fail;
    report.message = fmt::to_string(fmt::join(failures, "\n  "));
  } else if (result.verdicts.empty()) {
    report.message = "the kernel ran; nothing was compared, since the launch has no gemm and no `expect`";
  } else if (result.problem.empty()) {
    report.message = fmt::format("{} elements are as expected", checked);
  } else if (result.compared_exactly && max_error == 0) {
    report.message = fmt::format("{} elements equal Eigen's exactly ({} data)", checked, data);
  } else {
    report.message =
        fmt::format("{} elements agree with Eigen; the largest error is {:.2g} of its bound ({} data)",
                    checked, max_error, data);
  }
}

}  // namespace

Report report_run(const RunResult& result) {
  Report report;
  const auto flops = static_cast<u64>(std::min(result.flops, 0x1p63));
  report.details = {{"target", result.target},
                    {"kernel", result.kernel},
                    {"findings", Json::array()},
                    {"stats",
                     {{"wave_instructions", result.wave_instructions},
                      {"flops", flops},
                      {"sim_seconds", result.sim_seconds},
                      {"workgroups", result.workgroups}}}};
  report.text = fmt::format("kernel   {} on {}\n", result.kernel, result.target);
  if (!result.problem.empty()) report.text += fmt::format("problem  {}\n", result.problem);
  if (result.stop) {
    add_stop(result, *result.stop, report);
  } else {
    report.text += fmt::format("ran      {} wave instructions in {} workgroups, in {:.3f} s\n",
                               result.wave_instructions, result.workgroups, result.sim_seconds);
    add_validation(result, report);
  }
  if (!result.assumed.empty()) report.details["assumed"] = result.assumed;
  if (report.status == Status::fail && !result.assumed.empty()) {
    report.message += fmt::format("\n  the kernel's file does not tell these, so they were assumed: {}",
                                  fmt::join(result.assumed, " "));
  }
  return report;
}

}  // namespace gfxsim
