#include "sim/engine/scheduler.h"

#include <fmt/format.h>
#include <tbb/task_arena.h>
#include <tbb/task_group.h>

#include <algorithm>
#include <list>
#include <set>

#include "sim/code/host_limits.h"
#include "sim/engine/workgroup.h"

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

class Scheduler {
 public:
  Scheduler(const Dispatch& dispatch, const ExecutionOptions& options)
      : dispatch_(dispatch), options_(options), backlog_(dispatch, options.workgroups) {}

  std::exception_ptr run(ExecutionStats& stats) {
    {
      const std::scoped_lock lock(mutex_);
      add_workers();
    }
    tasks_.wait();
    stats.wave_instructions += instructions_;
    stats.workgroups += finished_;
    return failure_;
  }

 private:
  static constexpr u64 kNone = ~u64{0};

  struct Resident {
    u64 number;
    std::shared_ptr<Cluster> cluster;
    std::unique_ptr<Workgroup> workgroup;
    bool started = false;
    u64 stuck_in_epoch = kNone;
  };

  void add_workers() {
    const bool alone = options_.observer != nullptr && options_.observer->needs_one_thread();
    for (; workers_ < (alone ? 1 : tbb::this_task_arena::max_concurrency()); ++workers_)
      tasks_.run([this] { work(); });
  }

  /// Takes turns until there is nothing to take. It never waits: whoever makes work also makes workers.
  void work() {
    std::unique_ptr<Reservation> workspace;
    std::unique_lock lock(mutex_);
    while (std::optional<Resident> resident = take()) {
      const u64 epoch = epoch_;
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
        if (!workspace) workspace = std::make_unique<Reservation>(isa::kMatrixWorkspaceBytes);
        start_if_new(*resident);
        charged_before = resident->workgroup->charged_instructions;
        turn = resident->workgroup->take_turn(workspace->data(), [this](Workgroup& workgroup, u64 count) {
          return count_instructions(workgroup, count);
        });
      } catch (...) {
        failure = std::current_exception();
      }
      lock.lock();
      // Waiting for a workgroup that is still in an earlier turn on another thread is no sign of a hang.
      if (!failure && ticket != turns_.begin()) resident->workgroup->charged_instructions = charged_before;
      turns_.erase(ticket);
      if (failure) fail(resident->number, failure);
      end_turn(std::move(*resident), turn, epoch);
    }
    --workers_;
  }

  void start_if_new(Resident& resident) {
    if (resident.started) return;
    if (!resident.workgroup) {
      scratch_bytes_ +=
          u64{dispatch_.scratch_bytes()} * dispatch_.shape().lanes * dispatch_.waves_per_workgroup();
      if (scratch_bytes_ > memory_limit())
        throw InputError("the resident workgroups need more scratch memory than " + describe_memory_limit());
      resident.workgroup = std::make_unique<Workgroup>(dispatch_);
    }
    resident.workgroup->start(resident.number, resident.cluster, options_.observer);
    resident.started = true;
  }

  bool count_instructions(Workgroup& workgroup, u64 count) {
    // Any order here would hide races between workgroups from ThreadSanitizer.
    const u64 total = instructions_.fetch_add(count, std::memory_order_relaxed) + count;
    workgroup.charged_instructions += count;
    const bool past_total = total > options_.max_instructions;
    if (past_total || workgroup.charged_instructions > options_.max_instructions_per_workgroup) {
      throw KernelStop(
          KernelStop::Kind::hang,
          fmt::format("hang: {} ran past the limit of {} instructions, as an endless loop would; "
                      "--max-instructions sets another",
                      past_total ? "the kernel" : "a workgroup",
                      past_total ? options_.max_instructions : options_.max_instructions_per_workgroup),
          workgroup.position());
    }
    return workgroup.number() < first_failed_;
  }

  /// Waiting workgroups and new ones alternate, so that neither can starve the other.
  std::optional<Resident> take() {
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
    if (ready == queue_.end()) {
      if (turns_.empty() && !queue_.empty() && !failure_) report_deadlock();
      return std::nullopt;
    }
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
      if (options_.on_progress) options_.on_progress(finished_, backlog_.total() * dispatch_.cluster_size());
    } else {
      resident.stuck_in_epoch = turn == Turn::stuck ? epoch : kNone;
      queue_.push_back(std::move(resident));
    }
    if (turn != Turn::stuck && queue_.size() > 1) add_workers();
  }

  void report_deadlock() {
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
  }

  /// Earlier workgroups go on, so that the failure reported is the same on any number of threads.
  void fail(u64 number, std::exception_ptr failure) {
    if (number >= first_failed_) return;
    first_failed_ = number;
    failure_ = std::move(failure);
  }

  const Dispatch& dispatch_;
  const ExecutionOptions& options_;
  tbb::task_group tasks_;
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
  int workers_ = 0;
  bool admits_next_ = false;
  std::exception_ptr failure_;
};

}  // namespace

void execute(const Dispatch& dispatch, const ExecutionOptions& options, ExecutionStats& stats) {
  if (volume(dispatch.grid()) == 0) return;
  if (options.observer != nullptr) options.observer->begin(dispatch);
  const std::exception_ptr failure = Scheduler(dispatch, options).run(stats);
  if (options.observer != nullptr) options.observer->end();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace gfxsim
