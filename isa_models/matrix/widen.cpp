#include "isa_models/matrix/widen.h"

#include <stdexcept>

#include "isa_models/numbers/half.h"
#include "isa_models/simd.h"

namespace gfxsim::isa {
namespace {

/// Calls `convert(words, shift, row)` for each of 16 lanes of each item: `words` is the lane's word that
/// the item starts in.
template <class Value, class Convert>
[[gnu::always_inline]] inline void for_each_item(Wave& wave, const Step& step, u32 item_bits,
                                                 Convert convert) {
  const auto& widening = step.detail<Widening>();
  const std::size_t lanes = wave.lanes;
  const u32* registers = wave.vgpr + step.a;
  auto* panels = reinterpret_cast<Value*>(wave.matrix_workspace + step.d);
  const u16* rows = widening.rows.data();
  const u32 end = widening.first_bit + widening.items * item_bits;
  for (u32 position = widening.first_bit; position < end; position += item_bits) {
    for (std::size_t first = 0; first < lanes; first += kPanelWidth) {
      const u32 row = *rows++;
      if (row == Widening::kUnused) continue;
      const u32* from = registers + position / 32 * lanes + first;
      Value* to = panels + std::size_t{row} * kPanelWidth;
      GFXSIM_PANEL_LOOP
      for (u32 lane = 0; lane < kPanelWidth; ++lane) to[lane] = convert(from + lane, position % 32, row);
    }
  }
}

template <Format From, bool Flush = false>
void widen(Wave& wave, const Step& step) {
  const u32 flip = step.detail<Widening>().flip;
  const std::size_t lanes = wave.lanes;
  const auto flushed = [](auto value) { return Flush ? flush_denormal(value) : value; };
  if constexpr (From == Format::f64) {
    for_each_item<f64>(wave, step, 64, [=](const u32* words, u32 /*shift*/, u32 /*row*/) {
      return from_bits<f64>(join_words(words[0], words[lanes] ^ flip));
    });
  } else {
    for_each_item<f32>(wave, step, bits_of(From), [=](const u32* words, u32 shift, u32 /*row*/) -> f32 {
      const u32 code = (words[0] ^ flip) >> shift;
      if constexpr (From == Format::f32) return flushed(from_bits<f32>(code));
      if constexpr (From == Format::xf32) return from_bits<f32>(code & 0xffffe000);
      if constexpr (From == Format::f16) return flushed(from_bits<F16>(code));
      if constexpr (From == Format::bf16) return flushed(from_bits<f32>(code << 16));
      if constexpr (bits_of(From) == 6)
        return narrow_value(From, code | words[shift > 26 ? lanes : 0] << 1 << (31 - shift));
      return narrow_value(From, code);
    });
  }
}

}  // namespace

Step::Run widen_values(Format format, bool flush_denormals) {
  switch (format) {
    case Format::fp8:
      return widen<Format::fp8>;
    case Format::bf8:
      return widen<Format::bf8>;
    case Format::fp6:
      return widen<Format::fp6>;
    case Format::bf6:
      return widen<Format::bf6>;
    case Format::fp4:
      return widen<Format::fp4>;
    case Format::fp8_fnuz:
      return widen<Format::fp8_fnuz>;
    case Format::bf8_fnuz:
      return widen<Format::bf8_fnuz>;
    case Format::e5m3:
      return widen<Format::e5m3>;
    case Format::e8m0:
      return widen<Format::e8m0>;
    case Format::i8:
      return widen<Format::i8>;
    case Format::u8:
      return widen<Format::u8>;
    case Format::i4:
      return widen<Format::i4>;
    case Format::u4:
      return widen<Format::u4>;
    case Format::f16:
      return flush_denormals ? widen<Format::f16, true> : widen<Format::f16>;
    case Format::bf16:
      return flush_denormals ? widen<Format::bf16, true> : widen<Format::bf16>;
    case Format::f32:
      return flush_denormals ? widen<Format::f32, true> : widen<Format::f32>;
    case Format::xf32:
      return widen<Format::xf32>;
    case Format::f64:
      return widen<Format::f64>;
    default:
      throw std::logic_error("no matrix instruction multiplies this format");
  }
}

void widen_sparse_indexes(Wave& wave, const Step& step) {
  for_each_item<u32>(wave, step, 2,
                     [stored_k = step.detail<Widening>().stored_k](const u32* words, u32 shift, u32 row) {
                       return (row % stored_k / 2 * 4 + field(words[0], shift, 2)) * kPanelWidth;
                     });
}

}  // namespace gfxsim::isa
