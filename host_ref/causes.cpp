#include "host_ref/causes.h"

#include <fmt/format.h>

#include <algorithm>
#include <list>

#include "host_ref/conversion.h"
#include "host_ref/reference.h"

namespace gfxsim::ref {
namespace {

using Complex = std::complex<double>;

/// Faults in the products are tried only where the samples' factors are quick to keep.
constexpr Index kLongestTried = Index{1} << 17;
/// With fewer samples, a fault would often fit by chance.
constexpr std::size_t kFewestSamples = 4;
/// A fault fits if it leaves at most this share of the samples' errors unexplained.
constexpr double kMostUnexplained = 0.2;

constexpr std::string_view kDeclareTruncation =
    "if the kernel means to, declare `rounding: toward_zero` in `gemm`";

std::string with_article(const Element& type) {
  return fmt::format("{} {}", type.name.starts_with('b') ? "a" : "an", type.name);
}

/// The types that lose some values of `type`, the finest first.
std::vector<const Element*> narrower_than(const Element& type) {
  std::vector<const Element*> types;
  for (const char* name : {"f32", "f16", "bf16", "fp8", "bf8", "i32", "i16", "i8", "i4"}) {
    const Element& other = element(name);
    const bool has_fewer_bits =
        other.bits < type.bits || (other.bits == type.bits && other.exact_integers() < type.exact_integers());
    if (has_fewer_bits && (!other.is_integer() || type.is_integer())) types.push_back(&other);
  }
  return types;
}

/// A way to lose bits of a value.
struct Narrowing {
  Conversion conversion;
  std::string words;  // such as "rounded to f16"

  Complex operator()(Complex value) const {
    return {conversion.apply(value.real()), value.imag() == 0 ? 0 : conversion.apply(value.imag())};
  }
};

std::vector<Narrowing> narrowings_of(const Element& type) {
  std::vector<Narrowing> all;
  for (const Element* other : narrower_than(type)) {
    all.push_back({{other}, fmt::format("{} to {}", other->is_integer() ? "cast" : "rounded", other->name)});
    const char* alias = other->name == "f16" && type.bits > 16 ? " or xf32" : "";
    if (!other->is_integer())
      all.push_back({{other, Rounding::toward_zero}, fmt::format("truncated to {}{}", other->name, alias)});
  }
  if (!type.is_integer()) all.push_back({{&element("i64"), Rounding::toward_zero}, "cast to an integer"});
  return all;
}

struct Sample {
  Sample(const Gemm& gemm, const Mismatch& wrong)
      : mismatch(wrong),
        region{wrong.position[kBatch], wrong.position[kRow], wrong.position[kColumn], 1, 1},
        reference(gemm, region) {
    reference.expect_row(0, mismatch.part, &expected);
    const Index k = gemm.sizes_of(region.batch)[2];
    if (k > kLongestTried) return;
    a = factors(gemm.a, {{region.batch, region.row, 0}, kColumn, k});
    b = factors(gemm.b, {{region.batch, 0, region.column}, kRow, k});
    running.emplace_back();
    for (Index l = 0; l < k; ++l) running.push_back(running.back() + a[l] * b[l]);
  }

  static std::vector<Complex> factors(const Operand& operand, const Line& line) {
    std::vector<Complex> values(line.length);
    std::vector<double> numbers(line.length);
    for (int part = 0; part < operand.tensor->type->parts; ++part) {
      operand.read(line, part, numbers.data());
      for (Index l = 0; l < line.length; ++l)
        values[l] += part == 0 ? Complex(numbers[l]) : Complex(0, numbers[l]);
    }
    return values;
  }

  /// The element, if its products added up to `sum`.
  double value_with(Complex sum) const {
    Bounded value;
    reference.expect_row_with(sum, 0, mismatch.part, &value);
    return value.value;
  }

  Mismatch mismatch;
  Region region;
  Reference reference;
  Bounded expected;
  std::vector<Complex> a;
  std::vector<Complex> b;
  std::vector<Complex> running;  // the sums of the first 0, 1, 2... products
};

/// Each of `splits` slices is summed by itself, and narrowed after every `block` products.
Complex narrow_sum(const Sample& sample, const Narrowing& narrow, Index block, Index splits) {
  const Index k = std::ssize(sample.a);
  const Index slice = (k + splits - 1) / splits;
  Complex total;
  for (Index first = 0; first < k; first += slice) {
    const Index end = std::min(first + slice, k);
    Complex sum;
    for (Index l = first; l < end; l += block)
      sum = narrow(sum + (block == 1 ? sample.a[l] * sample.b[l]
                                     : sample.running[std::min(l + block, end)] - sample.running[l]));
    total += sum;
  }
  return total;
}

class Diagnosis {
 public:
  Diagnosis(const Gemm& gemm, const Verdict& verdict)
      : gemm_(gemm), verdict_(verdict), conversion_(Conversion::of(gemm)) {
    for (const auto& [rank, mismatch] : verdict.samples) {
      // A correct kernel has a few outliers too.
      if (mismatch.share > 1 || verdict.fails_statistics()) samples_.emplace_back(gemm, mismatch);
    }
  }

