#include "isa_models/vector/operands.h"

#include <cfenv>

#include "isa_models/simd.h"
#include "isa_models/vector/lanes.h"

namespace gfxsim::isa {
namespace {

[[gnu::always_inline]] inline void fill_row(u32* row, u32 lanes, u32 value) {
  std::fill_n(row, 32, value);
  if (lanes == 64) std::fill_n(row + 32, 32, value);
}

void broadcast_constant(Wave& wave, const Step& step) {
  fill_row(wave.vgpr + step.d, wave.lanes, low_word(step.imm));
}

void broadcast_scalar(Wave& wave, const Step& step) {
  fill_row(wave.vgpr + step.d, wave.lanes, wave.sgpr[step.a]);
}

void copy(Wave& wave, const Step& step) {
  u32* to = wave.vgpr + step.d;
  const u32* from = wave.vgpr + step.a;
  for (u32 left = step.b * wave.lanes; left != 0; left -= 32, to += 32, from += 32) {
    GFXSIM_LANE_LOOP
    for (u32 lane = 0; lane < 32; ++lane) to[lane] = from[lane];
  }
}

void set_rounding(Wave& /*wave*/, const Step& step) {
  constexpr std::array kHostModes = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
  std::fesetround(kHostModes[step.a]);
}

void flip_signs(Wave& wave, const Step& step) {
  u32* to = wave.vgpr + step.d;
  const u32* from = wave.vgpr + step.a;
  const u32 keep = ~step.b;
  const u32 flip = step.c;
  for (u32 left = wave.lanes; left != 0; left -= 32, to += 32, from += 32) {
    GFXSIM_LANE_LOOP
    for (u32 lane = 0; lane < 32; ++lane) to[lane] = (from[lane] & keep) ^ flip;
  }
}

// A field travels in an immediate as the shifts that move it to the top of a word and back to the bottom.
u32 shifts_of(Field part) { return (32 - part.first - part.width) | (32 - part.width) << 8; }

template <class Word>
constexpr auto kExtract = [](u32 word, Immediate shifts) {
  return static_cast<u32>(static_cast<Word>(word << (shifts.value & 31)) >> (shifts.value >> 8));
};

/// Moves the low bits of a value into a field, with zeros below, and zeros or copies of its sign above.
template <class Word>
constexpr auto kPosition = [](u32 value, Immediate shifts) {
  return static_cast<u32>(static_cast<Word>(value << (shifts.value >> 8)) >> (shifts.value & 31));
};

constexpr auto kMerge = [](u32 fresh, u32 old, LaneBit enabled) { return enabled.set ? fresh : old; };

constexpr auto kDeposit = [](u32 fresh, u32 old, LaneBit enabled, Immediate shifts) {
  const u32 mask = enabled.set ? kPosition<u32>(~0U, shifts) : 0;
  return (kPosition<u32>(fresh, shifts) & mask) | (old & ~mask);
};

template <u32 First>
constexpr auto kDepositHalf = [](u32 fresh, u32 old) {
  return First == 0 ? (fresh & 0xffff) | (old & 0xffff0000) : fresh << 16 | (old & 0xffff);
};

template <class T>
constexpr auto kFlush = [](T value) { return flush_denormal(value); };

template <class T>
constexpr auto kFlushPair =
    [](Pair<T> pair) { return Pair<T>{flush_denormal(pair.low), flush_denormal(pair.high)}; };

u32 sign_bits(Type type) {
  if (is_16_bit(type)) return 0x8000;
  return type == Type::pair_f16 || type == Type::pair_bf16 ? 0x80008000 : 0x80000000;
}

}  // namespace

TypedStep copy_rows(Row to, Row from, u32 words) { return {{copy, to, from, words}, Opcode::copy}; }

void emit_broadcast(Lowering& lowering, Row to, u32 value) {
  lowering.emit({.run = broadcast_constant, .d = to, .imm = value}, Opcode::fill);
}

Row broadcast(Lowering& lowering, u32 value) {
  const Row row = lowering.stage_rows();
  emit_broadcast(lowering, row, value);
  return row;
}

Row fetch(Lowering& lowering, const Operand& operand, Type type, Port port, Role role) {
  const u32 words = words_of(type);
  if (operand.is_vector()) return lowering.read_vector(operand, port, words, role);
  const Row rows = lowering.stage_rows(words);
  emit_broadcast(lowering, rows, operand, type);
  return rows;
}

void emit_broadcast(Lowering& lowering, Row rows, const Operand& operand, Type type) {
  const u32 words = words_of(type);
  const auto constant = lowering.constant(operand, type);
  const u32 first_slot = constant ? 0 : lowering.read_scalar(operand, type);
  for (u32 word = 0; word < words; ++word) {
    const Row row = lowering.row_after(rows, word);
    if (constant) {
      emit_broadcast(lowering, row, low_word(*constant >> (32 * word)));
    } else {
      lowering.emit({broadcast_scalar, row, first_slot + word}, Opcode::broadcast);
    }
  }
}

Row fetch_plain(Lowering& lowering, const Operand& operand, Type type, Port port) {
  if (operand.has_modifiers()) lowering.unsupported("a source modifier");
  return fetch(lowering, operand, type, port);
}

Row extract(Lowering& lowering, Row row, Field field) {
  if (field.is_whole()) return row;
  const Row part = lowering.stage_rows();
  lowering.emit({.run = field.sign_extend ? for_lanes(kExtract<i32>) : for_lanes(kExtract<u32>),
                 .d = part,
                 .a = row,
                 .imm = lane_immediate(shifts_of(field))});
  return part;
}

TypedStep sign_step(Row to, Row from, u32 clear, u32 flip) {
  return {{flip_signs, to, from, clear, flip}, Opcode::change_signs};
}

Row change_signs(Lowering& lowering, Row row, u32 words, u32 clear, u32 flip) {
  if (clear == 0 && flip == 0) return row;
  const Row changed = lowering.stage_rows(words);
  if (words == 2) lowering.emit(copy_rows(changed, row, 1));
  lowering.emit(
      sign_step(lowering.row_after(changed, words - 1), lowering.row_after(row, words - 1), clear, flip));
  return changed;
}

Row apply_signs(Lowering& lowering, Row row, const Operand& operand, Type type) {
  const u32 signs = sign_bits(type);
  return change_signs(lowering, row, words_of(type), operand.absolute ? signs : 0,
                      operand.negate ? signs : 0);
}

Row flush_denormals(Lowering& lowering, Row row, Type type) {
  Step::Run run = nullptr;
  switch (type) {
    case Type::f16:
      run = for_lanes(kFlush<F16>);
      break;
    case Type::f32:
      run = for_lanes(kFlush<f32>);
      break;
    case Type::f64:
      run = for_lanes(kFlush<f64>);
      break;
    case Type::pair_f16:
      run = for_lanes(kFlushPair<F16>);
      break;
    case Type::bf16:
      run = for_lanes(kFlush<BF16>);
      break;
    case Type::pair_bf16:
      run = for_lanes(kFlushPair<BF16>);
      break;
    default:
      return row;
  }
  const Row flushed = lowering.stage_rows(words_of(type));
  lowering.emit({run, flushed, row});
  return flushed;
}

bool is_float(Type type) {
  return type == Type::f16 || type == Type::bf16 || type == Type::f32 || type == Type::f64 ||
         type == Type::pair_f16 || type == Type::pair_bf16;
}

u32 float_mode(Lowering& lowering, u32 first_bit, Type type) {
  const bool follows_mode = is_float(type) && type != Type::bf16 && type != Type::pair_bf16;
  if (!follows_mode) return first_bit == mode::kDenormal ? 3 : 0;
  return field(lowering.context().mode, first_bit + (type == Type::f32 ? 0 : 2), 2);
}

bool limits_overflow(Lowering& lowering, Type type) {
  const bool is_bf16 = type == Type::bf16 || type == Type::pair_bf16;
  return bit(lowering.context().mode, mode::kFp16Overflow) &&
         (type == Type::f16 || type == Type::pair_f16 || (is_bf16 && lowering.has(Feature::limits_bf16)));
}

FloatRules float_rules(Lowering& lowering, Type type) {
  FloatRules rules;
  if (lowering.has(Feature::dx10_clamp)) {
    rules.flags |= bit(lowering.context().mode, mode::kIeee) ? FloatRules::kSignallingWins
                                                             : FloatRules::kPassesSignalling;
  }
  if (lowering.has(Feature::prefers_second_nan)) rules.flags |= FloatRules::kPrefersSecondNan;
  if (!bit(float_mode(lowering, mode::kDenormal, type), 1)) rules.flags |= FloatRules::kFlushesResult;
  if (limits_overflow(lowering, type)) rules.flags |= FloatRules::kLimitsOverflow;
  return rules;
}

void emit_rounded(Lowering& lowering, const Step& step, u32 rounding, Opcode opcode) {
  if (rounding != 0) lowering.emit({.run = set_rounding, .a = rounding});
  lowering.emit(step, opcode);
  if (rounding != 0) lowering.emit({.run = set_rounding, .a = 0});
}

Destination::Destination(Lowering& lowering, const Operand& operand, u32 words, Placement placement)
    : lowering_(lowering),
      words_(words),
      placement_(placement),
      register_(lowering.write_vector(operand, placement.port, words)),
      row_(register_) {
  lowering.read_exec();
  if (placement.keeps_rest && !placement.field.is_whole()) {
    lowering.mark(trait::kKeepsBits);
    lowering.mark(trait::kInserts, placement.field.first != 0 || operand.half != Operand::Half::whole);
  }
  const bool all_enabled = placement.enabled == slot::kExec && lowering.context().all_lanes != 0;
  if (!all_enabled || !placement.field.is_whole() || placement.always_staged || lowering.holds_results) {
    row_ = lowering.stage_rows(words);
  }
}

void Destination::commit() const {
  if (row_ == register_) return;
  const Field& part = placement_.field;
  const auto extras = std::bit_cast<u64>(
      LaneExtras{.mask_in = static_cast<u16>(placement_.enabled), .immediate = shifts_of(part)});
  if (!part.is_whole() && !placement_.keeps_rest) {
    lowering_.emit(
        {part.sign_extend ? for_lanes(kPosition<i32>) : for_lanes(kPosition<u32>), row_, row_, 0, 0, extras});
  }
  Step::Run merge = !part.is_whole() && placement_.keeps_rest ? for_lanes(kDeposit) : for_lanes(kMerge);
  const bool all_enabled = placement_.enabled == slot::kExec && lowering_.context().all_lanes != 0;
  if (all_enabled && placement_.keeps_rest && part.width == 16 && !lowering_.shape().plain_steps)
    merge = part.first == 0 ? for_lanes(kDepositHalf<0>) : for_lanes(kDepositHalf<16>);
  for (u32 word = 0; word < words_; ++word) {
    const Row to = lowering_.row_after(register_, word);
    lowering_.emit_write({merge, to, lowering_.row_after(row_, word), to, 0, extras});
  }
}

}  // namespace gfxsim::isa
