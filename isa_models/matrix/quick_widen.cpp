#include "isa_models/matrix/quick_widen.h"

#include "isa_models/matrix/operand_notes.h"
#include "isa_models/numbers/half_pairs.h"

namespace gfxsim::isa {
namespace {

using Words = Vector<u32, kPanelWidth>;
using Floats = Vector<f32, kPanelWidth>;

constexpr u32 kRowBytes = sizeof(Floats);

constexpr bool is_8_bit_float(Format format) {
  return format == Format::fp8 || format == Format::bf8 || format == Format::fp8_fnuz ||
         format == Format::bf8_fnuz;
}

/// Whether a byte is a code that does not keep its meaning when it is moved into an f16.
template <Format From>
[[gnu::always_inline]] inline bool has_odd_codes(const u32* words, u32 count) {
  using Bytes = Vector<i8, sizeof(HostWords)>;
  Bytes found{};
  for (u32 first = 0; first < count; first += kHostWords) {
    const auto codes = load<Bytes>(words + first);
    if constexpr (From == Format::fp8) found |= (codes & 0x7f) == 0x7f;
    if constexpr (From == Format::fp8_fnuz || From == Format::bf8_fnuz) found |= codes == -128;
    if constexpr (From == Format::bf8_fnuz) found |= (codes & 0x7c) == 0x7c;
  }
  return any_bit(found);
}

/// Through f16, whose conversion the host has: the code goes to the top of one, and a factor mends the bias.
template <Format From>
[[gnu::always_inline]] inline void widen_bytes(const u32* words, f32* to) {
  constexpr Encoding kEncoding = encoding_of(From);
  constexpr f32 kFactor = (1 << 16 >> kEncoding.bias) / 2.0F;
  for (u32 first = 0; first < kPanelWidth; first += kHostWords) {
    const std::array<HostHalves, 2> pairs = sort_halves(words + first);
    for (u32 item = 0; item < 4; ++item) {
      HostHalves halves = item % 2 == 0 ? pairs[item / 2] << 8 : pairs[item / 2] & i16{~0xff};
      if constexpr (kEncoding.mantissa_bits == 3) halves = halves >> 1 & i16{~0x4000};
      store(to + item * kPanelWidth + first, widen_halves(halves) * kFactor);
    }
  }
}

/// The items of 16 lanes of one register, to consecutive rows.
template <Format From, bool Flush>
[[gnu::always_inline]] inline void widen_words(const u32* from, f32* to) {
  constexpr u32 kItems = 32 / bits_of(From);
  auto words = load<Words>(from);
  if constexpr (Flush) {
    using Shorts = Vector<u16, 2 * kPanelWidth>;
    const auto halves = std::bit_cast<Shorts>(words);
    constexpr auto kExponent = static_cast<u16>(encoding_of(From).infinity);
    words = std::bit_cast<Words>(halves & ~(std::bit_cast<Shorts>((halves & kExponent) == 0) >> 1));
  }
  if constexpr (From == Format::f16) {
    widen_half_pairs<kPanelWidth>(Flush ? reinterpret_cast<const u32*>(&words) : from, to, to + kPanelWidth);
  } else if constexpr (From == Format::bf16) {
    store(to, words << 16);
    store(to + kPanelWidth, words & 0xffff0000);
  } else if constexpr (is_8_bit_float(From)) {
    widen_bytes<From>(from, to);
  } else if constexpr (From == Format::fp4) {
    // The code goes to the low end of an exponent of 1/2. That is right but for denormals, which are 2x - 1.
    for (u32 item = 0; item < kItems; ++item) {
      const Words top = words << (28 - 4 * item);
      const auto normal = std::bit_cast<Floats>((top >> 6 & 0x01c00000) + 0x3f000000);
      const Floats denormal = normal + normal - 1;
      store(to + item * kPanelWidth,
            std::bit_cast<Words>(denormal < normal ? denormal : normal) | (top & 0x80000000));
    }
  } else {
    for (u32 item = 0; item < kItems; ++item) {
      const Words top = words << (24 - 8 * item);
      using Integers = Vector<i32, kPanelWidth>;
      const Integers codes =
          From == Format::i8 ? std::bit_cast<Integers>(top) >> 24 : std::bit_cast<Integers>(top >> 24);
      store(to + item * kPanelWidth, __builtin_convertvector(codes, Floats));
    }
  }
}

template <Format From, bool Flush, u32 Lanes>
void widen_registers(Wave& wave, const Step& step) {
  constexpr u32 kItems = 32 / bits_of(From);
  constexpr u32 kGroups = Lanes / kPanelWidth;
  const auto& widening = step.detail<Widening>();
  const u32* from = wave.vgpr + step.a;
  const u32 count = widening.items / kItems * Lanes;
  std::byte* panels = wave.matrix_workspace + step.d;
  if (is_8_bit_float(From) && has_odd_codes<From>(from, count)) [[unlikely]] {
    widening.plain(wave, step);
    return;
  }
  const auto widen_groups = [&](u32 groups) __attribute__((always_inline)) {
    const u16* rows = widening.rows.data();
    for (const u32* end = from + count; from != end; from += Lanes, rows += kItems * kGroups) {
      for (u32 group = 0; group < groups; ++group) {
        widen_words<From, Flush>(from + group * kPanelWidth,
                                 reinterpret_cast<f32*>(panels + std::size_t{rows[group]} * kRowBytes));
      }
    }
  };
  if (widening.copies > 1) {
    const bool differ = copies_differ(from, count, Lanes);
    store(panels + notes_offset(widening), differ ? operand_note::kCopiesDiffer : 0);
    if (!differ) return widen_groups(1);
  }
  widen_groups(kGroups);
}

void widen_all_copies(Wave& wave, const Step& step) {
  const auto& widening = step.detail<Widening>();
  widening.plain(wave, step);
  store(wave.matrix_workspace + step.d + notes_offset(widening), operand_note::kCopiesDiffer);
}

template <Format From, bool Flush = false>
Step::Run for_wave_size(u32 lanes) {
  return lanes == 32 ? widen_registers<From, Flush, 32> : widen_registers<From, Flush, 64>;
}

Step::Run find_quick(Format format, bool flush, u32 lanes) {
  switch (format) {
    case Format::f16:
      return flush ? for_wave_size<Format::f16, true>(lanes) : for_wave_size<Format::f16>(lanes);
    case Format::bf16:
      return flush ? for_wave_size<Format::bf16, true>(lanes) : for_wave_size<Format::bf16>(lanes);
    case Format::fp8:
      return for_wave_size<Format::fp8>(lanes);
    case Format::bf8:
      return for_wave_size<Format::bf8>(lanes);
    case Format::fp8_fnuz:
      return for_wave_size<Format::fp8_fnuz>(lanes);
    case Format::bf8_fnuz:
      return for_wave_size<Format::bf8_fnuz>(lanes);
    case Format::fp4:
      return for_wave_size<Format::fp4>(lanes);
    case Format::i8:
      return for_wave_size<Format::i8>(lanes);
    case Format::u8:
      return for_wave_size<Format::u8>(lanes);
    default:
      return nullptr;
  }
}

}  // namespace

Step::Run widen_operand(Format format, bool flush_denormals, const Widening& widening) {
  const auto lanes = static_cast<u32>(widening.rows.size() / widening.items * kPanelWidth);
  const u32 groups = lanes / kPanelWidth;
  bool is_usual = widening.flip == 0 && widening.used_rows() == widening.rows.size();
  // The items of a register must go to consecutive rows.
  for (u32 at = groups; at < widening.rows.size(); ++at)
    is_usual &=
        at / groups * bits_of(format) % 32 == 0 || widening.rows[at] == widening.rows[at - groups] + 1;
  if (const Step::Run quick = is_usual ? find_quick(format, flush_denormals, lanes) : nullptr) return quick;
  return widening.copies > 1 ? widen_all_copies : widening.plain;
}

}  // namespace gfxsim::isa
