// How each kind of vector memory instruction forms its lanes' addresses.
#pragma once

#include "isa_models/decode/lowering.h"
#include "isa_models/memory/spaces.h"

namespace gfxsim::isa {

enum class Segment : u8 { global, flat, scratch, buffer, lds };

enum class DescriptorKind : u8 { legacy, selects_check, wide };

struct Addressing {
  Segment segment = Segment::global;
  Row vector = 0;  // a 32-bit offset, or with `vector_is_wide` a whole address
  bool vector_is_wide = false;
  bool wide_addresses = false;  // the target's feature
  u32 vector_scale = 1;
  u32 scalar = slot::kZero;  // a 64-bit base for global and flat, else a 32-bit offset
  i64 offset = 0;
  u32 enabled = slot::kExec;
  bool sees_other_workgroups = false;

  // For buffers.
  u32 descriptor = slot::kZero;
  DescriptorKind descriptor_kind = DescriptorKind::legacy;
  std::optional<Row> index = std::nullopt;
};

/// A buffer descriptor's fields.
struct Buffer {
  u64 base = 0;
  u64 records = 0;
  u32 stride = 0;
  u32 swizzle_bytes = 0;  // 0 if not swizzled
  u32 swizzle_lanes = 0;
  bool adds_lane = false;
  bool bound = true;  // a descriptor without a data format reads zeros
  u32 check = 0;      // OOB_SELECT

  Buffer(const Wave& wave, u32 first_slot, DescriptorKind kind);

  /// The usual buffer: no index and no swizzle, and in range while the offset is below the size.
  bool is_raw(const Addressing& how) const {
    return bound && !how.index && !adds_lane && swizzle_bytes == 0 &&
           check == (how.descriptor_kind == DescriptorKind::selects_check ? 3 : 0);
  }
};

DescriptorKind descriptor_kind(const Lowering& lowering);

/// Finds the bytes that start `skip` bytes into each lane's access. Returns false if they are not
/// contiguous and wholly in or out of range for every lane; then each dword must be located by itself.
bool locate(Wave& wave, const Addressing& addressing, u32 skip, Transfer transfer, LanePointers& pointers);

/// Reads the address operands, which start at `first` and skip `gap` data operands after the vector address.
Addressing read_addressing(Lowering& lowering, Segment segment, u32 first, u32 gap, u32 bytes);
/// A row that holds each lane's number times `stride`.
Row lane_offsets(Lowering& lowering, u32 stride);
/// Accepts the cache controls. Returns whether they let a load see other workgroups' stores.
bool read_cache_policy(Lowering& lowering);

}  // namespace gfxsim::isa
