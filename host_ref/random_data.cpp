// Random factors that use every bit of their types, and whose products are all of about one size.
#include <bit>
#include <cmath>

#include "host_ref/operand_data.h"
#include "host_ref/sum_errors.h"

namespace gfxsim::ref {
namespace {

/// Each four of k are in one of this many classes, which decides how a product's size is shared between A and
/// B.
constexpr int kClasses = 16;
/// Further classes, which only the types that are drawn from a table have. See `class_at`.
enum SpecialClass : std::uint8_t { kHeavy = kClasses, kEarlyPeak, kLatePeak, kWholeRange, kAllClasses };
/// That of the first four of k. It shares the size evenly.
constexpr int kFirstClass = kClasses / 2;
constexpr int kLevels = 256;
/// A peak's products are at most 2 to this power times the others.
constexpr int kPeakShift = 6;
/// A mirror has only this many of its source's fraction bits, so that narrowed inputs do not cancel.
constexpr int kSharedBits = 7;
/// Past f16's range, which bf16 has nothing else to tell it from.
constexpr int kFarShift = 18;

bool has_wide_range(const Element& type) { return !type.is_integer() && type.bits >= 8; }

bool is_tiny_real(const Element& type) { return !type.is_integer() && type.bits < 8; }

/// Products of 8-bit reals have so few bits that a 16-bit type would hold their sums exactly. So a few are
/// made larger.
bool has_peaks(const Gemm& gemm) {
  const auto is_eight_bit_real = [](const Element& type) { return has_wide_range(type) && type.bits == 8; };
  return is_eight_bit_real(*gemm.a.tensor->type) && is_eight_bit_real(*gemm.b.tensor->type) &&
         !gemm.has_narrow_sums() && gemm.groups.empty();
}

double typical_product(const Gemm& gemm) {
  double product = 1;
  for (const Operand* operand : {&gemm.a, &gemm.b}) {
    const Element& type = *operand->tensor->type;
    product *= 0.76 * random_range(type) * (operand->scales ? 2 * usual_scale(type) : 1);
    if (is_tiny_real(type)) product /= 2;
  }
  return product;
}

/// The most unpaired products whose sum stays within the output's range.
double unpaired_within_range(const Gemm& gemm) {
  if (gemm.d_scales || (stays_integer(gemm) && !gemm.saturates)) return HUGE_VAL;
  const double largest = gemm.d->type->largest() / (6 * typical_product(gemm) * std::abs(gemm.alpha));
  return largest * largest / gemm.d->type->parts;
}

/// The most for which a last place of the output is under the least product.
double unpaired_within_precision(const Gemm& gemm) {
  if (gemm.d->type->is_integer() && !gemm.d_scales) return HUGE_VAL;
  const bool is_uneven = gemm.a.scales || gemm.b.scales || gemm.a.tensor->type->bits < 8;
  // Uneven products need a finer last place, but it must stay above a long sum's errors, or truncation would
  // hide.
  const double share = is_uneven ? std::clamp(static_cast<double>(gemm.k) / 0x1p19, 0.04, 0.125) : 0.08;
  return std::pow(gemm.d->type->exact_integers() * share, 2);
}

int class_of(Index l) {
  return static_cast<int>((static_cast<std::uint32_t>(l >> 2) * 0x9e3779b1U + 0x80000000U) >> 28);
}

class RandomData {
 public:
  RandomData(const Gemm& gemm, std::uint64_t seed)
      : gemm_(gemm),
        seed_(seed),
        unpaired_(std::max(std::min(unpaired_within_range(gemm), unpaired_within_precision(gemm)), 2.0)),
        pairings_(gemm, has_peaks(gemm) ? std::min(unpaired_, static_cast<double>(gemm.k) / 2) : unpaired_,
                  seed),
        boost_(saturating_shift()) {}

