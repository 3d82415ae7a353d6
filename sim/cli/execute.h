// The command line as functions, which print nothing.
#pragma once

#include "sim/report/run_report.h"

namespace gfxsim::cli {

/// `arguments` lacks the program's name. It never throws.
Report execute_command(const std::vector<std::string>& arguments);

/// What the options of `run`, `check` or `time` ask for.
struct Job {
  Request request;
  RunOptions run;
  std::string device;
  timing::Conditions conditions;
  OutputFiles files;
  std::optional<int> threads;
};

/// For one of those three commands. Throws `InputError`.
Job parse_job(const std::string& command, const std::vector<std::string>& arguments);
/// For a caller that brings its own kernel and buffers: the other options of all three. It has the checks.
Job parse_launch_options(const std::vector<std::string>& arguments);

}  // namespace gfxsim::cli
