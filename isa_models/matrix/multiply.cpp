#include "isa_models/matrix/multiply.h"

#include <algorithm>
#include <map>

#include "isa_models/matrix/sums.h"
#include "isa_models/prefetcher.h"

namespace gfxsim::isa {
namespace {

template <Summation How, u32 Columns, bool Sparse>
class Multiplier {
  using Row = RowSums<How, Columns>;
  using Value = Row::Value;
  using Values = Row::Values;
  using Sums = std::array<Values, kTileRows>;

 public:
  static void run(Wave& wave, const Step& step) {
    const Multiplier multiplier(wave, step);
    for (const Product::Tile& tile : multiplier.product_.tiles) multiplier.multiply_tile(tile);
  }

 private:
  Multiplier(const Wave& wave, const Step& step)
      : extras_(step.detail<ProductExtras>()),
        product_(*extras_.product),
        prefetcher_(Prefetcher::of(wave)),
        workspace_(wave.matrix_workspace),
        a_(reinterpret_cast<const Value*>(workspace_ + step.a)),
        b_(reinterpret_cast<const Value*>(workspace_ + step.b)),
        c_(wave.vgpr + step.c),
        d_(wave.vgpr + step.d),
        lanes_(wave.lanes),
        k_(product_.k) {}

  [[gnu::always_inline]] void multiply_tile(const Product::Tile& tile) const {
    prefetcher_.fetch_some();
    const std::array<u32, kTileRows> at = tile.output;
    Sums sums;
    for (u32 row = 0; row < kTileRows; ++row) sums[row] = Row::start(c_ + at[row], lanes_);
    if constexpr (How == Summation::scaled_floats) {
      accumulate_scaled(tile, sums);
    } else {
      accumulate(tile, 0, k_, sums);
    }
    for (u32 row = 0; row < kTileRows; ++row) {
      // A short tile has its last row again, which must not be added to C twice.
      if (Row::kIntegers && row != 0 && at[row] == at[row - 1]) break;
      if constexpr (How == Summation::flushing_floats) sums[row] = Row::flushed(sums[row]);
      Row::finish(sums[row], c_ + at[row], d_ + at[row], lanes_);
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
        sums[row] = Row::add_product(a[row][at], load<Values>(b + (Sparse ? indexes[tile.a[row] + at] : at)),
                                     sums[row]);
    }
  }

  [[gnu::always_inline]] void accumulate_scaled(const Product::Tile& tile, Sums& sums) const {
    const auto* scales_a = reinterpret_cast<const f32*>(workspace_ + extras_.scales_a);
    const auto* scales_b =
        reinterpret_cast<const f32*>(workspace_ + extras_.scales_b) + (tile.b + tile.scale_b);
    for (u32 first = 0; first < k_;
         first += product_.scale_block, scales_a += kPanelWidth, scales_b += kPanelWidth) {
      Sums block{};
      accumulate(tile, first, first + product_.scale_block, block);
      for (u32 row = 0; row < kTileRows; ++row) {
        const Values scale = scales_a[tile.a[row] + tile.scale_a] * load<Values>(scales_b);
        sums[row] = Row::add_scaled(block[row], scale, sums[row]);
      }
    }
  }

  const ProductExtras& extras_;
  const Product& product_;
  Prefetcher& prefetcher_;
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

std::vector<Product::Square> find_squares(const std::vector<OutputRun>& runs, u32 panel, u32 copies) {
  std::map<std::pair<u32, u32>, Product::Square> by_panels;
  for (const OutputRun& run : runs) {
    // Blocks of 4 columns share a panel.
    if (run.b % panel != 0) return {};
    const u32 a = copies > 1 ? 0 : run.a / panel;
    const u32 b = copies > 1 ? 0 : run.b / panel;
    by_panels.try_emplace({b, a}, Product::Square{{}, a, b}).first->second.output[run.a % panel] = run.output;
  }
  std::vector<Product::Square> squares;
  if (by_panels.size() * kPanelWidth != runs.size()) return squares;
  for (const auto& [panels, square] : by_panels) squares.push_back(square);
  return squares;
}

}  // namespace

Product::Product(const std::vector<OutputRun>& runs, const MatrixShape& shape, u32 copies,
                 Summation summation)
    : squares(find_squares(runs, shape.stored_k() * kPanelWidth, copies)),
      copies(copies),
      k(shape.stored_k()),
      scale_block(shape.scale_block),
      summation(summation) {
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
