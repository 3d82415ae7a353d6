// Lets a signal stop a launch. Python's own handlers only note a signal until Python code runs again.
#pragma once

#include <atomic>
#include <csignal>
#include <span>
#include <vector>

namespace gfxsim::python {

/// While it lasts, each of these signals that has a handler also sets a flag. There is one at a time.
class SignalWatch {
 public:
  explicit SignalWatch(std::span<const int> signals);
  SignalWatch(const SignalWatch&) = delete;
  SignalWatch& operator=(const SignalWatch&) = delete;
  ~SignalWatch();

  static const std::atomic<bool>& is_raised();
  static int last_signal();

 private:
  std::vector<int> watched_;
};

}  // namespace gfxsim::python
