// How each kind of vector memory instruction forms its lanes' addresses.
#pragma once

#include "isa_models/decode/lowering.h"
#include "isa_models/memory/buffer_descriptor.h"
#include "isa_models/memory/spaces.h"

namespace gfxsim::isa {

enum class Segment : u8 { global, flat, scratch, buffer, lds };

/// What remains of an access that is only partly inside the LDS.
enum class LdsEdge : u8 { dwords, loads_whole_or_zero, stores_by_bytes };

struct Addressing {
  Segment segment = Segment::global;
  Row vector = 0;  // a 32-bit offset, or with `vector_is_wide` a whole address
  bool vector_is_wide = false;
  bool wide_addresses = false;  // the target's feature
  u32 vector_scale = 1;
  u32 scalar = slot::kZero;  // a 64-bit base for global and flat, else a 32-bit offset
  i64 offset = 0;
  bool global_ignores_offset = false;  // of a flat access
  u32 enabled = slot::kExec;
  bool sees_other_workgroups = false;
  LdsEdge lds_edge = LdsEdge::dwords;
  u32 lds_mask = ~0U;  // of a flat address in the LDS, or of M0 for a load to it

  // For buffers.
  u32 descriptor = slot::kZero;
  DescriptorKind descriptor_kind = DescriptorKind::gfx9;
  std::optional<Row> index = std::nullopt;
  u32 formatted_bytes = 0;  // of an element whose components are in or out of range together

  bool operator==(const Addressing&) const = default;
};

/// The usual buffer access: no index and no swizzle, and in range while the offset is below the size.
inline bool is_raw(const Buffer& buffer, const Addressing& how) {
  return buffer.allows_raw && !how.index && how.formatted_bytes == 0;
}

/// Finds the bytes that start `skip` bytes into each lane's access. Returns false if they are not
/// contiguous and wholly in or out of range for every lane; then each part must be located by itself.
bool locate(Wave& wave, const Addressing& addressing, u32 skip, Transfer transfer, LaneAddresses& addresses,
            LanePointers& pointers);

inline bool locate(Wave& wave, const Addressing& addressing, u32 skip, Transfer transfer,
                   LanePointers& pointers) {
  LaneAddresses addresses;
  return locate(wave, addressing, skip, transfer, addresses, pointers);
}

/// Reads the address operands, which start at `first` and skip `gap` data operands after the vector address.
Addressing read_addressing(Lowering& lowering, Segment segment, u32 first, u32 gap, u32 bytes);
/// Records the instruction's direction, unless this is the LDS's side of a copy.
void note_direction(Lowering& lowering, const Addressing& addressing, Direction direction);
/// A row that holds each lane's number times `stride`.
Row lane_offsets(Lowering& lowering, u32 stride);
/// Accepts the cache controls. Returns whether they let a load see other workgroups' stores.
bool read_cache_policy(Lowering& lowering);

}  // namespace gfxsim::isa
