#include "sim/launch/expression.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <limits>
#include <stdexcept>

#include "sim/support/lists.h"

namespace gfxsim {
namespace {

using Kind = Expression::Kind;

constexpr std::size_t kMostCharacters = 2000;
constexpr int kMostNesting = 100;

struct Operator {
  std::string_view symbol;
  int precedence;
};

// Longer symbols come first.
constexpr auto kOperators = std::to_array<Operator>({{"||", 1},
                                                     {"&&", 2},
                                                     {"==", 6},
                                                     {"!=", 6},
                                                     {"<=", 7},
                                                     {">=", 7},
                                                     {"<<", 8},
                                                     {">>", 8},
                                                     {"|", 3},
                                                     {"^", 4},
                                                     {"&", 5},
                                                     {"<", 7},
                                                     {">", 7},
                                                     {"+", 9},
                                                     {"-", 9},
                                                     {"*", 10},
                                                     {"/", 10},
                                                     {"%", 10}});

[[noreturn]] void reject(const std::string& why) { throw std::invalid_argument(why); }

template <class... Operands>
Expression operation(std::string_view symbol, Operands... operands) {
  Expression made{Kind::operation, std::string(symbol)};
  (made.operands.push_back(std::move(operands)), ...);
  return made;
}

class Parser {
 public:
  explicit Parser(std::string_view source) : rest_(source) {}

  Expression whole() {
    if (rest_.size() > kMostCharacters) reject("it is longer than the limit of 2000 characters");
    Expression parsed = conditional();
    if (!at_end()) reject("'" + std::string(rest_) + "' is not expected");
    return parsed;
  }

 private:
  bool at_end() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    return rest_.empty();
  }

  bool accept(std::string_view symbol) {
    if (at_end() || !rest_.starts_with(symbol)) return false;
    rest_.remove_prefix(symbol.size());
    return true;
  }

  void expect(std::string_view symbol) {
    if (!accept(symbol)) reject("'" + std::string(symbol) + "' is missing");
  }

  Expression conditional() {
    Expression condition = binary(1);
    if (!accept("?")) return condition;
    Expression chosen = conditional();
    expect(":");
    return operation("?", std::move(condition), std::move(chosen), conditional());
  }

  Expression binary(int least_precedence) {
    Expression left = unary();
    while (!at_end()) {
      const auto* found = std::ranges::find_if(
          kOperators, [&](const Operator& each) { return rest_.starts_with(each.symbol); });
      if (found == kOperators.end() || found->precedence < least_precedence) break;
      accept(found->symbol);
      left = operation(found->symbol, std::move(left), binary(found->precedence + 1));
    }
    return left;
  }

  Expression unary() {
    if (++depth_ > kMostNesting) reject("it is nested more than 100 deep");
    Expression parsed = accept("-")   ? operation("-", Expression{}, unary())
                        : accept("!") ? operation("==", Expression{}, unary())
                        : accept("~") ? operation("^", Expression{.integer = -1}, unary())
                        : accept("+") ? unary()
                                      : primary();
    --depth_;
    return parsed;
  }

  Expression primary() {
    if (accept("(")) {
      Expression inner = conditional();
      expect(")");
      return inner;
    }
    if (at_end()) reject("it ends too early");
    if (std::isdigit(static_cast<u8>(rest_.front())) != 0 || rest_.front() == '.') return number();
    const auto length = static_cast<std::size_t>(
        std::ranges::find_if(rest_, [](u8 letter) { return std::isalnum(letter) == 0 && letter != '_'; }) -
        rest_.begin());
    if (length == 0) reject("'" + std::string(rest_) + "' is not expected");
    Expression named{Kind::name, std::string(rest_.substr(0, length))};
    rest_.remove_prefix(length);
    if (!accept("(")) return named;
    named.kind = Kind::call;
    do named.operands.push_back(conditional());
    while (accept(","));
    expect(")");
    return named;
  }

  Expression number() {
    const bool hexadecimal = accept("0x") || accept("0X");
    const char* end = rest_.data() + rest_.size();
    Expression parsed;
    u64 whole = 0;
    auto read = std::from_chars(rest_.data(), end, whole, hexadecimal ? 16 : 10);
    parsed.integer = static_cast<i64>(whole);
    parsed.real = static_cast<f64>(whole);
    if (!hexadecimal && read.ptr != end && (*read.ptr == '.' || *read.ptr == 'e' || *read.ptr == 'E')) {
      parsed.kind = Kind::real;
      read = std::from_chars(rest_.data(), end, parsed.real);
    }
    if (read.ec != std::errc()) reject("a number is malformed or too large");
    rest_.remove_prefix(static_cast<std::size_t>(read.ptr - rest_.data()));
    return parsed;
  }

