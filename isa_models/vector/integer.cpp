// Vector integer and bit instructions.
#include "isa_models/errors.h"
#include "isa_models/vector/integer_ops.h"
#include "isa_models/vector/operation.h"

namespace gfxsim::isa {
namespace {

using namespace op;

constexpr i64 signed24(u32 value) { return sign_extend(value, 24); }
constexpr i64 unsigned24(u32 value) { return value & 0xffffff; }

constexpr Carried<Exact<u32>> add_with_carry(u32 a, u32 b, bool carry) {
  const u32 sum = a + b + u32{carry};
  return {{i64{a} + b + i64{carry}}, sum < a || (carry && sum == a)};
}

constexpr Carried<Exact<u32>> subtract_with_borrow(u32 a, u32 b, bool borrow) {
  return {{i64{a} - b - i64{borrow}}, a < b || (borrow && a == b)};
}

// The halves of a 64-bit value lie in two rows, so these work on halves and spare the host joining them.

/// By `count` modulo 32.
constexpr u64 shift_words_left(u64 value, u32 count) {
  return join_words(shift_left(low_word(value), count),
                    shift_left(high_word(value), count) | shift_right(low_word(value) >> 1, ~count));
}

constexpr u64 add_words(u64 a, u64 b) {
  const u32 low = low_word(a) + low_word(b);
  return join_words(low, high_word(a) + high_word(b) + (low < low_word(a) ? 1 : 0));
}

/// The sum of absolute differences of fields. The masked form skips fields in which `b` is zero.
template <u32 Width, bool Masked = false>
constexpr i64 differences(u32 a, u32 b) {
  i64 sum = 0;
  for (u32 first = 0; first < 32; first += Width) {
    const i64 left = field(a, first, Width);
    const i64 right = field(b, first, Width);
    if (!Masked || right != 0) sum += left > right ? left - right : right - left;
  }
  return sum;
}

template <bool Masked>
constexpr auto kQuadDifferences = [](u64 window, u32 reference, u64 sums) {
  Clampable<u64> result{};
  for (u32 index = 0; index < 4; ++index) {
    const u64 sum =
        differences<8, Masked>(low_word(window >> 8 * index), reference) + field(sums, 16 * index, 16);
    result.value |= (sum & 0xffff) << 16 * index;
    result.clamped |= std::min<u64>(sum, 0xffff) << 16 * index;
  }
  return result;
};

/// As `kQuadDifferences`, with a register for each sum.
void lower_wide_quad_differences(Lowering& lowering) {
  constexpr auto kOneSum = [](u64 window, u32 reference, u32 sum, Immediate index) {
    return Exact<u32>{differences<8, true>(low_word(window >> 8 * index.value), reference) + sum};
  };
  lowering.runs_on(Pipe::vector);
  const Operation one_sum = operation(kOneSum);
  const Step::Run run = lowering.flag("clamp") ? one_sum.saturating : one_sum.run;
  const Row window = fetch_plain(lowering, lowering.operand(1), Type::u64, Port::source0);
  const Row reference = fetch_plain(lowering, lowering.operand(2), Type::b32, Port::source1);
  const Row sums = lowering.read_vector(lowering.operand(3), Port::source2, 4);
  const Destination destination(lowering, lowering.operand(0), 4, {.always_staged = true});
  for (u32 index = 0; index < 4; ++index) {
    lowering.emit({run, lowering.row_after(destination.row(), index), window, reference,
                   lowering.row_after(sums, index), lane_immediate(index)});
  }
  destination.commit();
}

/// Written with 32-bit selects and no branch, so that it vectorises.
constexpr u32 permute_byte(u32 high, u32 low, u32 selectors, u32 first) {
  const u32 selector = selectors >> first & 0xff;
  const u32 byte = ((selector & 4) != 0 ? high : low) >> (selector & 3) * 8;
  const auto sign =
      static_cast<u32>(static_cast<i32>(((selector & 2) != 0 ? high : low) << (~selector & 1) * 16) >> 31);
  const u32 constant = selector == 12 ? 0 : 0xff;
  const u32 other = selector < 12 ? sign : constant;
  return ((selector < 8 ? byte : other) & 0xff) << first;
}

constexpr u32 permute(u32 high, u32 low, u32 selectors) {
  return permute_byte(high, low, selectors, 0) | permute_byte(high, low, selectors, 8) |
         permute_byte(high, low, selectors, 16) | permute_byte(high, low, selectors, 24);
}

void permute_bytes(Wave& wave, const Step& step) {
  for_lanes([](u32 high, u32 low, Immediate all) { return permute(high, low, all.value); })(
      wave, {nullptr, step.d, step.a, step.b, 0, lane_immediate(wave.sgpr[step.c])});
}

/// The half of `a` that starts at bit `Lower`, below that of `b` at `Upper`.
template <u32 Lower, u32 Upper>
constexpr auto kJoinHalves = [](u32 a, u32 b) { return (a >> Lower & 0xffff) | b >> Upper << 16; };

/// Selectors nearly always pick two whole halves, which takes only shifts.
[[gnu::always_inline]] inline Step choose_permutation(const Step& step, u32 selectors) {
  constexpr std::array kJoins = {for_lanes(kJoinHalves<0, 0>), for_lanes(kJoinHalves<16, 0>),
                                 for_lanes(kJoinHalves<0, 16>), for_lanes(kJoinHalves<16, 16>)};
  const u32 firsts = selectors & 0x00060006;
  if (selectors != firsts * 0x101 + 0x01000100) return {permute_bytes, step.d, step.a, step.b, step.c};
  return {kJoins[field(firsts, 1, 1) | field(firsts, 16, 2)], step.d, bit(firsts, 2) ? step.a : step.b,
          bit(firsts, 18) ? step.a : step.b};
}

/// With selectors in the slot `c`.
void permute_uniformly(Wave& wave, const Step& step) {
  const Step chosen = choose_permutation(step, wave.sgpr[step.c]);
  chosen.run(wave, chosen);
}

void lower_permute(Lowering& lowering) {
  if (!is_plain_scalar(lowering, 3)) {
    lower_operation(
        lowering, operation([](u32 high, u32 low, u32 selectors) { return permute(high, low, selectors); }));
    return;
  }
  lowering.runs_on(Pipe::vector);
  const Row high = fetch(lowering, lowering.operand(1), Type::b32, Port::source0);
  const Row low = fetch(lowering, lowering.operand(2), Type::b32, Port::source1);
  const Destination destination(lowering, lowering.operand(0), 1);
  Step step{permute_uniformly, destination.row(), high, low};
  if (const auto selectors = lowering.constant(lowering.operand(3), Type::b32))
    step = choose_permutation(step, low_word(*selectors));
  if (step.run == permute_uniformly || step.run == permute_bytes)
    step.c = lowering.read_scalar(lowering.operand(3), Type::b32);
  lowering.emit(step);
  destination.commit();
}

void lower_move(Lowering& lowering) {
  if (!is_plain_scalar(lowering, 1)) {
    lower_operation(lowering, operation([](u32 a) { return a; }));
    return;
  }
  lowering.runs_on(Pipe::vector);
  const Destination destination(lowering, lowering.operand(0), 1);
  emit_broadcast(lowering, destination.row(), lowering.operand(1), Type::b32);
  destination.commit();
}

template <class T>
constexpr auto kTruthTable = [](T a, T b, T c, Immediate table) {
  u32 result = 0;
  for (u32 row = 0; row < 8; ++row) {
    const u32 term = (bit(row, 2) ? a : ~a) & (bit(row, 1) ? b : ~b) & (bit(row, 0) ? c : ~c);
    result |= bit(table.value, row) ? term : 0;
  }
  return static_cast<T>(result);
};

Rule truth_table_rule(const Operation& operation) {
  return [operation](Lowering& lowering) {
    lower_operation(lowering, operation, {lowering.number_or("bitop3", 0)});
  };
}

template <class Byte>
constexpr auto kShiftAndPack = [](i32 a, i32 b, u32 count) {
  return static_cast<u16>(static_cast<u8>(saturate<Byte>(shift_right(a, count))) |
                          static_cast<u8>(saturate<Byte>(shift_right(b, count))) << 8);
};

template <class Byte, i32 Least, i32 Most>
constexpr auto kPackNibbles = [](u32 bytes) {
  u32 packed = 0;
  for (u32 index = 0; index < 4; ++index) {
    packed |= (std::clamp<i32>(static_cast<Byte>(bytes >> 8 * index), Least, Most) & 15) << 4 * index;
  }
  return static_cast<u16>(packed);
};

constexpr Carried<Clampable<u64>> add_wide(u64 a, u64 b) {
  const u64 sum = a + b;
  return {{sum, sum < b ? ~u64{0} : sum}, sum < b};
}

/// The carry is bit 64 of the sum, which is its true sign.
constexpr Carried<Clampable<u64>> add_wide_signed(i64 a, i64 b) {
  const u64 sum = static_cast<u64>(a) + static_cast<u64>(b);
  const bool negative = (a < 0) == (b < 0) ? b < 0 : bit(sum, 63);
  return {{sum, negative == bit(sum, 63) ? sum : low_bits(63) + u64{negative}}, negative};
}

void report_saturation(Wave& wave, const Step& step) {
  if (wave.lane_mask(step.a) == 0) return;
  throw Fault(
      "the compiler is at fault: it subtracts by adding a negative constant, but this instruction's unsigned "
      "sum "
      "saturates. Builds of LLVM before 22.1, such as Triton 3.6's, do so for gfx1250; use a later one");
}

/// The sum saturates, where older compilers expect it to wrap. Only they add a small negative constant to an
/// unsigned value, so that is reported where it changes the result.
template <auto Extreme>
void lower_unsigned_sum_and_extreme(Lowering& lowering) {
  const auto is_decrement = [&](u32 index) {
    return low_word(lowering.constant(lowering.operand(index), Type::b32).value_or(0)) >= 0xffff0000;
  };
  const bool subtracts = (is_decrement(1) && !lowering.operand(2).is_constant()) ||
                         (is_decrement(2) && !lowering.operand(1).is_constant());
  if (subtracts && !lowering.syntax().dpp) {
    const auto source = [&](u32 index) {
      return fetch(lowering, lowering.operand(index + 1), Type::b32, source_port(index));
    };
    const auto differs = static_cast<u16>(lowering.stage_slots());
    lowering.emit({for_lanes([](u32 a, u32 b, u32 c) {
                     return Extreme(a + b, c) != Extreme(kSaturatingAdd<u32>(a, b), c);
                   }),
                   0, source(0), source(1), source(2), std::bit_cast<u64>(LaneExtras{.mask_out = differs})});
    lowering.emit({.run = report_saturation, .a = differs});
  }
  lower_operation(lowering, operation(kChain<u32, kSaturatingAdd<u32>, Extreme>, kIgnoresClamp));
}

void add_sums(Table& table) {
  add_lanewise<kFirstScalar>(table, "v_add_{,nc_}u32", kExactAdd<u32>)
      .computes(IntegerOp::add)
      .is(Rate::simple);
  add_lanewise(table, "v_add_{,nc_}i32", kExactAdd<i32>).computes(IntegerOp::add);
  add_lanewise(table, "v_add_{,nc_}u16", kExactAdd<u16>);
  add_lanewise(table, "v_add_{,nc_}i16", kExactAdd<i16>, kKeepsOtherHalf);
  add_lanewise<kFirstScalar>(table, "v_sub_{,nc_}u32", kExactSubtract<u32>).is(Rate::simple);
  add_lanewise(table, "v_sub_{,nc_}i32", kExactSubtract<i32>);
  add_lanewise(table, "v_sub_{,nc_}u16", kExactSubtract<u16>);
  add_lanewise(table, "v_sub_{,nc_}i16", kExactSubtract<i16>, kKeepsOtherHalf);
  add_lanewise<kFirstScalar>(
      table, "v_subrev_{,nc_}u32", [](u32 a, u32 b) { return kExactSubtract<u32>(b, a); }, kSwapsSources);
  add_lanewise(table, "v_subrev_u16", [](u16 a, u16 b) { return kExactSubtract<u16>(b, a); }, kSwapsSources);
  add_lanewise(table, "v_add_nc_u64", [](u64 a, u64 b) { return add_wide(a, b).value; });
  add_lanewise(table, "v_sub_nc_u64", [](u64 a, u64 b) { return Clampable<u64>{a - b, a < b ? 0 : a - b}; });
  add_lanewise<kFirstScalar>(table, "v_add_co_u32", [](u32 a, u32 b) {
    return add_with_carry(a, b, false);
  }).computes(IntegerOp::add);
  add_lanewise(table, "v_sub_co_u32", [](u32 a, u32 b) { return subtract_with_borrow(a, b, false); });
  add_lanewise(
      table, "v_subrev_co_u32", [](u32 a, u32 b) { return subtract_with_borrow(b, a, false); },
      kSwapsSources);
  add_lanewise<kFirstScalar>(table, "v_addc_co_u32 v_add_co_ci_u32",
                             [](u32 a, u32 b, LaneBit in) { return add_with_carry(a, b, in.set); });
  add_lanewise(table, "v_subb_co_u32 v_sub_co_ci_u32",
               [](u32 a, u32 b, LaneBit in) { return subtract_with_borrow(a, b, in.set); });
  add_lanewise(
      table, "v_subbrev_co_u32 v_subrev_co_ci_u32",
      [](u32 a, u32 b, LaneBit in) { return subtract_with_borrow(b, a, in.set); }, kSwapsSources);
  add_lanewise(table, "v_add3_u32", kChain<u32, kAdd<u32>>).computes(IntegerOp::add);
  add_lanewise(table, "v_xad_u32", [](u32 a, u32 b, u32 c) { return (a ^ b) + c; });
  add_lanewise(table, "v_lshl_add_u32", [](u32 a, u32 count, u32 c) {
    return shift_left(a, count) + c;
  }).computes(IntegerOp::shift_add);
  add_lanewise<kLastTwoScalars>(table, "v_lshl_add_u64", [](u64 a, u32 count, u64 c) {
    return add_words(shift_words_left(a, (count & 7) > 4 ? 0 : count & 7), c);
  });
  add_lanewise(table, "v_add_lshl_u32", [](u32 a, u32 b, u32 count) {
    return shift_left(a + b, count);
  }).computes(IntegerOp::add_shift);
  add_lanewise(table, "v_sad_u8", [](u32 a, u32 b, u32 c) { return Exact<u32>{differences<8>(a, b) + c}; });
  add_lanewise(table, "v_sad_hi_u8",
               [](u32 a, u32 b, u32 c) { return Exact<u32>{(differences<8>(a, b) << 16) + c}; });
  add_lanewise(table, "v_sad_u16", [](u32 a, u32 b, u32 c) { return Exact<u32>{differences<16>(a, b) + c}; });
  add_lanewise(table, "v_sad_u32", [](u32 a, u32 b, u32 c) { return Exact<u32>{differences<32>(a, b) + c}; });
  add_lanewise(table, "v_msad_u8",
               [](u32 a, u32 b, u32 c) { return Exact<u32>{differences<8, true>(a, b) + c}; });
  add_lanewise(table, "v_qsad_pk_u16_u8", kQuadDifferences<false>);
  add_lanewise(table, "v_mqsad_pk_u16_u8", kQuadDifferences<true>);
  table.add("v_mqsad_u32_u8", lower_wide_quad_differences);
  add_lanewise(table, "v_lerp_u8", [](u32 a, u32 b, u32 round) {
    u32 means = 0;
    for (u32 first = 0; first < 32; first += 8) {
      means |= (field(a, first, 8) + field(b, first, 8) + field(round, first, 1)) >> 1 << first;
    }
    return means;
  });
}

void add_products(Table& table) {
  const auto add_clamping = [&](std::string_view name, auto function) -> TableRow& {
    return table.add(name, rule_for(operation(function), Feature::fewer_clamps, kIgnoresClamp));
  };
  add_lanewise(table, "v_mul_lo_{u,i}32", kMultiply<u32>).computes(IntegerOp::multiply_add).is(Rate::slow);
  add_lanewise(table, "v_mul_lo_u16", kMultiplyLow16);
  add_lanewise(table, "v_mul_u64", kMultiply<u64>);
  add_lanewise(table, "v_mul_hi_u32", kMultiplyHighUnsigned)
      .computes(IntegerOp::multiply_high)
      .is(Rate::slow);
  add_lanewise(table, "v_mul_hi_i32", kMultiplyHighSigned).computes(IntegerOp::multiply_high).is(Rate::slow);
  add_clamping("v_mul_u32_u24", [](u32 a, u32 b) {
    return Exact<u32>{unsigned24(a) * unsigned24(b)};
  }).computes(IntegerOp::multiply_add_u24);
  add_clamping("v_mul_i32_i24", [](u32 a, u32 b) {
    return Exact<i32>{signed24(a) * signed24(b)};
  }).computes(IntegerOp::multiply_add_i24);
  add_lanewise(table, "v_mul_hi_u32_u24",
               [](u32 a, u32 b) { return high_word(unsigned24(a) * unsigned24(b)); })
      .computes(IntegerOp::multiply_high)
      .is(Rate::slow);
  add_lanewise(table, "v_mul_hi_i32_i24", [](u32 a, u32 b) { return high_word(signed24(a) * signed24(b)); })
      .computes(IntegerOp::multiply_high)
      .is(Rate::slow);
  add_clamping("v_mad_u32_u24", [](u32 a, u32 b, u32 c) {
    return Exact<u32>{unsigned24(a) * unsigned24(b) + c};
  }).computes(IntegerOp::multiply_add_u24);
  add_clamping("v_mad_i32_i24", [](u32 a, u32 b, i32 c) {
    return Exact<i32>{signed24(a) * signed24(b) + c};
  }).computes(IntegerOp::multiply_add_i24);
  add_clamping("v_mad_u32_u16", [](u16 a, u16 b, u32 c) { return Exact<u32>{i64{a} * b + c}; });
  add_clamping("v_mad_i32_i16", [](i16 a, i16 b, i32 c) { return Exact<i32>{i64{a} * b + c}; });
  add_lanewise(table, "v_mad_u32", [](u32 a, u32 b, u32 c) {
    return a * b + c;
  }).computes(IntegerOp::multiply_add);
  add_lanewise(table, "v_mad_u16", kExactMad<u16>);
  add_lanewise(table, "v_mad_i16", kExactMad<i16>);
  add_lanewise(table, "v_mad_legacy_u16", kExactMad<u16>, kClearsOtherHalf);
  add_lanewise(table, "v_mad_legacy_i16", kExactMad<i16>, kClearsOtherHalf);
  // Compilers also use the 64-bit multiply-add for its low word alone.
  add_clamping("v_mad_nc_u64_u32", [](u32 a, u32 b, u64 c) {
    return add_wide(u64{a} * b, c).value;
  }).computes(IntegerOp::multiply_add);
  add_clamping("v_mad_nc_i64_i32", [](i32 a, i32 b, i64 c) { return add_wide_signed(i64{a} * b, c).value; });
  add_clamping("v_mad_{,co_}u64_u32", [](u32 a, u32 b, u64 c) { return add_wide(u64{a} * b, c); })
      .computes(IntegerOp::multiply_add)
      .is(Rate::slow);
  add_clamping("v_mad_{,co_}i64_i32", [](i32 a, i32 b, i64 c) {
    return add_wide_signed(i64{a} * b, c);
  }).is(Rate::slow);
}

template <class T>
void add_integer_extremes(Table& table, const std::string& type) {
  add_lanewise(table, "v_min_" + type, kMin<T>, kIgnoresClamp);
  add_lanewise(table, "v_max_" + type, kMax<T>, kIgnoresClamp);
  if constexpr (sizeof(T) <= 4) {
    add_lanewise(table, "v_min3_" + type, kChain<T, kMin<T>>, kIgnoresClamp);
    add_lanewise(table, "v_max3_" + type, kChain<T, kMax<T>>, kIgnoresClamp);
    add_lanewise(table, "v_med3_" + type, kMedian<T>, kIgnoresClamp);
  }
  if constexpr (sizeof(T) == 4) {
    add_lanewise(table, "v_minmax_" + type, kChain<T, kMin<T>, kMax<T>>, kIgnoresClamp);
    add_lanewise(table, "v_maxmin_" + type, kChain<T, kMax<T>, kMin<T>>, kIgnoresClamp);
  }
}

template <class T>
void add_logic(Table& table, const std::string& type) {
  constexpr Rate kRate = sizeof(T) == 4 ? Rate::simple : Rate::plain;
  add_lanewise<kFirstScalar>(
      table, "v_and_" + type, [](T a, T b) { return T(a & b); }, kIgnoresClamp)
      .is(kRate);
  add_lanewise<kFirstScalar>(
      table, "v_or_" + type, [](T a, T b) { return T(a | b); }, kIgnoresClamp)
      .is(kRate);
  add_lanewise<kFirstScalar>(
      table, "v_xor_" + type, [](T a, T b) { return T(a ^ b); }, kIgnoresClamp)
      .is(kRate);
  add_lanewise(table, "v_not_" + type, [](T a) { return T(~a); }, kIgnoresClamp);
  add_lanewise(table, "v_cndmask_" + type, [](T a, T b, LaneBit second) { return second.set ? b : a; });
  table.add("v_bitop3_" + type, truth_table_rule(operation(kTruthTable<T>)));
}

void add_shifts(Table& table) {
  const auto add = [&](std::string_view name, Operation shift) -> TableRow& {
    shift.flags |= kIgnoresClamp;
    return table.add(name, rule_for(shift, Feature::shifts_swap_sources, kSwapsSources));
  };
  add("v_lshlrev_b16", operation(kShiftLeftReversed<u16>));
  add("v_lshlrev_b32", operation<kFirstScalar>(kShiftLeftReversed<u32>))
      .computes(IntegerOp::shift_left_reversed);
  add("v_lshlrev_b64", operation<kFirstScalar>([](u32 count, u64 a) {
        return bit(count, 5) ? join_words(0, shift_left(low_word(a), count)) : shift_words_left(a, count);
      }));
  add("v_lshrrev_b16", operation(kShiftRightReversed<u16>));
  add("v_lshrrev_b32", operation<kFirstScalar>(kShiftRightReversed<u32>))
      .computes(IntegerOp::shift_right)
      .is(Rate::simple);
  add("v_lshrrev_b64", operation(kShiftRightReversed<u64, u32>)).computes(IntegerOp::shift_right);
  add("v_ashrrev_i16", operation(kShiftRightReversed<i16>));
  add("v_ashrrev_i32", operation<kFirstScalar>(kShiftRightReversed<i32>)).computes(IntegerOp::shift_right);
  add("v_ashrrev_i64", operation(kShiftRightReversed<i64, u32>)).computes(IntegerOp::shift_right);
}

void add_bits(Table& table) {
  add_logic<u32>(table, "b32");
  add_logic<u16>(table, "b16");
  table.add("v_bitop2_b32", truth_table_rule(operation([](u32 a, u32 b, Immediate rows) {
              return kTruthTable<u32>(a, b, 0, rows);
            })));
  table.add("v_mov_b32", lower_move).is(Rate::simple);
  table.add("v_accvgpr_mov_b32", lower_move);
  table.add("v_accvgpr_read_b32", lower_move).is(trait::kAccumulatorRead);
  table.add("v_accvgpr_write_b32", lower_move).is(trait::kAccumulatorWrite);
  add_lanewise(table, "v_mov_b16", [](u16 a) { return a; });
  add_lanewise(table, "v_mov_b64", [](u64 a) { return a; });
  add_lanewise(table, "v_xnor_b32", [](u32 a, u32 b) { return ~(a ^ b); });
  add_lanewise(table, "v_or3_b32", [](u32 a, u32 b, u32 c) { return a | b | c; });
  add_lanewise(table, "v_xor3_b32", [](u32 a, u32 b, u32 c) { return a ^ b ^ c; });
  add_lanewise(table, "v_and_or_b32", [](u32 a, u32 b, u32 c) { return (a & b) | c; });
  add_lanewise(table, "v_lshl_or_b32", [](u32 a, u32 count, u32 c) {
    return shift_left(a, count) | c;
  }).computes(IntegerOp::shift_left);
  add_lanewise(table, "v_bfe_u32",
               [](u32 a, u32 offset, u32 width) { return extract_bits(a, offset, width & 31); });
  add_lanewise(table, "v_bfe_i32",
               [](i32 a, u32 offset, u32 width) { return extract_bits(a, offset, width & 31); });
  add_lanewise(table, "v_bfi_b32", [](u32 mask, u32 a, u32 b) { return (mask & a) | (~mask & b); });
  add_lanewise(table, "v_bfm_b32", kBitMask<u32>);
  add_lanewise(table, "v_bfrev_b32", kReverseBits<u32>);
  add_lanewise(table, "v_alignbit_b32", [](u32 high, u32 low, u16 count) {
    return low_word(join_words(low, high) >> (count & 31));
  }).computes(IntegerOp::shift_right);
  add_lanewise(table, "v_alignbyte_b32", [](u32 high, u32 low, u16 count) {
    return low_word(join_words(low, high) >> (count & 3) * 8);
  });
  table.add("v_perm_b32", lower_permute);
  add_lanewise(table, "v_bcnt_u32_b32", [](u32 a, u32 sum) { return std::popcount(a) + sum; });
  add_lanewise(table, "v_ffbh_u32 v_clz_i32_u32", kLeadingZeros<u32>);
  add_lanewise(table, "v_ffbl_b32 v_ctz_i32_b32", kTrailingZeros<u32>);
  add_lanewise(table, "v_ffbh_i32 v_cls_i32", kLeadingSigns<i32>);
  add_lanewise(table, "v_mbcnt_lo_u32_b32", [](u32 mask, u32 sum, LaneId lane) {
    return std::popcount(mask & low_word(low_bits(lane.value))) + sum;
  });
  add_lanewise(table, "v_mbcnt_hi_u32_b32", [](u32 mask, u32 sum, LaneId lane) {
    return std::popcount(mask & high_word(low_bits(lane.value))) + sum;
  });
  add_lanewise(table, "v_permlane_idx_gen_b32", [](u32 pick, u32 width, LaneId lane) {
    return ((pick & 63 & (width - 1)) + (lane.value & ~(width - 1))) << 2;
  }).is(trait::kPermlane);
  add_lanewise(table, "v_prng_b32", [](u32 state) { return next_random(state); });
}

void add_narrowing(Table& table) {
  add_lanewise(table, "v_cvt_i32_i16", [](i16 a) { return i32{a}; });
  add_lanewise(table, "v_cvt_u32_u16", [](u16 a) { return u32{a}; });
  add_lanewise(table, "v_cvt_pk_i16_i32",
               [](i32 a, i32 b) { return Pair<i16>{saturate<i16>(a), saturate<i16>(b)}; });
  add_lanewise(table, "v_cvt_pk_u16_u32",
               [](u32 a, u32 b) { return Pair<u16>{saturate<u16>(a), saturate<u16>(b)}; });
  add_lanewise(table, "v_sat_pk_u8_i16", [](u32 pair) {
    return kShiftAndPack<u8>(sign_extend(pair, 16), static_cast<i32>(pair) >> 16, 0);
  });
  add_lanewise(table, "v_ashr_pk_i8_i32", kShiftAndPack<i8>);
  add_lanewise(table, "v_ashr_pk_u8_i32", kShiftAndPack<u8>);
  add_lanewise(table, "v_sat_pk4_i4_i8", kPackNibbles<i8, -8, 7>);
  add_lanewise(table, "v_sat_pk4_u4_u8", kPackNibbles<u8, 0, 15>);
}

}  // namespace

void add_vector_integer(Table& table) {
  add_sums(table);
  add_products(table);
  add_integer_extremes<i16>(table, "i16");
  add_integer_extremes<u16>(table, "u16");
  add_integer_extremes<i32>(table, "i32");
  add_integer_extremes<u32>(table, "u32");
  add_integer_extremes<i64>(table, "i64");
  add_integer_extremes<u64>(table, "u64");
  add_lanewise(table, "v_add_min_i32", kRectifiedChain<i32, kSaturatingAdd<i32>, kMin<i32>>);
  add_lanewise(table, "v_add_max_i32", kRectifiedChain<i32, kSaturatingAdd<i32>, kMax<i32>>);
  table.add("v_add_min_u32", lower_unsigned_sum_and_extreme<kMin<u32>>);
  table.add("v_add_max_u32", lower_unsigned_sum_and_extreme<kMax<u32>>);
  add_shifts(table);
  add_bits(table);
  add_narrowing(table);
}

}  // namespace gfxsim::isa