  OperandData make() const {
    OperandData data{.positions = sparse_positions(seed_, pairings_),
                     .random_signs = gemm_.a.tensor->type->has_sign() || gemm_.b.tensor->type->has_sign()};
    for (const std::size_t index : {0, 1}) {
      const Side side(gemm_, index);
      data.values[index] =
          side.type.is_integer() || side.type.bits <= 8 ? from_table(index) : from_bits(index);
      if (side.operand.scales) data.scales[index] = scales(side);
    }
    if (gemm_.has_narrow_sums()) {
      const std::size_t index = gemm_.m > 1 ? 0 : 1;
      data.values[index] = with_single_products(Side(gemm_, index), data.values[index]);
    }
    return data;
  }

 private:
  bool both(bool (*test)(const Element&)) const {
    return test(*gemm_.a.tensor->type) && test(*gemm_.b.tensor->type);
  }

  /// Where a real output saturates, one line in four of A and of B is larger by 2 to this power, so that it
  /// does.
  int saturating_shift() const {
    if (!gemm_.saturates || gemm_.d->type->is_integer() || gemm_.d_scales || !both(has_wide_range)) return 0;
    const double sum = typical_product(gemm_) * std::abs(gemm_.alpha) *
                       std::sqrt(std::min(unpaired_, static_cast<double>(gemm_.k)));
    const double shift = std::ceil(std::log2(gemm_.d->type->largest() / sum) / 2);
    const bool is_reachable =
        shift <= (std::min(gemm_.a.tensor->type->bits, gemm_.b.tensor->type->bits) == 8 ? 8 : 12);
    return is_reachable && !gemm_.has_narrow_sums() ? static_cast<int>(std::max(shift, 0.0)) : 0;
  }

  /// A's exponents move by this much and B's as much the other way, by class.
  std::array<int, kClasses> shifts(std::size_t index) const {
    std::array<int, kClasses> shifts{};
    if (boost_ != 0 || !both(has_wide_range)) return shifts;
    const bool is_bf16 = both([](const Element& type) { return type.name == "bf16"; });
    for (int each = 0; each < kClasses; ++each)
      shifts[each] =
          (index == 0 ? 1 : -1) * (each == kFirstClass && is_bf16 ? -kFarShift : each - kFirstClass);
    return shifts;
  }

  Values from_bits(std::size_t index) const {
    const Side side(gemm_, index);
    constexpr Code kOwn = (Code{1} << (52 - kSharedBits)) - 1;
    constexpr Code kShared = ((Code{1} << 52) - 1) & ~kOwn;
    constexpr Code kSign = Code{1} << 63;
    const Code kept = ~Code{0} << (52 - side.type.precision());
    const Code flip = pairings_.negated_side() == index ? kSign : 0;
    const std::array<int, kClasses> by_class = shifts(index);
    return by_source(pairings_, side.k_axis, side.step,
                     [kept, flip, boost = boost_, step = side.step, first = by_class[kFirstClass],
                      slope = by_class[kFirstClass + 1], noise = Noise(seed_, side.operand.tensor->name)](
                         Index batch, Index line, Index source, bool is_mirror, int part) {
                       const Code bits = noise({batch, line, source}, part);
                       const int each = class_of(source * step);
                       const int shift = (each == kFirstClass ? first : slope * (each - kFirstClass)) +
                                         ((line & 3) == 1 ? boost : 0);
                       const Code own = is_mirror ? (std::rotl(bits, 24) & kOwn) ^ flip : bits & kOwn;
                       const Code number =
                           ((bits & (kSign | kShared)) ^ own) | static_cast<Code>(1022 + shift) << 52;
                       return std::bit_cast<double>(number & kept);
                     });
  }