  std::string cause() {
    const bool has_products = gemm_.k <= kLongestTried && gemm_.alpha != 0.0;
    if (samples_.size() >= kFewestSamples) {
      try_conversions();
      try_left_out();
      try_factor();
      if (has_products) try_missing_products();
      if (has_products) try_narrow_inputs();
      if (has_products) try_narrow_sums();
    }
    if (!best_.empty()) return best_;
    if (verdict_.statistics_decide && verdict_.statistics.bias() > 1)
      return fmt::format("the results are truncated; {}", kDeclareTruncation);
    return has_products && !samples_.empty() ? cause_by_size() : "";
  }

 private:
  /// `value_of` gives a sample's value under the fault. Of two that fit alike, the earlier stands.
  template <class ValueOf>
  bool fits_better(ValueOf value_of, const Conversion& conversion) {
    const double most = unexplained_ * static_cast<double>(samples_.size());
    double total = 0;
    for (const Sample& sample : samples_) {
      const double actual = sample.mismatch.actual;
      const double left = conversion.excess(actual, value_of(sample));
      total += left == 0 ? 0 : std::min(left / conversion_.excess(actual, sample.expected.value), 1.0);
      if (!(total < most)) return false;
    }
    unexplained_ = 0.5 * total / static_cast<double>(samples_.size());
    return true;
  }

  template <class SumOf>
  void try_sum(SumOf sum_of, const std::string& words) {
    if (fits_better([&](const Sample& sample) { return sample.value_with(sum_of(sample)); }, conversion_))
      best_ = words;
  }

  void try_conversions() {
    const auto try_other = [&](Rounding rounding, bool saturates, const std::string& words) {
      if (fits_better([](const Sample& sample) { return sample.expected.value; },
                      {gemm_.d->type, rounding, saturates}))
        best_ = words;
    };
    if (gemm_.rounding == Rounding::nearest)
      try_other(Rounding::toward_zero, gemm_.saturates,
                fmt::format("the results are truncated, not rounded; {}", kDeclareTruncation));
    if (gemm_.rounding == Rounding::toward_zero)
      try_other(Rounding::nearest, gemm_.saturates,
                "the results are rounded to nearest, and the launch declares `rounding: toward_zero`");
    try_other(gemm_.rounding, !gemm_.saturates,
              gemm_.saturates
                  ? "the results do not saturate, and the launch declares `saturate: true`"
                  : "the results saturate; if the kernel means to, declare `saturate: true` in `gemm`");
    if (std::ranges::all_of(samples_, [](const Sample& sample) { return sample.mismatch.actual == 0; })) {
      best_ = gemm_.a.tensor->type->is_integer()
                  ? "the kernel stored 0 there"
                  : "the kernel stored 0 there, or cast its inputs to an integer";
      unexplained_ = 0;
    }
    for (const Narrowing& narrow : narrowings_of(*gemm_.d->type)) {
      if (fits_better([&](const Sample& sample) { return narrow(sample.expected.value).real(); },
                      conversion_))
        best_ = fmt::format("the results are {} before they are stored", narrow.words);
    }
  }

  void try_left_out() {
    const auto try_without = [&](bool alpha, bool beta, bool epilogue, const char* words) {
      Gemm other = gemm_;
      if (alpha) other.alpha = 1;
      if (beta) other.beta = 0;
      if (epilogue) other.epilogue.reset();
      const auto value_of = [&](const Sample& sample) {
        Bounded value;
        Reference(other, sample.region).expect_row(0, sample.mismatch.part, &value);
        return value.value;
      };
      if (fits_better(value_of, conversion_)) best_ = words;
    };
    if (gemm_.alpha != 1.0) try_without(true, false, false, "alpha is ignored");
    if (gemm_.beta != 0.0) try_without(false, true, false, "beta * c is not added");
    if (gemm_.alpha != 1.0 && gemm_.beta != 0.0) try_without(true, true, false, "alpha and beta are ignored");
    if (gemm_.epilogue) try_without(false, false, true, "the epilogue is not applied");
    try_sum([](const Sample& /*sample*/) { return Complex(); }, "the product of a and b is not added");
  }

  void try_factor() {
    const Sample& largest = *std::ranges::max_element(
        samples_, {}, [](const Sample& sample) { return std::fabs(sample.expected.value); });
    const double factor = largest.mismatch.actual / largest.expected.value;
    if (fits_better([&](const Sample& sample) { return factor * sample.expected.value; }, conversion_))
      best_ = fmt::format("the results are {:.5g} times what they should be", factor);
  }

