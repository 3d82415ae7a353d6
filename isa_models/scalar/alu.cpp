// Scalar arithmetic, logic and compares.
#include <fmt/format.h>

#include "isa_models/decode/table.h"
#include "isa_models/errors.h"
#include "isa_models/numbers/float_rules.h"
#include "isa_models/vector/lanes.h"
#include "isa_models/vector/operands.h"

namespace gfxsim::isa {
namespace {

using namespace op;

// An operation is a lane function applied once: `LaneBit` reads SCC, and `Carried` and `bool` write it.

template <class T>
Carried<T> nonzero(T value) {
  return {value, value != 0};
}

template <class T>
T load(const Wave& wave, u32 source, u64 immediate) {
  if constexpr (std::is_same_v<T, LaneBit>) {
    return {wave.sgpr[slot::kScc] != 0};
  } else if constexpr (std::is_same_v<T, Immediate> || std::is_same_v<T, FloatRules>) {
    return {low_word(immediate)};
  } else if constexpr (sizeof(T) == 8) {
    return Packing<T>::unpack(wave.pair(source));
  } else {
    return Packing<T>::unpack(wave.sgpr[source]);
  }
}

template <class T>
void store(Wave& wave, u32 destination, T result) {
  if constexpr (std::is_same_v<T, bool>) {
    wave.sgpr[slot::kScc] = result ? 1 : 0;
  } else if constexpr (kCarries<T>) {
    store(wave, destination, result.value);
    store(wave, destination, result.carry);
  } else if constexpr (sizeof(T) == 8) {
    wave.set_pair(destination, Packing<T>::template pack<false>(result));
  } else {
    wave.sgpr[destination] = Packing<T>::template pack<false>(result);
  }
}

struct ScalarOperation {
  Step::Run run;
  Type result;
  std::array<Type, 4> sources;
  bool writes_scc;
};

template <class Function, class... Arguments>
void run_once(Wave& wave, const Step& step) {
  std::ignore = lane_loop::kListed<run_once<Function, Arguments...>, LaneFunction::Form::scalar, Function>;
  const std::array<u32, 4> sources = {step.a, step.b, step.c};
  [&]<std::size_t... Index>(std::index_sequence<Index...>) {
    store(wave, step.d, Function{}(load<Arguments>(wave, sources[Index], step.imm)...));
  }(std::index_sequence_for<Arguments...>{});
}

template <class Function, class Result, class... Arguments>
ScalarOperation describe(Result (Function::* /*call*/)(Arguments...) const) {
  return {run_once<Function, Arguments...>,
          kTypeOf<Result>,
          {kTypeOf<Arguments>...},
          kCarries<Result> || std::is_same_v<Result, bool>};
}

/// Where the sources come from, besides the operands after the destination.
enum class SourceForm : u8 {
  plain,
  updates,   // the destination is the last source
  signed_k,  // the last operand is a 16-bit constant
  unsigned_k,
  updates_with_k,
  chooses,  // as `plain`, and the result is one of them, which is not flushed again
};

template <class T>
Step::Run scalar_flush() {
  const auto flush = [](T value) { return flush_denormal(value); };
  return describe(&decltype(flush)::operator()).run;
}

bool emit_flush(Lowering& lowering, Type type, u32 denormal_bit, u32 to, u32 from) {
  if ((type != Type::f32 && type != Type::f16) ||
      bit(float_mode(lowering, mode::kDenormal, type), denormal_bit))
    return false;
  lowering.emit({type == Type::f32 ? scalar_flush<f32>() : scalar_flush<F16>(), to, from});
  return true;
}

void lower(Lowering& lowering, const ScalarOperation& operation, SourceForm form, u32 immediate) {
  lowering.runs_on(Pipe::scalar);
  lowering.instruction().result = operation.result;
  if (operation.result != Type::lane_bit && lowering.operand(0).is_trap_register() &&
      lowering.has(Feature::trap_writes_keep_scc))
    return;
  const bool has_k = form != SourceForm::plain && form != SourceForm::updates && form != SourceForm::chooses;
  std::array<u32, 4> sources{};
  u32 next = operation.result == Type::lane_bit ? 0 : 1;
  for (u32 index = 0; operation.sources[index] != Type::none && index < 3; ++index, ++next) {
    const Type type = operation.sources[index];
    if (type == Type::lane_bit) {
      lowering.read_slot(slot::kScc);
    } else if (has_k && next + 1 == lowering.operand_count()) {
      const u32 k = lowering.immediate16();
      sources[index] =
          lowering.stage_constant(form == SourceForm::unsigned_k ? k : static_cast<u32>(sign_extend(k, 16)));
    } else {
      const bool is_old_value = next >= lowering.operand_count() &&
                                (form == SourceForm::updates || form == SourceForm::updates_with_k);
      sources[index] = lowering.read_scalar(lowering.operand(is_old_value ? 0 : next), type);
      if (!is_float(type)) continue;
      const u32 flushed = lowering.stage_slots();
      if (emit_flush(lowering, type, 0, flushed, sources[index])) sources[index] = flushed;
    }
  }
  if (operation.sources[3] == Type::lane_bit) lowering.read_slot(slot::kScc);
  if (operation.writes_scc) lowering.write_slot(slot::kScc);
  const u32 result = operation.result == Type::lane_bit
                         ? slot::kDiscard
                         : lowering.write_scalars(lowering.operand(0), words_of(operation.result));
  if (is_float(operation.result))
    immediate = float_rules(lowering, operation.result).flags | FloatRules::kApply;
  emit_rounded(lowering, {operation.run, result, sources[0], sources[1], sources[2], immediate},
               float_mode(lowering, mode::kRound, operation.result));
  if (form != SourceForm::chooses) emit_flush(lowering, operation.result, 1, result, result);
}

template <class Function>
TableRow& add(Table& table, std::string_view spellings, Function /*function*/,
              SourceForm form = SourceForm::plain, u32 immediate = 0) {
  return table.add(spellings, [=, operation = describe(&Function::operator())](Lowering& lowering) {
    lower(lowering, operation, form, immediate);
  });
}

constexpr auto kAddSigned = [](i32 a, i32 b) {
  i32 sum = 0;
  const bool overflow = __builtin_add_overflow(a, b, &sum);
  return Carried<i32>{sum, overflow};
};

constexpr Carried<u32> with_carry(u64 wide) { return {low_word(wide), high_word(wide) != 0}; }

template <class T>
Rule maximum() {
  const auto larger = [](T a, T b, Immediate on_tie) {
    return Carried<T>{std::max(a, b), a > b || (a == b && on_tie.value != 0)};
  };
  return [operation = describe(&decltype(larger)::operator())](Lowering& lowering) {
    lower(lowering, operation, SourceForm::plain, lowering.has(Feature::max_sets_scc_on_tie) ? 1 : 0);
  };
}

void add_arithmetic(Table& table) {
  add(table, "s_add_{,co_}u32", [](u32 a, u32 b) { return with_carry(u64{a} + b); }).computes(IntegerOp::add);
  add(table, "s_sub_{,co_}u32", [](u32 a, u32 b) { return with_carry(u64{a} - b); });
  add(table, "s_addc_u32 s_add_co_ci_u32",
      [](u32 a, u32 b, LaneBit scc) { return with_carry(u64{a} + b + u64{scc.set}); });
  add(table, "s_subb_u32 s_sub_co_ci_u32",
      [](u32 a, u32 b, LaneBit scc) { return with_carry(u64{a} - b - u64{scc.set}); });
  add(table, "s_add_{,co_}i32", kAddSigned).computes(IntegerOp::add);
  add(table, "s_addk_{,co_}i32", kAddSigned, SourceForm::updates_with_k);
  add(table, "s_sub_{,co_}i32", [](i32 a, i32 b) {
    i32 difference = 0;
    const bool overflow = __builtin_sub_overflow(a, b, &difference);
    return Carried<i32>{difference, overflow};
  });
  add(table, "s_add_nc_u64", kAdd<u64>);
  add(table, "s_sub_nc_u64", kSubtract<u64>);
  add(table, "s_mul_u64", kMultiply<u64>);
  add(table, "s_mul_i32", kMultiply<u32>).computes(IntegerOp::multiply_add);
  add(table, "s_mulk_i32", kMultiply<u32>, SourceForm::updates_with_k);
  add(table, "s_mul_hi_u32", kMultiplyHighUnsigned).computes(IntegerOp::multiply_high);
  add(table, "s_mul_hi_i32", kMultiplyHighSigned).computes(IntegerOp::multiply_high);
  for (u32 count = 1; count <= 4; ++count) {
    add(
        table, fmt::format("s_lshl{}_add_u32", count),
        [](u32 a, u32 b, Immediate shift) { return with_carry((u64{a} << shift.value) + b); },
        SourceForm::plain, count)
        .computes(IntegerOp::scaled_add, count);
  }
  add(table, "s_min_i32", [](i32 a, i32 b) { return Carried<i32>{std::min(a, b), a < b}; });
  add(table, "s_min_u32", [](u32 a, u32 b) { return Carried<u32>{std::min(a, b), a < b}; });
  table.add("s_max_i32", maximum<i32>());
  table.add("s_max_u32", maximum<u32>());
  add(table, "s_abs_i32", [](u32 a) { return nonzero(bit(a, 31) ? 0 - a : a); });
  add(table, "s_absdiff_i32", [](u32 a, u32 b) { return nonzero(bit(a - b, 31) ? b - a : a - b); });
  add(table, "s_sext_i32_i8", [](u32 a) { return sign_extend(a, 8); });
  add(table, "s_sext_i32_i16", [](u32 a) { return sign_extend(a, 16); });
  add(table, "s_movk_i32", [](u32 k) { return k; }, SourceForm::signed_k);
  add(
      table, "s_cmovk_i32", [](u32 k, u32 old, LaneBit scc) { return scc.set ? k : old; },
      SourceForm::updates_with_k);
  add(table, "s_pack_ll_b32_b16", [](Pair<u16> a, Pair<u16> b) { return Pair<u16>{a.low, b.low}; });
  add(table, "s_pack_lh_b32_b16", [](Pair<u16> a, Pair<u16> b) { return Pair<u16>{a.low, b.high}; });
  add(table, "s_pack_hl_b32_b16", [](Pair<u16> a, Pair<u16> b) { return Pair<u16>{a.high, b.low}; });
  add(table, "s_pack_hh_b32_b16", [](Pair<u16> a, Pair<u16> b) { return Pair<u16>{a.high, b.high}; });
  add(table, "s_bitreplicate_b64_b32", [](u32 a) {
    u64 doubled = 0;
    for_each_bit(a, [&](u32 index) { doubled |= u64{3} << 2 * index; });
    return doubled;
  });
}

template <class T, class Function>
void change_exec(Wave& wave, const Step& step) {
  std::ignore = lane_loop::kListed<change_exec<T, Function>, LaneFunction::Form::exec_change, Function>;
  const T old = load<T>(wave, slot::kExec, 0);
  const Carried<T> fresh = Function{}(load<T>(wave, step.a, 0), old);
  store(wave, slot::kExec, fresh);
  store(wave, step.d, step.b != 0 ? old : fresh.value);
}

template <class T, auto Logic>
void add_logic(Table& table, const std::string& name) {
  auto logic = [](T a, T b) { return nonzero<T>(Logic(a, b)); };
  add(table, fmt::format("s_{}_b{}", name, kBits<T>), logic);
  for (const bool saves : {true, false}) {
    table.add(
        fmt::format("s_{}_{}exec_b{}", name, saves ? "save" : "wr", kBits<T>), [saves](Lowering& lowering) {
          constexpr u32 kWords = sizeof(T) / 4;
          lowering.runs_on(Pipe::scalar);
          lowering.write_slot(lowering.read_slot(slot::kExec, kWords), kWords);
          lowering.write_slot(slot::kScc);
          lowering.emit({change_exec<T, decltype(logic)>, lowering.write_scalars(lowering.operand(0), kWords),
                         lowering.read_scalar(lowering.operand(1), kTypeOf<T>), saves ? 1U : 0U});
        });
  }
}

/// `step.b` says whether M0 moves the destination or the source, and `step.c` is how many registers it can
/// reach.
template <class T>
void move_relative(Wave& wave, const Step& step) {
  const u32 m0 = wave.sgpr[slot::kM0] & (sizeof(T) == 8 ? ~1U : ~0U);
  const u64 to = step.d + u64{step.b == 0 ? 0 : step.b == 1 ? m0 : field(m0, 16, 10)};
  const u64 from = step.a + u64{step.b == 1 ? 0 : step.b == 0 ? m0 : field(m0, 0, 10)};
  if ((to != step.d && to >= step.c) || (from != step.a && from >= step.c)) {
    throw BoundsFault("M0 selects a scalar register that does not exist");
  }
  store(wave, low_word(to), load<T>(wave, low_word(from), 0));
}

template <class T>
Rule relative_move(u32 which) {
  return [which](Lowering& lowering) {
    lowering.runs_on(Pipe::scalar);
    lowering.mark(trait::kIndirect | trait::kReadsM0Early);
    lowering.read_slot(slot::kM0);
    lowering.emit({move_relative<T>, lowering.write_scalars(lowering.operand(0), sizeof(T) / 4),
                   lowering.read_scalar(lowering.operand(1), kTypeOf<T>), which,
                   lowering.has(Feature::allocated_sgprs) ? slot::kSgprCount : slot::kVcc + 2});
    Instruction& instruction = lowering.instruction();
    const u32 width = which == 2 ? 10 : 32;
    if (which != 0 && !instruction.writes.empty())
      Lowering::index_by_m0(instruction.writes.back(), which == 2 ? 16 : 0, width);
    if (which != 1 && instruction.reads.size() > 1) Lowering::index_by_m0(instruction.reads.back(), 0, width);
    lowering.end_block();
  };
}

template <class T>
void add_bits(Table& table) {
  using Signed = std::make_signed_t<T>;
  const auto name = [](std::string_view pattern) { return std::string(pattern) + std::to_string(kBits<T>); };
  add_logic<T, [](T a, T b) { return a & b; }>(table, "and");
  add_logic<T, [](T a, T b) { return a | b; }>(table, "or");
  add_logic<T, [](T a, T b) { return a ^ b; }>(table, "xor");
  add_logic<T, [](T a, T b) { return ~(a & b); }>(table, "nand");
  add_logic<T, [](T a, T b) { return ~(a | b); }>(table, "nor");
  add_logic<T, [](T a, T b) { return ~(a ^ b); }>(table, "xnor");
  add_logic<T, [](T a, T b) { return a & ~b; }>(table, "{andn2,and_not1}");
  add_logic<T, [](T a, T b) { return a | ~b; }>(table, "{orn2,or_not1}");
  add_logic<T, [](T a, T b) { return ~a & b; }>(table, "{andn1,and_not0}");
  add_logic<T, [](T a, T b) { return ~a | b; }>(table, "{orn1,or_not0}");
  add(table, name("s_mov_b"), [](T a) { return a; });
  add(
      table, name("s_cmov_b"), [](T a, T old, LaneBit scc) { return scc.set ? a : old; },
      SourceForm::updates);
  add(table, name("s_cselect_b"), [](T a, T b, LaneBit scc) { return scc.set ? a : b; });
  add(table, name("s_not_b"), [](T a) { return nonzero<T>(~a); });
  add(table, name("s_lshl_b"), [](T a, u32 count) {
    return nonzero(shift_left(a, count));
  }).computes(sizeof(T) == 4 ? IntegerOp::shift_left : IntegerOp::none);
  add(table, name("s_lshr_b"), [](T a, u32 count) {
    return nonzero(shift_right(a, count));
  }).computes(IntegerOp::shift_right);
  add(table, name("s_ashr_i"), [](Signed a, u32 count) {
    return nonzero(shift_right(a, count));
  }).computes(IntegerOp::shift_right);
  add(table, name("s_bfe_u"),
      [](T a, u32 where) { return nonzero(extract_bits(a, where, field(where, 16, 7))); });
  add(table, name("s_bfe_i"),
      [](Signed a, u32 where) { return nonzero(extract_bits(a, where, field(where, 16, 7))); });
  add(table, name("s_bfm_b"), kBitMask<T>);
  add(table, name("s_brev_b"), kReverseBits<T>);
  add(table, name("s_bcnt0_i32_b"), [](T a) { return nonzero(std::popcount<T>(~a)); });
  add(table, name("s_bcnt1_i32_b"), [](T a) { return nonzero(std::popcount(a)); });
  add(table, name("s_ff0_i32_b"), [](T a) { return kTrailingZeros<T>(~a); });
  add(table, name("s_{ff1,ctz}_i32_b"), kTrailingZeros<T>);
  add(table, name("s_{flbit_i32_b,clz_i32_u}"), kLeadingZeros<T>);
  add(table, sizeof(T) == 4 ? "s_{flbit,cls}_i32" : "s_{flbit,cls}_i32_i64", kLeadingSigns<Signed>);
  add(
      table, name("s_bitset0_b"), [](u32 index, T old) { return old & ~shift_left<T>(1, index); },
      SourceForm::updates);
  add(
      table, name("s_bitset1_b"), [](u32 index, T old) { return old | shift_left<T>(1, index); },
      SourceForm::updates);
  add(table, name("s_bitcmp0_b"), [](T a, u32 index) { return !bit(a, index % kBits<T>); });
  add(table, name("s_bitcmp1_b"), [](T a, u32 index) { return bit(a, index % kBits<T>); });
  add(table, name("s_wqm_b"), [](T a) {
    T quads = 0;
    for_each_bit(a, [&](u32 index) { quads |= T{15} << (index & ~3U); });
    return nonzero(quads);
  });
  add(table, name("s_quadmask_b"), [](T a) {
    T quads = 0;
    for_each_bit(a, [&](u32 index) { quads |= T{1} << index / 4; });
    return nonzero(quads);
  });
  table.add(name("s_movrels_b"), relative_move<T>(0));
  table.add(name("s_movreld_b"), relative_move<T>(1));
}

template <class T, std::size_t Count>
void add_compares(Table& table, std::string_view type, const std::array<const char*, Count>& relations) {
  constexpr auto kCompare = [](T a, T b, Immediate outcomes) { return holds(a, b, outcomes.value); };
  for (u32 outcomes = 1; outcomes + 1 < Count; ++outcomes) {
    add(table, fmt::format("s_cmp_{}_{}", relations[outcomes], type), kCompare, SourceForm::plain, outcomes);
    if constexpr (std::is_integral_v<T> && sizeof(T) == 4) {
      add(table, fmt::format("s_cmpk_{}_{}", relations[outcomes], type), kCompare,
          std::is_signed_v<T> ? SourceForm::signed_k : SourceForm::unsigned_k, outcomes);
    }
  }
}

template <class T>
void add_scalar_floats(Table& table, const std::string& type) {
  add(table, "s_add_" + type, kRuledAdd<T>);
  add(table, "s_sub_" + type, ruled(kSubtract<T>));
  add(table, "s_mul_" + type, kRuledMultiply<T>);
  add(table, "s_fmac_" + type, kRuledFma<T>, SourceForm::updates);
  add(table, "s_{fmaak,fmamk}_" + type, kRuledFma<T>);
  add(table, "s_min_{,num_}" + type, kRuledMin<T>, SourceForm::chooses);
  add(table, "s_max_{,num_}" + type, kRuledMax<T>, SourceForm::chooses);
  add(table, "s_minimum_" + type, kMinimum<T>, SourceForm::chooses);
  add(table, "s_maximum_" + type, kMaximum<T>, SourceForm::chooses);
  add(table, "s_floor_" + type, kFloor<T>);
  add(table, "s_ceil_" + type, kCeil<T>);
  add(table, "s_trunc_" + type, kTrunc<T>);
  add(table, "s_rndne_" + type, kRoundEven<T>);
  add_compares<T>(table, type, kFloatRelations);
}

}  // namespace

void add_scalar_alu(Table& table) {
  add_arithmetic(table);
  add_bits<u32>(table);
  add_bits<u64>(table);
  table.add("s_movrelsd_2_b32", relative_move<u32>(2));
  add_compares<i32>(table, "i32", kIntegerRelations);
  add_compares<u32>(table, "u32", kIntegerRelations);
  add_compares<u64>(table, "u64", kIntegerRelations);
  add_scalar_floats<F16>(table, "f16");
  add_scalar_floats<f32>(table, "f32");
  add(table, "s_cvt_f32_i32", kConvert<f32, i32>);
  add(table, "s_cvt_f32_u32", kConvert<f32, u32>);
  add(table, "s_cvt_f32_f16", kConvert<f32, F16>);
  add(table, "s_cvt_hi_f32_f16", [](Pair<F16> a) { return f32{a.high}; });
  add(table, "s_cvt_f16_f32", kRuledConvert<F16, f32>);
  add(table, "s_cvt_i32_f32", kToInteger<i32, f32>);
  add(table, "s_cvt_u32_f32", kToInteger<u32, f32>);
  add(table, "s_cvt_pk_rtz_f16_f32", kPackTruncated);
}

}  // namespace gfxsim::isa
