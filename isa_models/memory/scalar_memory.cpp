// Scalar loads, stores and atomics.
#include <fmt/format.h>

#include <cstring>

#include "isa_models/decode/table.h"
#include "isa_models/errors.h"
#include "isa_models/memory/coherent_word.h"
#include "isa_models/memory/scalar_access.h"

namespace gfxsim::isa {
namespace {

struct Range {
  u64 address;
  u32 bytes;  // less than asked for where a buffer ends
};

Range range_of(const Wave& wave, const Step& step) {
  const auto& access = step.detail<ScalarAccess>();
  // Each part of the address loses its low bits before they are added.
  const u64 aligned = ~u64{std::min(access.bytes, 4U) - 1};
  const u64 offset =
      (u64{wave.sgpr[step.b]} * access.scale & aligned) + (static_cast<u64>(access.offset) & aligned);
  if (!access.in_buffer) return {(wave.pair(step.a) & aligned) + offset, access.bytes};
  const Buffer buffer(wave, step.a, access.descriptor_kind);
  const auto bytes_within = [&](u64 size) {
    // Before RDNA 4, a word is in range if its first byte is.
    size = buffer.kind < DescriptorKind::gfx12 ? round_up(size, 4) : size & aligned;
    return low_word(std::min<u64>(access.bytes, size - std::min(size, offset)));
  };
  const u32 bytes = bytes_within(buffer.records * std::max(buffer.stride, 1U));
  // The CDNA 5 guide counts the records in bytes in one place, and in strides in another.
  if (buffer.kind == DescriptorKind::wide && bytes != bytes_within(buffer.records))
    throw Unsupported("a scalar load past NUM_RECORDS bytes of a buffer with a stride is not modelled");
  return {(buffer.base & aligned) + offset, bytes};
}

void load_scalars(Wave& wave, const Step& step) {
  const auto& access = step.detail<ScalarAccess>();
  const Range range = range_of(wave, step);
  u32* data = &wave.sgpr[step.d];
  std::fill_n(data, (access.bytes + 3) / 4, 0);
  if (range.bytes == 0) return;
  std::byte* memory = map_global_range(wave, range.address, range.bytes, Direction::load);
  if (spells_out_order(access.coherent, range.bytes)) {
    move_in_order(Direction::load, memory, *data);
  } else {
    std::memcpy(data, memory, range.bytes);
  }
  if (access.is_signed) *data = static_cast<u32>(sign_extend(*data, access.bytes * 8));
  if (access.coherent) wave.note_poll(range.address);
}

void store_scalars(Wave& wave, const Step& step) {
  const Range range = range_of(wave, step);
  if (range.bytes == 0) return;
  std::byte* memory = map_global_range(wave, range.address, range.bytes, Direction::store);
  if (spells_out_order(step.detail<ScalarAccess>().coherent, range.bytes)) {
    move_in_order(Direction::store, memory, wave.sgpr[step.d]);
  } else {
    std::memcpy(memory, &wave.sgpr[step.d], range.bytes);
  }
}

/// `step.c` receives the old value.
void update(Wave& wave, const Step& step) {
  const auto& access = step.detail<ScalarAccess>();
  const Range range = range_of(wave, step);
  u64 old = 0;
  if (range.bytes == access.bytes) {
    std::byte* at = map_global_range(wave, range.address, range.bytes, Direction::atomic);
    require_alignment(at, range.bytes);
    old = access.apply(at, wave.pair(step.d), wave.pair(step.d + access.bytes / 4), {});
    if (access.coherent) wave.note_poll(range.address);
  }
  std::memcpy(&wave.sgpr[step.c], &old, access.bytes);
}

Rule scalar_rule(Direction direction, ScalarAccess form) {
  return [=](Lowering& lowering) {
    lowering.runs_on(Pipe::scalar_memory, Completion::scalar_memory);
    lowering.instruction().direction = direction;
    ScalarAccess access = form;
    access.descriptor_kind = descriptor_kind(*lowering.shape().target);
    access.coherent = read_cache_policy(lowering);
    access.offset = lowering.number("offset").value_or(0);
    access.scale = lowering.flag("scale_offset") ? access.bytes : 1;
    Step step{.a = lowering.read_scalars(lowering.operand(1), access.in_buffer ? 4 : 2),
              .b = slot::kZero,
              .c = slot::kDiscard};
    if (const Operand& offset = lowering.operand(2); offset.is_constant()) {
      access.offset += static_cast<i64>(offset.value);
    } else {
      step.b = lowering.read_scalar(offset, Type::b32);
    }
    // Before RDNA, a register may make up for it.
    if (access.in_buffer && access.offset < 0 &&
        (access.descriptor_kind >= DescriptorKind::gfx10 || step.b == slot::kZero))
      throw Fault("memory fault: a scalar buffer access has a negative offset");
    const Operand& data = lowering.operand(0);
    const u32 words = (access.bytes + 3) / 4;
    step.run = direction == Direction::load    ? load_scalars
               : direction == Direction::store ? store_scalars
                                               : update;
    step.d = direction == Direction::load
                 ? lowering.write_scalars(data, words)
                 : lowering.read_scalars(data, std::max(words, data.count), Role::stored);
    if (direction == Direction::atomic && access.coherent) step.c = lowering.write_scalars(data, words);
    step.imm = lowering.keep(access);
    lowering.emit(step, direction == Direction::load ? Opcode::load_scalars : Opcode::opaque);
  };
}

}  // namespace

void add_scalar_memory(Table& table) {
  for (const bool in_buffer : {false, true}) {
    const std::string prefix = in_buffer ? "s_buffer_" : "s_";
    for (const u32 words : {1, 2, 3, 4, 8, 16}) {
      const std::string size =
          fmt::format("{{dword{},b{}}}", words == 1 ? "" : fmt::format("x{}", words), words * 32);
      table.add_prefixed(prefix + "load_", size, scalar_rule(Direction::load, {words * 4, false, in_buffer}));
      table.add_prefixed(prefix + "store_", size,
                         scalar_rule(Direction::store, {words * 4, false, in_buffer}));
    }
    for (const u32 bytes : {1, 2}) {
      table.add(fmt::format("{}load_u{}", prefix, bytes * 8),
                scalar_rule(Direction::load, {bytes, false, in_buffer}));
      table.add(fmt::format("{}load_i{}", prefix, bytes * 8),
                scalar_rule(Direction::load, {bytes, true, in_buffer}));
    }
    for (const Atomic& atomic : all_atomics()) {
      table
          .add_prefixed(prefix + "atomic_", atomic.names,
                        scalar_rule(Direction::atomic, {atomic.bytes, false, in_buffer, atomic.apply}))
          .is(atomic.traits() & trait::kCompareSwap);
    }
  }
  // No cache is modelled, so these have nothing to fetch, write back or forget.
  table.add("s_dcache_inv{,_vol}", [](Lowering& lowering) {
    lowering.runs_on(Pipe::scalar_memory, Completion::scalar_memory);
    lowering.instruction().cache = {.device_scope = true, .invalidates = true};
  });
  table.add("s_dcache_{wb,wb_vol,discard,discard_x2}",
            [](Lowering& lowering) { lowering.runs_on(Pipe::scalar_memory, Completion::scalar_memory); });
  const auto lower_uncounted = [](Lowering& lowering) { lowering.runs_on(Pipe::scalar_memory); };
  table.add("s_{icache,gl1}_inv s_atc_probe{,_buffer}", lower_uncounted);
  table.add("s_prefetch_{inst,data}{,_pc_rel} s_buffer_prefetch_data", lower_uncounted)
      .is(trait::kNeedsTranslated);
}

}  // namespace gfxsim::isa
