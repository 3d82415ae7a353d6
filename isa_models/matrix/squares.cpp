#include "isa_models/matrix/squares.h"

#include <algorithm>

#include "isa_models/matrix/quick_widen.h"
#include "isa_models/matrix/sums.h"
#include "isa_models/prefetcher.h"

namespace gfxsim::isa {
namespace {

/// The workspace offsets of A and B for a stretch of k, which one turn of the inner loop multiplies.
struct Link {
  u32 a;
  u32 b;
};

/// The rows of C and D, and how many links lie between them.
struct ChainRows {
  u32 c;
  u32 d;
  u32 links;
};

struct ChainBatch {
  const Product* product;
  std::vector<ChainRows> chains;
  std::vector<Link> links;
  std::vector<u32> operands;  // the offset of each, if they have copies
  std::vector<Step> steps;
};

constexpr u32 kDeepestLink = 16;
constexpr u32 kDeepestProduct = 128;
alignas(64) const std::array<u32, 32 * kMaxLanes> kZeros{};

constexpr u32 link_depth(u32 k) { return std::min(kDeepestLink, 1U << std::countr_zero(k)); }

template <class Add>
[[gnu::always_inline]] inline void for_each_link(const Step& step, const Product& product, Add add) {
  const u32 row_bytes = kPanelWidth * (product.summation == Summation::doubles ? sizeof(f64) : sizeof(f32));
  for (u32 k = 0; k < product.k; k += link_depth(product.k))
    add({step.a + k * row_bytes, step.b + k * row_bytes});
}

template <Summation How, u32 Depth>
class SquareMultiplier {
  using Sums = RowSums<How, kPanelWidth>;
  using Value = Sums::Value;

 public:
  static void run_one(Wave& wave, const Step& step) {
    const Product& product = *step.detail<ProductExtras>().product;
    const std::array operands = {step.a, step.b};
    if (product.copies > 1 && !copies_are_shared(wave, operands, product.k, product.copies)) [[unlikely]] {
      fill_in_copies(wave, operands, product.k, product.copies);
      Step plain = step;
      if (step.c == kZeroAddend) {
        for (const Product::Tile& tile : product.tiles) {
          for (const u32 output : tile.output) std::fill_n(wave.vgpr + step.d + output, kPanelWidth, 0);
        }
        plain.c = step.d;
      }
      return multiply(How, kPanelWidth, false)(wave, plain);
    }
    std::array<Link, kDeepestProduct / 2> links;
    ChainRows only{step.c, step.d, 0};
    for_each_link(step, product, [&](Link link) { links[only.links++] = link; });
    multiply_all(wave, product, {&only, 1}, links.data());
  }

  static void run_batch(Wave& wave, const Step& step) {
    const auto& batch = step.detail<ChainBatch>();
    const Product& product = *batch.product;
    if (product.copies > 1 && !copies_are_shared(wave, batch.operands, product.k, product.copies))
        [[unlikely]] {
      for (const Step& each : batch.steps) run_one(wave, each);
      return;
    }
    multiply_all(wave, product, batch.chains, batch.links.data());
  }

 private:
  /// One square of one chain.
  struct Job {
    const u32* c;
    u32* d;
    const std::byte* a;
    const std::byte* b;
    const Link* first;
    const Link* end;
    const Link* end_of_flushing;
    std::size_t lanes;
  };

  [[gnu::noinline]] static void multiply_all(Wave& wave, const Product& product,
                                             std::span<const ChainRows> chains, const Link* links) {
    Prefetcher& prefetcher = Prefetcher::of(wave);
    for (const ChainRows chain : chains) {
      const Link* end = links + chain.links;
      for (const Product::Square& square : product.squares) {
        Job job{chain.c == kZeroAddend ? kZeros.data() : wave.vgpr + chain.c,
                wave.vgpr + chain.d,
                wave.matrix_workspace + square.a * sizeof(Value),
                wave.matrix_workspace + square.b * sizeof(Value),
                links,
                end,
                product.has_tiny_products ? end : links + 1,
                wave.lanes};
        multiply_square(job, square.output.data(), prefetcher);
      }
      links = end;
    }
  }

  /// As many sums at a time as leave the host a few registers.
  [[gnu::always_inline]] static void multiply_square(Job& job, const u32* output, Prefetcher& prefetcher) {
    constexpr u32 kRows = How == Summation::doubles ? kTileRows / 2 : kTileRows == 8 ? 8 : 5;
    constexpr u32 kOddRows = kPanelWidth % kRows;
    const u32* end = output + kPanelWidth;
    if constexpr (kOddRows != 0) multiply_rows<kRows + kOddRows>(job, output, prefetcher);
#pragma GCC unroll 1
    while (output != end) multiply_rows<kRows>(job, output, prefetcher);
  }

