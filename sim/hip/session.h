// What passes between `gfxsim exec` and the runtime inside the program: settings one way, a journal the
// other.
#pragma once

#include <map>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

#include "sim/check/finding.h"
#include "sim/code/loader.h"
#include "sim/debug/debugger.h"
#include "sim/support/files.h"
#include "sim/support/process.h"

namespace gfxsim::hip {

/// The folder with the stand-in libamdhip64 and the programs that go with it.
fs::path runtime_folder();

constexpr u32 kMostGpus = 64;

struct Settings {
  std::string target;
  std::string device;  // a name or a file; empty for the target's default
  u32 gpus = 1;
  bool check = false;
  bool time = false;
  bool exact_numerics = false;
  bool lockstep = false;
  std::vector<std::string> checks;  // the kinds of finding that are wanted; empty for all
  std::vector<std::string> suppressions;
  debug::Options debugging;
  std::string capture;  // a folder
  std::string only;     // what the names of the kernels that are checked, debugged and captured contain
  u32 most_captures = 32;
  bool captures_only_failures = false;
  int threads = 0;                       // 0 for one on each core
  u64 most_instructions = u64{1} << 29;  // for one workgroup
  std::string journal;

  /// Whether `only` takes in the kernel of this symbol.
  bool chooses(const std::string& kernel) const;

  /// Without `gfxsim exec`, GFXSIM_TARGET alone gives them.
  static Settings from_environment();
  /// The variables that make a program load the stand-in, and hand it these settings.
  std::map<std::string, std::string> environment() const;
};

struct Usage {
  u64 launches = 0;
  u64 workgroups = 0;
  u64 wave_instructions = 0;
  u64 sim_nanoseconds = 0;
  u64 predicted_nanoseconds = 0;
};

/// One file for all the processes of a program. Each entry is written at once, so a crash loses none and
/// threads need no lock.
class Journal {
 public:
  /// Without a path, nothing is written.
  explicit Journal(const std::string& path);

  /// Returns the kernel's key, which is the same in every process.
  u64 add_kernel(const std::string& name);
  void add_launch(u64 kernel, const Usage& usage);
  void add_finding(Finding finding);
  /// For a launch that stops, and has no finding to name it.
  void add_stopped_launch(ProgramCall launch);
  /// A file that the program takes code from.
  void add_input(const fs::path& file);
  void add_note(const std::string& kind, const nlohmann::ordered_json& note);

 private:
  void append(const std::string& line) const;

  std::optional<Descriptor> file_;
  fs::path last_input_;
};

struct KernelUsage : Usage {
  std::string name;
};

/// Returns the kernels in the order of their first launch. `notes` gets a list for each kind.
std::vector<KernelUsage> read_journal(const fs::path& path, nlohmann::ordered_json& notes);

/// Their stacks are as `CallStack::in_files` gives them.
std::vector<Finding> findings_in(const nlohmann::ordered_json& notes);
std::vector<ProgramCall> stopped_launches_in(const nlohmann::ordered_json& notes);

}  // namespace gfxsim::hip
