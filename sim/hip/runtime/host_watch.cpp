#include "sim/hip/runtime/host_watch.h"

#include <linux/futex.h>
#include <llvm/ADT/ScopeExit.h>
#include <llvm/Support/CrashRecoveryContext.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "sim/engine/initial_state.h"
#include "sim/hip/watch.h"

namespace gfxsim::hip {

/// Under --check, the loader swaps this for the function of watch.c. Given null, that only returns its
/// handler.
extern "C" [[gnu::visibility("default"), gnu::weak]] GfxsimHandler* gfxsim_start_watch(
    const GfxsimWatch* /*watch*/) {
  return nullptr;
}

namespace {

using check::Touch;

/// Each protected page may take one of the 65,000 mappings that Linux allows a process.
constexpr std::size_t kMostWatchedPages = 16384;
constexpr std::size_t kPagesAtEachEnd = 2048;  // of one command
constexpr std::size_t kMostHolds = 256;
/// Letting an instruction through takes as long as a small launch.
constexpr u64 kMostSteps = 4096;

#ifdef __x86_64__
constexpr bool kCanStep = true;
constexpr greg_t kTrapFlag = 0x100;

void set_stepping(ucontext_t& context, bool is_on) {
  greg_t& flags = context.uc_mcontext.gregs[REG_EFL];
  flags = is_on ? flags | kTrapFlag : flags & ~kTrapFlag;
}

Touch touch_of(const ucontext_t& context) {
  constexpr u8 kLock = 0xf0;
  constexpr u8 kOperandSize = 0x66;
  if (!bit(context.uc_mcontext.gregs[REG_ERR], 1)) return Touch::load;
  const auto* code = static_cast<const u8*>(pointer_to(context.uc_mcontext.gregs[REG_RIP]));
  return code[code[0] == kOperandSize ? 1 : 0] == kLock ? Touch::atomic : Touch::store;
}
#else
constexpr bool kCanStep = false;
void set_stepping(ucontext_t& /*context*/, bool /*is_on*/) {}
Touch touch_of(const ucontext_t& /*context*/) { return Touch::load; }
#endif

std::byte* start_of_page(u64 number) { return static_cast<std::byte*>(pointer_to(number * kPageBytes)); }

/// The system ORs zero into the word, and fails where a store would fault.
bool is_writable(void* word) {
  u32 unused = 0;
  return syscall(SYS_futex, &unused, FUTEX_WAKE_OP_PRIVATE, 0, 0, word,
                 FUTEX_OP(FUTEX_OP_OR, 0, FUTEX_OP_CMP_EQ, 0)) >= 0;
}

}  // namespace

void HostWatch::start() {
  static HostWatch* const self = this;
  static const auto keeping_errno = [] { return llvm::scope_exit([before = errno] { errno = before; }); };
  static const auto may_matter = [](u64 begin, u64 size) {
    return begin < self->highest_ && begin + size > self->lowest_ && !self->mutex_.is_mine();
  };
  static GfxsimHandler* const pass_on = gfxsim_start_watch(nullptr);
  static const auto takes = [](int number, const siginfo_t& details, ucontext_t& context) {
    const auto restore = keeping_errno();
    if (number == SIGTRAP) return details.si_code == TRAP_TRACE && self->take_step(context);
    return details.si_code == SEGV_ACCERR && self->take_fault(address_of(details.si_addr), context);
  };
  static GfxsimWatch hooks = {{},
                              [](const void* start, std::size_t size, bool writes, const void* caller) {
                                if (!may_matter(address_of(start), size)) return;
                                const std::scoped_lock lock(self->mutex_);
                                self->find_race(address_of(start), address_of(start) + size,
                                                writes ? Touch::store : Touch::load, caller);
                              },
                              [](const void* start, std::size_t size) {
                                const u64 begin = address_of(start);
                                if (!may_matter(begin, size)) return -1;
                                const auto restore = keeping_errno();
                                const std::scoped_lock lock(self->mutex_);
                                if (!self->overlaps(begin, begin + size)) return -1;
                                return self->hold(begin / kPageBytes, (begin + size - 1) / kPageBytes + 1,
                                                  {});
                              },
                              [](int hold) {
                                const auto restore = keeping_errno();
                                const std::scoped_lock lock(self->mutex_);
                                self->release(self->holds_[hold]);
                              }};
  holds_.reserve(kMostHolds);
  steps_left_ = kMostSteps;
  takes_signals_ = kCanStep && pass_on != nullptr;
  if (!*takes_signals_) return;
  // The loader cannot redirect the calls of a library that is built with -fno-plt, as conda-forge's LLVM is.
  // So its handlers must come before ours.
  llvm::CrashRecoveryContext::Enable();
  struct sigaction ours{};
  ours.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESTART;
  ours.sa_sigaction = [](int number, siginfo_t* details, void* context) {
    if (!takes(number, *details, *static_cast<ucontext_t*>(context))) pass_on(number, details, context);
  };
  sigaction(SIGSEGV, &ours, &hooks.actions[0]);
  sigaction(SIGTRAP, &ours, &hooks.actions[1]);
  gfxsim_start_watch(&hooks);
}

void HostWatch::add(const isa::Region& region, bool is_registered) {
  // Opening a page would make it writable.
  if (is_registered && !is_writable(start_of_page(region.base / kPageBytes))) return;
  if (!takes_signals_) start();
  const u64 end = region.base + (is_registered ? region.size : region.readable_size);
  ranges_[region.base] = end;
  lowest_ = std::min<u64>(lowest_, region.base);
  highest_ = std::max<u64>(highest_, end);
}

void HostWatch::remove(u64 base) {
  const auto range = ranges_.extract(base);
  if (range.empty()) return;
  const u64 end = (range.mapped() - 1) / kPageBytes + 1;
  for (auto page = pages_.lower_bound(base / kPageBytes); page != pages_.end() && page->first < end; ++page)
    review(page->first, page->second);
  settle(base / kPageBytes, end);
}

bool HostWatch::overlaps(u64 begin, u64 end) const {
  const auto after = ranges_.lower_bound(end);
  return after != ranges_.begin() && std::prev(after)->second > begin;
}

bool HostWatch::can_protect(u64 page) const {
  const auto after = ranges_.upper_bound(page * kPageBytes);
  return takes_signals_ == true && after != ranges_.begin() &&
         std::prev(after)->second >= (page + 1) * kPageBytes;
}

bool HostWatch::is_pending(const PageUse& use) const {
  return clash(use.touch, Touch::store) && !host_.has(use.action->tick);
}

void HostWatch::open(std::span<const u64> pages) {
  for (const u64 number : pages) {
    Page& page = pages_[number];
    ++page.commands;
    unseal(number, page);
  }
  if (!pages.empty()) protect(std::ranges::min(pages), std::ranges::max(pages) + 1);
}

void HostWatch::close(std::vector<u64> pages) {
  std::ranges::sort(pages);
  steps_left_ = std::min(steps_left_ + 1, kMostSteps);
  for (std::size_t index = 0, first = 0; index < pages.size(); ++index) {
    Page& page = pages_.at(pages[index]);
    --page.commands;
    const bool is_near_end = index < kPagesAtEachEnd || pages.size() - index <= kPagesAtEachEnd;
    if (page.reason || (is_near_end && pages_.size() <= kMostWatchedPages + pages.size()))
      review(pages[index], page);
    if (index + 1 < pages.size() && pages[index + 1] <= pages[index] + 1) continue;
    settle(pages[std::exchange(first, index + 1)], pages[index] + 1);
  }
}

void HostWatch::open_all(bool is_open) {
  is_open ? ++all_open_ : --all_open_;
  for (auto& [number, page] : pages_) {
    if (!can_protect(number)) review(number, page);
  }
  settle(0, ~u64{0});
}

void HostWatch::review_all() {
  for (auto& [number, page] : pages_) {
    if (page.seal || (page.reason && host_.has(page.reason->tick))) review(number, page);
  }
  settle(0, ~u64{0});
}

void HostWatch::review(u64 number, Page& page) {
  unseal(number, page);
  page.reason.reset();
  page.wanted = kOpen;
  if (!overlaps(number * kPageBytes, (number + 1) * kPageBytes)) return;
  for (const PageUse& use : history_.at(number)) {
    if (!is_pending(use) || (page.wanted == PROT_NONE && !is_write(use.touch))) continue;
    page.reason = use.action;
    page.wanted = is_write(use.touch) ? PROT_NONE : PROT_READ;
  }
  if (can_protect(number)) return;
  page.wanted = kOpen;
  if (page.reason && page.commands + all_open_ == 0) seal(number, page);
}

/// What the device wrote is held back, so that a program that reads it early gets garbage.
void HostWatch::seal(u64 number, Page& page) {
  page.seal = std::make_unique<Seal>();
  std::ranges::copy_if(history_.at(number), std::back_inserter(page.seal->uses),
                       [&](const PageUse& use) { return is_pending(use); });
  std::ranges::partition(page.seal->uses, check::is_write, &PageUse::touch);
  std::byte* bytes = start_of_page(number);
  for (u64 at = 0; at < kPageBytes; ++at) {
    const auto use =
        std::ranges::find_if(page.seal->uses, [&](const PageUse& each) { return each.page->has(at); });
    if (use == page.seal->uses.end()) continue;
    page.seal->bytes[at] = bytes[at];
    if (is_write(use->touch)) bytes[at] = std::byte{kUnwrittenByte};
  }
}

void HostWatch::unseal(u64 number, Page& page) {
  const std::unique_ptr<Seal> seal = std::move(page.seal);
  std::byte* bytes = start_of_page(number);
  if (!seal || msync(bytes, kPageBytes, MS_ASYNC) != 0) return;
  for (u64 at = 0; at < kPageBytes; ++at) {
    const auto use =
        std::ranges::find_if(seal->uses, [&](const PageUse& each) { return each.page->has(at); });
    if (use == seal->uses.end()) continue;
    if (bytes[at] != (is_write(use->touch) ? std::byte{kUnwrittenByte} : seal->bytes[at])) {
      note({Party::of(*use, at), Touch::store, number * kPageBytes + at});
    } else if (is_write(use->touch)) {
      bytes[at] = seal->bytes[at];
    }
  }
}

/// Protects the pages as they should be, and drops those that are of no more interest.
void HostWatch::settle(u64 first, u64 end) {
  protect(first, end);
  for (auto page = pages_.lower_bound(first); page != pages_.end() && page->first < end;)
    page = page->second.reason || page->second.commands != 0 ? std::next(page) : pages_.erase(page);
}

void HostWatch::protect(u64 first, u64 end) {
  u64 run = 0;
  u64 run_end = 0;
  int protection = kOpen;
  const auto finish_run = [&] {
    if (run == run_end) return;
    mprotect(start_of_page(run), (run_end - run) * kPageBytes, protection);
    ++changes_;
  };
  for (auto entry = pages_.lower_bound(first); entry != pages_.end() && entry->first < end; ++entry) {
    const u64 number = entry->first;
    Page& page = entry->second;
    const bool is_held = std::ranges::any_of(
        holds_, [&](const Hold& hold) { return number >= hold.first && number < hold.end; });
    const int wanted = is_held || page.commands + all_open_ != 0 ? kOpen : page.wanted;
    if (std::exchange(page.protection, wanted) == wanted) continue;
    if (number != run_end || wanted != protection) {
      finish_run();
      run = number;
      protection = wanted;
    }
    run_end = number + 1;
  }
  finish_run();
}

void HostWatch::note(const HostRace& race) {
  const bool is_known = std::ranges::any_of(std::span(races_).first(race_count_), [&](const HostRace& each) {
    return each.device.action == race.device.action && each.stack.hash == race.stack.hash;
  });
  if (!is_known && race_count_ < races_.size()) races_[race_count_++] = race;
}

std::vector<HostRace> HostWatch::take_races() {
  const auto taken = std::span(races_).first(race_count_.exchange(0));
  return {std::make_move_iterator(taken.begin()), std::make_move_iterator(taken.end())};
}

bool HostWatch::find_race(u64 begin, u64 end, Touch touch, const void* caller) {
  for (auto page = pages_.lower_bound(begin / kPageBytes);
       page != pages_.end() && page->first * kPageBytes < end; ++page) {
    const u64 start = page->first * kPageBytes;
    for (const PageUse& use : history_.at(page->first)) {
      if (!is_pending(use) || !clash(use.touch, touch)) continue;
      for (u64 at = std::max(begin, start); at < std::min(end, start + kPageBytes); ++at) {
        if (!use.page->has(at - start)) continue;
        note({Party::of(use, at), touch, at,
              caller != nullptr ? CallStack{{address_of(caller) - 1}, address_of(caller)}
                                : CallStack::of_fault()});
        return true;
      }
    }
  }
  return false;
}

int HostWatch::hold(u64 first, u64 end, pthread_t stepper) {
  auto place = std::ranges::find(holds_, u64{0}, &Hold::end);
  if (place == holds_.end() && holds_.size() == kMostHolds) {
    // The program must go on, so nothing is protected any more.
    ++all_open_;
    protect(0, ~u64{0});
    return -1;
  }
  if (place == holds_.end()) place = holds_.emplace(place);
  *place = {first, end, stepper};
  protect(first, end);
  return static_cast<int>(place - holds_.begin());
}

void HostWatch::release(Hold& hold) {
  const Hold ended = std::exchange(hold, {});
  protect(ended.first, ended.end);
}

bool HostWatch::take_fault(u64 address, ucontext_t& context) {
  const u64 number = address / kPageBytes;
  if (address < lowest_ || address >= highest_) return false;
  // A handler of the program has interrupted the checks.
  if (mutex_.is_mine()) return mprotect(start_of_page(number), kPageBytes, kOpen) == 0;
  const std::scoped_lock lock(mutex_);
  const auto found = pages_.find(number);
  if (found == pages_.end() || found->second.protection == kOpen) {
    // Another thread may have opened the page just now.
    const std::tuple retry(pthread_self(), address, changes_);
    return std::exchange(last_retry_, retry) != retry;
  }
  if (find_race(address, address + 1, touch_of(context), nullptr) || steps_left_ == 0 ||
      sigismember(&context.uc_sigmask, SIGTRAP) != 0) {
    found->second.wanted = kOpen;
    protect(number, number + 1);
  } else if (hold(number, number + 1, pthread_self()) >= 0) {
    --steps_left_;
    has_stepped_ = true;
    set_stepping(context, true);
  }
  return true;
}

bool HostWatch::take_step(ucontext_t& context) {
  if (!has_stepped_) return false;
  set_stepping(context, false);
  const std::scoped_lock lock(mutex_);
  for (Hold& each : holds_) {
    if (each.stepper == pthread_self()) release(each);
  }
  return true;
}

}  // namespace gfxsim::hip
