// Saves a program's launches as launch files, with their code and the memory that they can reach.
#pragma once

#include "sim/engine/dispatch.h"
#include "sim/hip/runtime/module.h"
#include "sim/hip/session.h"

namespace gfxsim::hip {

/// What makes two launches alike: the kernel, its sizes and its arguments.
using LaunchKey = std::tuple<u64, Dim3, Dim3, u64, std::vector<std::byte>>;

inline LaunchKey key_of(const Function& function, const DispatchRequest& request) {
  return {function.journal_key, request.grid, request.block, request.dynamic_lds_bytes, request.arguments};
}

class Capturer {
 public:
  Capturer(const Settings& settings, const Memory& memory) : settings_(settings), memory_(memory) {}

  /// Before the launch runs. Returns the launch file, or nothing if one like it, or enough, have been saved.
  /// Throws if it cannot write.
  std::optional<fs::path> save(const Function& function, const DispatchRequest& request);

 private:
  const Settings& settings_;
  const Memory& memory_;
  std::set<LaunchKey> saved_;
};

}  // namespace gfxsim::hip
