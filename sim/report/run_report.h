// The report of a run.
#pragma once

#include "sim/launch/run.h"
#include "sim/report/report.h"

namespace gfxsim {

Report report_run(const RunResult& result);
/// Of its prediction, or else of what stopped that.
Report report_time(const RunResult& result);
/// Runs the request. If that throws, the report still names the target and the kernel.
void report_run(const Request& request, const RunOptions& options, RunResult& result, Report& report);
void name_subject(const RunResult& result, Report& report);

struct OutputFiles {
  std::optional<fs::path> sarif;
  std::optional<fs::path> trace;
  std::optional<fs::path> html;
  std::optional<fs::path> suppressions;
};

/// A finding without a source line is put on the file `launch`.
void write_files(const RunResult& result, const OutputFiles& files, const std::string& launch);

/// Those of the checks, after the fault or the hang that stopped the run.
std::vector<Finding> all_findings(const RunResult& result);

}  // namespace gfxsim
