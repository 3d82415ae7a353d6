#include "sim/python/signal_watch.h"

#include <array>

namespace gfxsim::python {
namespace {

std::atomic<bool> was_signalled = false;
std::atomic<int> latest_signal = 0;
std::array<struct sigaction, NSIG> pythons_actions;

void note_signal(int signal) {
  latest_signal = signal;
  was_signalled = true;
  pythons_actions[signal].sa_handler(signal);
}

}  // namespace

SignalWatch::SignalWatch(std::span<const int> signals) {
  was_signalled = false;
  for (const int signal : signals) {
    struct sigaction& old = pythons_actions.at(signal);
    sigaction(signal, nullptr, &old);
    if ((old.sa_flags & SA_SIGINFO) != 0 || old.sa_handler == SIG_DFL || old.sa_handler == SIG_IGN) continue;
    struct sigaction own = old;
    own.sa_handler = note_signal;
    sigaction(signal, &own, nullptr);
    watched_.push_back(signal);
  }
}

SignalWatch::~SignalWatch() {
  for (const int signal : watched_) sigaction(signal, &pythons_actions[signal], nullptr);
}

const std::atomic<bool>& SignalWatch::is_raised() { return was_signalled; }

int SignalWatch::last_signal() { return latest_signal; }

}  // namespace gfxsim::python
