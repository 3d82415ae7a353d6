// Expressions with C's operators and function calls.
#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "isa_models/types.h"

namespace gfxsim {

struct Expression {
  enum class Kind : u8 { integer, real, name, call, operation };

  Kind kind = Kind::integer;
  std::string text;  // the name, the function or the operator; "?" is the conditional
  i64 integer = 0;
  f64 real = 0;
  std::vector<Expression> operands;

  /// Throws `std::invalid_argument`.
  static Expression parse(std::string_view source);
  /// Adds every name that is not a function's.
  void collect_names(std::set<std::string>& names) const;
};

/// The value of a number with a point or an exponent, perhaps negated.
std::optional<f64> real_constant(const Expression& expression);

/// Gives the value of a name, or of a call that is not built in.
using Lookup = std::function<i64(const Expression&)>;

/// In 64-bit integers, with `cdiv`, `min`, `max`, `abs` and `log2`. Throws `std::invalid_argument`, on
/// overflow too.
i64 evaluate(const Expression& expression, const Lookup& lookup);

}  // namespace gfxsim
