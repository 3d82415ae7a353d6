#include "sim/hip/runtime/call.h"

#include <fmt/format.h>
#include <pthread.h>

#include <cstdlib>
#include <nlohmann/json.hpp>

namespace gfxsim::hip {
namespace {

/// The runtime, and what is kept about the calls into it. Like all of the library, it is never destroyed.
class Entrance {
 public:
  static Entrance& get() {
    static Entrance entrance;
    return entrance;
  }

  Error run(llvm::function_ref<void(Runtime&)> body, const char* name) {
    std::unique_lock lock(runtime_.mutex);
    Thread& thread = this_thread();
    thread.call_name = name;
    if (runtime_.checks) runtime_.checks->report_host_races();
    const Error error = attempt(body, name);
    // Exit runs its handlers last to first, so this one precedes the destructors of what the work may use.
    if (runtime_.streams.has_new_work && !std::exchange(drains_at_exit_, true))
      on_exit([](int, void*) { get().drain(); }, nullptr);
    lock.unlock();
    const runtime::Event enqueued = std::move(thread.last_enqueued);
    if (thread.runs_host_function) return error;
    // The checks must know a kernel's bytes before the host can touch them.
    runtime_.device.run_ahead(enqueued);
    runtime_.device.wait_for_room();
    return error;
  }

  /// The loader calls it last of all, when the program's destructors have freed what they will.
  [[gnu::destructor]] static void report_at_exit() {
    if (checks_at_exit == nullptr) return;
    checks_at_exit->report_host_races();
    checks_at_exit->report_leaks();
  }

 private:
  static inline ProgramChecks* checks_at_exit = nullptr;

  Entrance() {
    checks_at_exit = runtime_.checks.get();
    pthread_atfork([] { get().before_fork(); }, [] { get().after_fork(false); },
                   [] { get().after_fork(true); });
  }

  void before_fork() {
    runtime_.mutex.lock();
    runtime_.device.before_fork();
    if (runtime_.checks) runtime_.checks->before_fork();
  }

  void after_fork(bool is_child) {
    if (runtime_.checks) runtime_.checks->after_fork(is_child);
    if (is_child) runtime_.memory.after_fork_in_child();
    runtime_.device.after_fork(is_child);
    runtime_.mutex.unlock();
  }

  /// Work that nobody waited for may yet fault, or have findings.
  void drain() {
    if (this_thread().runs_host_function) return;
    const std::scoped_lock lock(runtime_.mutex);
    drains_at_exit_ = runtime_.streams.has_new_work = false;
    runtime_.streams.wait(runtime_.streams.ends_on(std::nullopt));
    if (runtime_.checks) runtime_.checks->report_host_races();
    if (!runtime_.streams.has_new_work) runtime_.launcher.finish_debugging();
  }

  Error attempt(llvm::function_ref<void(Runtime&)> body, const char* name) try {
    body(runtime_);
    // A success takes back the call's last miss.
    if (const auto miss = last_misses_.find(name); miss != last_misses_.end()) {
      last_misses_.erase(miss);
      runtime_.journal.add_note("probes", {{"call", name}});
    }
    return Error::success;
  } catch (const Miss& miss) {
    if (std::exchange(last_misses_[name], miss.what()) != miss.what())
      note("probes", name, miss.error, miss.what());
    return miss.error;
  } catch (const FreedPointer& failure) {
    if (runtime_.checks) runtime_.checks->report_freed_pointer(failure.what());
    return report(name, failure.error, failure.what());
  } catch (const Failure& failure) {
    return report(name, failure.error, failure.what());
  } catch (const std::bad_alloc&) {
    return report(name, Error::out_of_memory, "the host is out of memory");
  } catch (const std::exception& error) {
    return report(name, Error::unknown, error.what());
  }

  /// On standard error and in the journal, for the first few failures of each call.
  Error report(const char* name, Error error, const std::string& why) {
    constexpr std::size_t kMostCauses = 20;
    std::set<std::string>& causes = reported_[{name, error}];
    if (why.empty() || causes.size() == kMostCauses || !causes.insert(why).second) return error;
    fmt::print(stderr, "gfxsim: {}: {} ({})\n", name, why, name_of(error));
    note("failed_calls", name, error, why);
    return error;
  }

  void note(const char* kind, const char* name, Error error, const std::string& why) {
    runtime_.journal.add_note(kind, {{"call", name}, {"error", name_of(error)}, {"message", why}});
  }

  Runtime runtime_;
  std::map<std::pair<std::string, Error>, std::set<std::string>> reported_;
  std::map<std::string, std::string, std::less<>> last_misses_;
  bool drains_at_exit_ = false;
};

}  // namespace

Error call(llvm::function_ref<void(Runtime&)> body, const char* name) {
  const Error error = Entrance::get().run(body, name);
  Thread& thread = this_thread();
  // From ROCm 7 on, an error stays until it is read.
  if (release() < 7 || (error != Error::success && error != Error::not_ready)) thread.last_error = error;
  return thread.last_result = error;
}

}  // namespace gfxsim::hip
