#include "isa_models/memory/atomics.h"

#include <fmt/format.h>

#include <atomic>
#include <vector>

#include "isa_models/errors.h"
#include "isa_models/memory/wave_atomics.h"
#include "isa_models/numbers/arithmetic.h"
#include "isa_models/simd.h"

namespace gfxsim::isa {
namespace {

using namespace op;

/// The function takes the old value, the data, perhaps a second operand, and for floats the `Flushing`.
template <class T, class Function>
Atomic atomic(std::string names, std::string lds_names, Function /*function*/,
              Atomic::Kind kind = Atomic::Kind::integer) {
  using Word = std::conditional_t<sizeof(T) == 8, u64, u32>;
  constexpr bool kHasSecond =
      std::is_invocable_v<Function, T, T, T> || std::is_invocable_v<Function, T, T, T, Flushing>;
  static constexpr auto kUpdate = [](Word old, u64 data, [[maybe_unused]] u64 second,
                                     [[maybe_unused]] Flushing flushing) {
    const auto call = [&](auto... words) -> T {
      if constexpr (std::is_integral_v<T>) {
        return Function{}(std::bit_cast<T>(static_cast<Word>(words))...);
      } else {
        return Function{}(std::bit_cast<T>(static_cast<Word>(words))..., flushing);
      }
    };
    if constexpr (kHasSecond) {
      return std::bit_cast<Word>(call(old, data, second));
    } else {
      return std::bit_cast<Word>(call(old, data));
    }
  };
  const auto apply = [](std::byte* at, u64 data, u64 second, Flushing flushing) -> u64 {
    const std::atomic_ref<Word> memory(*reinterpret_cast<Word*>(at));
    Word old = memory.load(std::memory_order_relaxed);
    while (!memory.compare_exchange_weak(old, kUpdate(old, data, second, flushing))) {
    }
    return old;
  };
  Atomic made{std::move(names), std::move(lds_names), sizeof(T), kHasSecond, apply, kind};
  if constexpr (sizeof(T) == sizeof(u32) && !kHasSecond) {
    made.apply_to_copies = [](std::span<const u32> old, const u32* data, u32* fresh, Flushing flushing) {
      GFXSIM_PANEL_LOOP
      for (std::size_t index = 0; index < old.size(); ++index)
        fresh[index] = kUpdate(old[index], data[index], 0, flushing);
    };
  }
  return made;
}

template <class T>
T flushed_if(bool flushes, T value) {
  return flushes ? flush_denormal(value) : value;
}

/// Of two NaNs, the data's wins.
template <class T>
constexpr auto kAtomicSum = [](T old, T data, Flushing flushing) {
  if (is_nan(data) || is_nan(old)) return quiet(is_nan(data) ? data : old);
  const T sum = kAdd<T>(flushed_if(flushing.inputs, old), flushed_if(flushing.inputs, data));
  return is_nan(sum) ? quiet(T(-std::numeric_limits<Host<T>>::quiet_NaN()))
                     : flushed_if(flushing.result, sum);
};

template <class T>
constexpr auto kAtomicPairSum = [](Pair<T> old, Pair<T> data, Flushing flushing) {
  return Pair<T>{kAtomicSum<T>(old.low, data.low, flushing), kAtomicSum<T>(old.high, data.high, flushing)};
};

/// A quiet NaN gives way to a number. So does a signalling one in the forms that end in `_num`.
template <class T, auto Pick, bool PassesSignals>
constexpr auto kAtomicExtreme = [](T old, T data, Flushing flushing) {
  for (const T value : {data, old}) {
    if (PassesSignals && bits_of(quiet(value)) != bits_of(value)) return quiet(value);
  }
  const T flushed_data = flushed_if(flushing.inputs, data);
  const T flushed_old = flushed_if(flushing.inputs, old);
  const bool keeps_old =
      !is_nan(old) && (is_nan(data) || bits_of(Pick(flushed_old, flushed_data)) == bits_of(flushed_old));
  return flushed_if(flushing.result, keeps_old ? old : quiet(data));
};

/// The guides flush the stored value too, but measured hardware flushes only for the comparison.
template <class T>
constexpr auto kAtomicFloatSwap = [](T old, T data, T compared, Flushing flushing) {
  return flushed_if(flushing.inputs, old) == flushed_if(flushing.inputs, compared) ? data : old;
};

template <class U, class Float>
void add_sized(std::vector<Atomic>& all) {
  using I = std::make_signed_t<U>;
  // The older name has only a suffix for 64 bits; the newer ends in the type.
  const auto add = [&]<class T>(T /*type*/, std::string_view old_name, std::string_view name,
                                std::string_view lds_name, auto function,
                                Atomic::Kind kind = Atomic::Kind::integer) {
    const char letter = std::is_floating_point_v<T> ? 'f' : std::is_signed_v<T> ? 'i' : 'u';
    const std::string type = fmt::format("{}{}", letter == 'u' ? "{u,b}" : std::string(1, letter), kBits<U>);
    std::string names = name.empty() ? "" : fmt::format("{}_{}", name, type);
    if (!old_name.empty()) names += fmt::format(" {}{}", old_name, sizeof(U) == 8 ? "_x2" : "");
    all.push_back(atomic<T>(names, fmt::format("{}%_{}", lds_name, type), function, kind));
  };
  add(U{}, "swap", "swap", "{wrxchg,storexchg}", [](U /*old*/, U data) { return data; });
  add(U{}, "cmpswap", "cmpswap", "{cmpst,cmpstore}",
      [](U old, U data, U compared) { return old == compared ? data : old; });
  add(U{}, "add", "add", "add", kAdd<U>);
  add(U{}, "sub", "sub", "sub", kSubtract<U>);
  add(U{}, "", "", "rsub", [](U old, U data) { return data - old; });
  add(U{}, "umin", "min", "min", kMin<U>);
  add(U{}, "umax", "max", "max", kMax<U>);
  add(I{}, "smin", "min", "min", kMin<I>);
  add(I{}, "smax", "max", "max", kMax<I>);
  add(U{}, "and", "and", "and", [](U old, U data) { return old & data; });
  add(U{}, "or", "or", "or", [](U old, U data) { return old | data; });
  add(U{}, "xor", "xor", "xor", [](U old, U data) { return old ^ data; });
  add(U{}, "", "", "mskor", [](U old, U mask, U data) { return (old & ~mask) | data; });
  add(U{}, "", "", "wrap", [](U old, U down, U up) { return old >= down ? old - down : old + up; });
  add(U{}, "inc", "inc", "inc", [](U old, U last) { return old >= last ? 0 : old + 1; });
  add(U{}, "dec", "dec", "dec", [](U old, U last) { return old == 0 || old > last ? last : old - 1; });
  add(U{}, "csub", "{csub,sub_clamp}", "sub_clamp",
      [](U old, U data) { return old < data ? 0 : old - data; });
  add(U{}, "", "cond_sub", "cond_sub", [](U old, U data) { return old < data ? old : old - data; });
  const auto compares = sizeof(U) == 8 ? Atomic::Kind::compare_f64 : Atomic::Kind::compare_f32;
  add(Float{}, "", "add", "add", kAtomicSum<Float>,
      sizeof(U) == 8 ? Atomic::Kind::add_f64 : Atomic::Kind::add_f32);
  add(Float{}, "fmin", "min", "min", kAtomicExtreme<Float, kMin<Float>, true>, compares);
  add(Float{}, "fmax", "max", "max", kAtomicExtreme<Float, kMax<Float>, true>, compares);
  add(Float{}, "", "min_num", "min_num", kAtomicExtreme<Float, kMin<Float>, false>, compares);
  add(Float{}, "", "max_num", "max_num", kAtomicExtreme<Float, kMax<Float>, false>, compares);
  add(Float{}, "fcmpswap", "cmpswap", "{cmpst,cmpstore}", kAtomicFloatSwap<Float>, compares);
}

/// Each word of the data replaces that of memory if its top bit is set.
constexpr auto kExchangeMarked = [](u64 old, u64 data) {
  const auto pick = [](u32 kept, u32 fresh) { return bit(fresh, 31) ? fresh & 0x7fffffff : kept; };
  return join_words(pick(low_word(old), low_word(data)), pick(high_word(old), high_word(data)));
};

/// From the tables in the guides' chapters on float atomics.
Flushing flushing_of(Lowering& lowering, Atomic::Kind kind, bool in_lds) {
  using enum Atomic::Kind;
  const bool is_f32 = kind == add_f32 || kind == compare_f32;
  const u32 kept = field(lowering.context().mode, mode::kDenormal + (is_f32 ? 0 : 2), 2);
  if (kind == compare_f32 || kind == compare_f64) {
    const bool flushes = !bit(kept, 0) && (in_lds || lowering.has(Feature::global_atomics_heed_mode));
    return {flushes, flushes && in_lds && lowering.has(Feature::atomic_min_flushes)};
  }
  if (kind == add_f64) return {};
  if (in_lds) return {!bit(kept, 0), !bit(kept, 1)};
  return {kind == add_f32 && lowering.has(Feature::atomic_add_flushes)};
}

struct LaneAtomic {
  Addressing addressing;
  const Atomic* operation;
  Flushing in_lds;
  Flushing elsewhere;
  bool needs_coarse_grain;
};

bool is_in_fine_grained_memory(const Wave& wave, u64 address) {
  const Region* region = wave.memory->region_before(address);
  return region != nullptr && region->is_fine_grained(address);
}

/// For a word of which only the first bytes are allocated. The update must be one that leaves the others as
/// they are, whatever they hold.
u32 update_last_bytes(const Wave& wave, const LaneAtomic& atomic, u32 lane, u64 address, std::byte* at,
                      u64 data, u64 second) {
  const Region& region = *wave.memory->region_before(address);
  const u32 outside = ~0U << 8 * (region.base + region.size - address);
  const auto updated = [&](u32 word) {
    atomic.operation->apply(reinterpret_cast<std::byte*>(&word), data, second, atomic.elsewhere);
    return word;
  };
  const auto overruns = [&](u32 word) { return ((updated(word) ^ word) & outside) != 0; };
  const std::atomic_ref memory(*reinterpret_cast<u32*>(at));
  // A compare-and-swap loop that adds to the NaN which lies there would store the same NaN, and go unseen.
  // Bytes that a host program's memory has there are not ours to clear.
  if (atomic.operation->has_second && std::bit_cast<u64>(region.host) != region.base) memory &= ~outside;
  u32 old = memory.load(std::memory_order_relaxed);
  do {
    if (overruns(old & ~outside) || overruns(old | outside) ||
        (atomic.operation->has_second && overruns(old)))
      fault_outside(wave, address, {Direction::atomic, 4}, lane);
  } while (!memory.compare_exchange_weak(old, (updated(old) & ~outside) | (old & outside)));
  return old;
}

void update_lanes(Wave& wave, const Step& step) {
  const auto& atomic = step.detail<LaneAtomic>();
  const Atomic& operation = *atomic.operation;
  LaneAddresses addresses;
  LanePointers pointers;
  locate(wave, atomic.addressing, 0, {Direction::atomic, operation.bytes}, addresses, pointers);
  const bool wide = operation.bytes == 8;
  for (u32 lane = 0; lane < wave.lanes; ++lane) {
    u32* words = wave.vgpr + lane;
    const auto value = [&](Row row) { return join_words(words[row], wide ? words[row + wave.lanes] : 0); };
    std::byte* at = pointers[lane];
    u64 old = 0;
    if (bit(addresses.overhanging, lane)) {
      old = update_last_bytes(wave, atomic, lane, addresses.at[lane], at, value(step.a), value(step.b));
    } else if (at != wave.dropped_stores.data() &&
               !(atomic.needs_coarse_grain && is_in_fine_grained_memory(wave, addresses.at[lane]))) {
      require_alignment(at, operation.bytes);
      const bool in_lds = std::bit_cast<u64>(at) - std::bit_cast<u64>(wave.lds.data()) < wave.lds.size();
      old = operation.apply(at, value(step.a), value(step.b), in_lds ? atomic.in_lds : atomic.elsewhere);
    }
    words[step.d] = low_word(old);
    if (wide) words[step.d + wave.lanes] = high_word(old);
  }
}

}  // namespace

std::span<const Atomic> all_atomics() {
  static const std::vector<Atomic> atomics = [] {
    std::vector<Atomic> all;
    add_sized<u32, f32>(all);
    add_sized<u64, f64>(all);
    all.push_back(
        atomic<Pair<F16>>("pk_add_f16", "pk_add%_f16", kAtomicPairSum<F16>, Atomic::Kind::add_pairs));
    all.push_back(
        atomic<Pair<BF16>>("pk_add_bf16", "pk_add%_bf16", kAtomicPairSum<BF16>, Atomic::Kind::add_pairs));
    all.push_back(atomic<u64>("", "condxchg32%_b64", kExchangeMarked));
    return all;
  }();
  return atomics;
}

void require_alignment(const std::byte* at, u32 bytes) {
  // Host and device addresses agree in their low bits.
  if ((std::bit_cast<u64>(at) & (bytes - 1)) != 0)
    throw BoundsFault(fmt::format("memory fault: an atomic's address is not a multiple of {}", bytes));
}

void emit_atomic(Lowering& lowering, const Addressing& addressing, const Atomic& atomic, Row data, Row second,
                 Row result) {
  note_direction(lowering, addressing, Direction::atomic);
  const bool heeds_lds =
      addressing.segment == Segment::lds || !lowering.has(Feature::flat_atomics_ignore_mode);
  const bool needs_coarse_grain = addressing.segment != Segment::lds &&
                                  atomic.kind != Atomic::Kind::integer &&
                                  lowering.has(Feature::coarse_float_atomics);
  const Flushing elsewhere = flushing_of(lowering, atomic.kind, false);
  const Step plain{
      update_lanes,
      result,
      data,
      second,
      0,
      lowering.keep(LaneAtomic{addressing, &atomic, flushing_of(lowering, atomic.kind, heeds_lds), elsewhere,
                               needs_coarse_grain})};
  emit_for_whole_wave(lowering, {addressing, &atomic, elsewhere, needs_coarse_grain, plain});
}

}  // namespace gfxsim::isa
