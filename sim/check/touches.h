// The bytes of global memory that one launch or copy uses, so that it can be compared with others.
#pragma once

#include "isa_models/instruction.h"
#include "sim/engine/device_memory.h"

namespace gfxsim::check {

/// How bytes are used.
enum class Touch : u8 {
  load,
  peek,  // a coherent load of data
  poll,  // a coherent load of a flag
  store,
  word,      // a store of one word, on a target where a flag's store has nothing to mark it
  signal,    // a flag's store
  atomic,    // an update whose result decides nothing
  exchange,  // one that takes a lock or a ticket
};
constexpr std::array kEveryTouch = {Touch::load, Touch::peek,   Touch::poll,   Touch::store,
                                    Touch::word, Touch::signal, Touch::atomic, Touch::exchange};

constexpr bool is_write(Touch touch) { return touch >= Touch::store; }
/// Whether the two need an order. Flags and atomics are meant to meet in any.
bool clash(Touch one, Touch other);
/// Whether the reader goes on only because of what the writer wrote.
constexpr bool hears(Touch reader, Touch writer) {
  return reader == Touch::poll ? is_write(writer) : reader == Touch::exchange && writer >= Touch::word;
}

struct TouchedPage {
  static constexpr u32 kLineBytes = 64;
  static constexpr u32 kLines = kPageBytes / kLineBytes;

  /// The offsets are within the page. For any thread.
  void add(u64 begin, u64 end, const isa::Instruction* instruction);
  bool has(u64 offset) const { return bit(bytes[offset / kLineBytes], offset % kLineBytes); }

  std::array<u64, kLines> bytes{};
  /// Of those that touched each line, the one with the lowest address.
  std::array<const isa::Instruction*, kLines> instructions{};
};

class Touches {
 public:
  /// By their numbers. A page that has other owners must not be changed.
  using Pages = std::map<u64, std::shared_ptr<TouchedPage>>;

  Pages& of(Touch touch) { return pages_[static_cast<std::size_t>(touch)]; }
  const Pages& of(Touch touch) const { return pages_[static_cast<std::size_t>(touch)]; }

  /// For what is not a kernel.
  void add(Touch touch, u64 address, u64 bytes);
  /// Before a kernel touches the page. For any thread.
  TouchedPage& page(Touch touch, u64 number, const isa::Region& region);

  /// Exchanges what the written pages hold with what they held before, if `keeps_old_bytes` was set.
  void swap_old_bytes();

  /// These two are called before the access that they tell of.
  std::function<void(u64 page)> on_host_page;
  std::function<void()> on_signal_to_host;
  std::atomic<bool> has_signalled_host = false;
  std::atomic<bool> has_polled_host = false;
  bool keeps_old_bytes = false;
  /// The address of an allocation that lasts only for the launch.
  u64 own_allocation = 0;

 private:
  std::mutex mutex_;
  std::array<Pages, kEveryTouch.size()> pages_;
  std::map<std::byte*, std::vector<std::byte>> old_bytes_;
};

}  // namespace gfxsim::check
