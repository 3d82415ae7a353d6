#include "sim/engine/scheduler.h"

#include <fmt/format.h>
#include <tbb/task_arena.h>
#include <tbb/task_group.h>

#include <algorithm>
#include <list>
#include <set>

#include "sim/support/host_limits.h"

namespace gfxsim {
namespace {

/// The clusters still to be admitted, in order. Without clusters, each workgroup is one.
class Backlog {
 public:
  Backlog(const Dispatch& dispatch, const std::optional<std::vector<u64>>& chosen)
      : clusters_(volume(dispatch.grid()) / dispatch.cluster_size()), partial_(chosen.has_value()) {
    if (!chosen) return;
    for (const u64 number : *chosen) waiting_.insert(number / dispatch.cluster_size());
    ever_chosen_ = waiting_;
  }

  u64 total() const { return partial_ ? ever_chosen_.size() : clusters_; }
  bool empty() const { return partial_ ? waiting_.empty() : next_ == clusters_; }
  u64 size() const { return partial_ ? waiting_.size() : clusters_ - next_; }
  u64 take() { return partial_ ? waiting_.extract(waiting_.begin()).value() : next_++; }

  /// Adds the nearest clusters on either side of `waiter` that were not chosen.
  void widen_around(u64 waiter) {
    if (!partial_) return;
    for (const u64 direction : {u64{1}, ~u64{0}}) {
      u64 cluster = waiter;
      while (ever_chosen_.contains(cluster)) cluster += direction;
      if (cluster < clusters_) waiting_.insert(*ever_chosen_.insert(cluster).first);
    }
  }

 private:
  u64 clusters_;
  bool partial_;
  u64 next_ = 0;
  std::set<u64> waiting_;
  std::set<u64> ever_chosen_;
};

}  // namespace

class Execution::Scheduler {
 public:
  Scheduler(const Dispatch& dispatch, ExecutionOptions options)
      : dispatch_(dispatch), options_(std::move(options)), backlog_(dispatch, options_.workgroups) {
    if (volume(dispatch.grid()) == 0) options_.each.observer = nullptr;
    if (options_.each.observer != nullptr) options_.each.observer->begin(dispatch);
  }

  State resume() {
    const u64 first_epoch = ++epoch_;
    waiting_turns_ = 0;
    workers_ = 1;
    if (backlog_.total() * dispatch_.cluster_size() > 1) {
      const std::scoped_lock lock(mutex_);
      add_workers();
    }
    work();
    if (tasks_) tasks_->wait();
    tasks_.reset();
    // After a failure, the earlier workgroups may be waiting for the one that failed.
    const bool is_stuck = epoch_ == first_epoch;
    if (failure_ ? !is_stuck && !queue_.empty() : !queue_.empty() || !backlog_.empty())
      return is_stuck ? State::stuck : State::paused;
    end();
    return State::ended;
  }

  void fail_as_hang() {
    const Resident& first = *std::ranges::min_element(queue_, {}, &Resident::number);
    const std::string rest =
        backlog_.empty() ? ""
                         : fmt::format("; the device holds only {} at once, so the others cannot start",
                                       dispatch_.capacity());
    const std::string message = fmt::format(
        "hang: {} at a barrier or on memory that nothing will change{}",
        queue_.size() == 1 ? "1 workgroup waits" : fmt::format("{} workgroups wait", queue_.size()), rest);
    fail(first.number,
         std::make_exception_ptr(KernelStop(KernelStop::Kind::hang, message, first.workgroup->position())));
    end();
  }

  ExecutionStats stats() const { return {instructions_, finished_}; }
  std::exception_ptr failure() const { return failure_; }

 private:
  static constexpr u64 kNone = ~u64{0};
  /// It pauses once each resident workgroup has ended so many turns by waiting, with none finishing.
  static constexpr u64 kTurnsUntilPause = 64;

  struct Resident {
    u64 number;
    std::shared_ptr<Cluster> cluster;
    std::unique_ptr<Workgroup> workgroup;
    bool started = false;
    u64 stuck_in_epoch = kNone;
  };

  void end() {
    queue_.clear();
    spare_.clear();
    if (options_.each.observer != nullptr) options_.each.observer->end();
  }

  void add_workers() {
    const bool alone = options_.each.observer != nullptr && options_.each.observer->needs_one_thread();
    for (; workers_ < (alone ? 1 : tbb::this_task_arena::max_concurrency()); ++workers_) {
      if (!tasks_) tasks_.emplace();
      tasks_->run([this] { work(); });
    }
  }

  /// Takes turns until there is nothing to take. It never waits: whoever makes work also makes workers.
  void work() {
    std::unique_lock lock(mutex_);
    while (std::optional<Resident> resident = take()) {
      const u64 epoch = epoch_;
      const u64 followers = backlog_.size() * dispatch_.cluster_size();
      const auto ticket = turns_.insert(next_ticket_++).first;
      if (!resident->workgroup && !spare_.empty()) {
        resident->workgroup = std::move(spare_.back());
        spare_.pop_back();
      }
      lock.unlock();
      auto turn = Workgroup::Turn::cancelled;
      std::exception_ptr failure;
      u64 charged_before = 0;
      try {
        start_if_new(*resident, followers);
        charged_before = resident->workgroup->charged_instructions;
        turn = resident->workgroup->take_turn(
            [this](Workgroup& workgroup, u64 count) { return count_instructions(workgroup, count); });
      } catch (...) {
        failure = std::current_exception();
      }
      lock.lock();
      // Waiting is no sign of an endless loop if it changes nothing, or is for a workgroup that is still in
      // an earlier turn on another thread.
      if (!failure && (turn == Workgroup::Turn::stuck || ticket != turns_.begin()))
        resident->workgroup->charged_instructions = charged_before;
      turns_.erase(ticket);
      if (failure) fail(resident->number, failure);
      end_turn(std::move(*resident), turn, epoch);
    }
    --workers_;
  }

