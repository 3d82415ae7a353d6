// The four scalar registers that describe a buffer.
#pragma once

#include "isa_models/target.h"
#include "isa_models/wave.h"

namespace gfxsim::isa {

/// Each has its own layout or rules. `gfx9_4` is CDNA 3 and 4, and `wide` is CDNA 5.
enum class DescriptorKind : u8 { gfx9, gfx9_4, gfx10, gfx11, gfx12, wide };

DescriptorKind descriptor_kind(const Target& target);

struct Buffer {
  DescriptorKind kind;
  u64 base = 0;
  u64 records = 0;
  u32 stride = 0;
  u32 stride_scale = 1;      // which scalar loads ignore
  u32 stride_extension = 0;  // bytes more, when lanes are added and the instruction has no format
  u32 swizzle_bytes = 0;     // 0 if not swizzled
  u32 swizzle_lanes = 0;
  u32 check = 0;  // OOB_SELECT
  bool adds_lane = false;
  bool bound = true;      // a descriptor without a data format reads zeros
  bool is_buffer = true;  // and not an image
  bool allows_raw = false;

  Buffer(const Wave& wave, u32 first_slot, DescriptorKind layout);
};

/// One instruction's way into a buffer, with every choice made that does not depend on the lane.
class BufferView {
 public:
  /// Throws `Unsupported` for a descriptor with a reserved value.
  BufferView(const Buffer& buffer, bool has_index, bool has_format, u64 scalar_offset);

  /// `given` is the lane's index register, or 0.
  u64 index_of(u32 given, u32 lane) const { return u64{given} + (adds_lane_ ? lane : 0); }
  /// Of the byte that lies `skip` bytes into an access at `offset`.
  u64 address_of(u64 index, u64 offset, u32 skip) const;
  bool holds(u64 index, u64 offset, u32 bytes) const;

 private:
  const Buffer& buffer_;
  bool has_index_;
  u64 scalar_;
  u64 element_;  // of the swizzle
  bool adds_lane_;
  u64 stride_;
};

}  // namespace gfxsim::isa
