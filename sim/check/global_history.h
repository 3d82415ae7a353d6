// Who last stored to, updated and loaded each byte of global memory.
#pragma once

#include <array>
#include <unordered_map>
#include <vector>

#include "isa_models/wave.h"

namespace gfxsim::check {

/// An access, as whoever keeps them numbers it. 0 is none.
using AccessId = u32;

/// What a cell remembers. The first three are the directions of an access.
enum class Slot : u8 {
  load,
  store,
  atomic,
  /// The other workgroups' stores of the value that the cell holds, as an index of their list.
  repeated,
  /// An access from before the cell held that value: a load or an atomic if any, and else a store.
  superseded,
  /// Where workgroups communicate, the list of the loads after the first.
  later_loads,
};

constexpr Slot slot_of(isa::Direction direction) { return static_cast<Slot>(direction); }
static_assert(slot_of(isa::Direction::store) == Slot::store &&
              slot_of(isa::Direction::atomic) == Slot::atomic);

/// A page is kept in the largest cells that no access has split.
class HistoryPage {
 public:
  static constexpr u32 kBytes = 4096;

  /// Splits the cells so that these offsets are on their edges, and returns a cell's size.
  u32 align_to(u32 begin, u32 end) {
    const u32 size = std::min(cell_bytes_, 1U << std::countr_zero(begin | end | kBytes));
    if (size == cell_bytes_) return size;
    for (std::vector<AccessId>& cells : by_slot_) {
      if (cells.empty()) continue;
      cells.resize(kBytes / size);
      for (u32 cell = kBytes / size; cell-- != 0;) cells[cell] = cells[cell * size / cell_bytes_];
    }
    return cell_bytes_ = size;
  }

  bool has(Slot slot) const { return !by_slot_[static_cast<std::size_t>(slot)].empty(); }
  AccessId get(Slot slot, u32 cell) const {
    return has(slot) ? by_slot_[static_cast<std::size_t>(slot)][cell] : 0;
  }
  void set(Slot slot, u32 cell, AccessId access) {
    std::vector<AccessId>& cells = by_slot_[static_cast<std::size_t>(slot)];
    if (cells.empty() && access == 0) return;
    if (cells.empty()) cells.resize(kBytes / cell_bytes_);
    cells[cell] = access;
  }

  /// Notes a load that caches keep, or a write that leaves their copies behind.
  void cache(u32 begin, u32 end) { cached_lines_ |= lines(begin, end); }
  void outdate(u32 begin, u32 end) { stale_lines_ |= cached_lines_ & lines(begin, end); }
  bool may_be_stale(u32 offset) const { return bit(stale_lines_, offset / kLineBytes); }

  /// What the last stores left.
  std::byte* stored() {
    stored_.resize(kBytes);
    return stored_.data();
  }

 private:
  static constexpr u32 kLineBytes = 128;

  static u64 lines(u32 begin, u32 end) {
    return low_bits((end + kLineBytes - 1) / kLineBytes) & ~low_bits(begin / kLineBytes);
  }

  u64 cached_lines_ = 0;
  u64 stale_lines_ = 0;
  u32 cell_bytes_ = 64;
  std::array<std::vector<AccessId>, 6> by_slot_;
  std::vector<std::byte> stored_;
};

class GlobalHistory {
 public:
  HistoryPage& page_at(u64 address) {
    if (const u64 number = address / HistoryPage::kBytes; number != last_number_) {
      last_number_ = number;
      last_ = &pages_[number];
    }
    return *last_;
  }

 private:
  std::unordered_map<u64, HistoryPage> pages_;
  // An access's lanes are mostly in one page.
  u64 last_number_ = ~u64{0};
  HistoryPage* last_ = nullptr;
};

}  // namespace gfxsim::check
