// Streams and events. Every command reaches the device here, and every wait for it is made here.
#pragma once

#include "sim/hip/runtime/handles.h"
#include "sim/runtime/device.h"

namespace gfxsim::hip {

struct Capture;
class Launcher;
class ProgramChecks;

/// The ends of some commands.
using Ends = std::vector<runtime::Event>;

struct Stream : std::enable_shared_from_this<Stream> {
  /// The null stream waits for the blocking streams of its GPU, and they wait for it.
  enum class Kind : u8 { blocking, non_blocking, null };

  u32 gpu = 0;
  Kind kind = Kind::blocking;
  int priority = 0;
  std::string name;          // in findings
  bool is_of_graph = false;  // the graph's own stream waits for it
  std::shared_ptr<runtime::Queue> queue;
  runtime::Event last;
  std::shared_ptr<Capture> capture;
  std::vector<Handle> last_nodes;  // on which the next that is captured depends
};

struct Event {
  Handle handle = nullptr;
  u32 gpu = 0;
  bool keeps_time = true;
  runtime::Event completion;  // once it is recorded
  // Of its last record, which in a capture stands for some nodes.
  std::weak_ptr<Stream> stream;
  std::weak_ptr<Capture> capture;
  std::vector<Handle> nodes;
};

/// Its functions need the lock of the calls, and throw `Failure`.
class Streams {
 public:
  /// The handle hipStreamPerThread. Below it are null and hipStreamLegacy.
  static constexpr u64 kPerThread = 2;

  /// `checks` may be null.
  Streams(runtime::Device& device, std::mutex& calls, u32 gpus, Launcher& launcher, ProgramChecks* checks);

  Handles<std::shared_ptr<Stream>> created{"stream", Error::destroyed};
  /// Whether any command has been enqueued since this was cleared.
  bool has_new_work = false;

  /// Without a name, it gets the next number.
  std::shared_ptr<Stream> make(u32 gpu, Stream::Kind kind, int priority = 0, std::string name = "");
  /// The default streams are those of the thread's GPU.
  Stream& at(Handle handle, Error otherwise = Error::destroyed);

  runtime::Event enqueue(Stream& stream, runtime::Command command, Ends after = {});

  /// What the stream's next command would wait for.
  Ends ends_of(const Stream& stream) const;
  /// Without a GPU, of all.
  Ends ends_on(std::optional<u32> gpu) const;
  /// Other threads' calls go on meanwhile, so it ends every reference into the runtime's tables.
  void wait(Ends ends);
  bool are_done(const Ends& ends);

 private:
  void add_implicit_waits(const Stream& stream, Ends& ends) const;
  std::shared_ptr<runtime::Follower> follow(const Stream& stream, runtime::Command& command, Ends& after);
  void sweep();
  void note_done(const Ends& ends);

  runtime::Device& device_;
  std::mutex& calls_;
  Launcher& launcher_;
  ProgramChecks* checks_;
  u64 streams_made_ = 0;
  u64 commands_ = 0;
  u64 launches_ = 0;
  std::size_t busy_after_sweep_ = 0;
  std::vector<std::shared_ptr<Stream>> null_streams_;                  // by GPU
  std::map<std::pair<u64, u32>, std::shared_ptr<Stream>> per_thread_;  // by thread and GPU
  std::set<std::shared_ptr<Stream>> busy_;  // all that have commands pending, and perhaps others
  f64 waited_us_ = 0;                       // of predicted time
};

}  // namespace gfxsim::hip
