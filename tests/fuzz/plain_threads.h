// Stands in for the parts of TBB that gfxsim uses, in a build with ThreadSanitizer. That cannot see how an
// uninstrumented TBB hands over and joins tasks. Here a task is a thread, so it sees just the order that TBB
// promises, and nothing need be suppressed.
#pragma once

#include <deque>
#include <future>
#include <mutex>
#include <thread>
#include <utility>

// NOLINTBEGIN(readability-identifier-naming)
namespace tbb {

inline thread_local int arena_threads = static_cast<int>(std::thread::hardware_concurrency());

namespace this_task_arena {
inline int max_concurrency() { return arena_threads; }
auto isolate(const auto& work) { return work(); }
}  // namespace this_task_arena

struct global_control {
  enum parameter { max_allowed_parallelism };
  global_control(parameter /*which*/, std::size_t /*value*/) {}
};

class task_arena {
 public:
  explicit task_arena(int threads) : threads_(threads) {}

  int max_concurrency() const { return threads_; }
  auto execute(const auto& work) const {
    struct Restore {
      int threads;
      ~Restore() { arena_threads = threads; }
    } const restore{std::exchange(arena_threads, threads_)};
    return work();
  }

 private:
  int threads_;
};

/// No thread here outlives its task, so there is nothing to tell.
class task_scheduler_observer {
 public:
  explicit task_scheduler_observer(task_arena& /*arena*/) {}
  virtual ~task_scheduler_observer() = default;

  void observe(bool /*is_on*/ = true) {}
  virtual void on_scheduler_entry(bool /*is_worker*/) {}
};

class task_group {
 public:
  void run(auto work) {
    auto task =
        std::async(std::launch::async, [work, arena = task_arena(arena_threads)] { arena.execute(work); });
    const std::scoped_lock lock(mutex_);
    tasks_.push_back(std::move(task));
  }

  /// Also for the tasks that tasks add.
  void wait() {
    for (std::unique_lock lock(mutex_); !tasks_.empty(); lock.lock()) {
      std::future<void> task = std::move(tasks_.front());
      tasks_.pop_front();
      lock.unlock();
      task.get();
    }
  }

 private:
  std::mutex mutex_;
  std::deque<std::future<void>> tasks_;
};

template <class Index>
void parallel_for(Index first, Index last, Index step, const auto& body) {
  task_group tasks;
  for (int thread = 0; thread < arena_threads; ++thread) {
    tasks.run([&, thread] {
      for (Index index = first + thread * step; index < last; index += arena_threads * step) body(index);
    });
  }
  tasks.wait();
}

template <class Index>
void parallel_for(Index first, Index last, const auto& body) {
  parallel_for(first, last, Index{1}, body);
}

void parallel_for_each(const auto& items, const auto& body) {
  parallel_for(std::size_t{0}, items.size(), [&](std::size_t index) { body(items[index]); });
}

}  // namespace tbb
// NOLINTEND(readability-identifier-naming)
