#include "isa_models/memory/buffer_descriptor.h"

#include "isa_models/errors.h"

namespace gfxsim::isa {
namespace {

constexpr std::array<u32, 4> kStrideScales = {1, 4, 8, 32};
constexpr u32 kReservedSwizzle = 8;
constexpr std::array<u32, 4> kSwizzleBytes = {0, 4, kReservedSwizzle, 16};

/// The guides always add the lane to an index register. Measured, gfx950 does so only in a swizzled buffer,
/// and gfx1100 and gfx1201 never.
bool adds_lane_to_index(const Buffer& buffer) {
  if (buffer.kind == DescriptorKind::gfx9_4) return buffer.swizzle_bytes != 0;
  return buffer.kind <= DescriptorKind::gfx10;
}

}  // namespace

DescriptorKind descriptor_kind(const Target& target) {
  switch (target.generation) {
    case Generation::cdna3:
    case Generation::cdna4:
      return DescriptorKind::gfx9_4;
    case Generation::rdna1:
    case Generation::rdna2:
      return DescriptorKind::gfx10;
    case Generation::rdna3:
      return DescriptorKind::gfx11;
    case Generation::rdna4:
      return DescriptorKind::gfx12;
    case Generation::cdna5:
      return DescriptorKind::wide;
    default:
      return DescriptorKind::gfx9;
  }
}

Buffer::Buffer(const Wave& wave, u32 first_slot, DescriptorKind layout) : kind(layout) {
  const u64 low = wave.pair(first_slot);
  const u64 high = wave.pair(first_slot + 2);
  const u32 flags = high_word(high);
  is_buffer = kind < DescriptorKind::gfx11 || field(flags, 30, 2) == 0;
  if (kind == DescriptorKind::wide) {
    base = field(low, 0, 57);
    records = low >> 57 | field(high, 0, 38) << 7;
    stride = field(flags, 12, 14);
    stride_scale = kStrideScales[field(flags, 26, 2)];
    swizzle_bytes = bit(flags, 28) ? 16 : 0;
    swizzle_lanes = 32;
    check = field(flags, 29, 1);
    allows_raw = is_buffer && swizzle_bytes == 0 && check == 0;
    return;
  }
  base = field(low, 0, 48);
  stride = field(high_word(low), 16, 14);
  records = low_word(high);
  adds_lane = bit(flags, 23);
  swizzle_lanes = 8U << field(flags, 21, 2);
  // Before RDNA 3, bit 62 only spreads a buffer over the cache's banks.
  swizzle_bytes = kind >= DescriptorKind::gfx11 ? kSwizzleBytes[low >> 62] : bit(low, 63) ? 4 : 0;
  if (kind <= DescriptorKind::gfx9_4) {
    stride_extension = field(flags, 15, 4) << 14;
    bound = adds_lane || stride_extension != 0;
    allows_raw = bound && !adds_lane;
    return;
  }
  // The guides let ADD_TID bind a descriptor without a format; measured RDNA hardware does not.
  bound = field(flags, 12, kind == DescriptorKind::gfx10 ? 7 : 6) != 0;
  if (kind == DescriptorKind::gfx12) stride_scale = kStrideScales[field(flags, 18, 2)];
  check = field(flags, 28, 2);
  allows_raw = bound && is_buffer && !adds_lane && check == 3;
}

BufferView::BufferView(const Buffer& buffer, bool has_index, bool has_format, u64 scalar_offset)
    : buffer_(buffer),
      has_index_(has_index),
      scalar_(scalar_offset),
      // Measured, a swizzle needs an index to work on, whatever the guides' formula says.
      element_(has_index || buffer.adds_lane || buffer.kind == DescriptorKind::wide ? buffer.swizzle_bytes
                                                                                    : 0),
      adds_lane_(buffer.adds_lane && (!has_index || adds_lane_to_index(buffer))),
      stride_(buffer.stride * buffer.stride_scale +
              (adds_lane_ && !has_format ? buffer.stride_extension : 0)) {
  if (element_ == kReservedSwizzle)
    throw Unsupported("a buffer descriptor with the reserved swizzle 2 is not modelled");
}

u64 BufferView::address_of(u64 index, u64 offset, u32 skip) const {
  const bool wide = buffer_.kind == DescriptorKind::wide;
  if (element_ == 0) return buffer_.base + scalar_ + index * stride_ + offset + skip;
  // CDNA 5 swizzles the scalar offset too. From RDNA 4 on, an access stays whole in elements of 16 bytes.
  const u64 before =
      (wide ? scalar_ : 0) + (element_ == 16 && buffer_.kind >= DescriptorKind::gfx12 ? 0 : skip);
  const u64 swizzled = offset + before;
  const u64 group = buffer_.swizzle_lanes;
  return buffer_.base + (scalar_ + skip - before) +
         (index / group * stride_ + swizzled / element_ * element_) * group + index % group * element_ +
         swizzled % element_;
}

bool BufferView::holds(u64 index, u64 offset, u32 bytes) const {
  if (!buffer_.bound || !buffer_.is_buffer) return false;
  const u64 records = buffer_.records;
  const u64 end = offset + scalar_ + bytes;
  if (buffer_.kind <= DescriptorKind::gfx9_4) {
    if (buffer_.adds_lane && !has_index_) return true;
    return has_index_ && buffer_.stride != 0 ? index < records : end <= records;
  }
  if (buffer_.kind == DescriptorKind::wide)
    return element_ != 0 || (index * stride_ + end <= records && (buffer_.check == 0 || end <= stride_));
  switch (buffer_.check) {
    case 0:
      return index < records && offset + (buffer_.kind == DescriptorKind::gfx10 ? 1 : bytes) <= stride_;
    case 1:
      return index < records;
    case 2:
      return records != 0;
    default:
      return element_ != 0 && stride_ != 0 ? index + scalar_ < records && offset + bytes <= stride_
                                           : end <= records;
  }
}

}  // namespace gfxsim::isa
