// Launches a compiled kernel on the arrays of a Python program.
#pragma once

#include "sim/cli/execute.h"
#include "sim/engine/host_services.h"
#include "sim/python/borrowed_memory.h"
#include "sim/runtime/capture.h"
#include "sim/runtime/device.h"

namespace gfxsim::python {

/// A `Simulator`'s options, and what its launches add up to.
struct Settings {
  cli::Job job;
  std::optional<runtime::Capturer> capturer;
  /// For the files of findings.
  std::vector<Finding> findings;
};

struct Kernel {
  LoadedKernel loaded;
  /// By the number of threads, and whether the numerics are exact.
  std::map<std::pair<int, bool>, runtime::Function> functions;
};

struct Order {
  DispatchRequest request;
  bool is_cooperative = false;
  std::vector<Storage> storages;
  bool checks = false;
  bool debugs = false;
  /// Gives the storage at an address that the kernel has from a table. Empty if it has no such addresses.
  std::function<std::optional<Storage>(u64 address)> look_up;
};

struct Outcome {
  /// Its text is only what the debugging tools say.
  Report report;
  std::vector<HostServices::Message> printed;
  u64 unprinted = 0;
  /// With it, the launch can be undone. A launch that fails has been.
  std::unique_ptr<BorrowedMemory> memory;
  /// Of a prediction, the first arguments of the storages whose values can change it.
  std::vector<std::string> steering;
};

// These are for one thread at a time, and throw `InputError` and `Interrupted`.

Outcome execute(Kernel& kernel, Settings& settings, Order order);
/// Changes no memory.
Outcome predict(Kernel& kernel, const Settings& settings, Order order, const timing::Device& product,
                const timing::Conditions& conditions);

}  // namespace gfxsim::python
