// Watches launches for the faults that hardware hides.
#pragma once

#include <functional>
#include <set>

#include "sim/check/suppression.h"
#include "sim/engine/observer.h"

namespace gfxsim {

enum class BufferRole : u8 {
  output,
  workspace,  // an undefined value may be stored there, if nobody uses it
  unchecked,  // the simulator's own
};

struct CheckOptions {
  /// Empty for all.
  std::set<FindingKind> kinds;
  std::vector<Suppression> suppressions;
  /// Without it, every allocation is an output.
  std::function<BufferRole(const isa::Region&)> role_of;

  bool wants(FindingKind kind) const { return kinds.empty() || kinds.contains(kind); }
};

/// One checker serves any number of launches, one after the other.
class Checker final : public Observer {
 public:
  explicit Checker(CheckOptions options = {});
  ~Checker() override;

  void begin(const Dispatch& dispatch) override;
  std::unique_ptr<WorkgroupObserver> observe(const Dim3& workgroup) override;
  void end() override;
  bool needs_one_thread() const override;

  /// Takes a finding that was made elsewhere, if its kind is wanted.
  void add(Finding finding);
  /// Those of the launches so far: errors first. If the run `went_wrong`, by a fault or a wrong result, a
  /// suspicion is an error; otherwise it is a note.
  std::vector<Finding> findings(bool went_wrong = false) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace gfxsim
