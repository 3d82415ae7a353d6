// Dot products of the elements that one register holds.
#include <cmath>

#include "isa_models/matrix/exact.h"
#include "isa_models/numbers/float_rules.h"
#include "isa_models/numbers/format.h"
#include "isa_models/vector/dot2.h"
#include "isa_models/vector/operation.h"

namespace gfxsim::isa {
namespace {

template <class T, class Sum>
constexpr auto kIntegerDot2 =
    [](Pair<T> a, Pair<T> b, Sum c) { return Exact<Sum>{i64{a.low} * b.low + i64{a.high} * b.high + c}; };

template <u32 Width, bool Signed>
constexpr i32 element(u32 word, u32 first) {
  return Signed ? sign_extend(word >> first, Width) : static_cast<i32>(field(word, first, Width));
}

template <u32 Width, bool SignedA, bool SignedB, class Sum = i32>
constexpr auto kIntegerDot = [](u32 a, u32 b, Sum c) {
  i32 sum = 0;
  for (u32 first = 0; first < 32; first += Width)
    sum += element<Width, SignedA>(a, first) * element<Width, SignedB>(b, first);
  return Exact<Sum>{i64{sum} + c};
};

/// NEG says which of the sources are signed.
template <u32 Width>
void lower_either_sign(Lowering& lowering) {
  const std::array by_signs = {
      operation(kIntegerDot<Width, false, false>), operation(kIntegerDot<Width, true, false>),
      operation(kIntegerDot<Width, false, true>), operation(kIntegerDot<Width, true, true>)};
  lower_operation(lowering, by_signs[lowering.list("neg_lo") & 3]);
}

/// Under exact numerics, gives the dot product the hardware's rounding where that is published.
void choose_rounding(Lowering& lowering, Factors factors, Format a, Format b, Operation& dot,
                     Overrides& overrides) {
  const PublishedArithmetic* published = find_arithmetic(*lowering.shape().target, factors);
  if (!lowering.shape().exact_numerics || published == nullptr) return;
  dot.run = dot_exactly;
  dot.opcode = Opcode::opaque;
  dot.ruled = false;
  overrides.immediate = std::bit_cast<u32>(
      ExactDot{static_cast<u8>(published - published_arithmetic().data()),
               limits_overflow(lowering, dot.result), a, b, dot.result == Type::f32 ? Format::f32 : a});
}

template <Format A, Format B>
void lower_narrow_float_dot(Lowering& lowering) {
  constexpr auto kDot4 = [](u32 a, u32 b, f32 c) {
    f64 sum = c;
    for (u32 first = 0; first < 32; first += 8) sum += decode(A, a >> first) * decode(B, b >> first);
    return static_cast<f32>(sum);
  };
  lowering.runs_on(Pipe::vector);
  const auto sign_if = [&](std::string_view name) { return bit(lowering.list(name), 2) ? 0x80000000 : 0; };
  Overrides overrides;
  overrides.sources[2] =
      change_signs(lowering, fetch_plain(lowering, lowering.operand(3), Type::f32, Port::source2), 1,
                   sign_if("neg_hi"), sign_if("neg_lo"));
  Operation dot = operation(kDot4, kKeepsDenormals | kRoundsToNearest);
  choose_rounding(lowering, Factors::dot4_eight_bits, A, B, dot, overrides);
  lower_operation(lowering, dot, overrides);
}

constexpr auto kDot2ToF16 = [](Pair<F16> a, Pair<F16> b, F16 c, FloatRules rules) {
  return op::limit_overflow(rules, kDot2<F16, F16>(a, b, c), a.low, a.high, b.low, b.high, c);
};

Rule float_dot(const Operation& plain) {
  return [plain](Lowering& lowering) {
    Operation dot = plain;
    Overrides overrides;
    const bool is_bf16 = dot.sources[0] == Type::pair_bf16;
    const Factors factors = is_bf16 ? Factors::dot2_bf16 : Factors::dot2_f16;
    const Format format = is_bf16 ? Format::bf16 : Format::f16;
    choose_rounding(lowering, factors, format, format, dot, overrides);
    if (lowering.has(Feature::repeats_vop2_constants) && dot.is(kAccumulates)) dot.flags |= kRepeatsConstants;
    if (lowering.has(Feature::repeats_dot_constants)) {
      if (is_bf16 || dot.result != Type::f32) dot.flags |= kRepeatsConstants;
    } else if (is_bf16 && (lowering.operand(1).kind == Operand::Kind::real ||
                           lowering.operand(2).kind == Operand::Kind::real)) {
      // LLVM takes it for the low half, RDNA for both, and CDNA 5's packed arithmetic for the high one.
      lowering.unsupported("an inline float as a factor");
    }
    const PublishedArithmetic* published = find_arithmetic(*lowering.shape().target, factors);
    const bool flushes = lowering.has(Feature::flushes_16_bit_products) ||
                         (published != nullptr && published->arithmetic.flushes_factors);
    dot.flags |= kRoundsToNearest | (flushes ? kFlushesDenormals : kKeepsDenormals);
    if (lowering.has(Feature::float_dots_ignore_clamp)) dot.flags |= kIgnoresClamp;
    lower_operation(lowering, dot, overrides);
  };
}

}  // namespace

void add_dot(Table& table) {
  const auto add = [&](u32 products, std::string_view spellings, const Rule& rule) {
    table.add(spellings, rule).is(trait::kDot).multiply_adds(products);
  };
  add(2, "v_dot2_f32_f16", float_dot(with_opcode(Opcode::dot2_f16, operation(kDot2<F16, f32>))));
  add(2, "v_dot2_f32_bf16", float_dot(operation(kDot2<BF16, f32>)));
  add(2, "v_dot2{c,acc}_f32_f16",
      float_dot(with_opcode(Opcode::dot2_f16, operation(kDot2<F16, f32>, kAccumulates))));
  add(2, "v_dot2acc_f32_bf16", float_dot(operation(kDot2<BF16, f32>, kAccumulates)));
  add(2, "v_dot2c_f32_bf16", float_dot(operation(kDot2<BF16, f32>, kAccumulates | kAbsNegatesHigh)));
  add(2, "v_dot2_f16_f16", float_dot(operation(kDot2ToF16, kKeepsPairs)));
  add(2, "v_dot2_bf16_bf16", float_dot(operation(kDot2<BF16, BF16>, kKeepsPairs)));
  add(2, "v_dot2_i32_i16", rule_for(operation(kIntegerDot2<i16, i32>)));
  add(2, "v_dot2c_i32_i16", rule_for(operation(kIntegerDot2<i16, i32>, kAccumulates)));
  add(2, "v_dot2_u32_u16", rule_for(operation(kIntegerDot2<u16, u32>)));
  add(4, "v_dot4_i32_i8", rule_for(operation(kIntegerDot<8, true, true>)));
  add(4, "v_dot4c_i32_i8", rule_for(operation(kIntegerDot<8, true, true>, kAccumulates)));
  add(4, "v_dot4_u32_u8", rule_for(operation(kIntegerDot<8, false, false, u32>)));
  add(8, "v_dot8_i32_i4", rule_for(operation(kIntegerDot<4, true, true>)));
  add(8, "v_dot8c_i32_i4", rule_for(operation(kIntegerDot<4, true, true>, kAccumulates)));
  add(8, "v_dot8_u32_u4", rule_for(operation(kIntegerDot<4, false, false, u32>)));
  add(4, "v_dot4_i32_iu8", lower_either_sign<8>);
  add(8, "v_dot8_i32_iu4", lower_either_sign<4>);
  add(4, "v_dot4_f32_fp8_fp8", lower_narrow_float_dot<Format::fp8, Format::fp8>);
  add(4, "v_dot4_f32_fp8_bf8", lower_narrow_float_dot<Format::fp8, Format::bf8>);
  add(4, "v_dot4_f32_bf8_fp8", lower_narrow_float_dot<Format::bf8, Format::fp8>);
  add(4, "v_dot4_f32_bf8_bf8", lower_narrow_float_dot<Format::bf8, Format::bf8>);
}

}  // namespace gfxsim::isa
