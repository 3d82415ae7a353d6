#include "isa_models/matrix/exact.h"

#include "isa_models/errors.h"
#include "isa_models/matrix/accumulator.h"
#include "isa_models/matrix/sums.h"
#include "isa_models/matrix/widen.h"
#include "isa_models/numbers/half_pairs.h"
#include "isa_models/vector/lanes.h"

namespace gfxsim::isa {
namespace {

using Term = Accumulator::Term;
using Reals = Accumulator::Reals;
using Words = Accumulator::Words;
using Floats = Vector<f32, kPanelWidth>;

static_assert(Accumulator::kWidth == kPanelWidth);

/// An operand's panels as values and units.
class Panels {
 public:
  Panels(const Accumulator& accumulator, const std::byte* widened, u32 rows, Format format) {
    const f64 least = Accumulator::least_normal(format);
    for (u32 first = 0; first < rows * kPanelWidth; first += kPanelWidth) {
      const Term row = accumulator.factor(load<Floats>(widened + first * sizeof(f32)), least);
      store(&values_[first], row.value);
      store(&units_[first], row.unit);
    }
    // A run of four columns is computed 16 wide, and so reads past the last row.
    store(&values_[rows * kPanelWidth], Reals{});
    store(&units_[rows * kPanelWidth], Reals{});
  }

  [[gnu::always_inline]] Term row_at(std::size_t offset) const {
    return {load<Reals>(&values_[offset]), load<Reals>(&units_[offset])};
  }
  [[gnu::always_inline]] Term times(std::size_t offset, const Term& row) const {
    return {values_[offset] * row.value, units_[offset] * row.unit};
  }

