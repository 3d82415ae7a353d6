#include "sim/hip/runtime/streams.h"

#include <llvm/ADT/ScopeExit.h>

#include <cmath>

#include "sim/hip/runtime/thread.h"

namespace gfxsim::hip {

/// With --time, the loader swaps this for the function of clock.c. It is weak so that calls go through the
/// loader.
extern "C" [[gnu::visibility("default"), gnu::weak]] void gfxsim_note_launch(u64 /*predicted_nanoseconds*/) {}

Streams::Streams(runtime::Device& device, std::mutex& calls, u32 gpus) : device_(device), calls_(calls) {
  for (u32 gpu = 0; gpu < gpus; ++gpu) null_streams_.push_back(make(gpu, Stream::Kind::null));
}

std::shared_ptr<Stream> Streams::make(u32 gpu, Stream::Kind kind, int priority) {
  auto stream = std::make_shared<Stream>();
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
  if (!own) own = make(thread.gpu, Stream::Kind::blocking);
  return *own;
}

void Streams::add_implicit_waits(const Stream& stream, Ends& ends) const {
  if (stream.kind == Stream::Kind::blocking) ends.push_back(null_streams_[stream.gpu]->last);
  if (stream.kind != Stream::Kind::null) return;
  for (const auto& other : busy_) {
    if (other->gpu == stream.gpu && other->kind == Stream::Kind::blocking) ends.push_back(other->last);
  }
}

runtime::Event Streams::enqueue(Stream& stream, runtime::Command command, Ends after) {
  constexpr std::size_t kStreamsBetweenSweeps = 64;
  if (std::holds_alternative<runtime::Launch>(command)) gfxsim_note_launch(0);
  add_implicit_waits(stream, after);
  stream.last = device_.submit(stream.queue, std::move(command), after);
  has_new_work = true;
  if (busy_.insert(stream.shared_from_this()).second && busy_.size() % kStreamsBetweenSweeps == 0)
    std::erase_if(busy_, [&](const auto& each) { return each.get() != &stream && each->last->is_done; });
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
  advance_clocks(ends);
}

bool Streams::are_done(const Ends& ends) {
  if (!std::ranges::all_of(ends, [&](const runtime::Event& end) { return device_.query(end); })) return false;
  advance_clocks(ends);
  return true;
}

/// A kernel's predicted time passes when the program waits for it, and so is the same on every run.
void Streams::advance_clocks(const Ends& ends) {
  const f64 before = waited_us_;
  for (const runtime::Event& end : ends) waited_us_ = std::max(waited_us_, end ? end->predicted_us : 0);
  if (waited_us_ > before) gfxsim_note_launch(std::llround((waited_us_ - before) * 1000));
}

}  // namespace gfxsim::hip
