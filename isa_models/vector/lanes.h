// The one lane loop. An operation is a small typed function; its signature says how its operands are read.
#pragma once

#include <algorithm>
#include <cstring>
#include <limits>
#include <tuple>
#include <type_traits>
#include <utility>

#include "isa_models/decode/lowering.h"
#include "isa_models/host_vectors.h"
#include "isa_models/lane_function.h"
#include "isa_models/numbers/float_rules.h"
#include "isa_models/simd.h"

/// In bitcode, takes what a lane function gives.
extern "C" void gfxsim_result(gfxsim::u32 low, gfxsim::u32 high, bool bit) noexcept;

namespace gfxsim::isa {

// Parameters that are not rows. They come after those that are.

/// The lane's bit of a scalar mask: a carry in, or a condition.
struct LaneBit {
  bool set;
};
/// A constant that the table row supplies.
struct Immediate {
  u32 value;
};
struct LaneId {
  u32 value;
};

// Results besides plain values and `bool`, which is a bit of a scalar mask.

/// An integer result before it is narrowed: it wraps, or saturates under `clamp`.
template <class T>
struct Exact {
  i64 value;
};
/// A result, and what it is under `clamp`.
template <class T>
struct Clampable {
  T value;
  T clamped;
};
template <class T>
struct Carried {
  T value;
  bool carry;
};

template <class T>
constexpr Type kTypeOf = sizeof(T) == 8   ? (std::is_signed_v<T> ? Type::i64 : Type::u64)
                         : sizeof(T) == 4 ? Type::b32
                                          : Type::b16;
template <>
inline constexpr Type kTypeOf<F16> = Type::f16;
template <>
inline constexpr Type kTypeOf<BF16> = Type::bf16;
template <>
inline constexpr Type kTypeOf<f32> = Type::f32;
template <>
inline constexpr Type kTypeOf<f64> = Type::f64;
template <>
inline constexpr Type kTypeOf<bool> = Type::lane_bit;
template <>
inline constexpr Type kTypeOf<LaneBit> = Type::lane_bit;
template <>
inline constexpr Type kTypeOf<Immediate> = Type::none;
template <>
inline constexpr Type kTypeOf<LaneId> = Type::none;
template <>
inline constexpr Type kTypeOf<FloatRules> = Type::none;
template <class T>
inline constexpr Type kTypeOf<Clampable<T>> = kTypeOf<T>;
template <class T>
inline constexpr Type kTypeOf<Exact<T>> = kTypeOf<T>;
template <class T>
inline constexpr Type kTypeOf<Carried<T>> = kTypeOf<T>;
template <class T>
inline constexpr Type kTypeOf<Pair<T>> = Type::pair16;
template <>
inline constexpr Type kTypeOf<Pair<F16>> = Type::pair_f16;
template <>
inline constexpr Type kTypeOf<Pair<BF16>> = Type::pair_bf16;
template <>
inline constexpr Type kTypeOf<Pair<f32>> = Type::u64;

template <class T>
constexpr bool kSaturates = false;
template <class T>
inline constexpr bool kSaturates<Exact<T>> = true;
template <class T>
inline constexpr bool kSaturates<Clampable<T>> = true;
template <class T>
inline constexpr bool kSaturates<Pair<T>> = kSaturates<T>;
template <class T>
inline constexpr bool kSaturates<Carried<T>> = kSaturates<T>;

template <class T>
constexpr bool kCarries = false;
template <class T>
inline constexpr bool kCarries<Carried<T>> = true;

template <class T>
constexpr T saturate(i64 value) {
  return static_cast<T>(std::clamp<i64>(value, std::numeric_limits<T>::min(), std::numeric_limits<T>::max()));
}

/// A value from and to the bits of its registers.
template <class T>
struct Packing {
  using Bits = std::conditional_t<sizeof(T) == 8, u64, std::conditional_t<sizeof(T) == 4, u32, u16>>;
  using Word = std::conditional_t<sizeof(T) == 8, u64, u32>;
  static T unpack(Word word) { return std::bit_cast<T>(static_cast<Bits>(word)); }
  template <bool Saturate>
  static Word pack(T value) {
    return std::bit_cast<Bits>(value);
  }
};

template <class T>
struct Packing<Exact<T>> {
  using Word = u32;
  template <bool Saturate>
  static Word pack(Exact<T> exact) {
    return Packing<T>::template pack<false>(Saturate ? saturate<T>(exact.value)
                                                     : static_cast<T>(exact.value));
  }
};

template <class T>
struct Packing<Clampable<T>> {
  using Word = Packing<T>::Word;
  template <bool Saturate>
  static Word pack(Clampable<T> result) {
    return Packing<T>::template pack<false>(Saturate ? result.clamped : result.value);
  }
};

template <class T>
struct Packing<Pair<T>> {
  static constexpr u32 kShift = std::is_same_v<T, f32> ? 32 : 16;
  using Word = std::conditional_t<kShift == 32, u64, u32>;
  static Pair<T> unpack(Word word) {
    return {Packing<T>::unpack(static_cast<u32>(word)), Packing<T>::unpack(static_cast<u32>(word >> kShift))};
  }
  template <bool Saturate>
  static Word pack(Pair<T> pair) {
    return Packing<T>::template pack<Saturate>(pair.low) |
           Word{Packing<T>::template pack<Saturate>(pair.high)} << kShift;
  }
};

namespace lane_loop {

/// Lanes are taken 32 at a time: one word of a mask, and a fixed count for the vectoriser.
struct Group {
  u32 first_lane;
  u32 stride;
  u32 mask_in;
  u32 immediate;
};

template <class T>
[[gnu::always_inline]] inline T load(const u32* row, u32 lane, const Group& group) {
  if constexpr (std::is_same_v<T, LaneBit>) {
    return {(group.mask_in & (1U << lane)) != 0};
  } else if constexpr (std::is_same_v<T, Immediate> || std::is_same_v<T, FloatRules>) {
    return {group.immediate};
  } else if constexpr (std::is_same_v<T, LaneId>) {
    return {group.first_lane + lane};
  } else if constexpr (words_of(kTypeOf<T>) == 2) {
    return Packing<T>::unpack(join_words(row[lane], (row + group.stride)[lane]));
  } else {
    return Packing<T>::unpack(row[lane]);
  }
}

/// `scalar` holds the operand if `IsScalar`, and otherwise `row` does.
template <class T, bool IsScalar>
[[gnu::always_inline]] inline T load(u64 scalar, const u32* row, u32 lane, const Group& group) {
  if constexpr (IsScalar) {
    return Packing<T>::unpack(static_cast<Packing<T>::Word>(scalar));
  } else {
    return load<T>(row, lane, group);
  }
}

/// Returns the lane's bit of the mask that the operation writes.
template <bool Saturate, class T>
[[gnu::always_inline]] inline bool store(u32* row, u32 lane, const Group& group, T result) {
  if constexpr (std::is_same_v<T, bool>) {
    return result;
  } else if constexpr (kCarries<T>) {
    store<Saturate>(row, lane, group, result.value);
    return result.carry;
  } else {
    const auto word = Packing<T>::template pack<Saturate>(result);
    row[lane] = static_cast<u32>(word);
    if constexpr (words_of(kTypeOf<T>) == 2) (row + group.stride)[lane] = high_word(word);
    return false;
  }
}

template <class Function, class Signature = decltype(&Function::operator())>
struct Loop;

/// `Place` is for its name.
template <class Function, bool Saturate, u64 Place>
struct Body {
#ifdef GFXSIM_BITCODE
  /// For one lane, with the two words of each source.
  [[gnu::used, gnu::flatten]] static void apply(u32 a0, u32 a1, u32 b0, u32 b1, u32 c0, u32 c1, bool bit,
                                                u32 lane, u32 immediate) {
    Loop<Function>::template apply_once<Saturate>({{{a0, a1}, {b0, b1}, {c0, c1}}},
                                                  {lane, 1, bit, immediate});
  }
#endif
};

#ifdef __clang__
#define GFXSIM_LISTED [[gnu::used, gnu::retain, gnu::section("gfxsim_lane_functions")]]
#else
#define GFXSIM_LISTED
#endif

/// Naming this lets `lane_function_of` find the steps that `Run` runs.
template <Step::Run Run, LaneFunction::Form Form, class Function, bool Saturate = false>
GFXSIM_LISTED constexpr LaneFunction kListed = {Run,
                                                &typeid(Body<Function, Saturate, place_of<Function>()>),
                                                Form,
                                                Loop<Function>::kRuled,
                                                kCarries<typename Loop<Function>::ResultType>,
                                                kTypeOf<typename Loop<Function>::ResultType>,
                                                Loop<Function>::kSources};

template <class Function, class Result, class... Arguments>
struct Loop<Function, Result (Function::*)(Arguments...) const> {
  using ResultType = Result;
  static constexpr std::array<Type, 5> kSources = {kTypeOf<Arguments>...};
  static constexpr bool kRuled = (std::is_same_v<Arguments, FloatRules> || ...);
  static constexpr bool kWritesMask = std::is_same_v<Result, bool> || kCarries<Result>;

