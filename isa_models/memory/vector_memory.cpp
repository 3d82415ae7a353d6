// Global, flat, scratch and buffer instructions.
#include <atomic>

#include "isa_models/decode/table.h"
#include "isa_models/memory/atomics.h"
#include "isa_models/memory/transfer.h"
#include "isa_models/memory/transposing.h"
#include "isa_models/memory/whole_wave.h"

namespace gfxsim::isa {
namespace {

using Part = Width::Part;

struct NamedWidth {
  const char* names;
  Width width;
};

constexpr auto kLoads = std::to_array<NamedWidth>({
    {"{ubyte,u8}", {1}},
    {"{sbyte,i8}", {1, true}},
    {"{ushort,u16}", {2}},
    {"{sshort,i16}", {2, true}},
    {"{dword,b32}", {4}},
    {"{dwordx2,b64}", {8}},
    {"{dwordx3,b96}", {12}},
    {"{dwordx4,b128}", {16}},
    {"{ubyte_d16,d16_u8}", {1, false, Part::low_half}},
    {"{sbyte_d16,d16_i8}", {1, true, Part::low_half}},
    {"{short_d16,d16_b16}", {2, false, Part::low_half}},
    {"{ubyte_d16_hi,d16_hi_u8}", {1, false, Part::high_half}},
    {"{sbyte_d16_hi,d16_hi_i8}", {1, true, Part::high_half}},
    {"{short_d16_hi,d16_hi_b16}", {2, false, Part::high_half}},
});

constexpr auto kStores = std::to_array<NamedWidth>({
    {"{byte,b8}", {1}},
    {"{short,b16}", {2}},
    {"{dword,b32}", {4}},
    {"{dwordx2,b64}", {8}},
    {"{dwordx3,b96}", {12}},
    {"{dwordx4,b128}", {16}},
    {"{byte_d16_hi,d16_hi_b8}", {1, false, Part::high_half}},
    {"{short_d16_hi,d16_hi_b16}", {2, false, Part::high_half}},
});

void runs_as(Lowering& lowering, Segment segment, bool returns) {
  const bool flat = segment == Segment::flat;
  lowering.runs_on(Pipe::vector_memory, returns ? (flat ? Completion::flat_load : Completion::load)
                                                : (flat ? Completion::flat_store : Completion::store));
}

/// The lanes' data goes to consecutive places from M0. Three dwords take the room of four.
void lower_load_to_lds(Lowering& lowering, Segment segment, Width width) {
  runs_as(lowering, segment, true);
  lowering.mark(trait::kReadsM0Early);
  Addressing source = read_addressing(lowering, segment, 0, 0, width.bytes);
  source.lds_mask =
      segment == Segment::buffer ? std::bit_ceil(lowering.shape().target->lds_bytes) - 1 : 0x3fffc;
  const std::size_t first_step = lowering.instruction().steps.size();
  const Row data = lowering.stage_rows(width.words());
  emit_load(lowering, source, width, data);
  const u32 start = lowering.stage_slots();
  lowering.emit({[](Wave& wave, const Step& step) { wave.sgpr[step.d] = wave.sgpr[step.a] & step.b; }, start,
                 lowering.read_slot(slot::kM0), source.lds_mask});
  const Addressing lds{.segment = Segment::lds,
                       .vector = lane_offsets(lowering, width.bytes > 4 ? 16 : 4),
                       .scalar = start,
                       .offset = source.offset};
  emit_store(lowering, lds, {width.words() * 4}, data);
  fuse_load_to_lds(lowering, first_step, source, width);
}

Rule load_rule(Segment segment, Width width) {
  return [=](Lowering& lowering) {
    if (lowering.flag("lds")) {
      lower_load_to_lds(lowering, segment, width);
      return;
    }
    runs_as(lowering, segment, true);
    lower_load(lowering, read_addressing(lowering, segment, 1, 0, width.bytes), width, lowering.operand(0));
  };
}

// A buffer instruction lists its data before the address, and the others after it.

Addressing store_addressing(Lowering& lowering, Segment segment, u32 bytes) {
  return segment == Segment::buffer ? read_addressing(lowering, segment, 1, 0, bytes)
                                    : read_addressing(lowering, segment, 0, 1, bytes);
}

Port data_port(Segment segment) { return segment == Segment::buffer ? Port::destination : Port::source1; }

Rule store_rule(Segment segment, Width width) {
  return [=](Lowering& lowering) {
    runs_as(lowering, segment, false);
    lower_store(lowering, store_addressing(lowering, segment, width.bytes), width,
                lowering.operand(segment == Segment::buffer ? 0 : 1), data_port(segment));
  };
}

Rule atomic_rule(Segment segment, const Atomic& atomic) {
  return [segment, &atomic](Lowering& lowering) {
    const bool returns =
        lowering.flag("glc") || lowering.flag("sc0") || lowering.text("th").value_or("").ends_with("RETURN");
    runs_as(lowering, segment, returns);
    const bool lists_result = returns && segment != Segment::buffer;
    Addressing addressing = lists_result ? read_addressing(lowering, segment, 1, 1, atomic.bytes)
                                         : store_addressing(lowering, segment, atomic.bytes);
    addressing.sees_other_workgroups = returns;
    const u32 words = atomic.bytes / 4;
    const Operand& operand = lowering.operand(segment == Segment::buffer ? 0 : lists_result ? 2 : 1);
    const Row data = lowering.read_vector(operand, data_port(segment), atomic.has_second ? 2 * words : words,
                                          Role::stored);
    const Row second = atomic.has_second ? lowering.row_after(data, words) : data;
    if (!returns) {
      emit_atomic(lowering, addressing, atomic, data, second, lowering.stage_rows(words));
      return;
    }
    Operand result = lowering.operand(0);
    result.count = std::min(result.count, words);
    const Destination destination(lowering, result, words);
    emit_atomic(lowering, addressing, atomic, data, second, destination.row());
    destination.commit();
  };
}

/// Between global memory and LDS, with an address in each for every lane.
Rule asynchronous(Direction direction, u32 bytes) {
  return [=](Lowering& lowering) {
    lowering.runs_on(Pipe::vector_memory, Completion::asynchronous);
    const bool loads = direction == Direction::load;
    const Addressing global = read_addressing(lowering, Segment::global, loads ? 1 : 0, loads ? 0 : 1, bytes);
    const Row lds_address =
        lowering.read_vector(lowering.operand(loads ? 0 : 1), loads ? Port::destination : Port::source1);
    const Addressing lds{.segment = Segment::lds, .vector = lds_address, .offset = global.offset};
    const Width width{bytes};
    const Row data = lowering.stage_rows(width.words());
    emit_load(lowering, loads ? global : lds, width, data);
    emit_store(lowering, loads ? lds : global, width, data);
  };
}

Rule by_lane_number(Direction direction) {
  return [direction](Lowering& lowering) {
    runs_as(lowering, Segment::global, direction == Direction::load);
    lowering.read_exec();
    const Addressing addressing{.vector = lane_offsets(lowering, 4),
                                .scalar = lowering.read_scalar(lowering.operand(1), Type::u64),
                                .offset = lowering.number("offset").value_or(0),
                                .sees_other_workgroups = read_cache_policy(lowering)};
    if (direction == Direction::load) {
      lower_load(lowering, addressing, {}, lowering.operand(0));
    } else {
      lower_store(lowering, addressing, {}, lowering.operand(0), Port::source1);
    }
  };
}

/// Up to 32 registers, each if its bit of M0 is set.
Rule block(Segment segment, Direction direction) {
  return [=](Lowering& lowering) {
    const bool loads = direction == Direction::load;
    runs_as(lowering, segment, loads);
    Addressing addressing =
        loads ? read_addressing(lowering, segment, 1, 0, 4) : store_addressing(lowering, segment, 4);
    addressing.enabled = lowering.stage_slots();
    Operand data = lowering.operand(loads ? 0 : 1);
    data.count = 1;
    // A register that is not allocated is not loaded, and v0 is stored in its place.
    const u32 first = lowering.vector_range(data, loads ? Port::destination : Port::source1).first;
    for (u32 index = 0; index < 32; ++index, ++data.index, addressing.offset += 4) {
      const bool allocated = first + index < lowering.shape().vgprs;
      if (loads && !allocated) break;
      lowering.emit({[](Wave& wave, const Step& step) {
                       wave.set_pair(step.d, bit(wave.sgpr[step.a], step.b) ? wave.exec() : 0);
                     },
                     addressing.enabled, lowering.read_slot(slot::kM0), index});
      if (loads) {
        const Destination destination(lowering, data, 1, {.enabled = addressing.enabled});
        emit_load(lowering, addressing, {}, destination.row());
        destination.commit();
      } else if (allocated) {
        lower_store(lowering, addressing, {}, data, Port::source1);
      } else {
        emit_store(lowering, addressing, {}, lowering.row_after(0, kStagingRows));
      }
    }
  };
}

Rule transposing(const Transposition& transposition) {
  return [&transposition](Lowering& lowering) {
    runs_as(lowering, Segment::global, true);
    lower_transposing_load(lowering, read_addressing(lowering, Segment::global, 1, 0, transposition.bytes),
                           transposition);
  };
}

/// No cache is modelled, so all that is left of a cache control is its ordering. Most are counted too.
Rule fence(CacheUse use, Completion completion = Completion::load) {
  return [=](Lowering& lowering) {
    lowering.runs_on(Pipe::vector_memory, completion);
    lowering.instruction().cache = use;
    read_cache_policy(lowering);
    // A workgroup's own waves run on one thread.
    if (!lowering.instruction().cache.device_scope && !use.writes_back) return;
    lowering.emit(
        {[](Wave& /*wave*/, const Step& /*step*/) { std::atomic_thread_fence(std::memory_order_seq_cst); }});
  };
}

void add_segment(Table& table, const std::string& prefix, Segment segment) {
  for (const auto& [names, width] : kLoads) table.add(prefix + "_load_" + names, load_rule(segment, width));
  for (const auto& [names, width] : kStores)
    table.add(prefix + "_store_" + names, store_rule(segment, width));
  for (const Atomic& atomic : all_atomics()) {
    if (segment != Segment::scratch)
      table.add_prefixed(prefix + "_atomic_", atomic.names, atomic_rule(segment, atomic)).is(atomic.traits());
  }
  if (segment != Segment::global && segment != Segment::scratch) return;
  for (const auto& [names, width] : kLoads) {
    if (width.part != Part::whole) continue;
    table.add(prefix + "_load_lds_" + names,
              [segment, moved = width](Lowering& lowering) { lower_load_to_lds(lowering, segment, moved); });
  }
  table.add(prefix + "_load_block", block(segment, Direction::load)).is(trait::kKeepsBits);
  table.add(prefix + "_store_block", block(segment, Direction::store));
}

}  // namespace

void add_vector_memory(Table& table) {
  add_segment(table, "global", Segment::global);
  add_segment(table, "flat", Segment::flat);
  add_segment(table, "scratch", Segment::scratch);
  add_segment(table, "buffer", Segment::buffer);
  for (const u32 bytes : {1, 4, 8, 16}) {
    const std::string bits = "b" + std::to_string(bytes * 8);
    // Every workgroup that shares a cluster load asks for it too, so each may as well load its own copy.
    table.add("{global,cluster}_load_async_to_lds_" + bits, asynchronous(Direction::load, bytes));
    table.add("global_store_async_from_lds_" + bits, asynchronous(Direction::store, bytes));
    table.add("{cluster_load,global_load_monitor}_" + bits, load_rule(Segment::global, {bytes}));
    table.add("flat_load_monitor_" + bits, load_rule(Segment::flat, {bytes}));
  }
  table.add("global_load_{dword_addtid,addtid_b32}", by_lane_number(Direction::load));
  table.add("global_store_{dword_addtid,addtid_b32}", by_lane_number(Direction::store));
  table.add("global_load_tr{,16}_b128", transposing(kWmmaTranspose16));
  table.add("global_load_tr{,8}_b64", transposing(kWmmaTranspose8));
  table.add("global_load_tr6_b96", transposing(kWmmaTranspose6));
  table.add("global_load_tr4_b64", transposing(kWmmaTranspose4));
  constexpr CacheUse kInvalidatesL1{.device_scope = true, .invalidates = true};
  table.add("buffer_invl2", fence({}));
  table.add("buffer_gl0_inv", fence({}, Completion::at_once));
  table.add("buffer_gl1_inv", fence(kInvalidatesL1, Completion::at_once));
  table.add("buffer_wbinvl1{,_vol}", fence(kInvalidatesL1));
  table.add("buffer_inv global_inv", fence({.invalidates = true}));
  table.add("buffer_wbl2", fence({.writes_back = true}));
  table.add("global_wb", fence({.writes_back = true}, Completion::store));
  table.add("global_wbinv", fence({.invalidates = true, .writes_back = true}, Completion::store));
  table.add("{global,flat}_prefetch_b8", [](Lowering& lowering) {
    lowering.runs_on(Pipe::vector_memory);
    lowering.accept_all_modifiers();
  });
}

}  // namespace gfxsim::isa
