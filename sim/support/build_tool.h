// A compiler in a child process. Neither it, nor what it starts, nor its temporary files outlast us.
#pragma once

#include <chrono>

#include "sim/support/janitor.h"
#include "sim/support/process.h"

namespace gfxsim {

class BuildTool {
 public:
  using Deadline = std::chrono::steady_clock::time_point;
  enum class Errors : u8 { in_output, dropped };

  /// The program is looked for on the PATH, and gets `folder` as TMPDIR. Throws `std::system_error`.
  BuildTool(const std::vector<std::string>& arguments, const ScratchFolder& folder, Errors errors);

  /// To its standard input. If it has died, `receive` says so.
  void send(std::string_view text) const;
  /// The next piece of its output, which is empty at the end; or nothing, if the deadline passes first.
  std::optional<std::string> receive(Deadline deadline) const;
  Ending wait() const;

 private:
  std::optional<Descriptor> socket_;
  std::optional<ProcessGroup> group_;
};

}  // namespace gfxsim
