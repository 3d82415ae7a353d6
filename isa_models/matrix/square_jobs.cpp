#include "isa_models/matrix/square_jobs.h"

#include <algorithm>

#include "isa_models/matrix/host_dots.h"
#include "isa_models/matrix/operand_notes.h"
#include "isa_models/matrix/sums.h"
#include "isa_models/prefetcher.h"

#ifdef GFXSIM_HOST_DOTS
#include <immintrin.h>
#endif

namespace gfxsim::isa {
namespace {

alignas(64) const std::array<u32, 32 * kMaxLanes> kZeros{};

/// A job as the host's pointers. `a` and `output` move on as its rows are done.
template <u32 Squares>
struct SquareWork {
  [[gnu::always_inline]] SquareWork(const SquareJob& job, const Link* links, const SquareOrigins& origins,
                                    u32 lanes)
      : a(origins.a), b(origins.b), first(links), end(links + job.links), lanes(lanes) {
    for (u32 square = 0; square < Squares; ++square) {
      const SquareJob::Rows& rows = job.squares[square];
      c[square] = rows.c == kZeroAddend || origins.c == nullptr ? kZeros.data() : origins.c + rows.c;
      d[square] = origins.d + rows.d;
      output[square] = rows.output;
    }
  }

  /// Calls `visit(sum, row, c, d)` for `Rows` rows of each square.
  template <u32 Rows, class Visit>
  [[gnu::always_inline]] void for_each_sum(Visit visit) const {
#pragma GCC unroll 16
    for (u32 sum = 0; sum < Rows * Squares; ++sum) {
      const u32 place = output[sum / Rows][sum % Rows];
      visit(sum, sum % Rows, c[sum / Rows] + place, d[sum / Rows] + place);
    }
  }

  /// Does `sum = add(element of A, row of B, sum)` throughout a link.
  template <class Value, u32 Depth, class Sums, class Add>
  [[gnu::always_inline]] void add_link(const Link& link, Sums& sums, Add add) const {
    constexpr u32 kRows = std::tuple_size_v<Sums> / Squares;
    const auto* from_a = reinterpret_cast<const Value*>(a + link.a);
    std::array<const Value*, Squares> from_b;
    for (u32 square = 0; square < Squares; ++square)
      from_b[square] = reinterpret_cast<const Value*>(b + link.b[square]);
#pragma GCC unroll 16
    for (u32 at = 0; at < Depth * kPanelWidth; at += kPanelWidth) {
#pragma GCC unroll 16
      for (u32 row = 0; row < kRows; ++row) {
#pragma GCC unroll 2
        for (u32 square = 0; square < Squares; ++square) {
          auto& sum = sums[square * kRows + row];
          sum =
              add(load<Value>(from_a + at + row), load<Vector<Value, kPanelWidth>>(from_b[square] + at), sum);
        }
      }
#ifdef __AVX512BW__
      // Otherwise clang loads many rows ahead, and spills them.
      if constexpr (sizeof sums[0] == sizeof(HostWords))
        asm volatile("" : "+v"(sums.back()), "+v"(sums.front()));
#endif
    }
  }

  [[gnu::always_inline]] void pass_rows(u32 rows, u32 value_bytes) {
    a += rows * value_bytes;
    for (const u32*& each : output) each += rows;
  }

  std::array<const u32*, Squares> c;
  std::array<u32*, Squares> d;
  std::array<const u32*, Squares> output;
  const std::byte* a;
  const std::byte* b;
  const Link* first;
  const Link* end;
  std::size_t lanes;
};

/// One FMA for each product.
template <Summation How, u32 Depth>
struct ValueSquares {
  using Sums = RowSums<How, kPanelWidth>;
  using Value = Sums::Value;
  static constexpr u32 kSquares = How == Summation::doubles ? 1 : kMostSquares;

  /// As many sums at a time as leave the host a few registers.
  template <u32 Squares>
  [[gnu::always_inline]] static void multiply(SquareWork<Squares> work, const SquareRoutine& routine,
                                              const SquareOrigins& /*origins*/, Prefetcher& prefetcher) {
    constexpr u32 kRows = How == Summation::doubles ? kTileRows / 2 : kTileRows == 8 ? 8 : 5;
    constexpr u32 kOddRows = kPanelWidth % kRows;
    const u32* end = work.output[0] + kPanelWidth;
    if constexpr (kOddRows != 0) multiply_rows<kRows + kOddRows>(work, routine, prefetcher);
#pragma GCC unroll 1
    while (work.output[0] != end) multiply_rows<kRows>(work, routine, prefetcher);
  }

