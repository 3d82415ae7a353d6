#include "sim/cli/progress_bar.h"

#include <fmt/format.h>
#include <unistd.h>

namespace gfxsim::cli {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

ProgressBar::ProgressBar() : on_terminal_(isatty(STDERR_FILENO) != 0), next_draw_(Clock::now() + 500ms) {}

ProgressBar::~ProgressBar() {
  if (shown_) std::fputs("\r\033[K", stderr);
}

void ProgressBar::update(std::string_view stage, u64 done, u64 total) {
  constexpr u64 kWidth = 40;
  const bool starts_stage = shown_ && done == 0;
  if (!on_terminal_ || (Clock::now() < next_draw_ && !starts_stage)) return;
  next_draw_ = Clock::now() + 100ms;
  shown_ = true;
  if (done == 0) {
    fmt::print(stderr, "\r\033[K{}", stage);
  } else {
    fmt::print(stderr, "\r\033[K{} [{:<{}}] {:3}%", stage, std::string(done * kWidth / total, '#'), kWidth,
               done * 100 / total);
  }
}

}  // namespace gfxsim::cli
