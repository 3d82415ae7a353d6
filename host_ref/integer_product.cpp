#include "host_ref/integer_product.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "host_ref/values.h"

#ifdef __SSE2__
#include <immintrin.h>
#endif

namespace gfxsim::ref {
namespace {

// A tile of sums fills three quarters of the host's vector registers, or half where it has only 16.
#ifdef __AVX512BW__
constexpr Index kVectorWords = 16;
constexpr Index kTileRows = 6;
constexpr Index kTileVectors = 4;
#elif defined(__AVX2__)
constexpr Index kVectorWords = 8;
constexpr Index kTileRows = 4;
constexpr Index kTileVectors = 2;
#else
constexpr Index kVectorWords = 4;
constexpr Index kTileRows = 4;
constexpr Index kTileVectors = 2;
#endif
constexpr Index kTileColumns = kTileVectors * kVectorWords;

#ifdef __AVX512VNNI__
constexpr bool kMultipliesBytes = true;
#else
constexpr bool kMultipliesBytes = false;
#endif

using Words [[gnu::vector_size(kVectorWords * sizeof(int))]] = int;

/// Adds the products of the factors in each word. B's bytes have no sign.
template <class Factor>
[[gnu::always_inline]] inline Words add_products(Words a, Words b, Words sums) {
#ifdef __AVX512VNNI__
  // With the intrinsics, compilers split these in two where they take the sums' latency to matter.
  if constexpr (sizeof(Factor) == 1) asm("vpdpbusd %2, %1, %0" : "+v"(sums) : "v"(b), "v"(a));
  if constexpr (sizeof(Factor) == 2) asm("vpdpwssd %2, %1, %0" : "+v"(sums) : "v"(b), "v"(a));
  return sums;
#elif defined(__AVX512BW__)
  return sums + std::bit_cast<Words>(_mm512_madd_epi16(std::bit_cast<__m512i>(a), std::bit_cast<__m512i>(b)));
#elif defined(__AVX2__)
  return sums + std::bit_cast<Words>(_mm256_madd_epi16(std::bit_cast<__m256i>(a), std::bit_cast<__m256i>(b)));
#elif defined(__SSE2__)
  return sums + std::bit_cast<Words>(_mm_madd_epi16(std::bit_cast<__m128i>(a), std::bit_cast<__m128i>(b)));
#else
  return sums + (a >> 16) * (b >> 16) + (a << 16 >> 16) * (b << 16 >> 16);
#endif
}

using Tile = std::array<std::array<int, kTileColumns>, kTileRows>;

template <class Factor>
[[gnu::noinline]] Tile multiply_tile(const int* a, const int* b, Index words) {
  std::array<Words, kTileRows * kTileVectors> sums{};
#pragma GCC unroll 1
  for (const int* end = a + words; a != end; ++a, b += kTileColumns) {
    std::array<Words, kTileVectors> of_b;
    std::memcpy(of_b.data(), b, sizeof of_b);
#pragma GCC unroll 24
    for (Index sum = 0; sum < kTileRows * kTileVectors; ++sum)
      sums[sum] =
          add_products<Factor>(a[sum / kTileVectors * words] + Words{}, of_b[sum % kTileVectors], sums[sum]);
  }
  return std::bit_cast<Tile>(sums);
}

/// The value itself only if that is a `Factor`.
template <class Factor>
[[gnu::always_inline]] inline int nearby_factor(double value) {
  constexpr double kLeast = std::numeric_limits<Factor>::min();
  constexpr double kMost = std::numeric_limits<Factor>::max();
  value = value > kLeast ? value : kLeast;
  return static_cast<int>(value < kMost ? value : kMost);
}

Index whole_count(Index size, Index unit) { return (size + unit - 1) / unit; }

/// Of the least power of two above the magnitude.
int exponent_above(double magnitude) {
  int exponent = 0;
  std::frexp(magnitude, &exponent);
  return std::isfinite(magnitude) ? exponent : 0;
}

}  // namespace

// A slab's products of 11 bits by 11 just fit an int. Shorter values leave room for larger ones than were
// sampled.
IntegerProduct::IntegerProduct(Index rows, Index columns, bool are_bytes, int precision)
    : rows_(rows),
      columns_(columns),
      uses_bytes_(are_bytes && kMultipliesBytes),
      sampled_bits_(precision >= 10 ? 11 : 10),
      excess_(Eigen::ArrayXi::Zero(rows)),
      probe_(columns),
      ab_times_probe_(Eigen::VectorXd::Zero(rows)) {
  // Odd, so that no column is left out, and small, so that Eigen's sums are exact too.
  const Noise noise(0, "probe");
  for (Index column = 0; column < columns; ++column)
    probe_[column] = static_cast<double>(static_cast<Index>(noise({0, 0, column}, 0)) >> 55 | 1);
}

void IntegerProduct::start_slab(const Eigen::ArrayXd& largest_of_a, const Eigen::ArrayXd& largest_of_b) {
  depth_ = largest_of_a.size();
  words_ = whole_count(depth_, uses_bytes_ ? 4 : 2);
  a_.setZero(whole_count(rows_, kTileRows) * kTileRows * words_);
  b_.setConstant(whole_count(columns_, kTileColumns) * kTileColumns * words_,
                 uses_bytes_ ? static_cast<int>(0x80808080) : 0);
  largest_of_a_.setZero(depth_);
  largest_of_b_.setZero(depth_);
  b_times_probe_.resize(depth_);
  scales_of_a_.setOnes(depth_);
  scales_of_b_.setOnes(depth_);
  if (uses_bytes_) return;
  // Every k's two scales have one product. Where its values are small, A and B share the lost bits.
  const Eigen::ArrayXi of_a = largest_of_a.unaryExpr(&exponent_above);
  const Eigen::ArrayXi of_b = largest_of_b.unaryExpr(&exponent_above);
  const int top = exponent_above((largest_of_a * largest_of_b).maxCoeff()) + 1;
  const int highest = (of_a + of_b).min(top).maxCoeff();
  unit_ = std::ldexp(1.0, highest - 2 * sampled_bits_);
  for (Index l = 0; l < depth_; ++l) {
    scales_of_a_[l] = std::ldexp(1.0, sampled_bits_ - of_a[l] - (highest - of_a[l] - of_b[l]) / 2);
    scales_of_b_[l] = 1 / (unit_ * scales_of_a_[l]);
  }
}

template <class Factor>
bool IntegerProduct::pack_row_of_b(Index l, const double* values) {
  constexpr Index kInWord = sizeof(int) / sizeof(Factor);
  const double scale = scales_of_b_[l];
  const auto shift = static_cast<unsigned>(l % kInWord * sizeof(Factor) * 8);
  std::array<int, kTileColumns> misfits{};
  std::array<int, kTileColumns> largest{};
  const auto pack = [&](Index first, Index count) __attribute__((always_inline)) {
    int* words = &b_[first * words_ + l / kInWord * kTileColumns];
#pragma omp simd
    for (Index index = 0; index < count; ++index) {
      const double value = values[first + index] * scale;
      const int factor = nearby_factor<Factor>(value);
      misfits[index] |= factor != value ? 1 : 0;
      largest[index] = std::max(largest[index], std::abs(factor));
      words[index] ^= static_cast<int>(unsigned{static_cast<std::make_unsigned_t<Factor>>(factor)} << shift);
    }
  };
  Index first = 0;
  for (; first + kTileColumns <= columns_; first += kTileColumns) pack(first, kTileColumns);
  if (first != columns_) pack(first, columns_ - first);
  largest_of_b_[l] = Eigen::Map<Eigen::Array<int, kTileColumns, 1>>(largest.data()).maxCoeff();
  return misfits == decltype(misfits){};
}

template <class Factor>
bool IntegerProduct::pack_row_of_a(Index row, const double* values) {
  std::array<Factor, kDeepestSlab> factors;
  const Index depth = depth_;
  const double* scales = scales_of_a_.data();
  int* largest = largest_of_a_.data();
  int misfits = 0;
  int total = 0;
#pragma omp simd reduction(+ : misfits, total)
  for (Index l = 0; l < depth; ++l) {
    const double value = values[l] * scales[l];
    const int factor = nearby_factor<Factor>(value);
    misfits += factor != value ? 1 : 0;
    total += factor;
    largest[l] = std::max(largest[l], std::abs(factor));
    factors[l] = static_cast<Factor>(factor);
  }
  std::memcpy(&a_[row * words_], factors.data(), depth * sizeof(Factor));
  if constexpr (sizeof(Factor) == 1) excess_[row] = 0x80 * total;
  return misfits == 0;
}

bool IntegerProduct::set_row_of_b(Index l, const double* values) {
  b_times_probe_[l] = Eigen::VectorXd::Map(values, columns_).dot(probe_);
  return uses_bytes_ ? pack_row_of_b<std::int8_t>(l, values) : pack_row_of_b<std::int16_t>(l, values);
}

bool IntegerProduct::set_row_of_a(Index row, const double* values) {
  ab_times_probe_[row] += Eigen::VectorXd::Map(values, depth_).dot(b_times_probe_);
  return uses_bytes_ ? pack_row_of_a<std::int8_t>(row, values) : pack_row_of_a<std::int16_t>(row, values);
}

template <class Factor>
void IntegerProduct::multiply(double* sums) const {
  // A band of B stays in the host's second cache, while the sums pass by in long runs.
  constexpr Index kBandColumns = 256;
  for (Index band = 0; band < columns_; band += kBandColumns) {
    for (Index top = 0; top < rows_; top += kTileRows) {
      for (Index left = band; left < std::min(band + kBandColumns, columns_); left += kTileColumns) {
        const Index height = std::min(kTileRows, rows_ - top);
        const Index width = std::min(kTileColumns, columns_ - left);
        double* corner = sums + top * columns_ + left;
        for (Index row = 0; row < height; ++row) {
          for (Index column = 0; column < width; column += 8)
            __builtin_prefetch(corner + row * columns_ + column, 1, 2);
        }
        const Tile tile = multiply_tile<Factor>(&a_[top * words_], &b_[left * words_], words_);
        for (Index row = 0; row < height; ++row) {
          Eigen::ArrayXd::Map(corner + row * columns_, width) +=
              (Eigen::ArrayXi::Map(tile[row].data(), width) - excess_[top + row]).template cast<double>() *
              unit_;
        }
      }
    }
  }
}

bool IntegerProduct::add_slab_to(double* sums) const {
  if ((largest_of_a_.cast<double>() * largest_of_b_.cast<double>()).sum() >= 0x1p31) return false;
  uses_bytes_ ? multiply<std::int8_t>(sums) : multiply<std::int16_t>(sums);
  return true;
}

bool IntegerProduct::agrees_with_eigen(const double* sums) const {
  for (Index row = 0; row < rows_; ++row) {
    if (Eigen::VectorXd::Map(sums + row * columns_, columns_).dot(probe_) != ab_times_probe_[row])
      return false;
  }
  return true;
}

}  // namespace gfxsim::ref
