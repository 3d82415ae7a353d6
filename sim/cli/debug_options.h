// The debugging options of `run` and `check`.
#pragma once

#include "sim/cli/command.h"
#include "sim/debug/tool.h"
#include "sim/launch/run.h"

namespace gfxsim::cli {

void add_debug_options(po::options_description& options);

class Debugging {
 public:
  /// Throws `InputError` for a malformed option.
  explicit Debugging(const po::variables_map& options);

  /// Adds to the hooks, which keep what they have. Call it after adding any other observer.
  void attach(RunHooks& hooks);
  /// After the run, once the report has its status.
  void add_to(Report& report);

 private:
  std::vector<std::unique_ptr<debug::Tool>> tools_;
};

}  // namespace gfxsim::cli
