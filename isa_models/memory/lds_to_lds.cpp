// The LDS atomics of the oldest targets whose operand comes from a second LDS address.
#include "isa_models/decode/table.h"
#include "isa_models/memory/atomics.h"
#include "isa_models/memory/transfer.h"
#include "isa_models/vector/lanes.h"

namespace gfxsim::isa {
namespace {

/// The operand lies a signed count of dwords away, which is in the offset or in the address's top 15 bits.
Rule from_second_address(const Atomic& atomic) {
  return [&atomic](Lowering& lowering) {
    lowering.runs_on(Pipe::lds, Completion::lds);
    lowering.read_exec();
    const u32 offset = lowering.number_or("offset", 0);
    Addressing updated{.segment = Segment::lds,
                       .vector = lowering.read_vector(lowering.operand(0), Port::source0)};
    Addressing operand = updated;
    if (bit(offset, 15)) {
      const Row packed = updated.vector;
      updated.vector = change_signs(lowering, packed, 1, ~0x1ffffU, 0);
      operand.vector = lowering.stage_rows();
      lowering.emit({for_lanes([](u32 word) { return (word & 0x1ffff) + sign_extend(word >> 17, 15) * 4; }),
                     operand.vector, packed});
    } else {
      operand.offset = i64{sign_extend(offset, 15)} * 4;
    }
    const Row data = lowering.stage_rows(atomic.bytes / 4);
    emit_load(lowering, operand, {atomic.bytes}, data);
    emit_atomic(lowering, updated, atomic, data, data, data);
  };
}

}  // namespace

void add_lds_to_lds(Table& table) {
  for (const Atomic& atomic : all_atomics()) {
    if (atomic.has_second) continue;
    std::string names = atomic.lds_names;
    const std::size_t mark = names.find('%');
    if (atomic.names.starts_with("swap")) {
      names.replace(0, mark + 1, "write_src2");
    } else {
      names.replace(mark, 1, "_src2");
    }
    table.add("ds_" + names, from_second_address(atomic));
  }
}

}  // namespace gfxsim::isa
