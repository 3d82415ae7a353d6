// What the lanes' addresses of one instruction cost: bank conflicts in the LDS, and cache lines in memory.
#pragma once

#include "isa_models/wave.h"
#include "sim/timing/device.h"

namespace gfxsim::timing {

struct LdsCost {
  u32 cycles = 0;
  u32 conflict_cycles = 0;  // those of them that other addresses would have saved
};

LdsCost lds_cost(const isa::MemoryAccess& access, const Device& device);

constexpr u32 kSegmentBytes = 64;

/// Appends the number of each distinct segment of memory that the access touches, in rising order.
void list_segments(const isa::MemoryAccess& access, std::vector<u64>& segments);

/// The sum of the distinct segments at which each four adjacent lanes begin.
u32 count_segments_by_quads(const isa::MemoryAccess& access);

/// Lines lie in the four banks of an L1 in turn. This gives the most that one bank has of these segments,
/// which are in rising order.
u32 deepest_l1_bank(std::span<const u64> segments, u32 line_bytes);

/// A cache that forgets its oldest line first.
class LineCache {
 public:
  explicit LineCache(u32 lines) : lines_(lines), entries_(std::bit_ceil(lines) * std::size_t{16}) {}

  /// Returns whether the line was there, and puts it there.
  bool touch(u64 line) {
    Entry& entry = entries_[(line * 0x9e3779b97f4a7c15 >> 40) & (entries_.size() - 1)];
    if (entry.line == line && filled_ - entry.filled < lines_) return true;
    entry = {line, ++filled_};
    return false;
  }

 private:
  struct Entry {
    u64 line = ~u64{0};
    u64 filled = 0;
  };

  u64 lines_;
  u64 filled_ = 0;
  std::vector<Entry> entries_;
};

}  // namespace gfxsim::timing
