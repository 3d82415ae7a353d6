#include "isa_models/memory/addressing.h"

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
      u32 word = 0;
      GFXSIM_LANE_LOOP
      for (u32 lane = 0; lane < 32; ++lane) word |= from[lane] + wrapping <= last ? 1U << lane : 0;
      mask |= u64{word} << first;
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

bool in_range(const Addressing& how, const Buffer& buffer, u64 index, u64 offset, u64 scalar, u32 bytes) {
  const bool index_fits = index < buffer.records;
  const bool within_record = offset + bytes <= buffer.stride;
  const bool within_size = offset + scalar + bytes <= buffer.records;
  switch (how.descriptor_kind) {
    case DescriptorKind::legacy:
      if (buffer.adds_lane && !how.index) return true;
      return how.index && buffer.stride != 0 ? index_fits : within_size;
    case DescriptorKind::wide:
      return buffer.swizzle_bytes != 0 ||
             (index * buffer.stride + offset + scalar + bytes <= buffer.records &&
              (buffer.check == 0 || offset + scalar + bytes <= buffer.stride));
    default:
      if (buffer.check == 1) return index_fits;
      if (buffer.check == 2) return buffer.records != 0;
      return buffer.check == 0 || (buffer.swizzle_bytes != 0 && buffer.stride != 0)
                 ? index_fits && within_record
                 : within_size;
  }
}

void locate_structured(Wave& wave, const Addressing& how, const Buffer& buffer, u32 constant,
                       Transfer transfer, LaneAddresses& addresses, LanePointers& pointers) {
  const u64 scalar = wave.sgpr[how.scalar];
  for (u32 lane = 0; lane < wave.lanes; ++lane) {
    const u64 index = (how.index ? wave.vgpr[*how.index + lane] : 0) + (buffer.adds_lane ? lane : 0);
    const u64 offset = wave.vgpr[how.vector + lane] + constant;
    const u64 element = buffer.swizzle_bytes;
    const u64 group = buffer.swizzle_lanes;
    addresses.at[lane] =
        buffer.base + scalar +
        (element == 0 ? index * buffer.stride + offset
                      : (index / group * buffer.stride + offset / element * element) * group +
                            index % group * element + offset % element);
    addresses.dropped |= u64{!buffer.bound || !in_range(how, buffer, index, offset, scalar, transfer.bytes)}
                         << lane;
  }
  addresses.dropped &= addresses.lanes;
  addresses.lanes &= ~addresses.dropped;
  map_global(wave, addresses, transfer, pointers);
}

bool locate_in_buffer(Wave& wave, const Addressing& how, u32 offset, Transfer transfer,
                      LaneAddresses& addresses, LanePointers& pointers) {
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
  if (buffer.is_raw(how)) return locate_raw(wave, how, buffer, offset, transfer, addresses, pointers);
  if (transfer.bytes > 4 && transfer.direction != Direction::atomic) return false;
  locate_structured(wave, how, buffer, offset, transfer, addresses, pointers);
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

}  // namespace

Buffer::Buffer(const Wave& wave, u32 first_slot, DescriptorKind kind) {
  const u64 low = wave.pair(first_slot);
  const u64 high = wave.pair(first_slot + 2);
  const u32 flags = high_word(high);
  if (kind == DescriptorKind::wide) {
    constexpr std::array<u32, 4> kStrideScale = {1, 4, 8, 32};
    base = field(low, 0, 57);
    records = low >> 57 | field(high, 0, 38) << 7;
    stride = field(flags, 12, 14) * kStrideScale[field(flags, 26, 2)];
    swizzle_bytes = bit(flags, 28) ? 16 : 0;
    swizzle_lanes = 32;
    check = field(flags, 29, 1);
    return;
  }
  base = field(low, 0, 48);
  stride = field(high_word(low), 16, 14);
  records = low_word(high);
  adds_lane = bit(flags, 23);
  swizzle_lanes = 8U << field(flags, 21, 2);
  if (kind == DescriptorKind::legacy) {
    swizzle_bytes = bit(low, 63) ? 4 : 0;
    bound = adds_lane || field(flags, 15, 4) != 0;
  } else {
    swizzle_bytes = low >> 62 == 3 ? 16 : low >> 62 != 0 ? 4 : 0;
    bound = adds_lane || field(flags, 12, 7) != 0;
    check = field(flags, 28, 2);
  }
}

DescriptorKind descriptor_kind(const Lowering& lowering) {
  if (lowering.has(Feature::wide_addresses)) return DescriptorKind::wide;
  return lowering.has(Feature::legacy_buffers) ? DescriptorKind::legacy : DescriptorKind::selects_check;
}

bool locate(Wave& wave, const Addressing& addressing, u32 skip, Transfer transfer, LanePointers& pointers) {
  LaneAddresses addresses;
  addresses.lanes = wave.lane_mask(addressing.enabled);
  const u64 offset = static_cast<u64>(addressing.offset) + skip;
  switch (addressing.segment) {
    case Segment::lds:
    case Segment::scratch: {
      const u32 start = wave.sgpr[addressing.scalar] + low_word(offset);
      const auto shift = static_cast<u32>(std::countr_zero(addressing.vector_scale));
      fill_addresses(wave, wave.vgpr + addressing.vector, addresses,
                     [start, shift](const u32* word) { return u64{(*word << shift) + start}; });
      if (addressing.segment == Segment::lds) return map_lds(wave, addresses, transfer, pointers);
      map_scratch(wave, addresses, transfer, pointers);
      return true;
    }
    case Segment::buffer:
      if (!locate_in_buffer(wave, addressing, low_word(offset), transfer, addresses, pointers)) return false;
      break;
    case Segment::global:
      add_base(wave, addressing, offset, addresses);
      map_global(wave, addresses, transfer, pointers);
      break;
    case Segment::flat:
      add_base(wave, addressing, offset, addresses);
      map_flat(wave, addresses, transfer, addressing.wide_addresses, pointers);
      break;
  }
  if (addressing.sees_other_workgroups && addresses.lanes != 0)
    wave.note_poll(addresses.at[std::countr_zero(addresses.lanes)]);
  return true;
}

bool read_cache_policy(Lowering& lowering) {
  for (const char* hint : {"slc", "nt", "nv", "th"}) lowering.flag(hint);
  bool coherent = false;
  for (const char* scope : {"glc", "dlc", "scc", "sc0", "sc1", "scope"}) coherent |= lowering.flag(scope);
  // From the memory model in LLVM's AMDGPU guide.
  lowering.instruction().cache.device_scope |= lowering.flag("glc") || lowering.flag("sc1") ||
                                               lowering.text("scope") == "SCOPE_DEV" ||
                                               lowering.text("scope") == "SCOPE_SYS";
  return coherent;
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
  if (segment == Segment::buffer) {
    how.descriptor = lowering.read_scalars(lowering.operand(after), 4);
    how.descriptor_kind = descriptor_kind(lowering);
    how.scalar = lowering.read_scalar(lowering.operand(after + 1), Type::b32);
    const bool has_offset = lowering.flag("offen");
    if (lowering.flag("idxen")) {
      how.index = how.vector;
      how.vector =
          has_offset && vector.count == 2 ? lowering.row_after(how.vector, 1) : broadcast(lowering, 0);
    }
    return how;
  }
  how.vector_is_wide = vector.count == 2;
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