  void try_missing_products() {
    const auto try_range = [&](Index first, Index end) {
      const auto value_of = [&](const Sample& sample) {
        const auto sum_to = [&](Index l) { return sample.running[std::min(l, std::ssize(sample.a))]; };
        return sample.value_with(sample.running.back() - (sum_to(end) - sum_to(first)));
      };
      // There are many ranges, so most are turned down by one sample.
      const Sample& first_sample = samples_.front();
      if (conversion_.excess(first_sample.mismatch.actual, value_of(first_sample)) >
              first_sample.expected.error.most ||
          !fits_better(value_of, conversion_))
        return;
      best_ = end == first + 1 ? fmt::format("the product at k = {} is missing", first)
                               : fmt::format("the products from k = {} to {} are missing", first, end - 1);
    };
    for (Index width = 1; width < gemm_.k; width *= 2) {
      for (Index first = 0; first < gemm_.k; first += width)
        try_range(first, std::min(first + width, gemm_.k));
    }
    for (Index l = 1; l < gemm_.k; ++l) {
      try_range(l, gemm_.k);
      try_range(0, l);
    }
  }

  void try_narrow_inputs() {
    for (const Narrowing& narrow : narrowings_of(*gemm_.a.tensor->type)) {
      for (const std::string_view which : {"the inputs", "the elements of a", "the elements of b"}) {
        const auto sum_of = [&](const Sample& sample) {
          Complex sum;
          for (std::size_t l = 0; l < sample.a.size(); ++l)
            sum += (which.ends_with('b') ? sample.a[l] : narrow(sample.a[l])) *
                   (which.ends_with('a') ? sample.b[l] : narrow(sample.b[l]));
          return sum;
        };
        try_sum(sum_of, fmt::format("{} are {} before they are multiplied", which, narrow.words));
      }
    }
  }

  std::string sum_words(const Element& type) const {
    return fmt::format("these errors are those of {} sum, and the launch declares `compute: {}`",
                       with_article(type), gemm_.compute->name);
  }

  static std::string partials_words(const Element& type) {
    return fmt::format(
        "these errors are those of partial sums in {0}; if the kernel means to, declare `partials: {0}` in "
        "`gemm`",
        type.name);
  }

  void try_narrow_sums() {
    for (const Narrowing& narrow : narrowings_of(*gemm_.compute)) {
      const Element& type = *narrow.conversion.type;
      if (type.bits < 16 || type.bits == 64) continue;
      for (Index block = 1; block <= 256 && block < gemm_.k; block *= 2)
        try_sum([&](const Sample& sample) { return narrow_sum(sample, narrow, block, 1); }, sum_words(type));
      for (const Index splits : {1, 2, 3, 4, 8, 16, 32}) {
        try_sum([&](const Sample& sample) { return narrow_sum(sample, narrow, gemm_.k, splits); },
                splits == 1 ? sum_words(type) : partials_words(type));
      }
      try_sum([&](const Sample& sample) { return narrow_sum(sample, narrow, 1, gemm_.k); },
              fmt::format("the products are {} before they are added", narrow.words));
    }
  }

  /// For a kernel that sums in an order that was not tried.
  std::string cause_by_size() const {
    double squares = 0;
    bool is_one_product = true;
    for (const Sample& sample : samples_) {
      double norm = 0;
      double largest = 0;
      for (std::size_t l = 0; l < sample.a.size(); ++l) {
        norm += std::norm(sample.a[l] * sample.b[l]);
        largest = std::max(largest, std::norm(sample.a[l] * sample.b[l]));
      }
      const double square = std::norm((sample.mismatch.actual - sample.expected.value) / gemm_.alpha);
      squares += square / norm;
      is_one_product = is_one_product && square < 2 * largest && square > largest / 64;
    }
    const Index affected =
        std::max(verdict_.wrong, verdict_.fails_statistics() ? verdict_.statistics.outliers : 0);
    if (samples_.size() < kFewestSamples || affected * 16 < verdict_.checked)
      return is_one_product ? "the error is the size of one product" : "";
    const double size = std::sqrt(squares / static_cast<double>(samples_.size()));
    for (const Element* type : narrower_than(*gemm_.compute)) {
      if (type->is_integer() || type->bits < 16) continue;
      const double units = std::ldexp(size, type->precision() + 1);
      if (units < 0.15 || units > 2 + 0.6 * std::sqrt(static_cast<double>(gemm_.k))) continue;
      return fmt::format(
          "the errors are as large as those of {}",
          units > 2 ? with_article(*type) + " sum" : fmt::format("partial sums or inputs in {}", type->name));
    }
    return "";
  }

  const Gemm& gemm_;
  const Verdict& verdict_;
  Conversion conversion_;
  std::list<Sample> samples_;
  std::string best_;
  double unexplained_ = kMostUnexplained;
};

}  // namespace

std::string likely_cause(const Gemm& gemm, const Verdict& verdict) {
  if (gemm.random_signs && gemm.a.tensor->type->name == "bf16" && verdict.not_numbers * 2 > verdict.checked)
    return "if it is none of those, the inputs may pass through f16, whose range they exceed";
  // The faults are tried on plain values, and a quantised output has none.
  return gemm.d_scales ? "" : Diagnosis(gemm, verdict).cause();
}

}  // namespace gfxsim::ref
