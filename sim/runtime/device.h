// A simulated device: its memory, and the queues whose commands it processes. It is the only way to launch.
//
// One command is processed at a time, on all the device's threads: the oldest that is ready. A kernel that
// waits for memory to change steps aside for the others. So a program's commands run in the order of their
// submission, unless one of them waits for a later one.
#pragma once

#include <chrono>
#include <span>

#include "sim/runtime/command.h"

namespace gfxsim::runtime {

/// Its commands run in order.
struct Queue;

/// Sees one command begin and end, also if it is discarded. It is called between the device's commands, and
/// must not wait for the device.
class Follower {
 public:
  virtual ~Follower() = default;
  virtual void before(Command& command) = 0;
  virtual void after(const Command& command) = 0;
};

/// The end of a command.
struct Completion {
  std::shared_ptr<Follower> follower;
  std::atomic<bool> is_done = false;
  // These are set before it is done.
  std::chrono::steady_clock::time_point time;
  f64 predicted_us = 0;  // the sum of the predictions on its queue's GPU
};
/// Null stands for what has always been done.
using Event = std::shared_ptr<const Completion>;

struct DeviceOptions {
  /// 0 for those of the caller's TBB arena, or if it is asynchronous, one for each core.
  int threads = 0;
  /// Commands run with nobody waiting for them, and the host may be what a kernel waits for. Otherwise they
  /// run only within `wait`.
  bool is_asynchronous = false;
  /// For how long the device may be stuck while a thread waits for it, if another thread could still free it.
  /// With nobody waiting, it is 30 times as long.
  std::chrono::milliseconds hang_timeout{10'000};
  /// Launches that are alike share a prediction.
  bool remembers_predictions = false;
  DeviceMemory::Placement placement;
};

/// For any number of threads. Several GPUs are one of these, since they share their addresses and can wait
/// for each other.
class Device {
 public:
  explicit Device(DeviceOptions options = {});
  ~Device();

  DeviceMemory& memory() { return memory_; }
  std::shared_ptr<Queue> make_queue(u32 gpu = 0);

  /// Never waits. The command runs after those before it in the queue, and after the events.
  Event submit(const std::shared_ptr<Queue>& queue, Command command, std::span<const Event> after = {},
               std::shared_ptr<Follower> follower = nullptr);
  /// Ends at the latest when a hang is found, which ends the launch that hangs.
  void wait(const Event& event);
  /// Like `wait`, but it also returns when all that is left waits for the host. So how far the device has
  /// come is then the same on every run.
  void run_ahead(const Event& event);
  /// For a host that asks in place of waiting.
  bool query(const Event& event);
  /// Waits while more commands are pending than a real queue holds.
  void wait_for_room();
  /// While it is on, launches, copies, fills and waits end at once and do nothing, as after a fault on a GPU.
  void discard_work(bool is_on);

  /// Waits for the command in hand, and holds the device still until `after_fork`.
  void before_fork();
  /// What is pending is the parent's work, so in the child it counts as done.
  void after_fork(bool is_child);

  /// Submits the launch to a queue of its own, and waits. Throws the result's `error`.
  LaunchResult run(Launch launch);

 private:
  class Processor;

  DeviceMemory memory_;
  std::unique_ptr<Processor> processor_;
};

}  // namespace gfxsim::runtime
