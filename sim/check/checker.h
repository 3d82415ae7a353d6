// Watches a launch for the faults that hardware hides.
#pragma once

#include <functional>
#include <set>

#include "sim/check/suppression.h"
#include "sim/engine/observer.h"

namespace gfxsim {

namespace check {
class Touches;
class UndefinedMemory;
}  // namespace check

struct CheckOptions {
  /// Empty for all.
  std::set<FindingKind> kinds;
  std::vector<Suppression> suppressions;
  /// The addresses of the allocations that nothing is expected of. Any other is an output.
  std::set<u64> workspaces;
  /// Whether some allocation has bytes outside the tensors that it is known to hold.
  bool has_partial_views = false;

  bool wants(FindingKind kind) const { return kinds.empty() || kinds.contains(kind); }
};

/// Watches one launch. The options must outlive it.
class Checker final : public Observer {
 public:
  explicit Checker(const CheckOptions& options, check::UndefinedMemory* undefined_memory = nullptr,
                   check::Touches* touches = nullptr);
  ~Checker() override;

  void begin(const Dispatch& dispatch) override;
  std::unique_ptr<WorkgroupObserver> observe(const Dim3& workgroup) override;
  void end() override;
  bool needs_one_thread() const override;

  /// After the end. They are yet to be judged.
  std::vector<Finding> findings;

 private:
  class LaunchChecks;

  const CheckOptions& options_;
  check::UndefinedMemory* undefined_memory_;
  check::Touches* touches_;
  std::unique_ptr<LaunchChecks> launch_;
};

/// Findings that share any of these are one: they are at one instruction, or say the same of one source line,
/// as its copies in an unrolled loop do.
std::vector<std::string> identities_of(const Finding& finding);

/// Keeps the findings that are wanted, with repeats as one and errors first, and marks those that are
/// suppressed. If the run `went_wrong`, by a fault or a wrong result, a suspicion becomes an error; otherwise
/// a note.
std::vector<Finding> judge(std::vector<Finding> findings, const CheckOptions& options, bool went_wrong);

}  // namespace gfxsim
