#include "sim/runtime/device.h"

#include <condition_variable>
#include <list>
#include <thread>

#include "sim/runtime/running_launch.h"
#include "sim/runtime/workers.h"

namespace gfxsim::runtime {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using Lock = std::unique_lock<std::mutex>;
using State = Execution::State;

constexpr u64 kMostPending = 1 << 14;
constexpr u64 kNever = ~u64{0};

struct Pending {
  Command command;
  std::vector<Event> after;
  std::shared_ptr<Completion> completion = std::make_shared<Completion>();
  u64 ticket = 0;  // the lowest goes first
  u64 stuck_in_epoch = kNever;
  bool hangs = false;
  std::optional<RunningLaunch> running;
  std::jthread host_thread;
  bool is_in_host_call = false;
  bool was_given_time = false;  // for its host call
  bool has_begun = false;
};

}  // namespace

struct Queue {
  u32 gpu = 0;
  std::list<Pending> commands;
};

/// Whichever thread waits processes the commands, so that a launch and a wait need no second thread. The
/// background thread does it for a host that does not wait.
class Device::Processor {
 public:
  Processor(DeviceMemory& memory, DeviceOptions options) : memory_(memory), options_(std::move(options)) {}
  Processor(const Processor&) = delete;
  Processor& operator=(const Processor&) = delete;

  ~Processor() {
    discards = true;
    wait_until([&] { return pending_ == 0; });
    if (const Lock lock(mutex_); background_.joinable()) background_.request_stop();
    submitted_.notify_one();
  }

  Event submit(const std::shared_ptr<Queue>& queue, Command command, std::span<const Event> after,
               std::shared_ptr<Follower> follower) {
    const Lock lock(mutex_);
    if (queue->commands.empty()) busy_queues_.push_back(queue);
    Pending& pending = queue->commands.emplace_back();
    pending.command = std::move(command);
    pending.after.assign(after.begin(), after.end());
    pending.completion->follower = std::move(follower);
    pending.ticket = next_ticket_++;
    ++pending_;
    if (options_.is_asynchronous && !background_.joinable())
      background_ = std::jthread([this](const std::stop_token& stop) { process_in_background(stop); });
    if (std::exchange(is_asleep_, false)) submitted_.notify_one();
    if (!waiters_.empty()) changed_.notify_all();
    return pending.completion;
  }

  void wait_until(const std::function<bool()>& is_over) {
    Lock lock(mutex_);
    if (is_over()) return;
    const auto place = waiters_.insert(waiters_.end(), &is_over);
    ++epoch_;
    while (!is_over()) {
      if (is_processing_ || is_forking_) {
        changed_.wait(lock);
      } else if (!process_one(lock, 1)) {
        idle(lock);
      }
    }
    waiters_.erase(place);
    if (!waiters_.empty()) changed_.notify_all();
  }

  void run_ahead(const Event& event) {
    static const std::function<bool()> never_blocked = [] { return true; };
    Lock lock(mutex_);
    const auto place = waiters_.insert(waiters_.end(), &never_blocked);
    ++epoch_;
    // The queues take turns, so when each has had two and no command has ended, they all poll.
    for (const u64 first = turns_;
         !event->is_done && turns_ - std::max(first, last_ending_turn_) <= 2 * busy_queues_.size();) {
      if (is_processing_ || is_forking_) {
        changed_.wait(lock);
      } else if (!process_one(lock, 1) && !give_host_call_time(lock)) {
        break;
      }
    }
    waiters_.erase(place);
    if (!waiters_.empty()) changed_.notify_all();
  }

  void wait_for_room() {
    if (pending_ > kMostPending) wait_until([&] { return pending_ <= kMostPending / 2; });
  }

  void before_fork() {
    Lock lock(mutex_);
    is_forking_ = true;
    changed_.wait(lock, [&] { return !is_processing_; });
    lock.release();
  }

  void after_fork(bool is_child) {
    const Lock lock(mutex_, std::adopt_lock);
    is_forking_ = false;
    if (!is_child) return changed_.notify_all();
    // Only this thread is left. What the others used cannot be destroyed, so it is made anew in its place.
    for (const auto& queue : busy_queues_) {
      for (const Pending& pending : queue->commands) pending.completion->is_done = true;
      std::construct_at(&queue->commands);
    }
    std::construct_at(&changed_);
    std::construct_at(&submitted_);
    std::construct_at(&background_);
    if (workers_) workers_->forget_threads();
    busy_queues_.clear();
    waiters_.clear();
    pending_ = 0;
    note_progress();
  }

  std::atomic<bool> discards = false;
  std::atomic<bool> was_queried = false;

