// One run on a device, and the file that keeps it.
#pragma once

#include <map>

#include "sim/code/compiler.h"
#include "sim/support/json.h"

namespace gfxsim {
class Setup;
struct Buffer;
}  // namespace gfxsim

namespace gfxsim::device {

/// What tells one run from another, on any machine.
struct Identity {
  std::string kernel;
  std::string target;
  std::string problem;
  u64 seed = 0;
  std::string kernel_hash;  // of the machine code of all its launches
  std::string input_hash;   // of their sizes and arguments, and of the buffers

  /// The buffers must be filled, and no kernel run.
  static Identity of(Setup& setup);
};

struct Record {
  Identity identity;
  /// The options that chose the kernel and the problem, with the launch under "launch".
  std::map<std::string, std::vector<std::string>> options;
  Json device;  // name, architecture, multiprocessors, clock_mhz, memory_bytes
  Json driver;  // library, runtime_version, driver_version
  bool stand_in = false;
  u32 warm_up = 0;
  bool cold = false;
  std::vector<f64> times_us;
  /// The bytes of each output that the run changed.
  std::map<std::string, std::string> outputs;
  /// The newest that the runtime is known to load, which sources are built as.
  u32 code_object_version = kUsualCodeObjectVersion;
  /// The events that took the times also flushed the L2.
  bool events_flush = false;

  f64 median_us() const;
};

/// The buffers that are validated, or if none is, all that a kernel may write.
std::vector<Buffer*> outputs_of(Setup& setup);

void write_record(const fs::path& file, const Record& record);
/// Throws `InputError`.
Record read_record(const fs::path& file);

}  // namespace gfxsim::device