  /// Moves `job.a` and `output` on past the rows.
  template <u32 Rows>
  [[gnu::always_inline]] static void multiply_rows(Job& job, const u32*& output, Prefetcher& prefetcher) {
    std::array<typename Sums::Values, Rows> sums;
    for (u32 row = 0; row < Rows; ++row) sums[row] = Sums::start(job.c + output[row], job.lanes);
    prefetcher.fetch_some();
    const Link* link = job.first;
#pragma GCC unroll 1
    do {
      const auto* a = reinterpret_cast<const Value*>(job.a + link->a);
      const auto* b = reinterpret_cast<const Value*>(job.b + link->b);
#pragma GCC unroll 16
      for (u32 k = 0; k < Depth; ++k, a += kPanelWidth, b += kPanelWidth) {
        const auto columns = load<typename Sums::Values>(b);
        for (u32 row = 0; row < Rows; ++row) sums[row] = Sums::add_product(a[row], columns, sums[row]);
      }
      // An instruction that flushes is one link.
      if constexpr (How == Summation::flushing_floats) {
        for (u32 row = 0; row < Rows && link < job.end_of_flushing; ++row)
          sums[row] = Sums::flushed(sums[row]);
      }
    } while (++link != job.end);
    for (u32 row = 0; row < Rows; ++row)
      Sums::finish(sums[row], job.c + output[row], job.d + output[row], job.lanes);
    job.a += Rows * sizeof(Value);
    output += Rows;
  }
};

struct Routine {
  Summation summation;
  u32 depth;
  Step::Run one;
  Step::Run batch;
};

template <Summation How, u32 Depth>
constexpr Routine kRoutine{How, Depth, SquareMultiplier<How, Depth>::run_one,
                           SquareMultiplier<How, Depth>::run_batch};

constexpr std::array kRoutines = {
    kRoutine<Summation::floats, 16>,
    kRoutine<Summation::floats, 8>,
    kRoutine<Summation::floats, 4>,
    kRoutine<Summation::floats, 2>,
    kRoutine<Summation::flushing_floats, 16>,
    kRoutine<Summation::flushing_floats, 8>,
    kRoutine<Summation::flushing_floats, 4>,
    kRoutine<Summation::doubles, 4>,
    kRoutine<Summation::wrapping_integers, 16>,
    kRoutine<Summation::wrapping_integers, 8>,
    kRoutine<Summation::saturating_integers, 16>,
};

}  // namespace

Step::Run multiply_squares(Summation summation, u32 k) {
  const auto* found = std::ranges::find_if(kRoutines, [&](const Routine& routine) {
    return routine.summation == summation && routine.depth == link_depth(k);
  });
  const bool fits = k <= (summation == Summation::flushing_floats ? kDeepestLink : kDeepestProduct);
  return found != kRoutines.end() && fits ? found->one : nullptr;
}

std::size_t longest_chain(const Step& step) {
  if (std::ranges::count(kRoutines, step.run, &Routine::one) == 0) return 0;
  const Product& product = *step.detail<ProductExtras>().product;
  // 256 products of two bytes stay below 2^24.
  if (product.summation == Summation::wrapping_integers) return 256 / product.k;
  return product.summation == Summation::saturating_integers ? 1 : ~std::size_t{0};
}

OwningStep multiply_chains(std::span<const Chain> chains) {
  const Step& first = chains.front().front();
  ChainBatch batch{first.detail<ProductExtras>().product};
  for (const Chain& chain : chains) {
    const std::size_t before = batch.links.size();
    for (const Step& step : chain) {
      for_each_link(step, *batch.product, [&](Link link) { batch.links.push_back(link); });
      if (batch.product->copies == 1) continue;
      batch.steps.push_back(step);
      for (const u32 operand : {step.a, step.b}) {
        if (std::ranges::count(batch.operands, operand) == 0) batch.operands.push_back(operand);
      }
    }
    batch.chains.push_back({chain.front().c, chain.front().d, low_word(batch.links.size() - before)});
  }
  return with_detail({std::ranges::find(kRoutines, first.run, &Routine::one)->batch}, std::move(batch));
}

}  // namespace gfxsim::isa
