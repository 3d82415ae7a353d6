// The state of the stand-in HIP runtime.
#pragma once

#include "sim/hip/runtime/captures.h"
#include "sim/hip/runtime/program_checks.h"
#include "sim/hip/runtime/thread.h"
#include "sim/hip/runtime/virtual_memory.h"

namespace gfxsim::hip {

/// The ROCm release that this copy of the library stands in for: 5, 6 or 7.
extern "C" int gfxsim_hip_release();
inline int release() { return gfxsim_hip_release(); }

/// A function or a variable, by its name in a module.
struct Symbol {
  Handle module;
  const char* name;
};

struct Gpu {
  unsigned flags = 0;
  u32 stack_bytes = DispatchRequest{}.stack_bytes;
  std::optional<u64> heap_bytes;
  std::set<u32> peers;  // those that it has enabled access to
  Handle default_pool = nullptr;
  Handle pool = nullptr;
};

/// Its functions throw `Failure`.
class Runtime {
 public:
  Runtime();

  /// A call holds it, except while it waits. Nothing that the device runs takes it.
  std::mutex mutex;
  const Settings settings = Settings::from_environment();
  Journal journal{settings.journal};
  runtime::Device device{
      {.threads = settings.threads, .is_asynchronous = true, .remembers_predictions = true}};
  Memory memory{device.memory(), settings.gpus};
  Launcher launcher{settings, journal, device, memory};
  const std::unique_ptr<ProgramChecks> checks =
      settings.check ? std::make_unique<ProgramChecks>(memory, launcher) : nullptr;
  VirtualMemory virtual_memory{memory, launcher.undefined_memory()};
  Streams streams{device, mutex, settings.gpus, launcher, checks.get()};
  Graphs graphs;
  Captures captures{graphs};
  std::vector<Gpu> gpus{settings.gpus};
  Handles<std::shared_ptr<Module>> modules{"module", Error::invalid_handle};
  Handles<std::shared_ptr<Event>> events{"event", Error::invalid_handle};
  Handles<std::shared_ptr<Pool>> pools{"pool", Error::invalid_value};
  Handles<Graph> runnables{"instantiated graph", Error::invalid_value};
  /// By the host's stub or shadow of each, or by the handle that a module gave for it.
  std::unordered_map<const void*, Symbol> functions;
  std::unordered_map<const void*, Symbol> variables;

  const TargetId& target();
  const timing::Device& product();
  /// Fails unless there is such a GPU.
  u32 gpu(int number, Error otherwise = Error::invalid_device);
  u32 gpu(const Location& location, Error otherwise = Error::invalid_value);
  u32 current_gpu() { return gpu(static_cast<int>(this_thread().gpu)); }
  void reset(u32 gpu);

  Module& read_module(Handle module);
  void remove_module(Handle module);
  Function& function(const void* key);
  /// On the thread's GPU.
  CodeObject::Variable variable(const void* key);

  /// Enqueues the work, or adds it to the stream's capture.
  void submit(Stream& stream, Work work);
  /// For a stream that is not being captured.
  runtime::Event enqueue(Stream& stream, runtime::Command command, Ends after = {});
  /// Frees the memory for the program at once, and for kernels when the marker has run.
  runtime::Marker free_in_order(const void* start);
  void record(const std::shared_ptr<Event>& event, Stream& stream);

  /// These fail if a kernel has. From then on so does all new work, and not before, which would depend on
  /// how far the device had come.
  void wait(Ends ends);
  void query(const Ends& ends);

 private:
  void open_device();
  void perform(Stream& stream, Work work, Ends after, u64 graph_flags = 0);
  void renew(const Memory::Block& block);
  void launch_graph(const Graph& graph, Stream& stream, Ends after);

  TargetId target_;
  std::optional<timing::Device> product_;
  Error known_failure_ = Error::success;
};

/// Runs a function of the program in its turn.
runtime::HostCall host_call(std::function<void()> function);

}  // namespace gfxsim::hip
