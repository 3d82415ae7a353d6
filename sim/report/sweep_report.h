// The reports of a sweep.
#pragma once

#include "sim/report/report.h"
#include "sim/sweep/results.h"

namespace gfxsim {

/// Takes a case's status, message, validation and findings from the report of its run.
void record_run(const Report& run, sweep::Result& result);

/// The verdict, the JSON and the table. That shows `top` cases of each kind, or all for 0.
Report report_sweep(const sweep::Results& results, u64 top);

std::string sweep_csv(const sweep::Results& results);
std::string sweep_junit(const sweep::Results& results);
std::string sweep_page(const sweep::Results& results, const Report& verdict);

// What the forms share.

/// The notes, and the names of what is not honoured, as sentences.
std::vector<std::string> remarks_on(const sweep::Results& results);
/// For each case, the kernel with those parameters that are not the same throughout the sweep.
std::vector<std::string> short_names(const sweep::Results& results);
/// The message, after what the baseline has to say.
std::string reason_for(const sweep::Result& result);
/// One line of that, without what goes without saying.
std::string short_reason(const sweep::Result& result);
/// For a shell.
std::string command_line(const sweep::Result& result);

}  // namespace gfxsim
