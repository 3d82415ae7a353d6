#include "isa_models/matrix/squares.h"

#include <algorithm>

#include "isa_models/matrix/quick_widen.h"
#include "isa_models/matrix/sums.h"
#include "isa_models/prefetcher.h"

namespace gfxsim::isa {
namespace {

/// With AVX-512 a row of a square is one vector, so an element of A is worth loading only for two squares.
constexpr u32 kMostSquares = kHostWords / 8;

/// The workspace offsets of A and of each square's B for a stretch of k, which one turn of the inner loop
/// multiplies.
struct Link {
  u32 a;
  std::array<u32, kMostSquares> b;
};

/// Squares that share A, each from its rows of C through some links to its rows of D.
struct SquareJob {
  struct Rows {
    u32 c;
    u32 d;
    const u32* output;
  };

  std::array<Rows, kMostSquares> squares;
  u32 count;
  u32 links;
};

struct ChainBatch {
  const Product* product;
  std::vector<SquareJob> jobs;
  std::vector<Link> links;
  std::vector<u32> operands;  // the offset of each, if they have copies
  std::vector<Step> steps;
};

constexpr u32 kDeepestLink = 16;
constexpr u32 kDeepestProduct = 128;
alignas(64) const std::array<u32, 32 * kMaxLanes> kZeros{};

constexpr u32 link_depth(u32 k) { return std::min(kDeepestLink, 1U << std::countr_zero(k)); }

template <class Add>
[[gnu::always_inline]] inline void for_each_link(const Step& step, const Product& product,
                                                 const Product::Square& square, Add add) {
  const u32 bytes = product.summation == Summation::doubles ? sizeof(f64) : sizeof(f32);
  for (u32 k = 0; k < product.k; k += link_depth(product.k))
    add({step.a + (square.a + k * kPanelWidth) * bytes, {step.b + (square.b + k * kPanelWidth) * bytes}});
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
    for (const Product::Square& square : product.squares) {
      SquareJob job{{{{step.c, step.d, square.output.data()}}}, 1, 0};
      for_each_link(step, product, square, [&](Link link) { links[job.links++] = link; });
      multiply_all(wave, product, {&job, 1}, links.data());
    }
  }

  static void run_batch(Wave& wave, const Step& step) {
    const auto& batch = step.detail<ChainBatch>();
    const Product& product = *batch.product;
    if (product.copies > 1 && !copies_are_shared(wave, batch.operands, product.k, product.copies))
        [[unlikely]] {
      for (const Step& each : batch.steps) run_one(wave, each);
      return;
    }
    multiply_all(wave, product, batch.jobs, batch.links.data());
  }

 private:
  /// A job as the host's pointers.
  template <u32 Squares>
  struct Work {
    std::array<const u32*, Squares> c;
    std::array<u32*, Squares> d;
    std::array<const u32*, Squares> output;
    const std::byte* a;
    const std::byte* b;
    const Link* first;
    const Link* end;
    const Link* end_of_flushing;
    std::size_t lanes;
  };

  [[gnu::noinline]] static void multiply_all(Wave& wave, const Product& product,
                                             std::span<const SquareJob> jobs, const Link* links) {
    for (const SquareJob& job : jobs) {
      if (job.count == 1) {
        multiply_job<1>(wave, product, job, links);
      } else if constexpr (kMostSquares > 1 && How != Summation::doubles) {
        multiply_job<kMostSquares>(wave, product, job, links);
      }
      links += job.links;
    }
  }

  /// As many sums at a time as leave the host a few registers.
  template <u32 Squares>
  [[gnu::always_inline]] static void multiply_job(Wave& wave, const Product& product, const SquareJob& job,
                                                  const Link* links) {
    Work<Squares> work{.a = wave.matrix_workspace,
                       .b = wave.matrix_workspace,
                       .first = links,
                       .end = links + job.links,
                       .end_of_flushing = links + (product.has_tiny_products ? job.links : 1),
                       .lanes = wave.lanes};
    for (u32 square = 0; square < Squares; ++square) {
      const auto [c, d, output] = job.squares[square];
      work.c[square] = c == kZeroAddend ? kZeros.data() : wave.vgpr + c;
      work.d[square] = wave.vgpr + d;
      work.output[square] = output;
    }
    constexpr u32 kRows = How == Summation::doubles ? kTileRows / 2 : kTileRows == 8 ? 8 : 5;
    constexpr u32 kOddRows = kPanelWidth % kRows;
    Prefetcher& prefetcher = Prefetcher::of(wave);
    const u32* end = work.output[0] + kPanelWidth;
    if constexpr (kOddRows != 0) multiply_rows<kRows + kOddRows>(work, prefetcher);
#pragma GCC unroll 1
    while (work.output[0] != end) multiply_rows<kRows>(work, prefetcher);
  }

