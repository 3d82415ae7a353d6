// Vector float arithmetic.
#include "isa_models/numbers/float_rules.h"
#include "isa_models/numbers/transcendental.h"
#include "isa_models/vector/dot2.h"
#include "isa_models/vector/dpp.h"
#include "isa_models/vector/operation.h"

namespace gfxsim::isa {
namespace {

using namespace op;

/// Hardware subtracts by adding this, so a NaN changes its sign too.
template <class T>
T negated(T value) {
  return from_bits<T>(bits_of(value) ^ FloatBits<T>::kSign);
}

/// Rounds the product before adding.
template <class T>
constexpr auto kMad = ruled([](T a, T b, T c) { return T(flush_denormal(T(a * b)) + c); });

/// Zero times anything is +0, as in DirectX 9.
constexpr auto kMultiplyDx9 = [](f32 a, f32 b, FloatRules rules) {
  const bool zero = a == 0 || b == 0;
  return kRuledMultiply<f32>(zero ? 0 : a, zero ? 0 : b, rules);
};

template <auto MultiplyAdd>
constexpr auto kMultiplyAddDx9 = [](f32 a, f32 b, f32 c, FloatRules rules) {
  const bool zero = a == 0 || b == 0;
  return MultiplyAdd(zero ? 0 : a, zero ? 0 : b, c, rules);
};

constexpr auto kMultiplyForLighting = [](f32 a, f32 b, f32 guard, FloatRules rules) {
  constexpr f32 kLowest = std::numeric_limits<f32>::lowest();
  return b > kLowest && guard > 0 ? kMultiplyDx9(a, b, rules) : kLowest;
};

template <class T>
constexpr auto kRuledMedian = [](T a, T b, T c, FloatRules rules) {
  return is_nan(a) || is_nan(b) || is_nan(c) ? kRuledChain<T, kRuledMin<T>>(a, b, c, rules)
                                             : kMedian<T>(a, b, c);
};

/// These choose a source, so only the sources are flushed.
template <class T>
void add_extremes(Table& table, const std::string& type) {
  constexpr u32 kChooses = kKeepsDenormalResult;
  constexpr u32 kPassesNan = kChooses | kAlwaysIeee;
  add_lanewise(table, "v_min_{,num_}" + type, kRuledMin<T>, kChooses);
  add_lanewise(table, "v_max_{,num_}" + type, kRuledMax<T>, kChooses);
  add_lanewise(table, "v_minimum_" + type, kMinimum<T>, kPassesNan);
  add_lanewise(table, "v_maximum_" + type, kMaximum<T>, kPassesNan);
  if constexpr (sizeof(T) < 8) {
    add_lanewise(table, "v_min3_{,num_}" + type, kRuledChain<T, kRuledMin<T>>, kChooses);
    add_lanewise(table, "v_max3_{,num_}" + type, kRuledChain<T, kRuledMax<T>>, kChooses);
    add_lanewise(table, "v_med3_{,num_}" + type, kRuledMedian<T>, kChooses);
    add_lanewise(table, "v_minmax_{,num_}" + type, kRuledChain<T, kRuledMin<T>, kRuledMax<T>>, kChooses);
    add_lanewise(table, "v_maxmin_{,num_}" + type, kRuledChain<T, kRuledMax<T>, kRuledMin<T>>, kChooses);
    add_lanewise(table, "v_minimum3_" + type, kChain<T, kMinimum<T>>, kPassesNan);
    add_lanewise(table, "v_maximum3_" + type, kChain<T, kMaximum<T>>, kPassesNan);
    add_lanewise(table, "v_minimummaximum_" + type, kChain<T, kMinimum<T>, kMaximum<T>>, kPassesNan);
    add_lanewise(table, "v_maximumminimum_" + type, kChain<T, kMaximum<T>, kMinimum<T>>, kPassesNan);
  }
}

template <class T>
Rule fma_rule(u32 flags = 0) {
  if constexpr (!std::is_same_v<T, f64>)
    return rule_for(
        with_opcode(sizeof(T) == 4 ? Opcode::fma_f32 : Opcode::opaque, operation(kRuledFma<T>, flags)));
  // In the usual modes the rules only choose among several NaNs, which is not worth a quarter of a DGEMM's
  // time.
  return [flags](Lowering& lowering) {
    lowering.mark(trait::kFma64);
    const FloatRules rules = float_rules(lowering, Type::f64);
    const bool usual = !rules.has(FloatRules::kPassesSignalling) && !rules.has(FloatRules::kFlushesResult) &&
                       lowering.syntax().modifiers.empty() && !lowering.shape().exact_numerics;
    lower_operation(lowering, usual ? operation(kFma<f64>, flags) : operation(kRuledFma<f64>, flags));
  };
}

template <class T, class Exponent>
void lower_ldexp(Lowering& lowering) {
  constexpr auto kLdexp =
      ruled<Underflow::rounds>([](T a, Exponent exponent) { return T(scale_by_power(a, exponent)); });
  Overrides overrides;
  // Before registers had named halves, an inline float gave this exponent its bits as an f16.
  if (sizeof(T) == 2 && !lowering.has(Feature::true16) && lowering.operand(2).kind == Operand::Kind::real)
    overrides.sources[1] = fetch_plain(lowering, lowering.operand(2), Type::f16, Port::source1);
  lower_operation(lowering, operation(kLdexp), overrides);
}

template <class T>
void add_arithmetic(Table& table, const std::string& type) {
  using Exponent = std::conditional_t<sizeof(T) == 2, i16, i32>;
  constexpr Rate kRate = sizeof(T) == 4 ? Rate::simple : Rate::plain;
  add_lanewise(table, "v_add_" + type, kRuledAdd<T>).is(kRate);
  add_lanewise(table, "v_mul_" + type, kRuledMultiply<T>).is(kRate);
  table.add("v_fma_" + type, fma_rule<T>()).multiply_adds(1).is(kRate);
  table.add("v_fmac_" + type, fma_rule<T>(kAccumulates)).multiply_adds(1).is(kRate);
  table.add("v_fmaak_" + type, fma_rule<T>()).multiply_adds(1);
  table.add("v_fmamk_" + type, fma_rule<T>(kConstantFactor)).multiply_adds(1);
  add_lanewise(table, "v_floor_" + type, ruled(kFloor<T>));
  add_lanewise(table, "v_ceil_" + type, ruled(kCeil<T>));
  add_lanewise(table, "v_trunc_" + type, ruled(kTrunc<T>));
  add_lanewise(table, "v_rndne_" + type, ruled(kRoundEven<T>));
  add_lanewise(table, "v_fract_" + type, ruled([](T a) {
                 // An integer gives +0 even when rounding down.
                 const T fraction(std::fabs(a - kFloor<T>(a)));
                 return fraction == Host<T>{1} ? from_bits<T>(bits_of(fraction) - 1) : fraction;
               }));
  table.add("v_ldexp_" + type, lower_ldexp<T, Exponent>);
  add_lanewise(table, "v_frexp_mant_" + type,
               ruled([](T a) { return T(split_exponent<Host<T>>(a).mantissa); }));
  add_lanewise(table, (sizeof(T) == 2 ? "v_frexp_exp_i16_" : "v_frexp_exp_i32_") + type,
               [](T a) { return static_cast<Exponent>(split_exponent<Host<T>>(a).exponent); });
  if constexpr (sizeof(T) < 8) {
    constexpr u32 kShortForm = kFlushesDenormals | kClearsOtherHalf;
    add_lanewise(table, "v_sub_" + type,
                 [](T a, T b, FloatRules rules) { return kRuledAdd<T>(a, negated(b), rules); });
    add_lanewise(table, "v_subrev_" + type,
                 [](T a, T b, FloatRules rules) { return kRuledAdd<T>(negated(a), b, rules); });
    add_lanewise(table, "v_mad_" + type, kMad<T>, kFlushesDenormals).multiply_adds(1);
    add_lanewise(table, "v_madak_" + type, kMad<T>, kShortForm).multiply_adds(1);
    add_lanewise(table, "v_madmk_" + type, kMad<T>, kShortForm | kConstantFactor).multiply_adds(1);
    add_lanewise(table, "v_mac_" + type, kMad<T>, kShortForm | kAccumulates).multiply_adds(1);
  }
  add_extremes<T>(table, type);
}

/// Hardware approximates only between these bounds.
f64 bounded_tanh(f64 value) {
  const f64 size = std::fabs(value);
  return size < 0x1p-10 ? value : size >= 8 ? std::copysign(1.0, value) : std::tanh(value);
}

/// These round correctly, where hardware may be one place off.
template <class T>
void add_transcendentals(Table& table, const std::string& type) {
  const auto add = [&](const std::string& name, auto function, u32 f32_flags = kFlushesDenormals) {
    add_lanewise(table, name + "_" + type, ruled(function),
                 kTranscendental | (std::is_same_v<T, f32> ? f32_flags : 0));
  };
  add("v_{,s_}rcp", [](T a) { return T(1 / Host<T>(a)); });
  add("v_{,s_}sqrt", [](T a) { return T(std::sqrt(Host<T>(a))); });
  add("v_{,s_}rsq", [](T a) { return T(1 / std::sqrt(f64{a})); });
  if constexpr (sizeof(T) < 8) {
    // A denormal source gives 1, as zero does.
    add(
        "v_{exp,s_exp,exp_legacy}", [](T a) { return T(exp2_of(a)); },
        kFlushesDenormals | kKeepsDenormalSources);
    add("v_{log,s_log,log_legacy}", [](T a) { return T(log2_of(a)); });
    add("v_sin", [](T a) { return T(sine_of_turns(a)); }, 0);
    add("v_cos", [](T a) { return T(cosine_of_turns(a)); });
    add("v_tanh", [](T a) { return T(bounded_tanh(a)); }, 0);
  }
}

/// An f32 FMA in which op_sel_hi makes a source 16-bit, op_sel picks its half, and abs is written as usual.
template <class Narrow>
Rule mixed_fma(const Operation& fma, std::optional<Placement> placement) {
  return [=](Lowering& lowering) {
    lowering.runs_on(Pipe::vector);
    if (fma.result == Type::bf16 && float_mode(lowering, mode::kRound, Type::f16) != 0)
      lowering.unsupported("a rounding mode other than nearest");
    lowering.mark(trait::kInserts, placement.has_value());
    const u32 narrow = lowering.list("op_sel_hi");
    Overrides overrides{.placement = placement};
    for (u32 index = 0; index < 3; ++index) {
      const Operand& operand = lowering.operand(index + 1);
      const Type type = bit(narrow, index) ? kTypeOf<Narrow> : Type::f32;
      Row row = fetch(lowering, operand, type, source_port(index));
      if (index == 1) check_dpp_source1(lowering, operand);
      if (index == 0) row = apply_dpp(lowering, row, 1, overrides.enabled);
      if (!bit(float_mode(lowering, mode::kDenormal, type), 0))
        row = flush_denormals(lowering, row, type == Type::f32 ? type : kTypeOf<Pair<Narrow>>);
      if (type != Type::f32) {
        const Row wide = lowering.stage_rows();
        const bool high = bit(lowering.list("op_sel"), index);
        const Opcode opcode = high ? Opcode::widen_high_f16 : Opcode::widen_low_f16;
        lowering.emit(
            {high ? for_lanes(kWidenedHalf<Narrow, 1>) : for_lanes(kWidenedHalf<Narrow, 0>), wide, row},
            type == Type::f16 ? opcode : Opcode::opaque);
        row = wide;
      }
      overrides.sources[index] = apply_signs(lowering, row, operand, Type::f32);
    }
    lower_operation(lowering, fma, overrides);
  };
}

template <class Narrow>
void add_mixed(Table& table, const std::string& wide_name, const std::string& type) {
  // The 16-bit result is rounded once.
  const Operation narrowed = operation(
      ruled<Underflow::rounds>([](f32 a, f32 b, f32 c) { return Narrow(add_to_odd(f64{a} * f64{b}, c)); }));
  table
      .add(wide_name,
           mixed_fma<Narrow>(with_opcode(Opcode::fma_f32, operation(kRuledFma<f32>)), std::nullopt))
      .multiply_adds(1);
  table.add("v_fma_mixlo_" + type, mixed_fma<Narrow>(narrowed, Placement{{0, 16}, true})).multiply_adds(1);
  table.add("v_fma_mixhi_" + type, mixed_fma<Narrow>(narrowed, Placement{{16, 16}, true})).multiply_adds(1);
}

/// These round the product, and flush f32 denormals in every mode.
template <class Result>
constexpr auto kMixedMad = ruled<Underflow::rounds>([](f32 a, f32 b, f32 c) {
  const f32 product = flush_denormal(flush_denormal(a) * flush_denormal(b));
  return Result(flush_denormal(product + flush_denormal(c)));
});

void add_mixed_mad(Table& table) {
  table.add("v_mad_mix_f32", mixed_fma<F16>(operation(kMixedMad<f32>), std::nullopt)).multiply_adds(1);
  table.add("v_mad_mixlo_f16", mixed_fma<F16>(operation(kMixedMad<F16>), Placement{{0, 16}, true}))
      .multiply_adds(1);
  table.add("v_mad_mixhi_f16", mixed_fma<F16>(operation(kMixedMad<F16>), Placement{{16, 16}, true}))
      .multiply_adds(1);
}

}  // namespace

void add_vector_float(Table& table) {
  add_arithmetic<F16>(table, "f16");
  add_arithmetic<f32>(table, "f32");
  add_arithmetic<f64>(table, "f64");
  add_transcendentals<F16>(table, "f16");
  add_transcendentals<BF16>(table, "bf16");
  add_transcendentals<f32>(table, "f32");
  add_transcendentals<f64>(table, "f64");
  add_mixed<F16>(table, "v_fma_mix_f32", "f16");
  add_mixed<BF16>(table, "v_fma_mix_f32_bf16", "bf16");
  add_mixed_mad(table);
  add_lanewise(table, "v_rcp_iflag_f32", ruled([](f32 a) { return 1 / a; }),
               kTranscendental | kFlushesDenormals);
  add_lanewise(table, "v_fma_legacy_f16", kRuledFma<F16>, kClearsOtherHalf).multiply_adds(1);
  add_lanewise(table, "v_mad_legacy_f16", kMad<F16>, kClearsOtherHalf | kFlushesDenormals).multiply_adds(1);
  add_lanewise(table, "v_mul_{legacy,dx9_zero}_f32", kMultiplyDx9);
  add_lanewise(table, "v_mullit_f32", kMultiplyForLighting);
  constexpr auto kFmaDx9 = kMultiplyAddDx9<kRuledFma<f32>>;
  add_lanewise(table, "v_fma_legacy_f32", kFmaDx9).multiply_adds(1);
  add_lanewise(table, "v_fmac_legacy_f32", kFmaDx9, kAccumulates).multiply_adds(1);
  add_lanewise(table, "v_fma_dx9_zero_f32", kFmaDx9, kFlushesDenormals).multiply_adds(1);
  add_lanewise(table, "v_fmac_dx9_zero_f32", kFmaDx9, kFlushesDenormals | kAccumulates).multiply_adds(1);
  add_lanewise(table, "v_mad_legacy_f32", kMultiplyAddDx9<kMad<f32>>, kFlushesDenormals).multiply_adds(1);
  add_lanewise(table, "v_mac_legacy_f32", kMultiplyAddDx9<kMad<f32>>, kFlushesDenormals | kAccumulates)
      .multiply_adds(1);
}

}  // namespace gfxsim::isa
