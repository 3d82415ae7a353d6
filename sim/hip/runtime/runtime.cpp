#include "sim/hip/runtime/runtime.h"

#include <fmt/format.h>

#include "sim/support/errors.h"

namespace gfxsim::hip {

Runtime::Runtime() {
  memory.checks = checks.get();
  for (u32 number = 0; number < gpus.size(); ++number)
    gpus[number].pool = gpus[number].default_pool = pools.add(std::make_shared<Pool>(Pool{number}));
}

void Runtime::open_device() try {
  if (product_) return;
  if (settings.target.empty())
    throw InputError("this is gfxsim's stand-in; start the program with gfxsim exec, or set GFXSIM_TARGET");
  target_ = parse_modelled_target(settings.target);
  product_ = timing::choose_device(settings.device, *target_.model());
} catch (const InputError& error) {
  throw Failure(Error::no_device, error.what());
}

const TargetId& Runtime::target() {
  open_device();
  return target_;
}

const timing::Device& Runtime::product() {
  open_device();
  return *product_;
}

u32 Runtime::gpu(int number, Error otherwise) {
  open_device();
  if (number >= 0 && number < std::ssize(gpus)) return number;
  throw Failure(otherwise,
                fmt::format("there is no device {}; the program has {}, and gfxsim exec --gpus gives it more",
                            number, gpus.size()));
}

u32 Runtime::gpu(const Location& location, Error otherwise) {
  require(location.kind == 1, "the location is not a device");
  return gpu(location.gpu, otherwise);
}

void Runtime::reset(u32 gpu) {
  streams.wait(streams.ends_on(gpu));
  if (launcher.failure() != Error::success) {
    streams.wait(streams.ends_on(std::nullopt));
    launcher.clear_failure();
    known_failure_ = Error::success;
  }
  std::set<const void*> kept;
  for (const auto& [handle, module] : modules.all()) {
    for (const auto& [name, value] : module->managed) kept.insert(value.data());
  }
  memory.reset(gpu, kept);
  std::erase_if(streams.created.all(), [&](const auto& entry) {
    if (entry.second->gpu == gpu) captures.abandon(*entry.second);
    return entry.second->gpu == gpu;
  });
  std::erase_if(events.all(), [&](const auto& entry) { return entry.second->gpu == gpu; });
  Handle pool = gpus[gpu].default_pool;
  std::erase_if(pools.all(),
                [&](const auto& entry) { return entry.second->gpu == gpu && entry.first != pool; });
  gpus[gpu] = {.default_pool = pool, .pool = pool};
}

Module& Runtime::read_module(Handle module) {
  Module& found = *modules.at(module);
  found.read(target());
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
  Module& module = read_module(found->second.module);
  if (Function* function = module.find_function(found->second.name)) return *function;
  throw Failure(Error::invalid_device_function,
                fmt::format("the code for {} in {} lacks the kernel {}", target_.text(),
                            module.object().name(), readable_name(found->second.name)));
}

CodeObject::Variable Runtime::variable(const void* key) {
  const auto found = variables.find(key);
  if (found == variables.end())
    throw Failure(Error::invalid_symbol, fmt::format("{} is not a device variable", key));
  if (const auto variable =
          read_module(found->second.module).find_variable(found->second.name, current_gpu()))
    return *variable;
  throw Failure(Error::invalid_symbol,
                fmt::format("the code for {} lacks the variable {}", target_.text(), found->second.name));
}

}  // namespace gfxsim::hip
