// A HIP device, reached through a worker process.
#pragma once

#include "sim/device/channel.h"
#include "sim/device/record.h"
#include "sim/launch/selection.h"
#include "sim/support/process.h"

namespace gfxsim::device {

struct GpuOptions {
  /// A libamdhip64, or "stand-in"; empty for the system's.
  std::string runtime;
  u32 gpu = 0;
  u32 warm_up = 3;
  u32 repeats = 11;
  bool cold = false;
  f64 timeout_seconds = 60;
};

/// The kernel faulted or hung on the device.
struct DeviceFault : std::runtime_error {
  using std::runtime_error::runtime_error;
};

class Gpu {
 public:
  /// Throws `NotApplicable` if there is no runtime or no device, or if the kernels do not run on it; and
  /// `InputError` if one has no metadata.
  Gpu(GpuOptions options, const Selection& selection);

  /// The device, the driver and the version of code objects, and nothing else.
  const Record& description() const { return description_; }
  /// Runs it once for its outputs, and then for its times. A cold run starts by writing twice `cache_bytes`.
  /// Throws `DeviceFault`, `InputError` and `NotApplicable`.
  Record measure(const Request& request, const Selection& selection, u64 cache_bytes);

 private:
  /// What a failure means, in turn.
  enum class Stage : u8 { opening, preparing, running };

  Message ask(const Json& fields, std::string_view bytes = {});
  Message receive();
  template <class Action>
  auto exchange(Action action);
  [[noreturn]] void fail(const std::string& why) const;
  void check_architecture(const Selection& selection) const;
  void upload(Setup& setup);

  GpuOptions options_;
  Stage stage_ = Stage::opening;
  std::optional<Process> worker_;
  Record description_;
  u32 newest_loaded_ = 0;  // the version of a code object, while that may be why the runtime fails
};

}  // namespace gfxsim::device
