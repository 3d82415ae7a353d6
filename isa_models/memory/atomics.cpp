#include "isa_models/memory/atomics.h"

#include <fmt/format.h>

#include <atomic>
#include <vector>

#include "isa_models/errors.h"
#include "isa_models/numbers/arithmetic.h"

namespace gfxsim::isa {
namespace {

using namespace op;

template <class T, class Function>
Atomic atomic(std::string names, std::string lds_names, Function /*function*/) {
  using Word = std::conditional_t<sizeof(T) == 8, u64, u32>;
  constexpr bool kHasSecond = std::is_invocable_v<Function, T, T, T>;
  const auto apply = [](std::byte* at, u64 data, [[maybe_unused]] u64 second) -> u64 {
    const auto value = [](u64 word) { return std::bit_cast<T>(static_cast<Word>(word)); };
    const std::atomic_ref<Word> memory(*reinterpret_cast<Word*>(at));
    Word old = memory.load(std::memory_order_relaxed);
    while (true) {
      T fresh;
      if constexpr (kHasSecond) {
        fresh = Function{}(value(old), value(data), value(second));
      } else {
        fresh = Function{}(value(old), value(data));
      }
      if (memory.compare_exchange_weak(old, std::bit_cast<Word>(fresh))) return old;
    }
  };
  return {std::move(names), std::move(lds_names), sizeof(T), kHasSecond, apply};
}

template <class U, class Float>
void add_sized(std::vector<Atomic>& all) {
  using I = std::make_signed_t<U>;
  // The older name has only a suffix for 64 bits; the newer ends in the type.
  const auto add = [&]<class T>(T /*type*/, std::string_view old_name, std::string_view name,
                                std::string_view lds_name, auto function) {
    const char letter = std::is_floating_point_v<T> ? 'f' : std::is_signed_v<T> ? 'i' : 'u';
    const std::string type = fmt::format("{}{}", letter == 'u' ? "{u,b}" : std::string(1, letter), kBits<U>);
    std::string names = name.empty() ? "" : fmt::format("{}_{}", name, type);
    if (!old_name.empty()) names += fmt::format(" {}{}", old_name, sizeof(U) == 8 ? "_x2" : "");
    all.push_back(atomic<T>(names, fmt::format("{}%_{}", lds_name, type), function));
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
  add(Float{}, "", "add", "add", kAdd<Float>);
  add(Float{}, "fmin", "min{,_num}", "min{,_num}", kMin<Float>);
  add(Float{}, "fmax", "max{,_num}", "max{,_num}", kMax<Float>);
  add(Float{}, "fcmpswap", "cmpswap", "{cmpst,cmpstore}",
      [](Float old, Float data, Float compared) { return old == compared ? data : old; });
}

template <class T>
constexpr auto kAddPairs = [](Pair<T> old, Pair<T> data) {
  return Pair<T>{kAdd<T>(old.low, data.low), kAdd<T>(old.high, data.high)};
};

/// Each word of the data replaces that of memory if its top bit is set.
constexpr auto kExchangeMarked = [](u64 old, u64 data) {
  const auto pick = [](u32 kept, u32 fresh) { return bit(fresh, 31) ? fresh & 0x7fffffff : kept; };
  return join_words(pick(low_word(old), low_word(data)), pick(high_word(old), high_word(data)));
};

struct LaneAtomic {
  Addressing addressing;
  u32 bytes;
  Atomic::Apply apply;
};

void update_lanes(Wave& wave, const Step& step) {
  const auto& atomic = step.detail<LaneAtomic>();
  LanePointers pointers;
  locate(wave, atomic.addressing, 0, {Direction::atomic, atomic.bytes}, pointers);
  const bool wide = atomic.bytes == 8;
  for (u32 lane = 0; lane < wave.lanes; ++lane) {
    u32* words = wave.vgpr + lane;
    const auto value = [&](Row row) { return join_words(words[row], wide ? words[row + wave.lanes] : 0); };
    u64 old = 0;
    if (pointers[lane] != wave.dropped_stores.data()) {
      require_alignment(pointers[lane], atomic.bytes);
      old = atomic.apply(pointers[lane], value(step.a), value(step.b));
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
    all.push_back(atomic<Pair<F16>>("pk_add_f16", "pk_add%_f16", kAddPairs<F16>));
    all.push_back(atomic<Pair<BF16>>("pk_add_bf16", "pk_add%_bf16", kAddPairs<BF16>));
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
  lowering.emit({update_lanes, result, data, second, 0,
                 lowering.keep(LaneAtomic{addressing, atomic.bytes, atomic.apply})});
}

}  // namespace gfxsim::isa
