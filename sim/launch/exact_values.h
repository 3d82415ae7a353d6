// The values that a user gives for a buffer, kept exactly: f64 loses integers past 2^53.
#pragma once

#include <limits>

#include "host_ref/validate.h"

namespace gfxsim {

/// It holds every f64, i64 and u64.
using Exact = long double;
static_assert(std::numeric_limits<Exact>::digits >= 64);

using ExactValues = std::function<Exact(const ref::Coordinates& position, int part)>;

inline bool is_wide_integer(const ref::Element& type) { return type.is_integer() && type.bits == 64; }

Exact exact_value(const ref::Element& type, ref::Code code);
/// Rounded to f64.
ref::Values as_values(ExactValues numbers);
/// Those in `image`, which holds the tensor as it lies in memory.
ExactValues numbers_in(std::shared_ptr<const std::string> image, const ref::Tensor& tensor);

/// The memory of a tensor of 64-bit integers. Throws `std::invalid_argument` if a number is not of its type.
std::string integer_image(const ref::Tensor& tensor, const ExactValues& numbers);

/// As `ref::compare`, for a tensor of integers. A whole number wraps to the type, and any other may be
/// rounded either way. `image`, if any, is what memory started as.
ref::Verdict compare_integers(const ref::Tensor& tensor, const ref::Stored& stored,
                              const ExactValues& expected, ref::Tolerance tolerance,
                              const std::string* image);

}  // namespace gfxsim
