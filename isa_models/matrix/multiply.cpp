// Built with contraction on, so that each product and its sum are one FMA where the host has it.
#include "isa_models/matrix/multiply.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "isa_models/host_vectors.h"
#include "isa_models/matrix/widen.h"

namespace gfxsim::isa {
namespace {

template <Summation How, u32 Columns, bool Sparse>
class Multiplier {
  using Value = std::conditional_t<How == Summation::doubles, f64, f32>;
  using Values = Vector<Value, Columns>;
  using Words = Vector<u32, Columns>;
  using Sums = std::array<Values, kTileRows>;
  static constexpr bool kIntegers =
      How == Summation::wrapping_integers || How == Summation::saturating_integers;

 public:
  static void run(Wave& wave, const Step& step) {
    const Multiplier multiplier(wave, step);
    for (const Product::Tile& tile : multiplier.product_.tiles) multiplier.multiply_tile(tile);
  }

 private:
  Multiplier(const Wave& wave, const Step& step)
      : extras_(step.detail<ProductExtras>()),
        product_(*extras_.product),
        workspace_(wave.matrix_workspace),
        a_(reinterpret_cast<const Value*>(workspace_ + step.a)),
        b_(reinterpret_cast<const Value*>(workspace_ + step.b)),
        c_(wave.vgpr + step.c),
        d_(wave.vgpr + step.d),
        lanes_(wave.lanes),
        k_(product_.k) {}

  [[gnu::always_inline]] void multiply_tile(const Product::Tile& tile) const {
    Sums sums{};
    if constexpr (kIntegers) {
      // The products of one instruction sum to less than 2^24, so f32 is exact.
      accumulate(tile, 0, k_, sums);
      std::array<Words, kTileRows> results;
      for (u32 row = 0; row < kTileRows; ++row)
        results[row] = add_integers(load<Words>(c_ + tile.output[row]), sums[row]);
      for (u32 row = 0; row < kTileRows; ++row) store(d_ + tile.output[row], results[row]);
    } else {
      for (u32 row = 0; row < kTileRows; ++row) sums[row] = read_sum(c_ + tile.output[row]);
      if constexpr (How == Summation::scaled_floats) {
        accumulate_scaled(tile, sums);
      } else {
        accumulate(tile, 0, k_, sums);
      }
      for (u32 row = 0; row < kTileRows; ++row) write_sum(d_ + tile.output[row], sums[row]);
    }
  }

  [[gnu::always_inline]] void accumulate(const Product::Tile& tile, std::size_t first, std::size_t end,
                                         Sums& sums) const {
    const Value* b = b_ + tile.b;
    std::array<const Value*, kTileRows> a;
    for (u32 row = 0; row < kTileRows; ++row) a[row] = a_ + tile.a[row];
    [[maybe_unused]] const auto* indexes = reinterpret_cast<const u32*>(workspace_ + extras_.sparse_indexes);
#pragma GCC unroll 4
    for (std::size_t at = first * kPanelWidth; at < end * kPanelWidth; at += kPanelWidth) {
      for (u32 row = 0; row < kTileRows; ++row)
        sums[row] += a[row][at] * load<Values>(b + (Sparse ? indexes[tile.a[row] + at] : at));
    }
  }

  [[gnu::always_inline]] void accumulate_scaled(const Product::Tile& tile, Sums& sums) const {
    constexpr f32 kLargest = std::numeric_limits<f32>::max();
    const auto* scales_a = reinterpret_cast<const f32*>(workspace_ + extras_.scales_a);
    const auto* scales_b =
        reinterpret_cast<const f32*>(workspace_ + extras_.scales_b) + (tile.b + tile.scale_b);
    for (u32 first = 0; first < k_;
         first += product_.scale_block, scales_a += kPanelWidth, scales_b += kPanelWidth) {
      Sums block{};
      accumulate(tile, first, first + product_.scale_block, block);
      for (u32 row = 0; row < kTileRows; ++row) {
        const Values scale = scales_a[tile.a[row] + tile.scale_a] * load<Values>(scales_b);
        // Two huge scales must not make NaN of a block of zeros.
        sums[row] += block[row] * (scale > kLargest ? kLargest - Values{} : scale);
      }
    }
  }

