// Where in the program a call was made. `gfxsim exec` turns the addresses into lines, for findings only.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "isa_models/types.h"

namespace gfxsim::hip {

/// Addresses within the instructions that called, the innermost first.
struct CallStack {
  std::array<u64, 24> frames{};
  u64 hash = 0;

  /// In a signal's handler, from the instruction that faulted on. It allocates nothing.
  static CallStack of_fault();
  /// Each as "ADDRESS FILE", where the address is the file's own, in hexadecimal.
  std::vector<std::string> in_files() const;
};

struct CallSite {
  const char* name = "";
  std::shared_ptr<const CallStack> stack;
};

/// The call that this thread is in. While it enqueues a graph's node, the call that made the node. It needs
/// the lock of the calls.
CallSite current_call();

}  // namespace gfxsim::hip