  /// Moves `work.a` and `work.output` on past the rows.
  template <u32 Rows, u32 Squares>
  [[gnu::always_inline]] static void multiply_rows(Work<Squares>& work, Prefetcher& prefetcher) {
    const auto place = [&](u32 sum) { return work.output[sum / Rows][sum % Rows]; };
    std::array<typename Sums::Values, Rows * Squares> sums;
#pragma GCC unroll 16
    for (u32 sum = 0; sum < sums.size(); ++sum)
      sums[sum] = Sums::start(work.c[sum / Rows] + place(sum), work.lanes);
    for (u32 square = 0; square < Squares; ++square) prefetcher.fetch_some();
    const Link* link = work.first;
#pragma GCC unroll 1
    do {
      const auto* a = reinterpret_cast<const Value*>(work.a + link->a);
      std::array<const Value*, Squares> b;
      for (u32 square = 0; square < Squares; ++square)
        b[square] = reinterpret_cast<const Value*>(work.b + link->b[square]);
#pragma GCC unroll 16
      for (u32 at = 0; at < Depth * kPanelWidth; at += kPanelWidth) {
        for (u32 row = 0; row < Rows; ++row) {
          for (u32 square = 0; square < Squares; ++square) {
            auto& sum = sums[square * Rows + row];
            sum = Sums::add_product(a[at + row], load<typename Sums::Values>(b[square] + at), sum);
          }
        }
      }
      // An instruction that flushes is one link.
      if constexpr (How == Summation::flushing_floats) {
        for (u32 sum = 0; sum < sums.size() && link < work.end_of_flushing; ++sum)
          sums[sum] = Sums::flushed(sums[sum]);
      }
    } while (++link != work.end);
#pragma GCC unroll 16
    for (u32 sum = 0; sum < sums.size(); ++sum)
      Sums::finish(sums[sum], work.c[sum / Rows] + place(sum), work.d[sum / Rows] + place(sum), work.lanes);
    work.a += Rows * sizeof(Value);
    for (const u32*& output : work.output) output += Rows;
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

/// A square joins an earlier one with the same A, if that has room.
void add_square(ChainBatch& batch, SquareJob::Rows rows, std::span<const Link> links) {
  const u32 most = batch.product->summation == Summation::doubles ? 1 : kMostSquares;
  Link* others = batch.links.data();
  for (SquareJob& job : batch.jobs) {
    if (job.count < most && std::ranges::equal(links, std::span(others, job.links), {}, &Link::a, &Link::a)) {
      for (const Link& link : links) others++->b[job.count] = link.b[0];
      job.squares[job.count++] = rows;
      return;
    }
    others += job.links;
  }
  batch.jobs.push_back({{rows}, 1, low_word(links.size())});
  batch.links.insert(batch.links.end(), links.begin(), links.end());
}

}  // namespace

Step::Run multiply_squares(Summation summation, u32 k) {
  const auto* found = std::ranges::find_if(kRoutines, [&](const Routine& routine) {
    return routine.summation == summation && routine.depth == link_depth(k);
  });
  const bool fits = k <= (summation == Summation::flushing_floats ? kDeepestLink : kDeepestProduct);
  return found != kRoutines.end() && fits ? found->one : nullptr;
}

std::size_t longest_chain(const Step& step) {
  const Product& product = *step.detail<ProductExtras>().product;
  // 256 products of two bytes stay below 2^24.
  if (product.summation == Summation::wrapping_integers) return 256 / product.k;
  return product.summation == Summation::saturating_integers ? 1 : ~std::size_t{0};
}

OwningStep multiply_chains(std::span<const Chain> chains) {
  const Step& first = chains.front().front();
  ChainBatch batch{first.detail<ProductExtras>().product};
  for (const Chain& chain : chains) {
    for (const Product::Square& square : batch.product->squares) {
      std::vector<Link> links;
      for (const Step& step : chain)
        for_each_link(step, *batch.product, square, [&](Link link) { links.push_back(link); });
      add_square(batch, {chain.front().c, chain.front().d, square.output.data()}, links);
    }
    if (batch.product->copies == 1) continue;
    for (const Step& step : chain) {
      batch.steps.push_back(step);
      for (const u32 operand : {step.a, step.b}) {
        if (std::ranges::count(batch.operands, operand) == 0) batch.operands.push_back(operand);
      }
    }
  }
  return with_detail({std::ranges::find(kRoutines, first.run, &Routine::one)->batch}, std::move(batch));
}

}  // namespace gfxsim::isa
