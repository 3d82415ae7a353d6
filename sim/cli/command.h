// What the commands share.
#pragma once

#include <boost/program_options/options_description.hpp>
#include <boost/program_options/variables_map.hpp>

#include "sim/launch/request.h"
#include "sim/report/report.h"

namespace gfxsim::cli {

namespace po = boost::program_options;

struct Command {
  const char* name;
  const char* operand;  // such as "[LAUNCH]"; empty if it takes none
  const char* summary;
  const char* example;
  void (*add_options)(po::options_description& options);
  /// The operand is the option "operand". What it has put into `report` stays if it throws.
  void (*run)(const po::variables_map& options, Report& report);
};

extern const Command kRun;
extern const Command kInspect;
extern const Command kTargets;
extern const Command kKernels;

/// The options that choose a kernel.
void add_kernel_options(po::options_description& options);
/// The options that set a problem and its data.
void add_problem_options(po::options_description& options);
/// From whichever of those options were given.
Request read_request(const po::variables_map& options);

}  // namespace gfxsim::cli
