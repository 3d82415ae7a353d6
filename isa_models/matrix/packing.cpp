#include "isa_models/matrix/packing.h"

#include <stdexcept>

#include "isa_models/matrix/host_dots.h"
#include "isa_models/matrix/operand_notes.h"

#ifdef GFXSIM_HOST_DOTS
#include <immintrin.h>
#endif

namespace gfxsim::isa {
namespace {

constexpr bool is_narrow_integer(Format format) {
  return format == Format::i8 || format == Format::u8 || format == Format::i4 || format == Format::u4;
}

#ifdef GFXSIM_HOST_DOTS
using PanelHalves = Vector<u16, 2 * kPanelWidth>;
using PanelBytes = Vector<u8, 4 * kPanelWidth>;

// A packer turns 16 lanes of `kRegisters` registers, which lie `lanes` apart, into `kRows` consecutive rows.

/// Products of factors from 2^-51 up are multiples of 2^-126 and at least 2^-102, so adding one never makes a
/// denormal of a sum that is not one already. Those of factors below 2^63 do not overflow.
template <bool Flush>
struct Bf16Packer {
  static constexpr u32 kRegisters = 1;
  static constexpr u32 kRows = 1;

  [[gnu::always_inline]] void pack(const u32* from, std::size_t /*lanes*/, u32* to) {
    auto halves = load<PanelHalves>(from);
    if constexpr (Flush) halves &= ~(std::bit_cast<PanelHalves>((halves & 0x7f80) == 0) >> 1);
    const auto words = std::bit_cast<PanelWords>(halves);
    store(to, words << 16 | words >> 16);
    const PanelHalves sizes = halves + halves;
    largest = sizes > largest ? sizes : largest;
    below_least = sizes - 1 < below_least ? sizes - 1 : below_least;
  }

  u32 notes() const {
    const auto excess = [](PanelHalves one, PanelHalves other) { return one - (one < other ? one : other); };
    constexpr u16 kBelowLeast = ((127 - 51) << 8) - 1;
    constexpr u16 kLargest = ((127 + 63) << 8) - 1;
    const bool is_extreme =
        any_bit(excess(PanelHalves{} + kBelowLeast, below_least) | excess(largest, PanelHalves{} + kLargest));
    return is_extreme ? operand_note::kExtremeValues : 0;
  }

  // Without their signs, in the top 15 bits. Zeros wrap round to the top of `below_least`.
  PanelHalves largest{};
  PanelHalves below_least = ~PanelHalves{};
};

/// The bits of each code's bf16 from `Shift` up.
template <Format From, class Entry, u32 Shift>
const auto kBf16Table = [] {
  std::array<Entry, 2 * sizeof(PanelWords) / sizeof(Entry)> table;
  for (u32 code = 0; code < table.size(); ++code)
    table[code] = static_cast<Entry>(std::bit_cast<u32>(narrow_value(From, code)) >> (16 + Shift));
  return std::bit_cast<std::array<PanelWords, 2>>(table);
}();

/// No value of these formats is extreme as a bf16.
struct PackerWithoutNotes {
  static u32 notes() { return 0; }
};

template <Format From>
struct Fp8Packer : PackerWithoutNotes {
  static constexpr u32 kRegisters = 1;
  static constexpr u32 kRows = 2;

  [[gnu::always_inline]] void pack(const u32* from, std::size_t /*lanes*/, u32* to) const {
    // In each 16 bytes: the first pair of each lane, swapped, and then the second.
    const auto held = load<PanelBytes>(from);
    const PanelBytes codes = shuffled<sizeof held, [](u32 index) {
      return index / 16 * 16 + index % 8 / 2 * 4 + index / 8 % 2 * 2 + 1 - index % 2;
    }>(held, held);
    const auto look_up = [&](const std::array<PanelWords, 2>& table) {
      return std::bit_cast<PanelBytes>(look_up_bytes(std::bit_cast<PanelWords>(codes), table[0], table[1]));
    };
    PanelBytes low = look_up(lows);
    PanelBytes high = look_up(highs) | (codes & 0x80);
    if constexpr (!encoding_of(From).has_negative_zero()) {
      low = codes == 0x80 ? PanelBytes{} + 0xc0 : low;
      high = codes == 0x80 ? PanelBytes{} + 0xff : high;
    }
    store(to, _mm512_unpacklo_epi8(std::bit_cast<__m512i>(low), std::bit_cast<__m512i>(high)));
    store(to + kPanelWidth, _mm512_unpackhi_epi8(std::bit_cast<__m512i>(low), std::bit_cast<__m512i>(high)));
  }