 private:
  void process_in_background(const std::stop_token& stop) {
    // It naps between commands, since waking it would cost each launch more than the launch itself.
    constexpr u32 kMostNaps = 100;
    Lock lock(mutex_);
    for (u32 naps = 0; !stop.stop_requested();) {
      if (pending_ != 0 && !is_processing_ && !is_forking_ && waiters_.empty()) {
        naps = 0;
        if (!process_one(lock, 0)) idle(lock);
      } else if (++naps < kMostNaps || pending_ != 0) {
        submitted_.wait_for(lock, naps < kMostNaps ? 200us : 5ms);
      } else {
        is_asleep_ = true;
        submitted_.wait(lock);
        naps = 0;
      }
    }
  }

  /// A host function may be waiting for this very thread, so each that takes too long halves the time
  /// allowed.
  bool give_host_call_time(Lock& lock) {
    const auto running = std::ranges::find_if(busy_queues_, [](const auto& queue) {
      return queue->commands.front().is_in_host_call && !queue->commands.front().was_given_time;
    });
    if (running == busy_queues_.end()) return false;
    (*running)->commands.front().was_given_time = true;
    if (!changed_.wait_for(lock, host_call_time_,
                           [this, before = host_calls_ended_] { return host_calls_ended_ != before; }))
      host_call_time_ /= 2;
    return true;
  }

  bool is_ready(const Pending& head) const {
    const auto is_done = [](const Event& event) { return !event || event->is_done; };
    return head.stuck_in_epoch != epoch_ && !head.is_in_host_call && std::ranges::all_of(head.after, is_done);
  }

  /// Returns false if no command is ready. `own_waiters` is 1 if this thread is among the waiters.
  bool process_one(Lock& lock, std::size_t own_waiters) {
    std::shared_ptr<Queue> queue;
    for (const auto& each : busy_queues_) {
      const Pending& head = each->commands.front();
      if ((!queue || head.ticket < queue->commands.front().ticket) && is_ready(head)) queue = each;
    }
    if (!queue) return false;
    Pending& head = queue->commands.front();
    const u64 epoch = epoch_;
    is_processing_ = true;
    lock.unlock();
    Follower* follower = head.completion->follower.get();
    if (follower != nullptr && !std::exchange(head.has_begun, true)) follower->before(head.command);
    const State state = process(head, queue->gpu);
    if (follower != nullptr && state == State::ended) follower->after(head.command);
    // What a command owns may take locks of its own as it goes.
    if (state == State::ended) head.command = Marker{};
    lock.lock();
    is_processing_ = false;
    head.ticket = next_ticket_++;
    head.stuck_in_epoch = state == State::stuck ? epoch : kNever;
    if (state != State::stuck) note_progress();
    ++turns_;
    if (state == State::ended) complete(queue);
    if (waiters_.size() > own_waiters || is_forking_) changed_.notify_all();
    return true;
  }

  void complete(const std::shared_ptr<Queue>& queue) {
    Completion& completion = *queue->commands.front().completion;
    completion.time = Clock::now();
    completion.predicted_us = predicted_us_[queue->gpu];
    completion.is_done = true;
    queue->commands.pop_front();
    --pending_;
    last_ending_turn_ = turns_;
    if (queue->commands.empty()) std::erase(busy_queues_, queue);
  }

  void note_progress() {
    ++epoch_;
    stuck_since_.reset();
    was_alone_ = false;
    was_queried = false;
  }

  State process(Pending& head, u32 gpu) {
    if (const auto* marker = std::get_if<Marker>(&head.command); marker != nullptr && marker->action)
      marker->action();
    if (auto* call = std::get_if<HostCall>(&head.command)) return call_host(head, *call);
    if (discards) {
      head.running.reset();
      return State::ended;
    }
    if (auto* launch = std::get_if<Launch>(&head.command)) return resume(head, *launch, gpu);
    if (const auto* copy = std::get_if<Copy>(&head.command)) transfer(*copy);
    if (const auto* fill = std::get_if<Fill>(&head.command)) transfer(*fill);
    if (const auto* wait = std::get_if<WaitUntil>(&head.command); wait != nullptr && !wait->condition()) {
      if (!head.hangs) return State::stuck;
      wait->on_hang();
    }
    return State::ended;
  }

  State call_host(Pending& head, HostCall& call) {
    if (head.host_thread.joinable()) {
      head.host_thread.join();
      return State::ended;
    }
    const Lock lock(mutex_);
    head.is_in_host_call = true;
    head.host_thread = std::jthread([this, &head, &call] {
      call.function();
      const Lock returned(mutex_);
      head.is_in_host_call = false;
      ++host_calls_ended_;
      changed_.notify_all();
    });
    return State::paused;
  }

