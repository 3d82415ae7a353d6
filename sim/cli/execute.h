// Commands as functions, which give a report and neither print it nor throw.
#pragma once

#include <functional>
#include <vector>

#include "sim/report/report.h"

namespace gfxsim::cli {

/// `arguments` lacks the program's name.
Report execute_command(const std::vector<std::string>& arguments);

/// What `work` makes of a report, or the status and message of what it throws.
Report report_of(const std::function<void(Report&)>& work);

}  // namespace gfxsim::cli
