#include "sim/hip/runtime/streams.h"

#include <fmt/format.h>
#include <llvm/ADT/ScopeExit.h>

#include <cmath>

#include "sim/hip/runtime/program_checks.h"
#include "sim/hip/runtime/thread.h"
#include "sim/support/text.h"

namespace gfxsim::hip {

/// With --time, the loader swaps this for the function of clock.c. It is weak so that calls go through the
/// loader.
extern "C" [[gnu::visibility("default"), gnu::weak]] void gfxsim_note_launch(u64 /*predicted_nanoseconds*/) {}

Streams::Streams(runtime::Device& device, std::mutex& calls, u32 gpus, Launcher& launcher,
                 ProgramChecks* checks)
    : device_(device), calls_(calls), launcher_(launcher), checks_(checks) {
  for (u32 gpu = 0; gpu < gpus; ++gpu)
    null_streams_.push_back(make(gpu, Stream::Kind::null, 0, "the null stream"));
}

std::shared_ptr<Stream> Streams::make(u32 gpu, Stream::Kind kind, int priority, std::string name) {
  auto stream = std::make_shared<Stream>();
  stream->name = name.empty() ? fmt::format("stream {}", ++streams_made_) : std::move(name);
  if (gpu != 0 && !mentions(stream->name, "device")) stream->name += fmt::format(" of device {}", gpu);
  stream->gpu = gpu;
  stream->kind = kind;
  stream->priority = priority;
  stream->queue = device_.make_queue(gpu);
  return stream;
}

Stream& Streams::at(Handle handle, Error otherwise) {
  if (address_of(handle) > kPerThread) return *created.at(handle, otherwise);
  const Thread& thread = this_thread();
  if (address_of(handle) != kPerThread && !thread.defaults_to_own_stream) return *null_streams_[thread.gpu];
  std::shared_ptr<Stream>& own = per_thread_[{thread.number, thread.gpu}];
  if (!own) own = make(thread.gpu, Stream::Kind::blocking, 0, "a thread's stream");
  return *own;
}

void Streams::add_implicit_waits(const Stream& stream, Ends& ends) const {
  if (stream.kind == Stream::Kind::blocking) ends.push_back(null_streams_[stream.gpu]->last);
  if (stream.kind != Stream::Kind::null) return;
  for (const auto& other : busy_) {
    if (other->gpu == stream.gpu && other->kind == Stream::Kind::blocking) ends.push_back(other->last);
  }
}

std::shared_ptr<runtime::Follower> Streams::follow(const Stream& stream, runtime::Command& command,
                                                   Ends& after) {
  auto* launch = std::get_if<runtime::Launch>(&command);
  if (launch == nullptr && checks_ == nullptr) return nullptr;
  auto action = std::make_shared<Action>(Action{current_call(), stream.name, ++commands_});
  if (launch != nullptr) {
    gfxsim_note_launch(0);
    action->launch = ++launches_;
    action->program = launch->function.program;
    action->request = launch->request;
    launch->on_end = [&launcher = launcher_, action](runtime::LaunchResult result) {
      launcher.report(*action, std::move(result));
    };
  }
  if (checks_ == nullptr) return nullptr;
  after.push_back(stream.last);
  return checks_->follow(std::move(action), after);
}

/// The checks must hear of a stream's work when the host waits for the device, even if it ended long ago.
void Streams::sweep() {
  constexpr std::size_t kFewStreams = 64;
  if (busy_.size() < 2 * busy_after_sweep_ + kFewStreams) return;
  std::erase_if(busy_, [&](const auto& each) {
    return each->last->is_done && (checks_ == nullptr || checks_->is_known(each->last));
  });
  busy_after_sweep_ = busy_.size();
}

runtime::Event Streams::enqueue(Stream& stream, runtime::Command command, Ends after) {
  add_implicit_waits(stream, after);
  std::shared_ptr<runtime::Follower> follower = follow(stream, command, after);
  stream.last = device_.submit(stream.queue, std::move(command), after, std::move(follower));
  has_new_work = true;
  if (checks_ != nullptr) this_thread().last_enqueued = stream.last;
  if (!stream.is_of_graph && busy_.insert(stream.shared_from_this()).second) sweep();
  return stream.last;
}

Ends Streams::ends_of(const Stream& stream) const {
  Ends ends = {stream.last};
  add_implicit_waits(stream, ends);
  return ends;
}

Ends Streams::ends_on(std::optional<u32> gpu) const {
  Ends ends;
  for (const auto& stream : busy_) {
    if (stream->gpu == gpu.value_or(stream->gpu)) ends.push_back(stream->last);
  }
  return ends;
}

void Streams::wait(Ends ends) {
  std::erase(ends, nullptr);
  const auto is_done = [](const runtime::Event& end) { return end->is_done.load(); };
  if (!std::ranges::all_of(ends, is_done)) {
    require(!this_thread().runs_host_function,
            "a host function must not wait for the device, which may be waiting for it",
            Error::not_supported);
    calls_.unlock();
    const llvm::scope_exit lock_again([&] { calls_.lock(); });
    for (const runtime::Event& end : ends) device_.wait(end);
  }
  note_done(ends);
}

bool Streams::are_done(const Ends& ends) {
  if (!std::ranges::all_of(ends, [&](const runtime::Event& end) { return device_.query(end); })) return false;
  note_done(ends);
  return true;
}

void Streams::note_done(const Ends& ends) {
  if (checks_ != nullptr) checks_->learn(ends);
  // A kernel's predicted time passes when the program waits for it, and so is the same on every run.
  const f64 before = waited_us_;
  for (const runtime::Event& end : ends) waited_us_ = std::max(waited_us_, end ? end->predicted_us : 0);
  if (waited_us_ > before) gfxsim_note_launch(std::llround((waited_us_ - before) * 1000));
}

}  // namespace gfxsim::hip
