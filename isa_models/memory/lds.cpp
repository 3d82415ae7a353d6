// LDS instructions.
#include "isa_models/memory/lds.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "isa_models/decode/table.h"
#include "isa_models/errors.h"
#include "isa_models/memory/atomics.h"
#include "isa_models/memory/transfer.h"
#include "isa_models/memory/transposing.h"
#include "isa_models/vector/lanes.h"

namespace gfxsim::isa {
namespace {

using Part = Width::Part;

Addressing lds_addressing(Lowering& lowering, Row address, u32 offset) {
  lowering.runs_on(Pipe::lds, Completion::lds);
  lowering.read_exec();
  const LdsEdge edge = lowering.has(Feature::lds_loads_whole_or_zero) ? LdsEdge::loads_whole_or_zero
                       : lowering.has(Feature::lds_stores_by_bytes)   ? LdsEdge::stores_by_bytes
                                                                      : LdsEdge::dwords;
  return {.segment = Segment::lds, .vector = address, .offset = offset, .lds_edge = edge};
}

Addressing addressed_by(Lowering& lowering, u32 operand) {
  return lds_addressing(lowering, lowering.read_vector(lowering.operand(operand), Port::source0),
                        lowering.number_or("offset", 0));
}

/// One of the two addresses of the paired forms, whose offsets count in units of `stride` bytes.
Addressing paired_addressing(Lowering& lowering, u32 operand, u32 which, u32 stride) {
  return lds_addressing(lowering, lowering.read_vector(lowering.operand(operand), Port::source0),
                        lowering.number_or(which == 0 ? "offset0" : "offset1", 0) * stride);
}

bool has_equal_offsets(Lowering& lowering) {
  return lowering.number_or("offset0", 0) == lowering.number_or("offset1", 0);
}

/// M0 and the offset, plus `stride` for each lane.
Addressing from_m0(Lowering& lowering, u32 stride) {
  Addressing addressing =
      lds_addressing(lowering, lane_offsets(lowering, stride), lowering.number_or("offset", 0));
  lowering.mark(trait::kReadsM0Early);
  addressing.scalar = lowering.stage_slots();
  lowering.emit({[](Wave& wave, const Step& step) { wave.sgpr[step.d] = wave.sgpr[step.a] & step.b; },
                 addressing.scalar, lowering.read_slot(slot::kM0),
                 lowering.has(Feature::wide_addresses) ? 0xfffffU : 0xffffU});
  return addressing;
}

Rule lds_load(Width width) {
  return [width](Lowering& lowering) {
    lower_load(lowering, addressed_by(lowering, 1), width, lowering.operand(0));
  };
}

Rule lds_store(Width width) {
  return [width](Lowering& lowering) {
    lower_store(lowering, addressed_by(lowering, 0), width, lowering.operand(1), Port::source1);
  };
}

const Atomic& exchange(u32 bytes) {
  return *std::ranges::find_if(all_atomics(), [&](const Atomic& atomic) {
    return atomic.bytes == bytes && atomic.names.starts_with("swap");
  });
}

/// Two loads, or with data operands two exchanges.
Rule paired_load(u32 bytes, u32 stride) {
  return [=](Lowering& lowering) {
    lowering.runs_on(Pipe::lds);
    const u32 words = bytes / 4;
    const RegisterRange written = lowering.vector_range(lowering.operand(0), Port::destination);
    const bool exchanges = lowering.operand_count() == 4;
    const bool clobbers =
        exchanges || written.overlaps(lowering.vector_range(lowering.operand(1), Port::source0));
    const Destination destination(lowering, lowering.operand(0), 2 * words, {.always_staged = clobbers});
    for (u32 which = 0; which < 2; ++which) {
      const Addressing addressing = paired_addressing(lowering, 1, which, stride);
      const Row result = lowering.row_after(destination.row(), which * words);
      if (!exchanges) {
        emit_load(lowering, addressing, {bytes}, result);
        continue;
      }
      const Row data =
          lowering.read_vector(lowering.operand(2 + which), source_port(1 + which), words, Role::stored);
      const bool repeats = which == 1 && has_equal_offsets(lowering);
      if (!repeats || !lowering.has(Feature::equal_offsets_store_once))
        emit_atomic(lowering, addressing, exchange(bytes), data, data, result);
      // Both results are read before either value is stored.
      if (repeats) lowering.emit(copy_rows(result, destination.row(), words));
    }
    destination.commit();
  };
}

Rule paired_store(u32 bytes, u32 stride) {
  return [=](Lowering& lowering) {
    const bool once = has_equal_offsets(lowering) && lowering.has(Feature::equal_offsets_store_once);
    for (u32 which = 0; which < (once ? 1U : 2U); ++which) {
      lower_store(lowering, paired_addressing(lowering, 0, which, stride), {bytes},
                  lowering.operand(1 + which), source_port(1 + which));
    }
  };
}

void mask_address(Lowering& lowering, Addressing& addressing, u32 mask) {
  const Row sum = lowering.stage_rows();
  lowering.emit({for_lanes([](u32 address, Immediate offset) { return address + offset.value; }), sum,
                 addressing.vector, 0, 0,
                 lane_immediate(static_cast<u32>(std::exchange(addressing.offset, 0)))});
  addressing.vector = change_signs(lowering, sum, 1, ~mask, 0);
}

Rule lds_atomic(const Atomic& atomic, bool returns) {
  return [&atomic, returns](Lowering& lowering) {
    const u32 first = returns ? 1 : 0;
    const u32 words = atomic.bytes / 4;
    Addressing addressing = addressed_by(lowering, first);
    if (lowering.syntax().mnemonic.starts_with("ds_condxchg32")) mask_address(lowering, addressing, 0xfff8);
    const bool has_data = first + 1 < lowering.operand_count();
    Row data = has_data
                   ? lowering.read_vector(lowering.operand(first + 1), Port::source1, words, Role::stored)
                   : lowering.stage_rows(words);
    if (!has_data) emit_broadcast(lowering, data, 1);
    Row second = atomic.has_second
                     ? lowering.read_vector(lowering.operand(first + 2), Port::source2, words, Role::stored)
                     : data;
    // The older spelling lists the compared value first.
    if (lowering.syntax().mnemonic.starts_with("ds_cmpst_")) std::swap(data, second);
    if (returns) {
      const Destination destination(lowering, lowering.operand(0), words);
      emit_atomic(lowering, addressing, atomic, data, second, destination.row());
      destination.commit();
    } else {
      emit_atomic(lowering, addressing, atomic, data, second, lowering.stage_rows(words));
    }
  };
}

/// Adds or subtracts the number of active lanes once, and gives every lane the old count.
Rule counter(i32 direction) {
  return [direction](Lowering& lowering) {
    const auto count = [](Wave& wave, const Step& step) {
      LanePointers pointers;
      locate(wave, step.detail<Addressing>(), 0, {Direction::atomic, 4}, pointers);
      std::byte* at = wave.exec() == 0 ? wave.dropped_stores.data() : pointers[std::countr_zero(wave.exec())];
      u32 old = 0;
      if (at != wave.dropped_stores.data()) std::memcpy(&old, at, sizeof old);
      const u32 fresh = old + static_cast<u32>(std::popcount(wave.exec())) * step.a;
      std::memcpy(at, &fresh, sizeof fresh);
      std::fill_n(wave.vgpr + step.d, wave.lanes, old);
    };
    const Addressing addressing =
        lowering.has(Feature::lds_counters_ignore_m0)
            ? lds_addressing(lowering, broadcast(lowering, 0), lowering.number_or("offset", 0))
            : from_m0(lowering, 0);
    note_direction(lowering, addressing, Direction::atomic);
    const Destination destination(lowering, lowering.operand(0), 1);
    lowering.emit({count, destination.row(), static_cast<u32>(direction), 0, 0, lowering.keep(addressing)});
    destination.commit();
  };
}

/// `step.a` is the row of addresses, and `step.b` the offset.
void require_aligned_rows(Wave& wave, const Step& step) {
  const u32* addresses = wave.vgpr + step.a;
  const u32 offset = step.b;
  u32 bits = 0;
  for (u32 lane = 0; lane < kMaxLanes; ++lane) bits |= addresses[lane] + offset;
  if (bits % 8 != 0) throw Fault("the address of a transposing LDS load must be a multiple of 8");
}

/// The CDNA 4 guide demands alignment, and does not say what happens without it.
Rule lds_transposing(const Transposition& transposition, bool aligned = false) {
  return [&transposition, aligned](Lowering& lowering) {
    const Addressing addressing = addressed_by(lowering, 1);
    const std::size_t first_step = lowering.instruction().steps.size();
    if (aligned && lowering.context().all_lanes != 0)
      lowering.emit(
          {.run = require_aligned_rows, .a = addressing.vector, .b = static_cast<u32>(addressing.offset)});
    lower_transposing_load(lowering, addressing, transposition);
    fuse_transposing_load(lowering, first_step, addressing, transposition);
  };
}

void add_atomics(Table& table) {
  for (const Atomic& atomic : all_atomics()) {
    const std::size_t mark = atomic.lds_names.find('%');
    table.add("ds_" + std::string(atomic.lds_names).replace(mark, 1, ""), lds_atomic(atomic, false));
    table.add("ds_" + std::string(atomic.lds_names).replace(mark, 1, "_rtn"), lds_atomic(atomic, true));
  }
  static const Atomic arrive{"", "", 8, false,
                             [](std::byte* at, u64 count, u64 /*second*/, Flushing /*flushing*/) {
                               u64& barrier = *reinterpret_cast<u64*>(at);
                               return std::exchange(barrier, arrive_at_lds_barrier(barrier, low_word(count)));
                             }};
  table.add("ds_atomic_barrier_arrive_rtn_b64", lds_atomic(arrive, true));
  table.add("ds_atomic_async_barrier_arrive_b64", [](Lowering& lowering) {
    lds_atomic(arrive, false)(lowering);
    lowering.runs_on(Pipe::lds, Completion::asynchronous);
  });
  table.add("ds_append", counter(1));
  table.add("ds_consume", counter(-1));
}

}  // namespace

void add_lds(Table& table) {
  for (const u32 bytes : {4, 8, 12, 16})
    table.add(fmt::format("ds_{{read,load}}_b{}", bytes * 8), lds_load({bytes}));
  for (const u32 bytes : {1, 2, 4, 8, 12, 16})
    table.add(fmt::format("ds_{{write,store}}_b{}", bytes * 8), lds_store({bytes}));
  for (const u32 bytes : {1, 2}) {
    for (const bool is_signed : {false, true}) {
      const std::string name = fmt::format("ds_{{read,load}}_{}{}", is_signed ? 'i' : 'u', bytes * 8);
      table.add(name, lds_load({bytes, is_signed}));
      table.add(name + "_d16", lds_load({bytes, is_signed, Part::low_half}));
      table.add(name + "_d16_hi", lds_load({bytes, is_signed, Part::high_half}));
    }
    table.add(fmt::format("ds_{{write,store}}_b{}_d16_hi", bytes * 8),
              lds_store({bytes, false, Part::high_half}));
  }
  for (const u32 bytes : {4, 8}) {
    const std::string bits = fmt::format("_b{}", bytes * 8);
    table.add("ds_{read2,load_2addr,wrxchg2_rtn,storexchg_2addr_rtn}" + bits, paired_load(bytes, bytes));
    table.add("ds_{read2st64,load_2addr_stride64,wrxchg2st64_rtn,storexchg_2addr_stride64_rtn}" + bits,
              paired_load(bytes, bytes * 64));
    table.add("ds_{write2,store_2addr}" + bits, paired_store(bytes, bytes));
    table.add("ds_{write2st64,store_2addr_stride64}" + bits, paired_store(bytes, bytes * 64));
  }
  table.add("ds_{read,load}_addtid_b32",
            [](Lowering& lowering) { lower_load(lowering, from_m0(lowering, 4), {}, lowering.operand(0)); });
  table.add("ds_{write,store}_addtid_b32", [](Lowering& lowering) {
    lower_store(lowering, from_m0(lowering, 4), {}, lowering.operand(0), Port::source1);
  });
  table.add("ds_read_b64_tr_b16", lds_transposing(kCdnaTranspose16, true));
  table.add("ds_read_b64_tr_b8", lds_transposing(kCdnaTranspose8, true));
  table.add("ds_read_b96_tr_b6", lds_transposing(kCdnaTranspose6));
  table.add("ds_read_b64_tr_b4", lds_transposing(kCdnaTranspose4, true));
  table.add("ds_load_tr16_b128", lds_transposing(kWmmaTranspose16));
  table.add("ds_load_tr8_b64", lds_transposing(kWmmaTranspose8));
  table.add("ds_load_tr6_b96", lds_transposing(kWmmaTranspose6));
  table.add("ds_load_tr4_b64", lds_transposing(kWmmaTranspose4));
  table.add("ds_nop", [](Lowering& lowering) { lowering.runs_on(Pipe::lds, Completion::lds); });
  add_atomics(table);
}

}  // namespace gfxsim::isa
