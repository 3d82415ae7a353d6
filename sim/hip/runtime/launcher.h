// Gives a program's launches the options of `gfxsim exec`, and writes what comes of them into the journal.
#pragma once

#include "sim/check/undefined_memory.h"
#include "sim/hip/runtime/action.h"
#include "sim/hip/runtime/module.h"
#include "sim/hip/session.h"
#include "sim/runtime/capture.h"
#include "sim/runtime/device.h"

namespace gfxsim::hip {

class Launcher {
 public:
  Launcher(const Settings& settings, Journal& journal, runtime::Device& device, const Memory& memory);

  /// A launch that lacks only its request.
  const runtime::Launch& launch_of(Function& function, u32 gpu, const timing::Device& product);

  /// When a launch has ended.
  void report(const Action& launch, runtime::LaunchResult result);
  /// For a finding of the program's checks, from any thread.
  void report(Finding finding);
  bool wants(FindingKind kind) const { return settings_.check && checks_.wants(kind); }
  /// Null unless it is wanted.
  check::UndefinedMemory* undefined_memory() {
    return wants(FindingKind::undefined) ? &undefined_memory_ : nullptr;
  }

  /// That of the first kernel that failed. From then on the device does no work.
  Error failure() const { return failure_; }
  /// Between the device's commands. `kind` is that of the note in the journal.
  void fail(Error error, const char* kind, const std::string& message);
  /// Once the device is idle.
  void clear_failure();
  /// Likewise, at exit.
  void finish_debugging();

 private:
  void report_stop(const Action& launch, const runtime::LaunchResult& result);
  void report_error(const std::string& kernel, const std::exception_ptr& error);
  void report_findings(const Action& launch, std::vector<Finding> findings);
  std::vector<std::string> report_debugging(bool is_last);

  const Settings& settings_;
  Journal& journal_;
  runtime::Device& device_;
  const Memory& memory_;
  CheckOptions checks_;
  check::UndefinedMemory undefined_memory_;
  std::optional<runtime::TimingOptions> timing_;
  std::optional<debug::Debugger> debugger_;
  std::optional<runtime::Capturer> capturer_;
  std::atomic<Error> failure_ = Error::success;

  // These are for the thread on which a launch ends.
  using FindingKey = std::tuple<std::string, std::string, u64>;  // the kernel, the rule and the PC
  std::unordered_map<u64, u64> journal_keys_;                    // by program
  std::set<FindingKey> reported_;
  std::vector<Finding> suspicions_;
  int debugged_process_ = 0;
};

}  // namespace gfxsim::hip
