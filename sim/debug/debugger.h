// The debugging tools as one, for any number of launches.
#pragma once

#include "sim/debug/tool.h"
#include "sim/engine/scheduler.h"

namespace gfxsim::debug {

/// As users write them.
struct Options {
  bool is_late = false;
  std::vector<std::string> log_waves;
  std::vector<std::string> dump_at;
  std::string dump_folder;
  std::string dump_workgroup;
  std::string dump_visit;
  std::vector<std::string> explain;

  bool asks_for_any() const { return is_late || !log_waves.empty() || !dump_at.empty() || !explain.empty(); }
};

/// From `BUFFER:BYTE[,BYTES]`, where a buffer that has only a number is "buffer N". Throws `InputError`.
Element raw_element(const std::string& text);

class Debugger {
 public:
  /// Throws `InputError` for a malformed option. It leaves `explain` to the caller, who knows the buffers.
  explicit Debugger(const Options& options);

  /// `tensors` say what the memory holds, where that is known. They must outlive the launches.
  void explain(Element element, std::vector<PlacedTensor> tensors = {});

  /// For a launch that is about to start with these options. Of launches that overlap, the tools see the
  /// first.
  std::unique_ptr<Observer> watch(const Dispatch& dispatch, const ExecutionOptions& execution);
  /// What has been seen since the last call. After the last launch, it also says what was never reached.
  Results take_results(bool is_last = true);

 private:
  class Watcher;

  bool is_late_;
  std::vector<std::unique_ptr<Tool>> tools_;
  bool is_watching_ = false;
};

}  // namespace gfxsim::debug