  std::string_view rest_;
  int depth_ = 0;
};

i64 arithmetic(std::string_view symbol, i64 a, i64 b) {
  i64 result = 0;
  bool overflow = false;
  if (symbol == "+") {
    overflow = __builtin_add_overflow(a, b, &result);
  } else if (symbol == "-") {
    overflow = __builtin_sub_overflow(a, b, &result);
  } else if (symbol == "*") {
    overflow = __builtin_mul_overflow(a, b, &result);
  } else if (symbol == "<<" || symbol == ">>") {
    if (b < 0 || b > 63) reject("it shifts by " + std::to_string(b));
    result = symbol == "<<" ? a << b : a >> b;
    overflow = symbol == "<<" && result >> b != a;
  } else {
    if (b == 0) reject("it divides by zero");
    overflow = a == std::numeric_limits<i64>::min() && b == -1;
    if (!overflow)
      result = symbol == "%" ? a % b : a / b + (symbol == "cdiv" && a % b != 0 && (a < 0) == (b < 0) ? 1 : 0);
  }
  if (overflow) reject("it overflows 64 bits");
  return result;
}

i64 apply_operator(std::string_view symbol, i64 a, i64 b) {
  if (symbol == "&") return a & b;
  if (symbol == "|") return a | b;
  if (symbol == "^") return a ^ b;
  if (symbol == "==" || symbol == "!=") return i64{(a == b) == (symbol == "==")};
  if (symbol == "<" || symbol == ">=") return i64{(a < b) == (symbol == "<")};
  if (symbol == ">" || symbol == "<=") return i64{(a > b) == (symbol == ">")};
  return arithmetic(symbol, a, b);
}

i64 call(const Expression& expression, const Lookup& lookup) {
  const std::string& name = expression.text;
  const auto argument = [&](std::size_t index, std::size_t count) {
    if (expression.operands.size() != count)
      reject(name + " takes " + std::to_string(count) + (count == 1 ? " argument" : " arguments"));
    return evaluate(expression.operands[index], lookup);
  };
  if (name == "cdiv") return arithmetic(name, argument(0, 2), argument(1, 2));
  if (name == "abs") {
    const i64 value = argument(0, 1);
    return std::max(value, arithmetic("-", 0, value));
  }
  if (name == "log2")
    return static_cast<i64>(std::bit_width(static_cast<u64>(std::max<i64>(argument(0, 1), 1)))) - 1;
  if (name != "min" && name != "max") return lookup(expression);
  const std::vector<i64> values =
      transformed(expression.operands, [&](const Expression& operand) { return evaluate(operand, lookup); });
  return name == "min" ? std::ranges::min(values) : std::ranges::max(values);
}

}  // namespace

Expression Expression::parse(std::string_view source) { return Parser(source).whole(); }

void Expression::collect_names(std::set<std::string>& names) const {
  if (kind == Kind::name) names.insert(text);
  for (const Expression& operand : operands) operand.collect_names(names);
}

std::optional<f64> real_constant(const Expression& expression) {
  if (expression.kind == Kind::real) return expression.real;
  const bool negates = expression.kind == Kind::operation && expression.text == "-" &&
                       expression.operands[0].kind == Kind::integer && expression.operands[0].integer == 0;
  return negates && expression.operands[1].kind == Kind::real ? std::optional(-expression.operands[1].real)
                                                              : std::nullopt;
}

i64 evaluate(const Expression& expression, const Lookup& lookup) {
  switch (expression.kind) {
    case Kind::integer:
      return expression.integer;
    case Kind::real:
      reject("it must be an integer");
    case Kind::name:
      return lookup(expression);
    case Kind::call:
      return call(expression, lookup);
    default:
      break;
  }
  const auto operand = [&](std::size_t index) { return evaluate(expression.operands[index], lookup); };
  const std::string& symbol = expression.text;
  if (symbol == "?") return operand(0) != 0 ? operand(1) : operand(2);
  if (symbol == "&&") return i64{operand(0) != 0 && operand(1) != 0};
  if (symbol == "||") return i64{operand(0) != 0 || operand(1) != 0};
  const bool heeds_sign =
      symbol == "/" || symbol == "%" || symbol[0] == '>' || symbol == "<" || symbol == "<=";
  if (heeds_sign && std::ranges::any_of(expression.operands, [](const Expression& each) {
        return each.kind == Kind::integer && each.real >= 0x1p63 && each.integer < 0;
      }))
    reject("'" + symbol + "' is signed, and cannot take a number of 2^63 or more");
  const i64 left = operand(0);
  return apply_operator(symbol, left, operand(1));
}

}  // namespace gfxsim
