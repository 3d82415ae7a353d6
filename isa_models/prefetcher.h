// Brings what the next wave will load into the host's cache while this one multiplies. A loop's loads advance
// evenly, but through so many rows that the host's own prefetcher loses track. Any bytes are a valid state,
// and a wrong guess costs only time.
#pragma once

#include "isa_models/workspace.h"

namespace gfxsim::isa {

class Prefetcher {
 public:
  static Prefetcher& of(const Wave& wave) {
    return *reinterpret_cast<Prefetcher*>(wave.matrix_workspace + workspace::kPrefetcher);
  }

  /// Notes that an instruction loads from `start` plus `offsets`. Every `Spacing`-th lane stands for a line.
  template <u32 Lanes, u32 Spacing>
  [[gnu::always_inline]] void foresee(u64 instruction, u32 wave, std::uintptr_t start, const u32* offsets) {
    History& history = histories_[instruction * 0x9e3779b97f4a7c15 >> 56];
    const u32 own = wave % kWaves;
    const auto first = static_cast<u32>(start + offsets[0]);
    const u32 advance = first - history.addresses[own];
    history.addresses[own] = first;
    history.followers[history.last_wave % kWaves] = static_cast<u8>(own);
    history.last_wave = static_cast<u8>(own);
    start += static_cast<i32>(history.addresses[history.followers[own] % kWaves] + advance - first);
    u8 tail = tail_;
    for (u32 lane = 0; lane < Lanes; lane += Spacing) queue_[tail++] = start + offsets[lane];
    tail_ = tail;
  }

  /// A few at a time, since the host stalls on a burst of misses.
  [[gnu::always_inline]] void fetch_some() {
    const u32 head = head_ & ~3U;
    if (head == (tail_ & ~3U)) return;
    for (u32 index = 0; index < 4; ++index)
      __builtin_prefetch(std::bit_cast<const void*>(queue_[head + index]), 0, 2);
    head_ = static_cast<u8>(head + 4);
  }

 private:
  static constexpr u32 kWaves = 16;

  /// Of one instruction.
  struct History {
    std::array<u32, kWaves> addresses;  // the low bits of each wave's last
    std::array<u8, kWaves> followers;   // the wave that ran it after each
    u8 last_wave;
  };

  u8 head_;
  u8 tail_;
  std::array<std::uintptr_t, 256> queue_;
  std::array<History, 256> histories_;
};

static_assert(workspace::kPrefetcher + sizeof(Prefetcher) <= kMatrixWorkspaceBytes);

}  // namespace gfxsim::isa
