// The state of the stand-in HIP runtime. Work is done at once, in the call that asks for it.
#pragma once

#include <unordered_map>

#include "sim/engine/dispatch.h"
#include "sim/hip/runtime/failure.h"
#include "sim/hip/runtime/module.h"
#include "sim/hip/session.h"
#include "sim/timing/device.h"

/// Marks a function that the library exports.
#define GFXSIM_EXPORT extern "C" [[gnu::visibility("default")]]

namespace gfxsim::hip {

/// The ROCm release that this copy of the library stands in for: 5, 6 or 7.
extern "C" int gfxsim_hip_release();
inline int release() { return gfxsim_hip_release(); }

/// What a stream was asked to do while it was being captured.
using Graph = std::vector<std::function<void()>>;

struct Stream {
  unsigned flags = 0;
  int priority = 0;
  std::shared_ptr<Graph> capture;
};

struct Event {
  bool keeps_time = true;
  std::optional<f64> microseconds;  // once it is recorded
  std::weak_ptr<Graph> capture;     // that it was last recorded in
};

/// No handle is given out twice, so a stale one is always caught.
Handle new_handle();
[[noreturn]] void fail_for_handle(const char* kind, Handle handle);

template <class T>
class Handles {
 public:
  explicit Handles(const char* kind) : kind_(kind) {}

  Handle add(T value) { return all_.emplace(new_handle(), std::move(value)).first->first; }
  T& at(Handle handle) {
    const auto found = all_.find(handle);
    if (found == all_.end()) fail_for_handle(kind_, handle);
    return found->second;
  }
  void remove(Handle handle) {
    if (all_.erase(handle) == 0) fail_for_handle(kind_, handle);
  }
  std::unordered_map<Handle, T>& all() { return all_; }

 private:
  const char* kind_;
  std::unordered_map<Handle, T> all_;
};

/// A function or a variable, by its name in a module.
struct Symbol {
  Handle module;
  const char* name;
};

class Launcher;

/// Its functions throw `Failure`.
class Runtime {
 public:
  const Settings settings = Settings::from_environment();
  Journal journal{settings.journal};
  Memory memory;
  Handles<std::shared_ptr<Module>> modules{"module"};
  Handles<Stream> streams{"stream"};
  Handles<Event> events{"event"};
  Handles<Graph> graphs{"graph"};
  /// By the host's stub or shadow of each, or by the handle that a module gave for it.
  std::unordered_map<const void*, Symbol> functions;
  std::unordered_map<const void*, Symbol> variables;
  /// The failure of a kernel, which all later work returns until the device is reset.
  Error broken = Error::success;
  /// The sum of the predicted times so far.
  f64 predicted_microseconds = 0;

  const TargetId& target();
  const timing::Device& device();
  /// Fails unless it is the one device.
  void require_device(int number);

  Module& loaded_module(Handle module);
  void remove_module(Handle module);
  Function& function(const void* key);
  CodeObject::Variable variable(const void* key);

  Stream& stream(Handle handle);
  /// Does the work now, or adds it to the stream's capture.
  void submit(Handle stream, std::function<void()> work);
  void synchronize() const;
  /// Runs the kernel to its end. If it fails, the device is `broken`.
  void launch(Function& function, const DispatchRequest& request);

  /// On standard error and in the journal, for the first few failures of each call.
  void report_failure(const std::string& name, Error error, const std::string& why);
  /// Only in the journal, where the next success of that call takes it back.
  void report_miss(const std::string& name, Error error, const std::string& why);
  void report_success(const char* name);

 private:
  void open_device();

  TargetId target_;
  std::optional<timing::Device> device_;
  Stream default_stream_;
  std::shared_ptr<Launcher> launcher_;
  std::map<std::pair<std::string, Error>, std::set<std::string>> reported_;
  std::map<std::string, std::string, std::less<>> last_misses_;
};

/// Runs the body of a call, alone, and turns its exceptions into the call's error.
Error call(const std::function<void(Runtime&)>& body, const char* name = __builtin_FUNCTION());
/// Of the calling thread.
Error& last_error();

}  // namespace gfxsim::hip
