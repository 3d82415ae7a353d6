// Vector float arithmetic.
#include <numbers>

#include "isa_models/numbers/arithmetic.h"
#include "isa_models/vector/dot2.h"
#include "isa_models/vector/dpp.h"
#include "isa_models/vector/operation.h"

namespace gfxsim::isa {
namespace {

using namespace op;

/// Zero times anything is zero, as in DirectX 9.
constexpr auto kMultiplyDx9 = [](f32 a, f32 b) { return a == 0 || b == 0 ? 0.0F : a * b; };
constexpr auto kFmaDx9 = [](f32 a, f32 b, f32 c) { return a == 0 || b == 0 ? c + 0.0F : std::fma(a, b, c); };

/// Rounds the product before adding.
template <class T>
constexpr auto kMad = [](T a, T b, T c) { return T(flush_denormal(T(a * b)) + c); };

/// In IEEE mode, before RDNA 4, a signalling NaN does not give way.
template <class T, auto Extreme>
constexpr auto kSignalling = [](T a, T b) {
  const auto signals = [](T value) { return is_nan(value) && (bits_of(value) & FloatBits<T>::kQuiet) == 0; };
  return signals(a) ? quiet(a) : signals(b) ? quiet(b) : Extreme(a, b);
};

template <class T, auto Extreme>
void add_extreme(Table& table, const std::string& name, const std::string& type) {
  add_lanewise(table, name + "_num_" + type, Extreme);
  table.add(name + "_" + type, [](Lowering& lowering) {
    const bool ieee = bit(lowering.context().mode, mode::kIeee);
    lower_operation(lowering, ieee ? operation(kSignalling<T, Extreme>) : operation(Extreme));
  });
}

template <class T>
void add_extremes(Table& table, const std::string& type) {
  add_extreme<T, kMin<T>>(table, "v_min", type);
  add_extreme<T, kMax<T>>(table, "v_max", type);
  add_lanewise(table, "v_minimum_" + type, kMinimum<T>);
  add_lanewise(table, "v_maximum_" + type, kMaximum<T>);
  if constexpr (sizeof(T) < 8) {
    add_lanewise(table, "v_min3_{,num_}" + type, kChain<T, kMin<T>>);
    add_lanewise(table, "v_max3_{,num_}" + type, kChain<T, kMax<T>>);
    add_lanewise(table, "v_med3_{,num_}" + type, kMedian<T>);
    add_lanewise(table, "v_minmax_{,num_}" + type, kChain<T, kMin<T>, kMax<T>>);
    add_lanewise(table, "v_maxmin_{,num_}" + type, kChain<T, kMax<T>, kMin<T>>);
    add_lanewise(table, "v_minimum3_" + type, kChain<T, kMinimum<T>>);
    add_lanewise(table, "v_maximum3_" + type, kChain<T, kMaximum<T>>);
    add_lanewise(table, "v_minimummaximum_" + type, kChain<T, kMinimum<T>, kMaximum<T>>);
    add_lanewise(table, "v_maximumminimum_" + type, kChain<T, kMaximum<T>, kMinimum<T>>);
  }
}

template <class T>
void add_arithmetic(Table& table, const std::string& type) {
  using Exponent = std::conditional_t<sizeof(T) == 2, i16, i32>;
  add_lanewise(table, "v_add_" + type, kAdd<T>);
  add_lanewise(table, "v_mul_" + type, kMultiply<T>);
  add_lanewise(table, "v_{fma,fmaak}_" + type, kFma<T>);
  add_lanewise(table, "v_fmamk_" + type, kFma<T>, kConstantFactor);
  add_lanewise(table, "v_fmac_" + type, kFma<T>, kAccumulates);
  add_lanewise(table, "v_floor_" + type, kFloor<T>);
  add_lanewise(table, "v_ceil_" + type, kCeil<T>);
  add_lanewise(table, "v_trunc_" + type, kTrunc<T>);
  add_lanewise(table, "v_rndne_" + type, kRoundEven<T>);
  add_lanewise(table, "v_fract_" + type, [](T a) {
    const T fraction(a - kFloor<T>(a));
    return fraction == Host<T>{1} ? from_bits<T>(bits_of(fraction) - 1) : fraction;
  });
  add_lanewise(table, "v_ldexp_" + type,
               [](T a, Exponent exponent) { return T(std::ldexp(f64{a}, exponent)); });
  add_lanewise(table, "v_frexp_mant_" + type, [](T a) {
    int exponent = 0;
    return T(std::frexp(Host<T>(a), &exponent));
  });
  add_lanewise(table, (sizeof(T) == 2 ? "v_frexp_exp_i16_" : "v_frexp_exp_i32_") + type, [](T a) {
    const Host<T> value = a;
    return static_cast<Exponent>(std::isfinite(value) && value != 0 ? std::ilogb(value) + 1 : 0);
  });
  if constexpr (sizeof(T) < 8) {
    add_lanewise(table, "v_sub_" + type, kSubtract<T>);
    add_lanewise(table, "v_subrev_" + type, [](T a, T b) { return T(b - a); });
    add_lanewise(table, "v_{mad,madak}_" + type, kMad<T>, kFlushesDenormals);
    add_lanewise(table, "v_madmk_" + type, kMad<T>, kFlushesDenormals | kConstantFactor);
    add_lanewise(table, "v_mac_" + type, kMad<T>, kFlushesDenormals | kAccumulates);
  }
  add_extremes<T>(table, type);
}

/// The sine of an angle in turns. Reducing before multiplying by 2 pi makes the zeros exact.
f64 sine_of_turns(f64 turns) {
  const f64 reduced = std::remainder(turns, 1.0);
  const f64 folded = std::fabs(reduced) > 0.25 ? std::copysign(0.5, reduced) - reduced : reduced;
  return std::sin(2 * std::numbers::pi * folded);
}

/// These round correctly, where hardware may be one place off.
template <class T>
void add_transcendentals(Table& table, const std::string& type) {
  const u32 traits = kTranscendental | (std::is_same_v<T, f32> ? kFlushesDenormals : 0);
  add_lanewise(table, "v_{,s_}rcp_" + type, [](T a) { return T(1 / Host<T>(a)); }, traits);
  add_lanewise(table, "v_{,s_}sqrt_" + type, [](T a) { return T(std::sqrt(Host<T>(a))); }, traits);
  add_lanewise(table, "v_{,s_}rsq_" + type, [](T a) { return T(1 / std::sqrt(f64{a})); }, traits);
  if constexpr (sizeof(T) < 8) {
    add_lanewise(table, "v_{exp,s_exp,exp_legacy}_" + type, [](T a) { return T(std::exp2(f64{a})); }, traits);
    add_lanewise(table, "v_{log,s_log,log_legacy}_" + type, [](T a) { return T(std::log2(f64{a})); }, traits);
    add_lanewise(table, "v_sin_" + type, [](T a) { return T(sine_of_turns(a)); }, kTranscendental);
    add_lanewise(
        table, "v_cos_" + type, [](T a) { return T(sine_of_turns(std::remainder(f64{a}, 1.0) + 0.25)); },
        kTranscendental);
    add_lanewise(table, "v_tanh_" + type, [](T a) { return T(std::tanh(f64{a})); }, kTranscendental);
  }
}

/// An f32 FMA in which op_sel_hi makes a source 16-bit, op_sel picks its half, and abs is written as usual.
template <class Narrow>
Rule mixed_fma(const Operation& fma, std::optional<Placement> placement) {
  return [=](Lowering& lowering) {
    lowering.runs_on(Pipe::vector);
    const u32 narrow = lowering.list("op_sel_hi");
    Overrides overrides{.placement = placement};
    for (u32 index = 0; index < 3; ++index) {
      const Operand& operand = lowering.operand(index + 1);
      const Type type = bit(narrow, index) ? kTypeOf<Narrow> : Type::f32;
      Row row = fetch(lowering, operand, type, source_port(index));
      if (index == 0) row = apply_dpp(lowering, row, 1, overrides.enabled);
      if (type != Type::f32) {
        const Row wide = lowering.stage_rows();
        lowering.emit({bit(lowering.list("op_sel"), index) ? for_lanes(kWidenedHalf<Narrow, 1>)
                                                           : for_lanes(kWidenedHalf<Narrow, 0>),
                       wide, row});
        row = wide;
      } else if (!bit(float_mode(lowering, mode::kDenormal, type), 0)) {
        row = flush_denormals(lowering, row, type);
      }
      overrides.sources[index] = apply_signs(lowering, row, operand, Type::f32);
    }
    lower_operation(lowering, fma, overrides);
  };
}

template <class Narrow>
void add_mixed(Table& table, const std::string& wide_name, const std::string& type) {
  const Operation narrowed = operation([](f32 a, f32 b, f32 c) { return Narrow(std::fma(a, b, c)); });
  table.add(wide_name, mixed_fma<Narrow>(operation(kFma<f32>), std::nullopt));
  table.add("v_fma_mixlo_" + type, mixed_fma<Narrow>(narrowed, Placement{{0, 16}, true}));
  table.add("v_fma_mixhi_" + type, mixed_fma<Narrow>(narrowed, Placement{{16, 16}, true}));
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
  add_lanewise(table, "v_rcp_iflag_f32", [](f32 a) { return 1 / a; }, kTranscendental | kFlushesDenormals);
  add_lanewise(table, "v_fma_legacy_f16", kFma<F16>, kClearsOtherHalf);
  add_lanewise(table, "v_mad_legacy_f16", kMad<F16>, kClearsOtherHalf | kFlushesDenormals);
  add_lanewise(table, "v_mul_{legacy,dx9_zero}_f32", kMultiplyDx9);
  add_lanewise(table, "v_fma_legacy_f32", kFmaDx9);
  add_lanewise(table, "v_fmac_legacy_f32", kFmaDx9, kAccumulates);
  add_lanewise(table, "v_fma_dx9_zero_f32", kFmaDx9, kFlushesDenormals);
  add_lanewise(table, "v_fmac_dx9_zero_f32", kFmaDx9, kFlushesDenormals | kAccumulates);
  add_lanewise(
      table, "v_mad_legacy_f32", [](f32 a, f32 b, f32 c) { return flush_denormal(kMultiplyDx9(a, b)) + c; },
      kFlushesDenormals);
  add_lanewise(table, "v_pack_b32_f16", [](F16 low, F16 high) { return Pair<F16>{low, high}; });
}

}  // namespace gfxsim::isa
