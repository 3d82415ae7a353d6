// Sees the program touch bytes, through its own pointers, that a command uses which it has not waited for.
//
// Their pages are protected. An access to other bytes of such a page is let through for one instruction.
// Where registered memory shares a page with the rest of the program, the bytes are compared instead.
#pragma once

#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>

#include "sim/hip/runtime/history.h"

namespace gfxsim::hip {

/// A signal's handler must know whether it has interrupted the holder.
class OwnedMutex {
 public:
  void lock() {
    mutex_.lock();
    owner_ = pthread_self();
  }
  void unlock() {
    owner_ = pthread_t{};
    mutex_.unlock();
  }
  bool is_mine() const { return owner_ == pthread_self(); }

 private:
  std::mutex mutex_;
  std::atomic<pthread_t> owner_{};
};

struct HostRace {
  Party device;
  check::Touch touch = check::Touch::load;
  u64 address = 0;
  CallStack stack;  // empty if only a comparison has shown it
};

/// There is one in a process. The caller holds the mutex, which guards the history and the host's clock too.
class HostWatch {
 public:
  HostWatch(OwnedMutex& mutex, const History& history, const VectorClock& host)
      : mutex_(mutex), history_(history), host_(host) {}

  void add(const isa::Region& region, bool is_registered);
  void remove(u64 base);
  bool overlaps(u64 begin, u64 end) const;

  /// A command is about to use the pages.
  void open(std::span<const u64> pages);
  /// It has ended, and is in the history. `pages` are those that it opened.
  void close(std::vector<u64> pages);
  /// For a command whose pages are not known.
  void open_all(bool is_open);
  /// The host has waited for something.
  void review_all();

  /// This one needs no lock.
  bool has_races() const { return race_count_ != 0; }
  std::vector<HostRace> take_races();

 private:
  static constexpr int kOpen = PROT_READ | PROT_WRITE;

  /// What a page that cannot be protected held, and who used it.
  struct Seal {
    std::vector<PageUse> uses;
    std::array<std::byte, kPageBytes> bytes;
  };

  struct Page {
    u32 commands = 0;  // that are using it
    int wanted = kOpen;
    int protection = kOpen;
    std::shared_ptr<const Action> reason;  // null if it is not watched
    std::unique_ptr<Seal> seal;
  };

  /// Pages that stay open for a system call, or for one instruction of a thread.
  struct Hold {
    u64 first = 0;
    u64 end = 0;
    pthread_t stepper{};
  };

  bool can_protect(u64 page) const;
  bool is_pending(const PageUse& use) const;
  void review(u64 number, Page& page);
  void seal(u64 number, Page& page);
  void unseal(u64 number, Page& page);
  void settle(u64 first, u64 end);

  // These allocate nothing, since a signal's handler calls them.
  void protect(u64 first, u64 end);
  void note(const HostRace& race);
  /// `caller` is null for a fault.
  bool find_race(u64 begin, u64 end, check::Touch touch, const void* caller);
  int hold(u64 first, u64 end, pthread_t stepper);
  void release(Hold& hold);
  bool take_fault(u64 address, ucontext_t& context);
  bool take_step(ucontext_t& context);
  void start();

  OwnedMutex& mutex_;
  const History& history_;
  const VectorClock& host_;
  std::map<u64, u64> ranges_;  // the end of each, by its start
  std::atomic<u64> lowest_ = ~u64{0};
  std::atomic<u64> highest_ = 0;
  std::map<u64, Page> pages_;
  u32 all_open_ = 0;
  std::optional<bool> takes_signals_;
  std::vector<Hold> holds_;
  u64 steps_left_ = 0;
  std::atomic<bool> has_stepped_ = false;
  u64 changes_ = 0;
  std::tuple<pthread_t, u64, u64> last_retry_;
  std::array<HostRace, 16> races_;
  std::atomic<std::size_t> race_count_ = 0;
};

}  // namespace gfxsim::hip