 private:
  static constexpr u32 kMostRows = 128;
  alignas(64) std::array<f64, (kMostRows + 1) * kPanelWidth> values_;
  alignas(64) std::array<f64, (kMostRows + 1) * kPanelWidth> units_;
};

/// The products of the scales of a run's row and columns, for the block of k that starts at `first`.
Reals scales_of(const ExactProduct& product, const std::byte* workspace, const OutputRun& run, u32 first) {
  const MatrixShape& shape = product.shape;
  const auto at = [&](u32 scales, u32 offset) {
    const u32 row = (offset / kPanelWidth + first) / shape.scale_block;
    return workspace + scales + (row * kPanelWidth + offset % kPanelWidth) * sizeof(f32);
  };
  return f64{load<f32>(at(product.extras.scales_a, run.a))} *
         __builtin_convertvector(load<Floats>(at(product.extras.scales_b, run.b)), Reals);
}

template <bool Sparse>
void multiply_runs(Wave& wave, const Step& step) {
  const auto& product = step.detail<ExactProduct>();
  const MatrixShape& shape = product.shape;
  const std::byte* workspace = wave.matrix_workspace;
  const Accumulator accumulator(*product.arithmetic, shape.d, product.limits_overflow);
  const Panels a(accumulator, workspace + step.a, product.panel_rows[0], shape.a);
  const Panels b(accumulator, workspace + step.b, product.panel_rows[1], shape.b);
  const auto* indexes = reinterpret_cast<const u32*>(workspace + product.extras.sparse_indexes);
  const u32 depth = shape.stored_k();
  const u32 count = std::min(accumulator.products(), depth);
  const bool whole_rows = shape.n >= kPanelWidth;
  // The runs are independent, so going round them for each step lets the host overlap them.
  for (u32 first = 0; first < depth; first += count) {
    const u32* addends = wave.vgpr + (first == 0 ? step.c : step.d);
    for (const OutputRun& run : product.runs) {
      Words sums{};
      if (whole_rows) {
        sums = load<Words>(addends + run.output);
      } else {
        std::memcpy(&sums, addends + run.output, 4 * sizeof(u32));
      }
      Reals scales;
      if (shape.scale_block != 0) scales = scales_of(product, workspace, run, first);
      const auto term = [&](u32 index) __attribute__((always_inline)) {
        const std::size_t at = std::size_t{first + index} * kPanelWidth;
        return a.times(run.a + at, b.row_at(run.b + (Sparse ? indexes[run.a + at] : at)));
      };
      sums = accumulator.step(first == 0 ? accumulator.first_addend(sums) : sums, count, term,
                              shape.scale_block != 0 ? &scales : nullptr);
      if (whole_rows) {
        store(wave.vgpr + step.d + run.output, sums);
      } else {
        std::memcpy(wave.vgpr + step.d + run.output, &sums, 4 * sizeof(u32));
      }
    }
  }
}

/// Integer WMMAs with `clamp`. f32 holds a step's products and their sum exactly.
void saturate_in_steps(Wave& wave, const Step& step) {
  using Sums = RowSums<Summation::saturating_integers, kPanelWidth>;
  const auto& product = step.detail<ExactProduct>();
  const auto* a = reinterpret_cast<const f32*>(wave.matrix_workspace + step.a);
  const auto* b = reinterpret_cast<const f32*>(wave.matrix_workspace + step.b);
  const auto* indexes = reinterpret_cast<const u32*>(wave.matrix_workspace + product.extras.sparse_indexes);
  const u32 depth = product.shape.stored_k();
  const u32 count = std::min(product.arithmetic->products, depth / 2);
  for (const OutputRun& run : product.runs) {
    for (u32 first = 0; first < depth; first += count) {
      Floats sums{};
      for (u32 at = first * kPanelWidth; at < (first + count) * kPanelWidth; at += kPanelWidth)
        sums += a[run.a + at] * load<Floats>(b + run.b + (product.shape.sparse ? indexes[run.a + at] : at));
      Sums::finish(sums, wave.vgpr + (first == 0 ? step.c : step.d) + run.output,
                   wave.vgpr + step.d + run.output, wave.lanes);
    }
  }
}

Factors factors_of(const MatrixShape& shape) {
  const bool has_bytes = bits_of(shape.a) == 8 || bits_of(shape.b) == 8;
  if (shape.d == Format::i32) return has_bytes ? Factors::clamped_i8 : Factors::clamped_i4;
  if (shape.a == Format::f16) return Factors::f16;
  if (shape.a == Format::xf32) return Factors::xf32;
  if (shape.a != Format::bf16) return has_bytes ? Factors::eight_bits : Factors::fewer_bits;
  const bool two_for_each_lane = !shape.wmma && shape.m * shape.blocks * shape.k == 2 * kMaxLanes;
  return two_for_each_lane ? Factors::older_bf16 : Factors::bf16;
}

/// The elements of `kPanelWidth` words, lowest first.
std::array<Floats, 4> elements_of(const u32* words, Format format) {
  std::array<Floats, 4> elements;
  if (format == Format::f16) {
    widen_half_pairs<kPanelWidth>(words, reinterpret_cast<f32*>(elements.data()),
                                  reinterpret_cast<f32*>(elements.data() + 1));
  } else if (format == Format::bf16) {
    elements[0] = std::bit_cast<Floats>(load<Words>(words) << 16);
    elements[1] = std::bit_cast<Floats>(load<Words>(words) & 0xffff0000);
  } else {
    const u32 width = bits_of(format);
    for (u32 index = 0; index < 32 / width; ++index) {
      for (u32 lane = 0; lane < kPanelWidth; ++lane)
        elements[index][lane] = decode(format, words[lane] >> index * width);
    }
  }
  return elements;
}

/// From the bits of f32 values that `format` holds exactly.
Words narrowed(Words sums, Format format) {
  if (format != Format::f16) return format == Format::bf16 ? sums >> 16 : sums;
  for (u32 lane = 0; lane < kPanelWidth; ++lane) sums[lane] = F16(from_bits<f32>(sums[lane])).bits;
  return sums;
}

}  // namespace

void Accumulator::replace_specials(std::span<const Term> products, const Reals* scale, const Words& addend,
                                   Words& result) const {
  // Only RDNA has 16-bit sums, whose NaNs are 0xfe3d and 0xfffd.
  const u32 factor_nan = sum_ == Format::f16    ? 0xffc7a000
                         : sum_ == Format::bf16 ? 0xfffd0000
                                                : rule_.factor_nan;
  for (u32 lane = 0; lane < kWidth; ++lane) {
    bool has_nan_factor = scale != nullptr && std::isnan((*scale)[lane]);
    f64 infinities = 0;
    for (const Term& product : products) {
      const f64 value = product.value[lane];
      has_nan_factor |= std::isnan(product.unit[lane]);
      if (!(std::fabs(value) < (rule_.products_overflow ? kOverflow : HUGE_VAL)))
        infinities += value * HUGE_VAL;
    }
    const auto c = std::bit_cast<f32>(addend[lane]);
    const f64 special = std::isfinite(c) ? infinities : infinities + c;
    if (has_nan_factor) {
      result[lane] = factor_nan;
    } else if (std::isnan(c) && rule_.keeps_addend_nan && !std::isnan(infinities)) {
      result[lane] = addend[lane] | 0x400000;
    } else if (std::isnan(special) ||
               (rule_.adder == Adder::pairwise && (result[lane] & ~kSign) > kInfinity)) {
      result[lane] = rule_.invalid_nan;
    } else if (special != 0) {
      result[lane] = special < 0 ? kSign | kInfinity : kInfinity;
    }
  }
}

const Arithmetic* arithmetic_of(const MatrixShape& shape, Summation summation, const Target& target) {
  require_arithmetic(target);
  // An MFMA saturates only under FP16_OVFL, of which the guides say that it limits the result.
  if (summation == Summation::wrapping_integers || (shape.d == Format::i32 && !shape.wmma) ||
      shape.a == Format::f32 || shape.a == Format::f64) {
    return nullptr;
  }
  const PublishedArithmetic* published = find_arithmetic(target, factors_of(shape));
  if (published == nullptr) {
    throw Unsupported("exact numerics are not modelled for " + shape.mnemonic + " on " + target.name +
                      ": no model of its rounding is published");
  }
  return &published->arithmetic;
}

void multiply_exactly(Wave& wave, const Step& step) {
  const MatrixShape& shape = step.detail<ExactProduct>().shape;
  if (shape.d == Format::i32) return saturate_in_steps(wave, step);
  (shape.sparse ? multiply_runs<true> : multiply_runs<false>)(wave, step);
}

void dot_exactly(Wave& wave, const Step& step) {
  const auto dot = std::bit_cast<ExactDot>(std::bit_cast<LaneExtras>(step.imm).immediate);
  const Accumulator accumulator(published_arithmetic()[dot.published].arithmetic, dot.sum,
                                dot.limits_overflow != 0);
  const f64 least_a = Accumulator::least_normal(dot.a);
  const f64 least_b = Accumulator::least_normal(dot.b);
  const u32 count = accumulator.products();
  for (u32* file = wave.vgpr; file != wave.vgpr + wave.lanes; file += kPanelWidth) {
    const std::array<Floats, 4> a = elements_of(file + step.a, dot.a);
    const std::array<Floats, 4> b = elements_of(file + step.b, dot.b);
    std::array<Term, 4> products;
    for (u32 index = 0; index < count; ++index)
      products[index] = accumulator.factor(a[index], least_a) * accumulator.factor(b[index], least_b);
    const Words addend = dot.sum == Format::f32
                             ? load<Words>(file + step.c)
                             : std::bit_cast<Words>(elements_of(file + step.c, dot.sum)[0]);
    const Words sums = accumulator.step(
        accumulator.first_addend(addend), count, [&](u32 index) { return products[index]; }, nullptr);
    store(file + step.d, narrowed(sums, dot.sum));
  }
}

}  // namespace gfxsim::isa