  /// The magnitude at `fraction` of the way through those that a class has.
  double magnitude(const Element& type, std::size_t index, int each, double fraction) const {
    if (has_wide_range(type)) {
      // The last four products together are about as large as the unpaired ones may be.
      const int late =
          std::clamp(static_cast<int>(std::log2(std::min(unpaired_, 0x1p30)) / 2) - 1, 0, kPeakShift);
      const int peak = ((each == kLatePeak ? late : kPeakShift) + static_cast<int>(index)) / 2;
      const double value = std::ldexp(0.5 + fraction / 2, each < kClasses ? shifts(index)[each] : peak);
      return std::floor(value / type.spacing(value)) * type.spacing(value);
    }
    if (type.is_integer()) {
      // Exact sums show even the least product. The least integer has no negation.
      const double largest =
          random_range(type) + (type.has_sign() && pairings_.of(0).half == 0 && gemm_.groups.empty() ? 1 : 0);
      const double least = stays_integer(gemm_) && each != kHeavy ? 1 : std::ceil(largest / 2);
      return least + std::floor(fraction * (largest - least + 1));
    }
    // Of two small types, one has a code from its lower half and the other one from its upper half.
    if (both(is_tiny_real) && each != kWholeRange)
      fraction = (fraction + static_cast<double>((each + index) % 2)) / 2;
    const auto codes = static_cast<double>(type.encode(type.largest()));
    return type.decode(1 + static_cast<Code>(fraction * codes));
  }

  /// Integer sums of random signs would fit in an f32. So one line in eight has large values, and their signs
  /// depend on k alone, unless the sums could then wrap.
  bool has_heavy_lines() const {
    const double most = (random_range(*gemm_.a.tensor->type) + 1) *
                        (random_range(*gemm_.b.tensor->type) + 1) * static_cast<double>(gemm_.k) *
                        std::max(std::abs(gemm_.alpha), 1.0);
    return stays_integer(gemm_) && both([](const Element& type) { return type.is_integer(); }) &&
           most < gemm_.compute->largest();
  }

  /// Sums of tiny reals of one size would be exact in any output. So one line in four is uneven.
  Index uneven_lines() const { return both(is_tiny_real) ? static_cast<Index>(seed_ % 4) : -1; }

  /// Gives the class of a line's value at some k.
  auto class_at() const {
    const bool peaks = has_peaks(gemm_) && boost_ == 0;
    const Pairing pairing = pairings_.of(0);
    // The early peak cancels, so it enlarges only partial sums. The late one enlarges the result.
    const Index early = peaks && pairing.half >= 4 ? pairing.start : gemm_.k + 4;
    const Index late = peaks ? std::max((gemm_.k - 4) / 4 * 4, pairing.end()) : gemm_.k + 4;
    return [early, late, heavy = has_heavy_lines(), uneven = uneven_lines()](Index line, Index l) -> int {
      int each = static_cast<std::uint64_t>(l - late) < 4 ? kLatePeak : class_of(l);
      each = static_cast<std::uint64_t>(l - early) < 4 ? kEarlyPeak : each;
      each = (line & 3) == uneven ? kWholeRange : each;
      return heavy && (line & 7) == 0 ? kHeavy : each;
    };
  }

  Values from_table(std::size_t index) const {
    const Side side(gemm_, index);
    const Element& type = side.type;
    // In a type with a sign, the upper half of the levels are the negations of the lower half.
    const int sign = type.has_sign() ? kLevels / 2 : 0;
    // Its second half is for the lines that are made larger.
    constexpr int kEntries = kAllClasses * kLevels;
    auto table = std::make_shared<std::array<double, 2 * kEntries>>();
    for (int each = 0; each < kAllClasses; ++each) {
      for (int level = 0; level < kLevels; ++level) {
        const double size = magnitude(type, index, each, ((level & ~sign) + 0.5) / (kLevels - sign));
        const double value = (level & sign) != 0 ? -size : std::min(size, type.largest());
        (*table)[each * kLevels + level] = value;
        (*table)[kEntries + each * kLevels + level] =
            std::bit_cast<double>(std::bit_cast<Code>(value) + (static_cast<Code>(boost_) << 52));
      }
    }
    const Values entries = by_source(
        pairings_, side.k_axis, side.step,
        [class_at = class_at(), boosted = boost_ != 0 ? kEntries : 0, sign,
         flip = pairings_.negated_side() == index ? sign : 0, step = side.step,
         noise = Noise(seed_, side.operand.tensor->name)](Index batch, Index line, Index source,
                                                          bool is_mirror, int /*part*/) {
          const int each = class_at(line, source * step);
          const auto drawn = static_cast<int>(noise({batch, line, source}, 0) >> 56);
          const int level = each == kHeavy ? (drawn & ~sign) | (class_of(source * step) & 1) * sign : drawn;
          const Code entry =
              each * kLevels + (level ^ (is_mirror ? flip : 0)) + ((line & 3) == 1 ? boosted : 0);
          return std::bit_cast<double>(entry);
        });
    // The entries' numbers are worked out in vectors, but the host's gathers are slower than single loads.
    return [table, entries](const Line& line, int part, double* out) {
      entries(line, part, out);
      const double* values = table->data();
#pragma GCC unroll 8
      for (double& value : std::span(out, line.length)) value = values[std::bit_cast<Code>(value)];
    };
  }