  State resume(Pending& head, Launch& launch, u32 gpu) {
    if (!head.running)
      head.running.emplace(launch, memory_, options_.remembers_predictions ? &predictions_ : nullptr);
    State state = State::ended;
    const auto work = [&] {
      state = head.running->resume();
      if (state != State::stuck || !std::exchange(head.hangs, false)) return;
      head.running->fail_as_hang();
      state = State::ended;
    };
    {
      const DefaultFloatingPoint floating_point;
      if (!workers_ && (options_.threads != 0 || options_.is_asynchronous))
        workers_.emplace(options_.threads);
      workers_ ? workers_->execute(work) : work();
    }
    head.hangs = false;
    if (state != State::ended) return state;
    LaunchResult result = head.running->take_result();
    head.running.reset();
    if (result.prediction) predicted_us_[gpu] += result.prediction->estimate.us;
    if (launch.on_end) launch.on_end(std::move(result));
    return state;
  }

  /// No command is ready, so only the host can make one so. Those that are stuck are tried again soon.
  void idle(Lock& lock) {
    const Clock::time_point now = Clock::now();
    if (!stuck_since_) stuck_since_ = now;
    const Clock::duration stuck_for = now - *stuck_since_;
    Pending* first_stuck = nullptr;
    for (const auto& queue : busy_queues_) {
      Pending& head = queue->commands.front();
      if (head.stuck_in_epoch != kNever && (first_stuck == nullptr || head.ticket < first_stuck->ticket))
        first_stuck = &head;
    }
    if (first_stuck != nullptr && is_hang(stuck_for)) {
      first_stuck->hangs = true;
    } else {
      changed_.wait_for(lock, std::clamp<Clock::duration>(stuck_for / 8, 20us, 2ms));
    }
    ++epoch_;
  }

  bool is_hang(Clock::duration stuck_for) {
    if (!options_.is_asynchronous) return true;
    const auto blocked =
        static_cast<u64>(std::ranges::count_if(waiters_, [](const auto* is_over) { return !(*is_over)(); }));
    if (stuck_for > options_.hang_timeout * (blocked != 0 || was_queried ? 1 : 30)) return true;
    // A thread may have changed memory and ended just now, so it takes a further try with nobody else about.
    const bool is_alone = blocked != 0 && stuck_for > 1ms && Workers::other_threads() == blocked + 1;
    return std::exchange(was_alone_, is_alone) && is_alone;
  }

  DeviceMemory& memory_;
  DeviceOptions options_;
  // These three are for the thread that is processing.
  std::optional<Workers> workers_;
  Predictions predictions_;
  std::map<u32, f64> predicted_us_;  // by GPU

  std::mutex mutex_;  // for all below
  std::condition_variable changed_;
  std::condition_variable submitted_;  // wakes the background thread
  std::vector<std::shared_ptr<Queue>> busy_queues_;
  std::list<const std::function<bool()>*> waiters_;
  std::atomic<u64> pending_ = 0;
  u64 next_ticket_ = 0;
  u64 epoch_ = 0;  // counts what may have changed memory
  u64 turns_ = 0;
  u64 last_ending_turn_ = 0;
  u64 host_calls_ended_ = 0;
  Clock::duration host_call_time_ = 400ms;
  std::optional<Clock::time_point> stuck_since_;
  bool was_alone_ = false;
  bool is_processing_ = false;
  bool is_forking_ = false;
  bool is_asleep_ = false;
  std::jthread background_;
};

Device::Device(DeviceOptions options)
    : memory_(options.placement), processor_(std::make_unique<Processor>(memory_, std::move(options))) {}

Device::~Device() = default;

std::shared_ptr<Queue> Device::make_queue(u32 gpu) { return std::make_shared<Queue>(gpu); }

Event Device::submit(const std::shared_ptr<Queue>& queue, Command command, std::span<const Event> after,
                     std::shared_ptr<Follower> follower) {
  return processor_->submit(queue, std::move(command), after, std::move(follower));
}

void Device::run_ahead(const Event& event) {
  if (event && !event->is_done) processor_->run_ahead(event);
}

void Device::wait(const Event& event) {
  if (event && !event->is_done) processor_->wait_until([&] { return event->is_done.load(); });
}

bool Device::query(const Event& event) {
  if (!event || event->is_done) return true;
  processor_->was_queried = true;
  return false;
}

void Device::wait_for_room() { processor_->wait_for_room(); }

void Device::discard_work(bool is_on) { processor_->discards = is_on; }

void Device::before_fork() { processor_->before_fork(); }

void Device::after_fork(bool is_child) { processor_->after_fork(is_child); }

LaunchResult Device::run(Launch launch) {
  LaunchResult result;
  launch.on_end = [&](LaunchResult ended) { result = std::move(ended); };
  wait(submit(make_queue(), std::move(launch)));
  if (result.error) std::rethrow_exception(result.error);
  return result;
}

}  // namespace gfxsim::runtime