  template <u32 Rows, u32 Squares>
  [[gnu::always_inline]] static void multiply_rows(SquareWork<Squares>& work, const SquareRoutine& routine,
                                                   Prefetcher& prefetcher) {
    std::array<typename Sums::Values, Rows * Squares> sums;
    work.template for_each_sum<Rows>(
        [&](u32 sum, u32 /*row*/, const u32* c, u32* /*d*/) { sums[sum] = Sums::start(c, work.lanes); });
    for (u32 square = 0; square < Squares; ++square) prefetcher.fetch_some();
    const Link* link = work.first;
#pragma GCC unroll 1
    do {
      work.template add_link<Value, Depth>(
          *link, sums, [](Value a, auto b, auto sum) { return Sums::add_product(a, b, sum); });
      if constexpr (How == Summation::flushing_floats) {
        for (u32 sum = 0; sum < sums.size() && link - work.first < routine.flushed_links; ++sum)
          sums[sum] = Sums::flushed(sums[sum]);
      }
    } while (++link != work.end);
    work.template for_each_sum<Rows>(
        [&](u32 sum, u32 /*row*/, const u32* c, u32* d) { Sums::finish(sums[sum], c, d, work.lanes); });
    work.pass_rows(Rows, sizeof(Value));
  }
};

#ifdef GFXSIM_HOST_DOTS
using FloatSums = RowSums<Summation::floats, kPanelWidth>;

/// One dot product for each pair of bf16, wherever that gives the bits of two FMAs.
template <u32 Depth>
struct PairSquares {
  static constexpr u32 kSquares = kMostSquares;

  template <u32 Squares>
  [[gnu::always_inline]] static void multiply(SquareWork<Squares> work, const SquareRoutine& routine,
                                              const SquareOrigins& origins, Prefetcher& prefetcher) {
    // A dot product takes so long that a lone square needs all its rows to keep the host busy.
    constexpr u32 kRows = kPanelWidth / Squares;
#pragma GCC unroll 1
    for (u32 done = 0; done < kPanelWidth; done += kRows, work.pass_rows(kRows, sizeof(u32))) {
      constexpr int kDenormalClass = 0x20;
      std::array<FloatSums::Values, kPanelWidth> sums;
      __mmask16 denormals = 0;
      work.template for_each_sum<kRows>([&](u32 sum, u32 /*row*/, const u32* c, u32* /*d*/) {
        sums[sum] = load<FloatSums::Values>(c);
        denormals = _kor_mask16(denormals, _mm512_fpclass_ps_mask(sums[sum], kDenormalClass));
      });
      for (u32 half = 0; half < 2; ++half) prefetcher.fetch_some();
      if (denormals != 0 || origins.has_extreme_values) [[unlikely]] {
        multiply_by_halves(SquareWork(work), routine.flushed_links);
        continue;
      }
      const Link* link = work.first;
#pragma GCC unroll 1
      do {
        work.template add_link<u32, Depth>(*link, sums, [](u32 a, PanelWords b, FloatSums::Values sum) {
          return add_bf16_pairs(a + PanelWords{}, b, sum);
        });
      } while (++link != work.end);
      work.template for_each_sum<kRows>(
          [&](u32 sum, u32 /*row*/, const u32* /*c*/, u32* d) { store(d, sums[sum]); });
    }
  }

  template <u32 Squares>
  [[gnu::noinline]] static void multiply_by_halves(const SquareWork<Squares>& work, u32 flushed_links) {
    using Floats = FloatSums::Values;
    std::array<Floats, kPanelWidth> sums;
    work.template for_each_sum<kPanelWidth / Squares>(
        [&](u32 sum, u32 /*row*/, const u32* c, u32* /*d*/) { sums[sum] = load<Floats>(c); });
    for (const Link* link = work.first; link != work.end; ++link) {
      Link row = *link;
#pragma GCC unroll 1
      for (u32 done = 0; done < Depth; ++done) {
        work.template add_link<u32, 1>(row, sums, [](u32 pair, PanelWords b, Floats sum) {
          const PanelWords a = pair + PanelWords{};
          sum = FloatSums::add_product(std::bit_cast<Floats>(a & 0xffff0000),
                                       std::bit_cast<Floats>(b & 0xffff0000), sum);
          return FloatSums::add_product(std::bit_cast<Floats>(a << 16), std::bit_cast<Floats>(b << 16), sum);
        });
        row.a += sizeof(PanelWords);
        for (u32& offset : row.b) offset += sizeof(PanelWords);
      }
      if (link - work.first >= flushed_links) continue;
#pragma GCC unroll 16
      for (Floats& sum : sums) sum = FloatSums::flushed(sum);
    }
    work.template for_each_sum<kPanelWidth / Squares>(
        [&](u32 sum, u32 /*row*/, const u32* /*c*/, u32* d) { store(d, sums[sum]); });
  }
};

/// The host multiplies unsigned bytes by signed ones. Flipping the top bits of B's makes them the other kind,
/// and adds to each sum the product of A's row with those bits, which is taken off again.
template <Summation How, bool SignedA>
struct ByteSquares {
  static constexpr u32 kSquares = kMostSquares;