  /// Which NaN the host gives is open, so such a result is unusual even without the rules.
  template <bool Saturate>
  static void apply_once(const std::array<std::array<u32, 2>, 5>& sources, const Group& group) {
    const Result result = [&]<std::size_t... Index>(std::index_sequence<Index...>) {
      return Function{}(load<Arguments>(sources[Index].data(), 0, group)...);
    }(std::index_sequence_for<Arguments...>{});
    if constexpr (kRuled) {
      if (is_special(result)) unusual();
      if (FloatRules{group.immediate}.has(FloatRules::kFlushesResult) && is_least_normal(result)) unusual();
    } else if constexpr (std::is_floating_point_v<Result> && sizeof...(Arguments) > 2) {
      if (is_special(result)) unusual();
    }
    std::array<u32, 2> words{};
    const bool set = store<Saturate>(words.data(), 0, group, result);
    gfxsim_result(words[0], words[1], set);
  }

  /// For the 32 lanes that start at `file`.
  template <std::size_t... Index>
  [[gnu::noinline]] static void apply_rules(u32* file, u32 lanes, const Step& step) {
    const std::array<u32, 5> places = {step.a, step.b, step.c};
    const Group group{0, lanes, 0, std::bit_cast<LaneExtras>(step.imm).immediate | FloatRules::kApply};
#pragma GCC unroll 1
    for (u32 lane = 0; lane < 32; ++lane)
      store<false>(file + step.d, lane, group,
                   Function{}(load<Arguments>(file + places[Index], lane, group)...));
  }

