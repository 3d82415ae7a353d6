#include "isa_models/memory/lds_loads.h"

#include <algorithm>

#include "isa_models/memory/lane_offsets.h"

namespace gfxsim::isa {
namespace {

constexpr u32 bytes_of(LoadForm form) {
  return form == LoadForm::byte                                  ? 1
         : form == LoadForm::half || form >= LoadForm::high_half ? 2
                                                                 : 4 * rows_of(form);
}

/// Where each 8 lanes' addresses lie. With `one_run`, those of a whole host vector are consecutive.
enum class Spread : u8 { one_run, consecutive, shared, scattered };

template <LoadForm Form, u32 Lanes>
class LdsLoader {
  static constexpr u32 kRows = rows_of(Form);
  static constexpr u32 kBytes = bytes_of(Form);
  using Element = std::conditional_t<kBytes == 1, u8, std::conditional_t<kBytes == 2, u16, u32>>;
  using Block = std::array<HostWords, kRows>;

 public:
  /// `a` is the row of addresses, and `b` the furthest that a load reaches past one.
  static void run(Wave& wave, const Step& step) {
    const auto& all = step.detail<LdsLoads>();
    const u32* offsets = wave.vgpr + step.a;
    if (!all_reach_within<Lanes>(offsets, step.b, wave.lds.size())) [[unlikely]] {
      for (const Step& plain : all.plain) plain.run(wave, plain);
      return;
    }
    if (wave.listener != nullptr) [[unlikely]]
      tell_listener(wave, Space::lds, {Direction::load, kBytes}, all.loads[0].offset, offsets);
#ifdef __AVX512BW__
    if constexpr (Form == LoadForm::four_words && Lanes == 64) {
      if (const std::optional<u32> swizzled = swizzled_bits(offsets))
        return load_lines(wave, all, offsets, *swizzled);
    }
#endif
    const bool repeats = repeats_every_16<Lanes>(offsets);
    if (kRows == 1 && has_stride<Lanes, kHostWords>(offsets, kBytes)) {
      repeats ? load_all<Spread::one_run, 16>(wave, all, offsets)
              : load_all<Spread::one_run, Lanes>(wave, all, offsets);
    } else if (kRows == 1 && kHostWords > 8 && has_stride<Lanes>(offsets, kBytes)) {
      load_all<Spread::consecutive, Lanes>(wave, all, offsets);
    } else if (has_stride<Lanes>(offsets, 0)) {
      load_all<Spread::shared, Lanes>(wave, all, offsets);
    } else {
      repeats ? load_all<Spread::scattered, 16>(wave, all, offsets)
              : load_all<Spread::scattered, Lanes>(wave, all, offsets);
    }
  }

 private:
#ifdef __AVX512BW__
  /// The operands of a 16 x 16 MFMA give each lane of the first 16, and those 16, 32 and 48 higher, the four
  /// quarters of 64 bytes. If these loads do, this is the bits of an offset that an XOR may have changed.
  [[gnu::always_inline]] static std::optional<u32> swizzled_bits(const u32* offsets) {
    const auto own = load<HostWords>(offsets);
    if (offsets[48] == (offsets[0] ^ 48) &&
        lanes_hold<Lanes>(offsets, [=](u32 first) { return own ^ first; }))
      return 48;
    if (offsets[48] == offsets[0] + 48 && lanes_hold<Lanes>(offsets, [=](u32 first) { return own + first; }))
      return 0;
    return std::nullopt;
  }

  /// A load that overwrites its addresses is the only one, and reads them all before it writes.
  static void load_lines(Wave& wave, const LdsLoads& all, const u32* offsets, u32 swizzled) {
    static constexpr std::array<HostWords, 4> kOrders = {kPlaces, kPlaces ^ 4, kPlaces ^ 8, kPlaces ^ 12};
    u32* file = wave.vgpr;
    const std::byte* lds = wave.lds.data();
#pragma GCC unroll 1
    for (const LdsLoads::Load one : std::span(all.loads).first(all.count)) {
      std::array<Block, 4> groups;
#pragma GCC unroll 4
      for (u32 first = 0; first < 4; ++first) {
        Block lines;
#pragma GCC unroll 4
        for (u32 index = 0; index < 4; ++index) {
          const u32 offset = offsets[first + 4 * index];
          lines[index] = permuted(load<HostWords>(lds + one.offset + (offset & ~swizzled)),
                                  kOrders[(offset & swizzled) / 16]);
        }
        transpose_quarters(lines);
        for (u32 group = 0; group < 4; ++group) groups[group][first] = lines[group];
      }
#pragma GCC unroll 4
      for (u32 group = 0; group < 4; ++group) {
        transpose(groups[group]);
        write(file + one.to + group * kHostWords, groups[group]);
      }
    }
  }
#endif

