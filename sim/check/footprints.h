// The LDS bytes that accesses cover. Loops and workgroups repeat the same few, so each is worked out once,
// together with the others that it overlaps.
#pragma once

#include <deque>
#include <unordered_map>

#include "sim/check/plan.h"

namespace gfxsim::check {

/// Some of 64 consecutive bytes.
struct Line {
  u32 index;
  u64 bytes;
};

struct Footprint {
  u32 id = 0;
  u32 wave = 0;
  u32 queue = 0;
  isa::Direction direction = isa::Direction::load;
  bool is_copy = false;
  /// All its lanes have this address, and it is no wider than a flag.
  std::optional<u32> flag;
  u64 lanes_past_end = 0;   // of what the launch asked for; the hardware allocates a little more
  std::vector<Line> lines;  // in rising order
  /// Those that overlap it, and need a barrier or a wait between it and them.
  std::vector<u32> rivals;
  /// The version of the suspect bytes in which it was last seen to have none.
  u64 clean_in = 0;
  u64 key = 0;
  /// What its wave did next the last time, and most likely does again.
  Footprint* successor = nullptr;
};

class Footprints {
 public:
  /// `size` is what the hardware allocates.
  Footprints(u32 declared, u32 size);

  Footprint& find(u32 wave, const Op& op, const isa::MemoryAccess& access);
  const Footprint& operator[](u32 id) const { return all_[id]; }
  u32 size() const { return low_word(all_.size()); }

  /// Addresses that depend on the data never repeat, so they would fill any table.
  bool is_full() const { return entries_ > kMostEntries; }
  /// Keeps only these, and numbers them anew in this order.
  void keep(const std::vector<u32>& ids);

  u64 new_version() { return ++versions_; }

 private:
  static constexpr u64 kMostEntries = 1 << 21;

  struct Use {
    u32 id;
    u64 bytes;
  };

  Footprint& look_up(u64 key, u32 wave, const Op& op, const isa::MemoryAccess& access);
  Footprint& insert(Footprint footprint);

  u32 declared_;
  u32 size_;
  std::deque<Footprint> all_;
  std::array<Footprint*, 32> last_of_wave_{};
  std::unordered_map<u64, Footprint*> by_key_;
  std::array<std::vector<std::vector<Use>>, 3> uses_;  // by direction and line
  u64 entries_ = 0;
  u64 versions_ = 0;
};

/// The bytes that both cover.
std::vector<Line> overlap(const Footprint& one, const Footprint& other);

}  // namespace gfxsim::check
