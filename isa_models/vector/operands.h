// The steps around a lane operation: fetching and modifying sources, and placing results under EXEC.
#pragma once

#include "isa_models/decode/lowering.h"
#include "isa_models/numbers/float_rules.h"

namespace gfxsim::isa {

/// Part of a register.
struct Field {
  u32 first = 0;
  u32 width = 32;
  bool sign_extend = false;

  bool is_whole() const { return width == 32; }
};

/// The rows of a vector register, or of a scalar or constant copied to every lane. Modifiers are not applied.
Row fetch(Lowering& lowering, const Operand& operand, Type type, Port port, Role role = Role::none);
/// As `fetch`, for an operand that takes no modifiers.
Row fetch_plain(Lowering& lowering, const Operand& operand, Type type, Port port);
Row broadcast(Lowering& lowering, u32 value);
void emit_broadcast(Lowering& lowering, Row to, u32 value);
/// Of a scalar or a constant.
void emit_broadcast(Lowering& lowering, Row rows, const Operand& operand, Type type);
Row extract(Lowering& lowering, Row row, Field field);
/// Copies a row, clearing the bits of `clear` and then flipping those of `flip`.
TypedStep sign_step(Row to, Row from, u32 clear, u32 flip);
/// Does that to the top word of a value of `words` rows, if it changes anything.
Row change_signs(Lowering& lowering, Row row, u32 words, u32 clear, u32 flip);
/// Applies the operand's abs and neg.
Row apply_signs(Lowering& lowering, Row row, const Operand& operand, Type type);
Row flush_denormals(Lowering& lowering, Row row, Type type);

/// The two bits of MODE for a float type, at `mode::kRound` or `mode::kDenormal`.
u32 float_mode(Lowering& lowering, u32 first_bit, Type type);
bool is_float(Type type);
/// Whether MODE keeps a result of this type from overflowing to infinity.
bool limits_overflow(Lowering& lowering, Type type);
/// What MODE and the target ask of a result of this type.
FloatRules float_rules(Lowering& lowering, Type type);
/// Emits `step` under one of MODE's four rounding modes.
void emit_rounded(Lowering& lowering, const Step& step, u32 rounding, Opcode opcode = Opcode::opaque);

struct Placement {
  Field field = {};
  bool keeps_rest = false;     // the bits outside the field
  u32 enabled = slot::kExec;   // the lanes that are written
  bool always_staged = false;  // for a result that must not be written while sources are being read
  Port port = Port::destination;
};

/// A vector result. With nothing to merge, `row` is the register itself and `commit` emits no step.
class Destination {
 public:
  Destination(Lowering& lowering, const Operand& operand, u32 words, Placement placement = {});

  Row row() const { return row_; }
  void commit() const;

 private:
  Lowering& lowering_;
  u32 words_;
  Placement placement_;
  Row register_;
  Row row_;
};

/// Copies `words` rows. They may overlap if `from` is the higher.
TypedStep copy_rows(Row to, Row from, u32 words);

}  // namespace gfxsim::isa