  [[gnu::always_inline]] static PanelWords add(PanelWords a, PanelWords b, PanelWords sums) {
    return SignedA ? add_bytes(b, a, sums) : add_bytes(a, b, sums);
  }

  template <u32 Squares>
  [[gnu::always_inline]] static void multiply(SquareWork<Squares> work, const SquareRoutine& routine,
                                              const SquareOrigins& /*origins*/, Prefetcher& prefetcher) {
    const PanelWords flips = routine.sign_flips + PanelWords{};
    std::array<u32, kPanelWidth> excess{};  // by row
    const u32* own_excess = excess.data();
    const auto multiply_rows = [&](bool is_first) __attribute__((always_inline)) {
      std::array<PanelWords, kTileRows * Squares> sums{};
      PanelWords excesses{};
      for (u32 square = 0; square < Squares; ++square) prefetcher.fetch_some();
      const Link* link = work.first;
#pragma GCC unroll 1
      do {
        if (is_first) excesses = add(load<PanelWords>(work.a + link->a), flips, excesses);
        work.template add_link<u32, 1>(*link, sums, [&](u32 a, PanelWords b, PanelWords sum) {
          return add(a + PanelWords{}, b ^ flips, sum);
        });
      } while (++link != work.end);
      if (is_first) store(excess.data(), excesses);
      // Broadcasting from memory costs less than from a register.
      asm("" : "+m"(excess));
      work.template for_each_sum<kTileRows>([&](u32 sum, u32 row, const u32* c, u32* d) {
        RowSums<How, kPanelWidth>::finish_integers(sums[sum] - own_excess[row], c, d);
      });
      own_excess += kTileRows;
      work.pass_rows(kTileRows, sizeof(u32));
    };
    multiply_rows(true);
    multiply_rows(false);
  }
};
#endif

template <class Kind>
void run_jobs(Wave& wave, const SquareRoutine& routine, const SquareJobs& all, const SquareOrigins& origins) {
  Prefetcher& prefetcher = Prefetcher::of(wave);
  const Link* links = all.links.data();
  for (const SquareJob& job : all.jobs) {
    if (job.count == 1) {
      Kind::multiply(SquareWork<1>(job, links, origins, wave.lanes), routine, origins, prefetcher);
    } else if constexpr (Kind::kSquares > 1) {
      Kind::multiply(SquareWork<kMostSquares>(job, links, origins, wave.lanes), routine, origins, prefetcher);
    }
    links += job.links;
  }
}

struct RoutineRow {
  Summation summation;
  FactorPacking packing;
  u32 depth;
  SquareRoutine::Run run;
  bool signed_a = false;
};

template <Summation How, u32 Depth>
constexpr RoutineRow kForValues{How, FactorPacking::value, Depth, run_jobs<ValueSquares<How, Depth>>};

#ifdef GFXSIM_HOST_DOTS
template <u32 Depth>
constexpr RoutineRow kForPairs{Summation::floats, FactorPacking::bf16_pair, Depth,
                               run_jobs<PairSquares<Depth>>};

template <Summation How, bool SignedA>
constexpr RoutineRow kForBytes{How, FactorPacking::four_bytes, 1, run_jobs<ByteSquares<How, SignedA>>,
                               SignedA};
#endif

/// The deepest of a kind first.
constexpr std::array kRoutines = {
    kForValues<Summation::floats, 16>,
    kForValues<Summation::floats, 8>,
    kForValues<Summation::floats, 4>,
    kForValues<Summation::floats, 1>,
    kForValues<Summation::flushing_floats, 16>,
    kForValues<Summation::flushing_floats, 8>,
    kForValues<Summation::flushing_floats, 4>,
    kForValues<Summation::doubles, 4>,
    kForValues<Summation::wrapping_integers, 16>,
    kForValues<Summation::wrapping_integers, 8>,
    kForValues<Summation::saturating_integers, 16>,
#ifdef GFXSIM_HOST_DOTS
    kForPairs<8>,
    kForPairs<4>,
    kForPairs<2>,
    kForBytes<Summation::wrapping_integers, true>,
    kForBytes<Summation::wrapping_integers, false>,
    kForBytes<Summation::saturating_integers, true>,
    kForBytes<Summation::saturating_integers, false>,
#endif
};

constexpr bool is_signed_integer(Format format) { return format == Format::i8 || format == Format::i4; }

}  // namespace

void SquareJobs::add(SquareJob::Rows rows, std::span<const Link> own, u32 most) {
  Link* others = links.data();
  for (SquareJob& job : jobs) {
    if (job.count < most && std::ranges::equal(own, std::span(others, job.links), {}, &Link::a, &Link::a)) {
      for (const Link& link : own) others++->b[job.count] = link.b[0];
      job.squares[job.count++] = rows;
      return;
    }
    others += job.links;
  }
  jobs.push_back({{rows}, 1, low_word(own.size())});
  links.insert(links.end(), own.begin(), own.end());
}

SquareRoutine::SquareRoutine(const MatrixShape& shape, Summation summation, FactorPacking packing, u32 rows,
                             bool scattered) {
  const bool flushes = summation == Summation::flushing_floats;
  const bool signed_a = packing == FactorPacking::four_bytes && is_signed_integer(shape.a);
  const Summation sought = flushes && packing == FactorPacking::bf16_pair ? Summation::floats : summation;
  const auto* found = std::ranges::find_if(kRoutines, [&](const RoutineRow& row) {
    // An instruction that flushes is one link.
    const bool fits = flushes ? rows == row.depth : scattered ? row.depth == 1 : rows % row.depth == 0;
    return row.summation == sought && row.packing == packing && row.signed_a == signed_a && fits;
  });
  if (found == kRoutines.end()) return;
  run = found->run;
  depth = found->depth;
  if (summation == Summation::doubles) most_squares = 1;
  // As f32, 256 products of two bytes stay below 2^24.
  if (summation == Summation::wrapping_integers && packing == FactorPacking::value)
    longest_chain = 256 / rows;
  if (summation == Summation::saturating_integers) longest_chain = 1;
  // Products of f16 are so large that adding them never turns a normal sum, or zero, into a denormal.
  if (flushes) flushed_links = shape.a == Format::f16 ? 1 : ~0U;
  if (is_signed_integer(shape.a) == is_signed_integer(shape.b)) sign_flips = 0x80808080;
}

// A block's sum starts from zero, and its factors have at most 8 bits, so no denormal can arise in it.
void multiply_scaled_pairs([[maybe_unused]] Wave& wave, [[maybe_unused]] const Step& step) {
#ifdef GFXSIM_HOST_DOTS
  using Floats = FloatSums::Values;
  const auto& extras = step.detail<ProductExtras>();
  const Product& product = *extras.product;
  const u32 blocks = product.k / product.scale_block;
  const u32 block_words = product.scale_block / 2 * kPanelWidth;
  const auto panel_at = [&](u32 offset, u32 panel, u32 words) {
    return reinterpret_cast<const u32*>(wave.matrix_workspace + offset) + panel * blocks * words;
  };
  for (const Product::Square& square : product.squares) {
    const u32* a = panel_at(step.a, square.a, block_words);
    const u32* b = panel_at(step.b, square.b, block_words);
    const u32* scales_a = panel_at(extras.scales_a, square.a, kPanelWidth);
    const u32* scales_b = panel_at(extras.scales_b, square.b, kPanelWidth);
    const u32* c = wave.vgpr + step.c;
    u32* d = wave.vgpr + step.d;
    for (u32 block = 0; block < blocks; ++block, c = d, scales_a += kPanelWidth, scales_b += kPanelWidth) {
      Prefetcher::of(wave).fetch_some();
      std::array<Floats, kPanelWidth> sums{};
#pragma GCC unroll 2
      for (const u32* end = a + block_words; a != end; a += kPanelWidth, b += kPanelWidth) {
#pragma GCC unroll 16
        for (u32 row = 0; row < kPanelWidth; ++row)
          sums[row] = add_bf16_pairs(a[row] + PanelWords{}, load<PanelWords>(b), sums[row]);
      }
      const auto of_b = load<Floats>(scales_b);
#pragma GCC unroll 16
      for (u32 row = 0; row < kPanelWidth; ++row) {
        const u32 place = square.output[row];
        store(d + place,
              FloatSums::add_scaled(sums[row], load<f32>(scales_a + row) * of_b, load<Floats>(c + place)));
      }
    }
  }
#endif
}

}  // namespace gfxsim::isa