  /// Computes as the host does, and again under the rules only where they may change a result.
  template <std::size_t... Index>
  [[gnu::flatten]] static void run_ruled(Wave& wave, const Step& step,
                                         std::index_sequence<Index...> /*unused*/) {
    constexpr std::size_t kWords = words_of(kTypeOf<Result>);
    constexpr Group kOfResults{0, 32, 0, 0};
    const FloatRules rules{std::bit_cast<LaneExtras>(step.imm).immediate};
    const u32 lanes = wave.lanes;
    const std::array<u32, 5> places = {step.a, step.b, step.c};
    const Group group{0, lanes, 0, 0};
    u32* file = wave.vgpr;
    const u32* const end = file + lanes;
#pragma GCC unroll 1
    do {
      alignas(64) std::array<u32, 32 * kWords> results;
      u32 doubtful = 0;
      GFXSIM_LANE_LOOP
      for (u32 lane = 0; lane < 32; ++lane) {
        const Result result = Function{}(load<Arguments>(file + places[Index], lane, group)...);
        store<false>(results.data(), lane, kOfResults, result);
        doubtful |= is_special(result) ? ~0U : 0;
      }
      if (rules.has(FloatRules::kFlushesResult)) {
        GFXSIM_LANE_LOOP
        for (u32 lane = 0; lane < 32; ++lane)
          doubtful |= is_least_normal(load<Result>(results.data(), lane, kOfResults)) ? ~0U : 0;
      }
      if (doubtful != 0) [[unlikely]] {
        apply_rules<Index...>(file, lanes, step);
      } else {
        for (std::size_t word = 0; word < kWords; ++word)
          std::memcpy(file + step.d + word * lanes, &results[32 * word], 32 * sizeof(u32));
      }
      file += 32;
    } while (file != end);
  }