  void start_if_new(Resident& resident, u64 followers) {
    if (resident.started) return;
    if (!resident.workgroup) {
      scratch_bytes_ +=
          u64{dispatch_.scratch_bytes()} * dispatch_.shape().lanes * dispatch_.waves_per_workgroup();
      if (scratch_bytes_ > memory_limit())
        throw InputError("the resident workgroups need more scratch memory than " + describe_memory_limit());
      resident.workgroup = std::make_unique<Workgroup>(dispatch_, options_.each);
    }
    resident.workgroup->start(resident.number, resident.cluster, dispatch_.global_wave_sync(), followers);
    resident.started = true;
  }

  bool count_instructions(const Workgroup& workgroup, u64 count) {
    // Any order here would hide races between workgroups from ThreadSanitizer.
    if (instructions_.fetch_add(count, std::memory_order_relaxed) + count > options_.max_instructions)
      workgroup.pass_limit("the kernel", options_.max_instructions);
    return workgroup.number() < first_failed_;
  }

  /// Waiting workgroups and new ones alternate, so that neither can starve the other.
  std::optional<Resident> take() {
    if (waiting_turns_ > kTurnsUntilPause * (queue_.size() + turns_.size())) return std::nullopt;
    const auto find_ready = [&] {
      return std::ranges::find_if(queue_, [&](const Resident& each) {
        return each.stuck_in_epoch != epoch_ && each.number < first_failed_;
      });
    };
    auto ready = find_ready();
    admits_next_ = !admits_next_;
    if (ready == queue_.end() && turns_.empty() && !queue_.empty() && backlog_.empty())
      backlog_.widen_around(queue_.front().number / dispatch_.cluster_size());
    if ((ready == queue_.end() || admits_next_) && admit()) ready = find_ready();
    if (ready == queue_.end()) return std::nullopt;
    Resident taken = std::move(*ready);
    queue_.erase(ready);
    return taken;
  }

  bool admit() {
    const u64 size = dispatch_.cluster_size();
    if (backlog_.empty() || failure_ || queue_.size() + turns_.size() + size > dispatch_.capacity())
      return false;
    const u64 first = backlog_.take() * size;
    std::shared_ptr<Cluster> cluster;
    if (dispatch_.cluster()) {
      cluster = std::make_shared<Cluster>();
      cluster->barrier.members = low_word(size);
    }
    for (u64 member = size; member-- != 0;) queue_.push_front({first + member, cluster});
    return true;
  }

  void end_turn(Resident resident, Workgroup::Turn turn, u64 epoch) {
    using Turn = Workgroup::Turn;
    if (turn == Turn::cancelled) return;
    if (turn != Turn::stuck) ++epoch_;
    if (turn == Turn::finished) {
      spare_.push_back(std::move(resident.workgroup));
      ++finished_;
      waiting_turns_ = 0;
      if (options_.on_progress) options_.on_progress(finished_, backlog_.total() * dispatch_.cluster_size());
    } else {
      waiting_turns_ += turn == Turn::stuck ? 0 : 1;
      resident.stuck_in_epoch = turn == Turn::stuck ? epoch : kNone;
      queue_.push_back(std::move(resident));
    }
    if (turn != Turn::stuck && queue_.size() > 1) add_workers();
  }

  /// Earlier workgroups go on, so that the failure reported is the same on any number of threads.
  void fail(u64 number, std::exception_ptr failure) {
    if (number >= first_failed_) return;
    first_failed_ = number;
    failure_ = std::move(failure);
  }

  const Dispatch& dispatch_;
  ExecutionOptions options_;
  std::optional<tbb::task_group> tasks_;  // only once a second thread is wanted
  std::atomic<u64> instructions_ = 0;
  std::atomic<u64> scratch_bytes_ = 0;
  std::atomic<u64> first_failed_ = kNone;

  std::mutex mutex_;  // for all below
  Backlog backlog_;
  std::list<Resident> queue_;  // resident, and not running
  std::vector<std::unique_ptr<Workgroup>> spare_;
  std::set<u64> turns_;  // the tickets of those that are running
  u64 next_ticket_ = 0;
  u64 epoch_ = 0;  // counts the turns that may have changed memory
  u64 finished_ = 0;
  u64 waiting_turns_ = 0;  // since a workgroup last finished
  int workers_ = 0;
  bool admits_next_ = false;
  std::exception_ptr failure_;
};

Execution::Execution(const Dispatch& dispatch, ExecutionOptions options)
    : scheduler_(std::make_unique<Scheduler>(dispatch, std::move(options))) {}
Execution::~Execution() = default;
Execution::State Execution::resume() { return scheduler_->resume(); }
void Execution::fail_as_hang() { scheduler_->fail_as_hang(); }
ExecutionStats Execution::stats() const { return scheduler_->stats(); }
std::exception_ptr Execution::failure() const { return scheduler_->failure(); }

ExecutionStats execute(const Dispatch& dispatch, ExecutionOptions options) {
  Execution execution(dispatch, std::move(options));
  Execution::State state = Execution::State::paused;
  while (state == Execution::State::paused) state = execution.resume();
  if (state == Execution::State::stuck) execution.fail_as_hang();
  if (execution.failure()) std::rethrow_exception(execution.failure());
  return execution.stats();
}

}  // namespace gfxsim
