// The host threads that run a device's workgroups.
#pragma once

#include <tbb/global_control.h>
#include <tbb/task_arena.h>
#include <tbb/task_scheduler_observer.h>

#include <atomic>
#include <filesystem>

#include "sim/engine/floating_point.h"
#include "sim/support/host_limits.h"

namespace gfxsim::runtime {

class Workers final : private tbb::task_arena, private tbb::task_scheduler_observer {
 public:
  /// 0 is one for each core.
  explicit Workers(int threads)
      : task_arena(usable_threads(threads > 0 ? threads : tbb::this_task_arena::max_concurrency())),
        task_scheduler_observer(static_cast<task_arena&>(*this)),
        parallelism_(tbb::global_control::max_allowed_parallelism,
                     std::max(max_concurrency(), tbb::this_task_arena::max_concurrency())) {
    // An arena's threads get the floating-point settings of whoever starts it.
    const DefaultFloatingPoint floating_point;
    observe();
  }
  ~Workers() override { observe(false); }

  template <class Work>
  void execute(const Work& work) {
    has_threads_ ? task_arena::execute(work) : alone_.execute(work);
  }

  /// In a forked child, where TBB still counts on its parent's threads.
  void forget_threads() {
    has_threads_ = false;
    known_ = 0;
  }

  /// The threads of this process, less those known to be TBB's.
  static u64 other_threads() {
    std::error_code ignored;
    const std::filesystem::directory_iterator threads("/proc/self/task", ignored);
    return std::distance(begin(threads), end(threads)) - known_;
  }

 private:
  void on_scheduler_entry(bool is_worker) override {
    thread_local bool is_known = false;
    if (is_worker && !std::exchange(is_known, true)) ++known_;
  }

  static inline std::atomic<u64> known_ = 0;
  tbb::global_control parallelism_;
  tbb::task_arena alone_{1};
  bool has_threads_ = true;
};

}  // namespace gfxsim::runtime