  std::array<PanelWords, 2> lows = kBf16Table<From, u8, 0>;
  std::array<PanelWords, 2> highs = kBf16Table<From, u8, 8>;
};

/// For floats of 4 or 6 bits.
template <Format From>
struct TinyFloatPacker : PackerWithoutNotes {
  static constexpr u32 kBits = bits_of(From);
  static constexpr u32 kRegisters = kBits == 6 ? 3 : 1;
  static constexpr u32 kRows = kRegisters * 16 / kBits;

  [[gnu::always_inline]] void pack(const u32* from, std::size_t lanes, u32* to) const {
#pragma GCC unroll 8
    for (u32 row = 0; row < kRows; ++row) {
      const u32 first = row * 2 * kBits;
      PanelWords pair = load<PanelWords>(from + first / 32 * lanes) >> first % 32;
      if (first % 32 + 2 * kBits > 32)
        pair |= load<PanelWords>(from + (first / 32 + 1) * lanes) << (32 - first % 32);
      // Only the low 6 bits of each half count.
      const PanelWords codes = pair << 16 | (pair >> kBits & 0xffff);
      store(to + row * kPanelWidth,
            _mm512_permutex2var_epi16(std::bit_cast<__m512i>(table[0]), std::bit_cast<__m512i>(codes),
                                      std::bit_cast<__m512i>(table[1])));
    }
  }

  std::array<PanelWords, 2> table = kBf16Table<From, u16, 0>;
};

/// Exact sums are the same in any order, so 4-bit items go to their two rows in turn.
template <Format From>
struct IntegerPacker : PackerWithoutNotes {
  static constexpr u32 kRegisters = 1;
  static constexpr u32 kRows = 8 / bits_of(From);

