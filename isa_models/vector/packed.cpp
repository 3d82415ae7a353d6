// Packed math: one operation on both halves of a register, or on both registers of a pair.
#include "isa_models/vector/integer_ops.h"
#include "isa_models/vector/operation.h"

namespace gfxsim::isa {
namespace {

using namespace op;

template <class T, auto Function>
constexpr auto kBoth = [](Pair<T> a, Pair<T> b) {
  return Pair<decltype(Function(a.low, b.low))>{Function(a.low, b.low), Function(a.high, b.high)};
};

template <class T, auto Function>
constexpr auto kBoth3 = [](Pair<T> a, Pair<T> b, Pair<T> c) {
  return Pair<decltype(Function(a.low, b.low, c.low))>{Function(a.low, b.low, c.low),
                                                       Function(a.high, b.high, c.high)};
};

template <class T, auto Function>
constexpr auto kRuledBoth = [](Pair<T> a, Pair<T> b, FloatRules rules) {
  return Pair<T>{Function(a.low, b.low, rules), Function(a.high, b.high, rules)};
};

template <class T, auto Function>
constexpr auto kRuledBoth3 = [](Pair<T> a, Pair<T> b, Pair<T> c, FloatRules rules) {
  return Pair<T>{Function(a.low, b.low, c.low, rules), Function(a.high, b.high, c.high, rules)};
};

template <class T>
void add_floats(Table& table, const std::string& type) {
  add_lanewise(table, "v_pk_add_" + type, kRuledBoth<T, kRuledAdd<T>>);
  add_lanewise(table, "v_pk_mul_" + type, kRuledBoth<T, kRuledMultiply<T>>);
  add_lanewise(table, "v_pk_fma_" + type, kRuledBoth3<T, kRuledFma<T>>).multiply_adds(2);
  add_lanewise(table, "v_pk_min_{,num_}" + type, kRuledBoth<T, kRuledMin<T>>, kKeepsDenormalResult);
  add_lanewise(table, "v_pk_max_{,num_}" + type, kRuledBoth<T, kRuledMax<T>>, kKeepsDenormalResult);
}

void add_f16_extremes(Table& table) {
  const auto add = [&](std::string_view name, auto function) {
    add_lanewise(table, name, function, kKeepsDenormalResult);
  };
  add("v_pk_minimum_f16", kBoth<F16, kMinimum<F16>>);
  add("v_pk_maximum_f16", kBoth<F16, kMaximum<F16>>);
  add("v_pk_minimum3_f16", kBoth3<F16, kChain<F16, kMinimum<F16>>>);
  add("v_pk_maximum3_f16", kBoth3<F16, kChain<F16, kMaximum<F16>>>);
  add("v_pk_min3_num_f16", kRuledBoth3<F16, kRuledChain<F16, kRuledMin<F16>>>);
  add("v_pk_max3_num_f16", kRuledBoth3<F16, kRuledChain<F16, kRuledMax<F16>>>);
}

template <class T>
void add_integers(Table& table, const std::string& type) {
  add_lanewise(table, "v_pk_add_" + type, kBoth<T, kExactAdd<T>>);
  add_lanewise(table, "v_pk_sub_" + type, kBoth<T, kExactSubtract<T>>);
  add_lanewise(table, "v_pk_mad_" + type, kBoth3<T, kExactMad<T>>);
  add_lanewise(table, "v_pk_min_" + type, kBoth<T, kMin<T>>, kIgnoresClamp);
  add_lanewise(table, "v_pk_max_" + type, kBoth<T, kMax<T>>, kIgnoresClamp);
  add_lanewise(table, "v_pk_min3_" + type, kBoth3<T, kRectifiedChain<T, kMin<T>>>);
  add_lanewise(table, "v_pk_max3_" + type, kBoth3<T, kRectifiedChain<T, kMax<T>>>);
  add_lanewise(table, "v_pk_add_min_" + type, kBoth3<T, kRectifiedChain<T, kSaturatingAdd<T>, kMin<T>>>);
  add_lanewise(table, "v_pk_add_max_" + type, kBoth3<T, kRectifiedChain<T, kSaturatingAdd<T>, kMax<T>>>);
}

/// The two rows of a source of a packed f32 instruction.
std::array<Row, 2> fetch_words(Lowering& lowering, u32 index) {
  const Operand& operand = lowering.operand(index + 1);
  const Port port = source_port(index);
  if (!operand.is_vector() && lowering.has(Feature::replicated_packed_scalars)) {
    const Row row = fetch_plain(lowering, operand, Type::f32, port);
    return {row, row};
  }
  if (operand.is_constant()) {
    const bool negative = operand.kind == Operand::Kind::integer && bit(operand.value, 63);
    return {fetch_plain(lowering, operand, Type::f32, port), broadcast(lowering, negative ? ~0U : 0)};
  }
  const Row rows = fetch_plain(lowering, operand, Type::u64, port);
  return {rows, lowering.row_after(rows, 1)};
}

/// Emits the two halves' steps, each with its sources set, into a register pair.
void emit_halves(Lowering& lowering, std::array<Step, 2> halves, bool is_float,
                 Opcode opcode = Opcode::opaque) {
  lowering.instruction().rate = Rate::packed;
  const RegisterRange written = lowering.vector_range(lowering.operand(0), Port::destination);
  const Row low_register = lowering.row_after(0, kStagingRows + written.first);
  const bool clobbers =
      halves[1].a == low_register || halves[1].b == low_register || halves[1].c == low_register;
  const Destination destination(lowering, lowering.operand(0), 2, {.always_staged = clobbers});
  for (u32 half = 0; half < 2; ++half) {
    const Row row = halves[half].d = lowering.row_after(destination.row(), half);
    emit_rounded(lowering, halves[half], is_float ? float_mode(lowering, mode::kRound, Type::f32) : 0,
                 opcode);
    if (is_float && lowering.flag("clamp")) emit_clamp(lowering, row, Type::f32);
    if (is_float && !bit(float_mode(lowering, mode::kDenormal, Type::f32), 1)) {
      lowering.emit(copy_rows(row, flush_denormals(lowering, row, Type::f32), 1));
    }
  }
  destination.commit();
}

Rule packed_f32(Step::Run run, Opcode opcode = Opcode::opaque) {
  return [=](Lowering& lowering) {
    lowering.runs_on(Pipe::vector);
    lowering.instruction().result = Type::f32;
    const std::array selects = {lowering.list("op_sel"), lowering.list("op_sel_hi", 7)};
    lowering.mark(trait::kPackedF32 | (selects == std::array{0U, 7U} ? trait::kWordwise : 0));
    const std::array negates = {lowering.list("neg_lo"), lowering.list("neg_hi")};
    std::array<std::array<Row, 3>, 2> sources{};
    for (u32 index = 0; index < 3 && index + 1 < lowering.operand_count(); ++index) {
      const std::array<Row, 2> words = fetch_words(lowering, index);
      for (u32 half = 0; half < 2; ++half) {
        Row& row = sources[half][index];
        row = change_signs(lowering, words[field(selects[half], index, 1)], 1, 0,
                           field(negates[half], index, 1) << 31);
        if (!bit(float_mode(lowering, mode::kDenormal, Type::f32), 0))
          row = flush_denormals(lowering, row, Type::f32);
      }
    }
    const auto step = [&](u32 half) {
      return Step{run,
                  0,
                  sources[half][0],
                  sources[half][1],
                  sources[half][2],
                  lane_immediate(float_rules(lowering, Type::f32).flags)};
    };
    emit_halves(lowering, {step(0), step(1)}, true, opcode);
  };
}

void lower_packed_move(Lowering& lowering) {
  lowering.runs_on(Pipe::vector);
  lowering.flag("op_sel_hi");  // selects nothing: each half has one source
  const auto step = [&](u32 half) {
    return copy_rows(0, fetch_words(lowering, half)[field(lowering.list("op_sel"), half, 1)], 1);
  };
  emit_halves(lowering, {step(0), step(1)}, false, Opcode::copy);
}

}  // namespace

void add_packed(Table& table) {
  add_floats<F16>(table, "f16");
  add_floats<BF16>(table, "bf16");
  table
      .add("v_pk_fmac_f16", rule_for(operation(kRuledBoth3<F16, kRuledFma<F16>>, kAccumulates),
                                     Feature::repeats_vop2_constants, kRepeatsConstants))
      .multiply_adds(2);
  add_f16_extremes(table);
  add_integers<i16>(table, "i16");
  add_integers<u16>(table, "u16");
  add_lanewise(table, "v_pk_mul_lo_u16", kBoth<u16, kMultiplyLow16>);
  add_lanewise(table, "v_pk_lshlrev_b16", kBoth<u16, kShiftLeftReversed<u16>>);
  add_lanewise(table, "v_pk_lshrrev_b16", kBoth<u16, kShiftRightReversed<u16>>);
  add_lanewise(table, "v_pk_ashrrev_i16", kBoth<i16, kShiftRightReversed<i16>>);
  table.add("v_pk_add_f32", packed_f32(for_lanes(kRuledAdd<f32>)));
  table.add("v_pk_mul_f32", packed_f32(for_lanes(kRuledMultiply<f32>)));
  table.add("v_pk_fma_f32", packed_f32(for_lanes(kRuledFma<f32>), Opcode::fma_f32)).multiply_adds(2);
  table.add("v_pk_mov_b32", lower_packed_move);
}

}  // namespace gfxsim::isa
