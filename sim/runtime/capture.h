// Saves launches as launch files, with their code and the memory that they can reach.
#pragma once

#include "sim/runtime/running_launch.h"

namespace gfxsim::runtime {

class Capturer {
 public:
  explicit Capturer(fs::path folder, u32 most_launches = 32)
      : folder_(std::move(folder)), most_launches_(most_launches) {}

  /// Before the launch runs. Returns the launch file, or nothing if one like it, or enough, have been saved.
  /// Throws if it cannot write, and then saves no more.
  std::optional<fs::path> save(const Launch& launch, const DeviceMemory& memory);

 private:
  fs::path folder_;
  u32 most_launches_;
  std::set<LaunchKey> saved_;
};

}  // namespace gfxsim::runtime
