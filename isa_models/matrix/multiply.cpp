// Built with contraction on, so that each product and its sum are one FMA where the host has it.
#include "isa_models/matrix/multiply.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "isa_models/host_vectors.h"
#include "isa_models/matrix/quick_widen.h"
#include "isa_models/prefetcher.h"

namespace gfxsim::isa {
namespace {

template <Summation How, u32 Columns, bool Sparse>
class Multiplier {
  using Value = std::conditional_t<How == Summation::doubles, f64, f32>;
  using Values = Vector<Value, Columns>;
  using Words = Vector<u32, Columns>;
  template <std::size_t Rows>
  using Sums = std::array<Values, Rows>;
  static constexpr bool kIntegers =
      How == Summation::wrapping_integers || How == Summation::saturating_integers;

 public:
  static void run(Wave& wave, const Step& step) {
    const Multiplier multiplier(wave, step);
    for (const Product::Tile& tile : multiplier.product_.tiles) multiplier.multiply_tile(tile);
  }

  static void run_squares(Wave& wave, const Step& step) { multiply_squares(wave, {&step, 1}); }

  static void run_chain(Wave& wave, const Step& step) {
    multiply_squares(wave, step.detail<std::vector<Step>>());
  }

 private:
  /// Each link adds to the result of the one before.
  [[gnu::always_inline]] static void multiply_squares(Wave& wave, std::span<const Step> links) {
    const Multiplier multiplier(wave, links.front());
    const Product& product = multiplier.product_;
    const auto is_shared = [&](const Step& link) {
      return copies_are_shared(wave, link, product.k, product.copies);
    };
    if (product.copies > 1 && !std::ranges::all_of(links, is_shared)) [[unlikely]] {
      for (const Step& link : links) {
        fill_in_copies(wave, link, product.k, product.copies);
        run(wave, link);
      }
      return;
    }
    for (const Product::Square& square : product.squares) {
      // As many sums as leave the host a few registers.
      if constexpr (kTileRows == 8) {
        for (u32 first = 0; first < kPanelWidth; first += 8)
          multiplier.multiply_rows<8>(square, first, links);
      } else if constexpr (How == Summation::doubles) {
        for (u32 first = 0; first < kPanelWidth; first += 2)
          multiplier.multiply_rows<2>(square, first, links);
      } else {
        multiplier.multiply_rows<6>(square, 0, links);
        multiplier.multiply_rows<5>(square, 6, links);
        multiplier.multiply_rows<5>(square, 11, links);
      }
    }
  }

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

  /// Adds to C what `add_products` adds to its sums.
  template <std::size_t Rows, class AddProducts>
  [[gnu::always_inline]] void update(const u32* output, AddProducts add_products) const {
    prefetcher_.fetch_some();
    std::array<u32, Rows> at;
    std::copy_n(output, Rows, at.begin());
    Sums<Rows> sums{};
    if constexpr (kIntegers) {
      // The products of one instruction sum to less than 2^24, so f32 is exact.
      add_products(sums);
      std::array<Words, Rows> results;
      for (u32 row = 0; row < Rows; ++row) results[row] = add_integers(load<Words>(c_ + at[row]), sums[row]);
      for (u32 row = 0; row < Rows; ++row) store(d_ + at[row], results[row]);
    } else {
      for (u32 row = 0; row < Rows; ++row) sums[row] = read_sum(c_ + at[row]);
      add_products(sums);
      for (u32 row = 0; row < Rows; ++row) write_sum(d_ + at[row], sums[row]);
    }
  }

  [[gnu::always_inline]] void multiply_tile(const Product::Tile& tile) const {
    update<kTileRows>(tile.output.data(), [&](Sums<kTileRows>& sums) __attribute__((always_inline)) {
      if constexpr (How == Summation::scaled_floats) {
        accumulate_scaled(tile, sums);
      } else {
        accumulate(tile, 0, k_, sums);
      }
    });
  }

