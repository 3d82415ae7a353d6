// Findings as people, scripts and CI read them.
#pragma once

#include <span>

#include "sim/check/finding.h"
#include "sim/code/source_lines.h"
#include "sim/report/report.h"

namespace gfxsim {

/// A line for each, to follow the place that they called.
std::string callers_text(std::span<const std::string> callers);
/// The call, and a line for each entry of its stack.
std::string call_text(const ProgramCall& call);
/// All of its text but the heading.
std::string body_of(const Finding& finding);
std::string_view severity_of(const Finding& finding);
/// In the manner of a compiler's diagnostics.
std::string findings_text(std::span<const Finding> findings);
Json findings_json(std::span<const Finding> findings);
/// Such as "2 errors (wait, race) and 1 note".
std::string findings_summary(std::span<const Finding> findings);
/// SARIF 2.1.0. A finding without a source line is put on `fallback_file`.
std::string findings_sarif(std::span<const Finding> findings, const std::string& fallback_file);

}  // namespace gfxsim
