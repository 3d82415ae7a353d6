#include "isa_models/memory/addressing.h"

#include "isa_models/errors.h"
#include "isa_models/simd.h"
#include "isa_models/vector/lanes.h"
#include "isa_models/vector/operands.h"

namespace gfxsim::isa {
namespace {

template <class Address>
[[gnu::always_inline]] inline void fill_addresses(const Wave& wave, const u32* vector,
                                                  LaneAddresses& addresses, Address address_of) {
  const u32 lanes = wave.lanes;
  for (u32 first = 0; first < lanes; first += 32) {
    u64* to = addresses.at.data() + first;
    const u32* from = vector + first;
    GFXSIM_LANE_LOOP
    for (u32 lane = 0; lane < 32; ++lane) to[lane] = address_of(from + lane);
  }
}

bool locate_raw(Wave& wave, const Addressing& how, const Buffer& buffer, u32 offset, Transfer transfer,
                LaneAddresses& addresses, LanePointers& pointers) {
  const u32* vector = wave.vgpr + how.vector;
  const u64 scalar = wave.sgpr[how.scalar] + (how.wide_addresses ? u64{offset} : 0);
  // Only wide addresses add the instruction's offset without wrapping at 32 bits.
  const u32 wrapping = how.wide_addresses ? 0 : offset;
  const u64 room = buffer.records > scalar ? buffer.records - scalar : 0;
  const auto lanes_with_room = [&](u32 bytes) {
    if (room < bytes) return u64{0};
    const auto last = static_cast<u32>(std::min<u64>(room - bytes, ~0U));
    u64 mask = 0;
    for (u32 first = 0; first < wave.lanes; first += 32) {
      const u32* from = vector + first;
      alignas(64) std::array<u32, 32> fits;
      GFXSIM_LANE_LOOP
      for (u32 lane = 0; lane < 32; ++lane) fits[lane] = from[lane] + wrapping <= last ? ~0U : 0;
      mask |= u64{sign_bits(fits)} << first;
    }
    return mask;
  };
  addresses.dropped = addresses.lanes & ~lanes_with_room(transfer.bytes);
  const bool divisible = transfer.bytes > 4 && transfer.direction != Direction::atomic;
  if (addresses.dropped != 0 && divisible && (addresses.dropped & lanes_with_room(4)) != 0) return false;
  addresses.lanes &= ~addresses.dropped;
  fill_addresses(wave, vector, addresses, [base = buffer.base + scalar, wrapping](const u32* word) {
    return base + (*word + wrapping);
  });
  map_global(wave, addresses, transfer, pointers);
  return true;
}

void locate_structured(Wave& wave, const Addressing& how, const Buffer& buffer, u32 skip, Transfer transfer,
                       LaneAddresses& addresses, LanePointers& pointers) {
  // Hardware ignores the instruction, so that a load keeps its register and a store changes nothing.
  if (!buffer.is_buffer && transfer.direction != Direction::store && addresses.lanes != 0)
    throw Unsupported("a read through a descriptor whose type is not that of a buffer is not modelled");
  const bool has_format = how.formatted_bytes != 0;
  const BufferView view(buffer, how.index.has_value(), has_format, wave.sgpr[how.scalar]);
  for (u32 lane = 0; lane < wave.lanes; ++lane) {
    const u64 index = view.index_of(how.index ? wave.vgpr[*how.index + lane] : 0, lane);
    const u64 sum = u64{wave.vgpr[how.vector + lane]} + static_cast<u32>(how.offset);
    const u64 offset = how.wide_addresses ? sum : low_word(sum);
    addresses.at[lane] = view.address_of(index, offset, skip);
    const bool inside = has_format ? view.holds(index, offset, how.formatted_bytes)
                                   : view.holds(index, offset + skip, transfer.bytes);
    addresses.dropped |= u64{!inside} << lane;
  }
  addresses.dropped &= addresses.lanes;
  addresses.lanes &= ~addresses.dropped;
  map_global(wave, addresses, transfer, pointers);
}

bool locate_in_buffer(Wave& wave, const Addressing& how, u32 skip, Transfer transfer,
                      LaneAddresses& addresses, LanePointers& pointers) {
  const u32 offset = static_cast<u32>(how.offset) + skip;
  const Buffer buffer(wave, how.descriptor, how.descriptor_kind);
  if (buffer.adds_lane && high_word(buffer.base) == high_word(aperture::kScratchBuffer)) {
    // Scratch is kept lane by lane, so the swizzle is undone: the base and scalar offset count for a whole
    // wave.
    const u32 start = (low_word(buffer.base) + wave.sgpr[how.scalar]) / wave.lanes + offset;
    fill_addresses(wave, wave.vgpr + how.vector, addresses,
                   [start](const u32* word) { return u64{*word + start}; });
    map_scratch(wave, addresses, transfer, pointers);
    return true;
  }
  if (is_raw(buffer, how)) return locate_raw(wave, how, buffer, offset, transfer, addresses, pointers);
  if (transfer.bytes > 4 && transfer.direction != Direction::atomic) return false;
  locate_structured(wave, how, buffer, skip, transfer, addresses, pointers);
  return true;
}

void add_base(const Wave& wave, const Addressing& how, u64 offset, LaneAddresses& addresses) {
  const u32* vector = wave.vgpr + how.vector;
  const u64 base = wave.pair(how.scalar) + offset;
  if (how.vector_is_wide) {
    fill_addresses(wave, vector, addresses, [base, lanes = wave.lanes](const u32* word) {
      return base + join_words(word[0], word[lanes]);
    });
  } else if (how.wide_addresses) {
    fill_addresses(wave, vector, addresses,
                   [base, scale = i64{static_cast<i32>(how.vector_scale)}](const u32* word) {
                     return base + static_cast<u64>(static_cast<i32>(*word) * scale);
                   });
  } else {
    fill_addresses(wave, vector, addresses, [base](const u32* word) { return base + *word; });
  }
}

/// Before RDNA 4 it has no sign. The top bit is ignored on the oldest targets, and must be clear on the
/// others.
i64 flat_offset(const Lowering& lowering, i64 offset) {
  const Generation generation = lowering.shape().target->generation;
  if (generation == Generation::rdna4 || generation == Generation::cdna5) return offset;
  const bool is_gfx10 = generation == Generation::rdna1 || generation == Generation::rdna2;
  const i64 kept = offset & (is_gfx10 ? 0x7ff : 0xfff);
  if (kept != offset && (is_gfx10 || generation == Generation::rdna3))
    lowering.unsupported("a negative offset");
  return kept;
}

/// The bytes that are in or out of the LDS together.
u32 lds_part(LdsEdge edge, Transfer transfer) {
  if (edge == LdsEdge::loads_whole_or_zero && transfer.direction == Direction::load) return transfer.bytes;
  return edge == LdsEdge::stores_by_bytes && transfer.direction == Direction::store ? 1 : 4;
}

}  // namespace

bool locate(Wave& wave, const Addressing& addressing, u32 skip, Transfer transfer, LaneAddresses& addresses,
            LanePointers& pointers) {
  addresses.lanes = wave.lane_mask(addressing.enabled);
  const u64 offset = static_cast<u64>(addressing.offset) + skip;
  switch (addressing.segment) {
    case Segment::lds:
    case Segment::scratch: {
      const u32 start = wave.sgpr[addressing.scalar] + low_word(offset);
      const auto shift = static_cast<u32>(std::countr_zero(addressing.vector_scale));
      fill_addresses(wave, wave.vgpr + addressing.vector, addresses,
                     [start, shift](const u32* word) { return u64{(*word << shift) + start}; });
      if (addressing.segment == Segment::lds)
        return map_lds(wave, addresses, transfer, lds_part(addressing.lds_edge, transfer), pointers);
      map_scratch(wave, addresses, transfer, pointers);
      return true;
    }
    case Segment::buffer:
      if (!locate_in_buffer(wave, addressing, skip, transfer, addresses, pointers)) return false;
      break;
    case Segment::global:
      add_base(wave, addressing, offset, addresses);
      map_global(wave, addresses, transfer, pointers);
      break;
    case Segment::flat:
      add_base(wave, addressing, offset, addresses);
      if (!map_flat(
              wave, addresses, transfer,
              {addressing.wide_addresses ? skip : offset, addressing.wide_addresses, addressing.lds_mask,
               addressing.global_ignores_offset ? static_cast<u64>(addressing.offset) : 0},
              pointers))
        return false;
      break;
  }
  if (addressing.sees_other_workgroups && addresses.lanes != 0)
    wave.note_poll(addresses.at[std::countr_zero(addresses.lanes)]);
  return true;
}

bool read_cache_policy(Lowering& lowering) {
  lowering.flag("nv");
  bool& non_temporal = lowering.instruction().cache.non_temporal;
  for (const char* hint : {"slc", "nt"}) non_temporal |= lowering.flag(hint);
  non_temporal |= lowering.text("th").value_or("").ends_with("_NT");
  bool coherent = false;
  for (const char* scope : {"glc", "dlc", "scc", "sc0", "sc1", "scope"}) coherent |= lowering.flag(scope);
  // From the memory model in LLVM's AMDGPU guide.
  lowering.instruction().cache.device_scope |= lowering.flag("glc") || lowering.flag("sc1") ||
                                               lowering.text("scope") == "SCOPE_DEV" ||
                                               lowering.text("scope") == "SCOPE_SYS";
  return coherent;
}

void note_direction(Lowering& lowering, const Addressing& addressing, Direction direction) {
  Instruction& instruction = lowering.instruction();
  if (addressing.segment != Segment::lds || instruction.pipe == Pipe::lds) instruction.direction = direction;
}

Row lane_offsets(Lowering& lowering, u32 stride) {
  const Row row = lowering.stage_rows();
  lowering.emit({.run = for_lanes([](LaneId lane, Immediate step) { return lane.value * step.value; }),
                 .d = row,
                 .imm = lane_immediate(stride)});
  return row;
}

Addressing read_addressing(Lowering& lowering, Segment segment, u32 first, u32 gap, u32 bytes) {
  Addressing how{.segment = segment};
  how.wide_addresses = lowering.has(Feature::wide_addresses);
  how.offset = lowering.number("offset").value_or(0);
  how.sees_other_workgroups = read_cache_policy(lowering);
  lowering.read_exec();
  const Operand& vector = lowering.operand(first);
  const u32 after = first + 1 + gap;
  how.vector = vector.is_vector() ? lowering.read_vector(vector, Port::source0) : broadcast(lowering, 0);
  const bool ends_in_scalar = lowering.syntax().operands.back().kind == Operand::Kind::scalar;
  if (segment == Segment::buffer) {
    lowering.mark(trait::kBuffer | (ends_in_scalar ? trait::kScalarOffset : 0));
    how.descriptor = lowering.read_scalars(lowering.operand(after), 4);
    how.descriptor_kind = descriptor_kind(*lowering.shape().target);
    how.scalar = lowering.read_scalar(lowering.operand(after + 1), Type::b32);
    const bool has_offset = lowering.flag("offen");
    if (lowering.flag("idxen")) {
      how.index = how.vector;
      how.vector =
          has_offset && vector.count == 2 ? lowering.row_after(how.vector, 1) : broadcast(lowering, 0);
    }
    return how;
  }
  if (segment == Segment::scratch && how.offset % 4 < 0 && !ends_in_scalar)
    lowering.meets(Feature::scratch_offset_bug);
  if (segment == Segment::flat && how.offset != 0) lowering.meets(Feature::flat_offset_bug);
  how.vector_is_wide = vector.count == 2;
  if (segment == Segment::flat && lowering.has(Feature::flat_lds_wraps)) how.lds_mask = low_bits(17);
  how.global_ignores_offset = segment == Segment::flat && lowering.has(Feature::flat_offset_bug);
  if (segment == Segment::flat) how.offset = flat_offset(lowering, how.offset);
  if (after < lowering.operand_count()) {
    how.scalar =
        lowering.read_scalar(lowering.operand(after), segment == Segment::scratch ? Type::b32 : Type::u64);
  }
  if (lowering.flag("scale_offset")) {
    if (segment == Segment::scratch && !std::has_single_bit(bytes)) {
      const Row scaled = lowering.stage_rows();
      lowering.emit({for_lanes([](u32 index, Immediate size) { return index * size.value; }), scaled,
                     how.vector, 0, 0, lane_immediate(bytes)});
      how.vector = scaled;
    } else {
      how.vector_scale = bytes;
    }
  }
  return how;
}

}  // namespace gfxsim::isa