  template <std::size_t Rows>
  [[gnu::always_inline]] void multiply_rows(const Product::Square& square, u32 first,
                                            std::span<const Step> links) const {
    update<Rows>(&square.output[first], [&](Sums<Rows>& sums) __attribute__((always_inline)) {
      for (const Step* link = links.data();;) {
        const Value* a = reinterpret_cast<const Value*>(workspace_ + link->a) + square.a + first;
        const Value* b = reinterpret_cast<const Value*>(workspace_ + link->b) + square.b;
        const Value* end = b + k_ * kPanelWidth;
#pragma GCC unroll 1
        do {
#pragma GCC unroll 4
          for (u32 count = 0; count < 4; ++count, a += kPanelWidth, b += kPanelWidth) {
            for (u32 row = 0; row < Rows; ++row) sums[row] += a[row] * load<Values>(b);
          }
        } while (b != end);
        if (++link == links.data() + links.size()) break;
        if constexpr (How == Summation::flushing_floats) {
          for (Values& sum : sums) sum = std::bit_cast<Values>(flushed(std::bit_cast<Words>(sum)));
        }
      }
    });
  }

  [[gnu::always_inline]] void accumulate(const Product::Tile& tile, std::size_t first, std::size_t end,
                                         Sums<kTileRows>& sums) const {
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

  [[gnu::always_inline]] void accumulate_scaled(const Product::Tile& tile, Sums<kTileRows>& sums) const {
    constexpr f32 kLargest = std::numeric_limits<f32>::max();
    const auto* scales_a = reinterpret_cast<const f32*>(workspace_ + extras_.scales_a);
    const auto* scales_b =
        reinterpret_cast<const f32*>(workspace_ + extras_.scales_b) + (tile.b + tile.scale_b);
    for (u32 first = 0; first < k_;
         first += product_.scale_block, scales_a += kPanelWidth, scales_b += kPanelWidth) {
      Sums<kTileRows> block{};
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
      return bits & ~(std::bit_cast<Words>((bits & 0x7f800000) == 0) >> 1);
    return bits;
  }

  [[gnu::always_inline]] Values read_sum(const u32* from) const {
    if constexpr (How == Summation::doubles) {
      using Longs = Vector<u64, Columns>;
      return std::bit_cast<Values>(__builtin_convertvector(load<Words>(from), Longs) |
                                   __builtin_convertvector(load<Words>(from + lanes_), Longs) << 32);
    } else {
      return load<Values>(from);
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
    const u32 a = copies > 1 ? 0 : run.a / panel * panel;
    const u32 b = copies > 1 ? 0 : run.b;
    by_panels.try_emplace({b, a}, Product::Square{{}, a, b}).first->second.output[run.a % panel] = run.output;
  }
  std::vector<Product::Square> squares;
  if (by_panels.size() * kPanelWidth != runs.size()) return squares;
  for (const auto& [panels, square] : by_panels) squares.push_back(square);
  return squares;
}

}  // namespace

Product::Product(const std::vector<OutputRun>& runs, u32 k, u32 scale_block, u32 copies)
    : squares(find_squares(runs, k * kPanelWidth, copies)), copies(copies), k(k), scale_block(scale_block) {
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

Step::Run multiply_squares(Summation summation) {
  switch (summation) {
    case Summation::floats:
      return Multiplier<Summation::floats, kPanelWidth, false>::run_squares;
    case Summation::flushing_floats:
      return Multiplier<Summation::flushing_floats, kPanelWidth, false>::run_squares;
    case Summation::doubles:
      return Multiplier<Summation::doubles, kPanelWidth, false>::run_squares;
    case Summation::wrapping_integers:
      return Multiplier<Summation::wrapping_integers, kPanelWidth, false>::run_squares;
    default:
      return Multiplier<Summation::saturating_integers, kPanelWidth, false>::run_squares;
  }
}

Step::Run chained(Step::Run run) {
  using Plain = Multiplier<Summation::floats, kPanelWidth, false>;
  using Flushing = Multiplier<Summation::flushing_floats, kPanelWidth, false>;
  return run == Plain::run_squares      ? Plain::run_chain
         : run == Flushing::run_squares ? Flushing::run_chain
                                        : nullptr;
}

}  // namespace gfxsim::isa