  [[gnu::always_inline]] static Words add_integers(Words addend, Values products) {
    const auto exact = std::bit_cast<Words>(__builtin_convertvector(products, Vector<i32, Columns>));
    const Words sum = addend + exact;
    if constexpr (How == Summation::wrapping_integers) return sum;
    return ((sum ^ addend) & (sum ^ exact)) >> 31 != 0 ? (addend >> 31) + 0x7fffffff : sum;
  }

  [[gnu::always_inline]] static Words flushed(Words bits) {
    if constexpr (How == Summation::flushing_floats)
      return (bits & 0x7f800000) == 0 ? bits & 0x80000000 : bits;
    return bits;
  }

  [[gnu::always_inline]] Values read_sum(const u32* from) const {
    if constexpr (How == Summation::doubles) {
      using Longs = Vector<u64, Columns>;
      return std::bit_cast<Values>(__builtin_convertvector(load<Words>(from), Longs) |
                                   __builtin_convertvector(load<Words>(from + lanes_), Longs) << 32);
    } else {
      return std::bit_cast<Values>(flushed(load<Words>(from)));
    }
  }

  [[gnu::always_inline]] void write_sum(u32* to, Values sum) const {
    if constexpr (How == Summation::doubles) {
      const auto bits = std::bit_cast<Vector<u64, Columns>>(sum);
      store(to, __builtin_convertvector(bits, Words));
      store(to + lanes_, __builtin_convertvector(bits >> 32, Words));
    } else {
      store(to, flushed(std::bit_cast<Words>(sum)));
    }
  }

  const ProductExtras& extras_;
  const Product& product_;
  const std::byte* workspace_;
  const Value* a_;
  const Value* b_;
  const u32* c_;
  u32* d_;
  u32 lanes_;
  u32 k_;
};

template <Summation How>
Step::Run multiplier(u32 columns, bool sparse) {
  if constexpr (How == Summation::floats || How == Summation::wrapping_integers ||
                How == Summation::saturating_integers) {
    if (sparse) return Multiplier<How, kPanelWidth, true>::run;
  }
  return columns == 4 ? Multiplier<How, 4, false>::run : Multiplier<How, kPanelWidth, false>::run;
}

}  // namespace

Product::Product(const std::vector<OutputRun>& runs, u32 k, u32 scale_block)
    : k(k), scale_block(scale_block) {
  const u32 panel = k * kPanelWidth;
  std::map<std::pair<u32, u32>, std::vector<OutputRun>> by_panels;
  for (const OutputRun& run : runs) by_panels[{run.b, run.a / panel}].push_back(run);
  // A panel of scales has one row for each block of k. The offsets wrap, as they are negative.
  const u32 shrinkage = scale_block == 0 ? 0 : panel / scale_block - panel;
  for (const auto& [panels, rows] : by_panels) {
    for (std::size_t first = 0; first < rows.size(); first += kTileRows) {
      Tile tile{{}, {}, panels.first, panels.second * shrinkage, panels.first / panel * shrinkage};
      // A short tile computes its last row again.
      for (std::size_t row = 0; row < kTileRows; ++row) {
        const OutputRun& run = rows[std::min(first + row, rows.size() - 1)];
        tile.output[row] = run.output;
        tile.a[row] = run.a;
      }
      tiles.push_back(tile);
    }
  }
}

Step::Run multiply(Summation summation, u32 columns, bool sparse) {
  switch (summation) {
    case Summation::floats:
      return multiplier<Summation::floats>(columns, sparse);
    case Summation::flushing_floats:
      return multiplier<Summation::flushing_floats>(columns, sparse);
    case Summation::scaled_floats:
      return Multiplier<Summation::scaled_floats, kPanelWidth, false>::run;
    case Summation::doubles:
      return multiplier<Summation::doubles>(columns, sparse);
    case Summation::wrapping_integers:
      return multiplier<Summation::wrapping_integers>(columns, sparse);
    default:
      return multiplier<Summation::saturating_integers>(columns, sparse);
  }
}

}  // namespace gfxsim::isa