  /// The first `Period` lanes stand for all. The offsets of some are read before any load writes those lanes,
  /// and then stay in the host's registers for all the loads.
  template <Spread How, u32 Period>
  [[gnu::always_inline]] static void load_all(Wave& wave, const LdsLoads& all, const u32* offsets) {
    constexpr u32 kSpacing = How == Spread::scattered ? 1 : 8;
    constexpr u32 kAtOnce = How == Spread::scattered ? kHostWords : Period;
    const auto lds = std::bit_cast<std::uintptr_t>(wave.lds.data());
    const LdsLoads::Load* const end = all.loads.data() + all.count;
    u32* file = wave.vgpr;
#pragma GCC unroll 1
    for (u32 first = 0; first < Period; first += kAtOnce, file += kAtOnce) {
      std::array<u32, kAtOnce / kSpacing> kept;
      for (u32 index = 0; index < kept.size(); ++index) kept[index] = offsets[first + index * kSpacing];
      const LdsLoads::Load* next = all.loads.data();
#pragma GCC unroll 1
      do {
        const LdsLoads::Load one = *next;
#pragma GCC unroll 8
        for (u32 lane = 0; lane < kAtOnce; lane += kHostWords) {
          Block block = read<How>({lds + one.offset, kept.data() + lane / kSpacing});
          if constexpr (Form == LoadForm::both_halves)
            block[0] |= read<How>({lds + one.high_offset, kept.data() + lane / kSpacing})[0] << 16;
          for (u32 copy = 0; copy < Lanes; copy += Period) write(file + one.to + copy + lane, block);
        }
      } while (++next != end);
    }
  }

  template <Spread How>
  [[gnu::always_inline]] static Block read(LaneOffsets from) {
    Block block{};
    if constexpr (How == Spread::scattered) {
      block = gather_block<Element, kRows>(from, 0);
    } else if constexpr (How == Spread::shared) {
      for (u32 row = 0; row < kRows; ++row)
        block[row] = joined<kHostWords / 8>(
            [&](u32 eight) { return Words8{} + u32{load<Element>(from[eight] + row * 4)}; });
    } else if constexpr (How == Spread::one_run) {
      block[0] = __builtin_convertvector(load<Vector<Element, kHostWords>>(from[0]), HostWords);
    } else {
      block[0] = __builtin_convertvector(
          joined<kHostWords / 8>([&](u32 eight) { return load<Vector<Element, 8>>(from[eight]); }),
          HostWords);
    }
    return block;
  }

  [[gnu::always_inline]] static void write(u32* to, Block block) {
    if constexpr (Form == LoadForm::high_half || Form == LoadForm::only_high_half) block[0] <<= 16;
    if constexpr (Form == LoadForm::only_high_half) block[0] |= load<HostWords>(to) & 0xffff;
    if constexpr (Form == LoadForm::only_low_half) block[0] |= load<HostWords>(to) & 0xffff0000;
    for (u32 row = 0; row < kRows; ++row) store(to + row * Lanes, block[row]);
  }
};

template <u32 Lanes>
constexpr auto kLdsLoaders = []<u32... Form>(std::integer_sequence<u32, Form...>) {
  return std::array<Step::Run, sizeof...(Form)>{LdsLoader<LoadForm{Form}, Lanes>::run...};
}(std::make_integer_sequence<u32, static_cast<u32>(LoadForm::both_halves) + 1>{});

std::span<const Step::Run> lds_loaders(u32 lanes) { return lanes == 32 ? kLdsLoaders<32> : kLdsLoaders<64>; }

}  // namespace

OwningStep load_from_lds(LdsLoads loads, u32 lanes) {
  Step step{.run = lds_loaders(lanes)[static_cast<u32>(loads.form)], .a = loads.addresses};
  for (const LdsLoads::Load& each : std::span(loads.loads).first(loads.count))
    step.b = std::max({step.b, each.offset, each.high_offset});
  step.b += bytes_of(loads.form);
  return with_detail(step, std::move(loads));
}

}  // namespace gfxsim::isa
