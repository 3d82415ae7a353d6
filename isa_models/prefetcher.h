// Brings what waves will soon load into the host's cache while one multiplies. A loop's loads advance evenly,
// but through so many rows that the host's own prefetcher loses track. Each load queues its own next turn, so
// the queue is in the order of the loads to come. Zeros are a valid state, and a wrong guess costs only time.
#pragma once

#include "isa_models/workspace.h"

namespace gfxsim::isa {

class Prefetcher {
 public:
  static constexpr u32 kLineBytes = 64;

  static Prefetcher& of(const Wave& wave) {
    return *reinterpret_cast<Prefetcher*>(wave.matrix_workspace + workspace::kPrefetcher);
  }

  /// A number for an instruction that is being decoded.
  static u32 next_access_number();

  /// Notes that a wave's instruction loads from `start` plus each of at most 64 `offsets`.
  [[gnu::always_inline]] void foresee(u32 number, u32 wave, std::uintptr_t start,
                                      std::span<const u32> offsets) {
    History& history = histories_[number];
    Turn& last = history.turns[wave % kWaves];
    pass(last.entry);
    const std::uintptr_t first = start + offsets.front();
    const u32 shape =
        (offsets.back() - offsets.front()) * 3 + offsets[offsets.size() / 2] - offsets.front() + 1;
    if (shape != history.shape) [[unlikely]]
      history.learn(shape, offsets);
    queue_[tail_ % kEntries] = {first + static_cast<i32>(low_word(first) - last.address), number,
                                queued_lines_};
    queued_lines_ += history.line_count;
    last = {low_word(first), ++tail_};
  }

  /// A few at a time, since the host stalls on a burst of misses. A hint for the second cache alone is no
  /// quicker, and on a busy Zen 5 it often fetches nothing.
  [[gnu::always_inline]] void fetch_some() {
    const Entry& entry = queue_[head_ % kEntries];
    if (head_ == tail_ || entry.lines_before - loaded_lines_ > kLinesAhead) return;
    const History& history = histories_[entry.number];
    for (u32 index = 0; index < kLinesAtOnce; ++index)
      __builtin_prefetch(std::bit_cast<const void*>(entry.first + history.lines[next_line_ + index]));
    next_line_ += kLinesAtOnce;
    if (next_line_ < history.line_count) return;
    next_line_ = 0;
    ++head_;
  }

 private:
  static constexpr u32 kWaves = 16;
  static constexpr u32 kEntries = 1024;
  static constexpr u32 kLinesAtOnce = 4;
  /// Rows that lie a power of two apart share few sets of the cache, and more would drive each other out.
  static constexpr u32 kLinesAhead = 160;

  struct Turn {
    u32 address;  // the low bits of the first lane's
    u32 entry;    // the one after that which it queued
  };

  /// Of one instruction.
  struct History {
    u32 shape;  // tells most changes of the lanes' distances
    u32 line_count;
    std::array<Turn, kWaves> turns;
    std::array<i32, kMaxLanes> lines;  // from the first lane's address

    void learn(u32 new_shape, std::span<const u32> offsets);
  };

  struct Entry {
    std::uintptr_t first;
    u32 number;
    u32 lines_before;
  };

  /// The loads of the entries before this one have come.
  [[gnu::always_inline]] void pass(u32 entry) {
    loaded_lines_ = entry == tail_ ? queued_lines_ : queue_[entry % kEntries].lines_before;
    if (static_cast<i32>(entry - head_) <= 0) return;
    head_ = entry;
    next_line_ = 0;
  }

  u32 head_;
  u32 tail_;
  u32 next_line_;  // of the entry at the head
  u32 queued_lines_;
  u32 loaded_lines_;
  std::array<Entry, kEntries> queue_;
  std::array<History, workspace::kAccessNumbers> histories_;
};

static_assert(workspace::kPrefetcher + sizeof(Prefetcher) <= kMatrixWorkspaceBytes);

}  // namespace gfxsim::isa
