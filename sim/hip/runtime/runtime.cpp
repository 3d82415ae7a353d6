#include "sim/hip/runtime/runtime.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "sim/errors.h"
#include "sim/hip/runtime/launcher.h"

namespace gfxsim::hip {
namespace {

/// Null, the legacy stream and each thread's own are all one stream here, since all work is done in order.
constexpr u64 kLastDefaultStream = 2;
constexpr std::size_t kMostCauses = 20;

}  // namespace

Handle new_handle() {
  static u64 last = 0x1000;
  return pointer_to(last += 0x10);
}

void fail_for_handle(const char* kind, Handle handle) {
  throw Failure(Error::invalid_handle, fmt::format("the {} {} was destroyed, or never made", kind, handle));
}

void Runtime::open_device() try {
  if (device_) return;
  if (settings.target.empty())
    throw InputError("this is gfxsim's stand-in; start the program with gfxsim exec, or set GFXSIM_TARGET");
  target_ = parse_modelled_target(settings.target);
  device_ = timing::choose_device(settings.device, *target_.model());
} catch (const InputError& error) {
  throw Failure(Error::no_device, error.what());
}

const TargetId& Runtime::target() {
  open_device();
  return target_;
}

const timing::Device& Runtime::device() {
  open_device();
  return *device_;
}

void Runtime::require_device(int number) {
  open_device();
  if (number != 0)
    throw Failure(Error::invalid_device, fmt::format("there is no device {}, only device 0", number));
}

Module& Runtime::loaded_module(Handle module) {
  Module& found = *modules.at(module);
  found.load(target());
  return found;
}

void Runtime::remove_module(Handle module) {
  for (const void* key : modules.at(module)->keys) {
    for (auto* symbols : {&functions, &variables}) {
      const auto found = symbols->find(key);
      if (found != symbols->end() && found->second.module == module) symbols->erase(found);
    }
  }
  modules.remove(module);
}

Function& Runtime::function(const void* key) {
  const auto found = functions.find(key);
  if (found == functions.end())
    throw Failure(Error::invalid_device_function, fmt::format("{} is not a kernel", key));
  Module& module = loaded_module(found->second.module);
  if (Function* function = module.find_function(found->second.name)) return *function;
  throw Failure(Error::invalid_device_function,
                fmt::format("the code for {} in {} lacks the kernel {}", target_.text(),
                            module.object().name(), readable_name(found->second.name)));
}

CodeObject::Variable Runtime::variable(const void* key) {
  const auto found = variables.find(key);
  if (found == variables.end())
    throw Failure(Error::invalid_symbol, fmt::format("{} is not a device variable", key));
  if (const auto variable = loaded_module(found->second.module).find_variable(found->second.name))
    return *variable;
  throw Failure(Error::invalid_symbol,
                fmt::format("the code for {} lacks the variable {}", target_.text(), found->second.name));
}

Stream& Runtime::stream(Handle handle) {
  return address_of(handle) <= kLastDefaultStream ? default_stream_ : streams.at(handle);
}

void Runtime::submit(Handle stream, std::function<void()> work) {
  if (const std::shared_ptr<Graph>& capture = this->stream(stream).capture) {
    capture->push_back(std::move(work));
    return;
  }
  synchronize();
  work();
}

void Runtime::synchronize() const { require(broken == Error::success, "", broken); }

void Runtime::launch(Function& function, const DispatchRequest& request) {
  if (!launcher_) launcher_ = std::make_shared<Launcher>(*this);
  launcher_->run(function, request);
}

void Runtime::report_failure(const std::string& name, Error error, const std::string& why) {
  std::set<std::string>& causes = reported_[{name, error}];
  if (why.empty() || causes.size() == kMostCauses || !causes.insert(why).second) return;
  fmt::print(stderr, "gfxsim: {}: {} ({})\n", name, why, name_of(error));
  journal.add_note("failed_calls", {{"call", name}, {"error", name_of(error)}, {"message", why}});
}

void Runtime::report_miss(const std::string& name, Error error, const std::string& why) {
  if (std::exchange(last_misses_[name], why) != why)
    journal.add_note("probes", {{"call", name}, {"error", name_of(error)}, {"message", why}});
}

void Runtime::report_success(const char* name) {
  const auto miss = last_misses_.find(name);
  if (miss == last_misses_.end()) return;
  last_misses_.erase(miss);
  journal.add_note("probes", {{"call", name}});
}

Error& last_error() {
  thread_local Error error = Error::success;
  return error;
}

Error call(const std::function<void(Runtime&)>& body, const char* name) {
  // These are never destroyed, since programs call HIP from their own destructors.
  static auto& mutex = *new std::recursive_mutex;
  static Runtime& runtime = *new Runtime;
  const std::scoped_lock lock(mutex);
  const auto fail = [&](Error error, const std::string& why) {
    runtime.report_failure(name, error, why);
    return last_error() = error;
  };
  try {
    body(runtime);
  } catch (const Miss& miss) {
    runtime.report_miss(name, miss.error, miss.what());
    return last_error() = miss.error;
  } catch (const Failure& failure) {
    return fail(failure.error, failure.what());
  } catch (const std::bad_alloc&) {
    return fail(Error::out_of_memory, "the host is out of memory");
  } catch (const std::exception& error) {
    return fail(Error::unknown, error.what());
  }
  runtime.report_success(name);
  // From ROCm 7 on, an error stays until it is read.
  if (release() < 7) last_error() = Error::success;
  return Error::success;
}

}  // namespace gfxsim::hip
