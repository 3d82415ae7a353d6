// The shadow's LDS or scratch memory. It holds values only for the tainted bytes, which at first are all.
#pragma once

#include "sim/engine/device_memory.h"

namespace gfxsim::check {

/// Where a tainted value came from: an index into the shadow's table.
using OriginId = u16;
constexpr OriginId kNeverWritten = 0;

class ShadowMemory {
 public:
  explicit ShadowMemory(u64 size)
      : size_(round_up(size, 64)), storage_(size_ + size_ / 2 + size_ / 8 + sizeof(u64)) {}

  std::byte* bytes() const { return storage_.data(); }
  /// One for each dword.
  OriginId& origin(u64 address) const { return reinterpret_cast<OriginId*>(bytes() + size_)[address / 4]; }
  /// For 64 bytes, which of them are the same as the kernel's.
  u64& trusted(u64 line) const { return reinterpret_cast<u64*>(bytes() + size_ + size_ / 2)[line]; }

  bool is_tainted(u64 address) const { return !bit(trusted(address / 64), address % 64); }
  void trust(u64 address) const { trusted(address / 64) |= u64{1} << address % 64; }
  void taint(u64 address, std::byte value, OriginId from) const {
    trusted(address / 64) &= ~(u64{1} << address % 64);
    bytes()[address] = value;
    origin(address) = from;
  }

 private:
  u64 size_;
  Reservation storage_;
};

}  // namespace gfxsim::check
