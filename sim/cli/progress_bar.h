// A bar on standard error, if that is a terminal and the run takes long.
#pragma once

#include <chrono>
#include <string_view>

#include "isa_models/types.h"

namespace gfxsim::cli {

class ProgressBar {
 public:
  ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  void update(std::string_view stage, u64 done, u64 total);

 private:
  bool on_terminal_;
  bool shown_ = false;
  std::chrono::steady_clock::time_point next_draw_;
};

}  // namespace gfxsim::cli
