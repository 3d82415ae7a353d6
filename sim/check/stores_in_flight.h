// One wave's stores to global memory that it has not waited for. Times are those of whoever counts its
// accesses.
#pragma once

#include "sim/check/clocks.h"
#include "sim/check/fifo.h"

namespace gfxsim::check {

class StoresInFlight {
 public:
  /// For the instruction that has just been issued.
  void add(const Progress& progress, const Op& op, u32 time) {
    if (op.queues.empty()) return;
    drop_completed(progress);
    stores_.push_back({time, op.queues.front(), progress.issued(op.queues.front())});
  }

  /// The time up to which all are complete, or `otherwise` if none is in flight.
  u32 complete_until(const Progress& progress, u32 otherwise) {
    drop_completed(progress);
    return stores_.empty() ? otherwise : stores_.front().time - 1;
  }

 private:
  struct Store {
    u32 time;
    u32 queue;
    u32 number;
  };

  void drop_completed(const Progress& progress) {
    while (!stores_.empty() && progress.retired(stores_.front().queue) >= stores_.front().number)
      stores_.pop_front();
  }

  Fifo<Store> stores_;
};

}  // namespace gfxsim::check
