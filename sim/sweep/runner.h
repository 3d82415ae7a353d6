// Takes each case of a plan through compiling, validating and timing, several at a time.
#pragma once

#include "sim/sweep/plan.h"

namespace gfxsim::sweep {

class Journal;

struct Stages {
  /// Runs the request, and sets the status, the message, the validation and the findings.
  std::function<void(const Request& request, Result& result)> validate;
  /// The same without the checks.
  std::function<void(const Request& request, Result& result)> validate_unchecked;
  /// The command of `gfxsim` that does what `validate` does, and its options.
  std::vector<std::string> command;
  /// Optional. If it throws, the case has no time.
  std::function<CaseTiming(const Request& request)> time;
  /// Words for all that these depend on, besides the request.
  std::string settings;
};

struct RunOptions {
  Stages stages;
  /// As for `run`, or `all`. Without it, a large problem is validated on a few workgroups.
  std::string workgroups;
  std::optional<u64> max_instructions;
  bool exact_numerics = false;
  bool dry_run = false;
  Shard shard;
  Journal* journal = nullptr;
  /// Called from one thread at a time.
  std::function<void(u64 done, u64 failed, u64 total)> on_progress;
};

struct Ran {
  std::vector<Result> cases;
  u64 resumed = 0;  // taken from the journal
};

/// Of the cases and the options, but not of the shard.
std::string digest_of(const Plan& plan, const RunOptions& options);

/// Uses as many threads as the current TBB arena has.
Ran run_cases(const Plan& plan, const RunOptions& options);

}  // namespace gfxsim::sweep