  /// Those of one line are within a factor of two, and of 32 in an uneven line.
  Values scales(const Side& side) const {
    constexpr int kSteps = 64;  // in an octave
    const Tensor& tensor = *side.operand.scales->tensor;
    std::array<double, 6 * kSteps> table{};
    for (int level = 0; level < std::ssize(table); ++level)
      table[level] = tensor.type->round(usual_scale(side.type) * std::exp2((level + 0.5) / kSteps - 4));
    return by_source(pairings_, side.k_axis, side.scale_step(),
                     [table, uneven = uneven_lines(), noise = Noise(seed_, tensor.name)](
                         Index batch, Index line, Index source, bool /*is_mirror*/, int /*part*/) {
                       const std::uint64_t bits = noise({batch, line, source}, 0);
                       const std::uint64_t octave =
                           line % 4 == uneven ? bits % 5 : 3 + noise({batch, line, 0}, 1) % 3;
                       return table[octave * kSteps + (bits >> 58)];
                     });
  }

  /// A narrow sum's errors would hide all others. So every second line keeps just one value, whose product is
  /// rounded once.
  Values with_single_products(const Side& side, Values dense) const {
    std::vector<Index> lengths(std::max<std::size_t>(gemm_.groups.size(), 1));
    for (Index entry = 0; entry < std::ssize(lengths); ++entry)
      lengths[entry] = std::max<Index>(gemm_.sizes_of(entry)[2] / side.step, 1);
    return [dense = std::move(dense), lengths, k_axis = side.k_axis, parity = static_cast<Index>(seed_ % 2),
            noise = Noise(seed_, "single")](const Line& line, int part, double* out) {
      dense(line, part, out);
      const Index batch = line.start[kBatch];
      const auto length = static_cast<std::uint64_t>(lengths[lengths.size() == 1 ? 0 : batch]);
      const auto kept_in = [&](Index across) {
        return static_cast<Index>(noise({batch, across, 0}, 0) % length);
      };
      const Index across = line.start[k_axis == kRow ? kColumn : kRow];
      if (line.axis != k_axis) {
        for (Index index = (across + parity) % 2; index < line.length; index += 2)
          out[index] = kept_in(across + index) == line.start[k_axis] ? out[index] : 0;
      } else if (across % 2 == parity) {
        const Index kept = kept_in(across) - line.start[k_axis];
        for (Index index = 0; index < line.length; ++index) out[index] = index == kept ? out[index] : 0;
      }
    };
  }

  const Gemm& gemm_;
  std::uint64_t seed_;
  double unpaired_;
  Pairings pairings_;
  int boost_;
};

}  // namespace

OperandData random_data(const Gemm& gemm, std::uint64_t seed) { return RandomData(gemm, seed).make(); }

bool overflows_output(const Gemm& gemm) { return unpaired_within_range(gemm) < 4; }

}  // namespace gfxsim::ref