  template <bool Saturate, u32 Scalars, std::size_t... Index>
  [[gnu::flatten]] static void run_groups(Wave& wave, const Step& step,
                                          std::index_sequence<Index...> /*unused*/) {
    const auto extras = std::bit_cast<LaneExtras>(step.imm);
    const u32 lanes = wave.lanes;
    const std::array<u32, 5> places = {step.a, step.b, step.c};
    const std::array<u64, 5> scalars = {(!bit(Scalars, Index)             ? 0
                                         : words_of(kSources[Index]) == 2 ? wave.pair(places[Index])
                                                                          : wave.sgpr[places[Index]])...};
    u32* file = wave.vgpr;
    u32* destination = file + step.d;
    u64 masks = 0;
    u32 first = 0;
#pragma GCC unroll 1
    do {
      const Group group{first, lanes, wave.sgpr[extras.mask_in + first / 32], extras.immediate};
      alignas(64) std::array<u32, 32> flags;
      // A destination may be a source too, but lanes never depend on each other.
      GFXSIM_LANE_LOOP
      for (u32 lane = 0; lane < 32; ++lane) {
        const bool set = store<Saturate>(
            destination, lane, group,
            Function{}(load<Arguments, bit(Scalars, Index)>(
                scalars[Index], bit(Scalars, Index) ? file : file + places[Index], lane, group)...));
        if constexpr (kWritesMask) flags[lane] = set ? ~0U : 0;
      }
      if constexpr (kWritesMask) masks |= u64{sign_bits(flags)} << first;
      file += 32;
      destination += 32;
      first += 32;
    } while (first < lanes);
    // In one piece, since the host stalls on reading what two stores have just written.
    if constexpr (kWritesMask) {
      if (lanes == 32) {
        wave.sgpr[extras.mask_out] = low_word(masks) & wave.sgpr[slot::kExec];
      } else {
        wave.set_pair(extras.mask_out, masks & wave.pair(slot::kExec));
      }
    }
  }

  /// `Scalars` has a bit for each source that is a slot, and not a row.
  template <bool Saturate, u32 Scalars = 0>
  static void run(Wave& wave, const Step& step) {
    if constexpr (Scalars == 0)
      std::ignore = kListed<run<Saturate>, LaneFunction::Form::lanes, Function, Saturate>;
#ifndef GFXSIM_BITCODE
    if constexpr (kRuled) {
      run_ruled(wave, step, std::index_sequence_for<Arguments...>{});
    } else {
      run_groups<Saturate, Scalars>(wave, step, std::index_sequence_for<Arguments...>{});
    }
#endif
  }
};

}  // namespace lane_loop

/// The step that applies `function` to every lane, active or not.
template <class Function>
constexpr Step::Run for_lanes(Function /*function*/) {
  return &lane_loop::Loop<Function>::template run<false>;
}

inline u64 lane_immediate(u32 value) { return std::bit_cast<u64>(LaneExtras{.immediate = value}); }

}  // namespace gfxsim::isa