  [[gnu::always_inline]] static void pack(const u32* from, std::size_t /*lanes*/, u32* to) {
    for (u32 row = 0; row < kRows; ++row) {
      auto bytes = std::bit_cast<PanelBytes>(load<PanelWords>(from) >> 4 * row);
      if constexpr (kRows == 2) bytes &= 15;
      if constexpr (From == Format::i4) bytes = (bytes ^ 8) - 8;
      store(to + row * kPanelWidth, bytes);
    }
  }
};

template <class Packer, u32 Lanes>
[[gnu::always_inline]] inline void pack_lanes(Wave& wave, const Step& step) {
  constexpr u32 kGroups = Lanes / kPanelWidth;
  const auto& plan = step.detail<Widening>();
  const u32* from = wave.vgpr + step.a;
  const u32 count = plan.items / Packer::kRows * Packer::kRegisters * Lanes;
  std::byte* panels = wave.matrix_workspace + step.d;
  std::byte* notes = panels + notes_offset(plan);
  Packer packer;
  const auto pack_groups = [&](u32 groups) __attribute__((always_inline)) {
    const u16* rows = plan.rows.data();
#pragma GCC unroll 1
    for (const u32* end = from + count; from != end; from += Packer::kRegisters * Lanes) {
      for (u32 group = 0; group < groups; ++group)
        packer.pack(from + group * kPanelWidth, Lanes,
                    reinterpret_cast<u32*>(panels) + rows[group] * kPanelWidth);
      rows += Packer::kRows * kGroups;
    }
  };
  const bool differ = plan.copies > 1 && copies_differ(from, count, Lanes);
  plan.copies > 1 && !differ ? pack_groups(1) : pack_groups(kGroups);
  store(notes, packer.notes() | (differ ? operand_note::kCopiesDiffer : 0));
}

template <class Packer>
void pack_with(Wave& wave, const Step& step) {
  wave.lanes == 32 ? pack_lanes<Packer, 32>(wave, step) : pack_lanes<Packer, 64>(wave, step);
}
#endif

}  // namespace

FactorPacking densest_packing([[maybe_unused]] Format a, [[maybe_unused]] Format b) {
#ifdef GFXSIM_HOST_DOTS
  if (is_narrow_integer(a)) return has_byte_dot() ? FactorPacking::four_bytes : FactorPacking::value;
  const auto fits_bf16 = [](Format format) { return format == Format::bf16 || bits_of(format) <= 8; };
  if (fits_bf16(a) && fits_bf16(b) && has_quick_bf16_dot()) return FactorPacking::bf16_pair;
#endif
  return FactorPacking::value;
}

std::optional<Widening> plan_packing(const Widening& plan, FactorPacking packing) {
  const u32 depth = depth_of(packing);
  if (plan.flip != 0 || plan.used_rows() != plan.rows.size() || plan.items % depth != 0) return std::nullopt;
  const std::size_t groups = plan.rows.size() / plan.items;
  Widening packed{.items = plan.items / depth, .stored_k = plan.stored_k / depth, .copies = plan.copies};
  // In every layout, the items that share a register, or a row of registers of 6-bit ones, are consecutive k.
  for (std::size_t at = 0; at < plan.rows.size(); ++at) {
    if (at / groups % depth == 0) packed.rows.push_back(static_cast<u16>(plan.rows[at] / depth));
  }
  return packed;
}

Step::Run pack_operand(Format format, [[maybe_unused]] bool flush_denormals) {
  switch (format) {
#ifdef GFXSIM_HOST_DOTS
    case Format::bf16:
      return flush_denormals ? pack_with<Bf16Packer<true>> : pack_with<Bf16Packer<false>>;
    case Format::fp8:
      return pack_with<Fp8Packer<Format::fp8>>;
    case Format::bf8:
      return pack_with<Fp8Packer<Format::bf8>>;
    case Format::fp8_fnuz:
      return pack_with<Fp8Packer<Format::fp8_fnuz>>;
    case Format::bf8_fnuz:
      return pack_with<Fp8Packer<Format::bf8_fnuz>>;
    case Format::fp6:
      return pack_with<TinyFloatPacker<Format::fp6>>;
    case Format::bf6:
      return pack_with<TinyFloatPacker<Format::bf6>>;
    case Format::fp4:
      return pack_with<TinyFloatPacker<Format::fp4>>;
    case Format::i8:
    case Format::u8:
      return pack_with<IntegerPacker<Format::u8>>;
    case Format::i4:
      return pack_with<IntegerPacker<Format::i4>>;
    case Format::u4:
      return pack_with<IntegerPacker<Format::u4>>;
#endif
    default:
      throw std::logic_error("this format is never packed");
  }
}

bool is_packed_already(Format format, FactorPacking packing) {
  return packing == FactorPacking::value
             ? format == Format::f32
             : packing == FactorPacking::four_bytes && is_narrow_integer(format) && bits_of(format) == 8;
}

void copy_operand(Wave& wave, const Step& step) {
  const u32* from = wave.vgpr + step.a;
  auto* to = reinterpret_cast<u32*>(wave.matrix_workspace + step.d);
  const std::size_t count = step.detail<Widening>().rows.size() * kPanelWidth;
  for (std::size_t first = 0; first < count; first += 2 * kPanelWidth) {
    const auto low = load<PanelWords>(from + first);
    const auto high = load<PanelWords>(from + first + kPanelWidth);
    store(to + first, low);
    store(to + first + kPanelWidth, high);
  }
}

}  // namespace gfxsim::isa
