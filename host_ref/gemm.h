// The problem: d = epilogue(alpha * a * b + beta * c), for each entry of a batch.
#pragma once

#include <complex>
#include <optional>

#include "host_ref/bounded.h"
#include "host_ref/tensor.h"

namespace gfxsim::ref {

/// One value for each block of a matrix.
struct Scales {
  Tensor* tensor = nullptr;
  Index block_rows = 1;
  Index block_columns = 1;

  Coordinates block_of(const Coordinates& position) const {
    return {position[kBatch], position[kRow] / block_rows, position[kColumn] / block_columns};
  }
};

/// A or B, as its logical matrix: after any transposing and conjugating.
struct Operand {
  Tensor* tensor = nullptr;
  std::optional<Scales> scales;
  /// For a 2:4 sparse A, `tensor` has two columns for every four, and this says which of the four each is.
  Tensor* positions = nullptr;

  /// The values that are multiplied: expanded and scaled.
  void read(const Line& line, int part, double* out) const;
};

struct Epilogue {
  /// What the GEMM gives for one element: alpha * a * b, beta * c, and their sum.
  struct Terms {
    Bounded alpha_ab;
    Bounded beta_c;
    Bounded product;
  };

  /// An axis of size 1 is broadcast.
  std::vector<const Tensor*> inputs;
  std::function<Bounded(const Terms& terms, std::span<const double> inputs)> apply;
};

/// How a value becomes one of D's type.
enum class Rounding : std::uint8_t { nearest, toward_zero, any };

/// A GPU's matrix cores truncate as they add. This says where they lose more than that.
struct MatrixCores {
  /// Each run of 8 products of floats of at most 8 bits keeps this many bits of the largest; 0 if it is all.
  int narrow_product_bits = 0;
  bool flushes_denormal_factors = false;  // of 16 bits
  bool inexact_integer_sums = false;
};

/// The tensors belong to the caller.
struct Gemm {
  Index m = 0;
  Index n = 0;
  Index k = 0;
  Index batch = 1;
  std::complex<double> alpha = 1;
  std::complex<double> beta = 0;
  Operand a;
  Operand b;
  Tensor* c = nullptr;  // may be `d`, and is not read if beta is 0
  Tensor* d = nullptr;
  std::optional<Scales> d_scales;  // an output: the kernel quantises d by blocks
  const Element* compute = nullptr;
  const Element* partials = nullptr;  // the type that split-K sums are rounded to
  Index splits = 1;                   // at most this many of them
  Rounding rounding = Rounding::nearest;
  bool saturates = false;
  std::optional<Epilogue> epilogue;
  /// m, n and k of each batch entry of a grouped GEMM.
  std::vector<std::array<Index, 3>> groups;
  /// The products have random signs, so their rounding errors mostly cancel. The user's data promises no such
  /// thing.
  bool random_signs = false;
  /// The data is such that no partial sum is rounded.
  bool exact_sums = false;
  /// Set where the result has the hardware's rounding.
  std::optional<MatrixCores> matrix_cores;

  /// Whether the kernel's integer sums are all that there is, so that they wrap and never round.
  bool has_integer_sums() const { return compute->is_integer() && !a.scales && !b.scales; }
  /// Whether sums or partial sums have 16 bits or fewer.
  bool has_narrow_sums() const {
    const auto is_narrow = [](const Element* type) {
      return type != nullptr && !type->is_integer() && type->bits <= 16;
    };
    return is_narrow(compute) || is_narrow(partials);
  }
  bool has_exact_sums() const {
    return has_integer_sums() || (exact_sums && !(matrix_cores && matrix_cores->inexact_integer_sums));
  }

  std::array<Index, 3> sizes_of(Index entry) const {
    return groups.empty() ? std::array{m, n, k} : groups[entry];
  }
};

}  // namespace gfxsim::ref
