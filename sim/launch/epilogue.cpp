#include "sim/launch/epilogue.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

namespace gfxsim {
namespace {

using ref::Bounded;
using Arithmetic = ref::BoundedArithmetic;
using Terms = ref::Epilogue::Terms;
using Term = std::function<Bounded(const Terms& terms, std::span<const double> inputs)>;

struct Function {
  std::string_view name;
  std::size_t arguments;
  Bounded (*apply)(const Arithmetic& in, Bounded a, Bounded b);
};

constexpr auto kFunctions = std::to_array<Function>({
    {"+", 2, [](const Arithmetic& in, Bounded a, Bounded b) { return in.add(a, b); }},
    {"-", 2, [](const Arithmetic& in, Bounded a, Bounded b) { return in.add(a, Arithmetic::negate(b)); }},
    {"*", 2, [](const Arithmetic& in, Bounded a, Bounded b) { return in.multiply(a, b); }},
    {"/", 2, [](const Arithmetic& in, Bounded a, Bounded b) { return in.divide(a, b); }},
    {"min", 2, [](const Arithmetic&, Bounded a, Bounded b) { return Arithmetic::min(a, b); }},
    {"max", 2, [](const Arithmetic&, Bounded a, Bounded b) { return Arithmetic::max(a, b); }},
    {"abs", 1, [](const Arithmetic&, Bounded a, Bounded) { return Bounded{std::fabs(a.value), a.error}; }},
    {"relu", 1, [](const Arithmetic&, Bounded a, Bounded) { return Arithmetic::max(a, {}); }},
    {"gelu", 1, [](const Arithmetic& in, Bounded a, Bounded) { return in.gelu(a); }},
    {"dgelu", 1, [](const Arithmetic& in, Bounded a, Bounded) { return in.gelu_slope(a); }},
    {"silu", 1, [](const Arithmetic& in, Bounded a, Bounded) { return in.multiply(a, in.sigmoid(a)); }},
    {"sigmoid", 1, [](const Arithmetic& in, Bounded a, Bounded) { return in.sigmoid(a); }},
    {"tanh", 1, [](const Arithmetic& in, Bounded a, Bounded) { return in.tanh(a); }},
    {"exp", 1, [](const Arithmetic& in, Bounded a, Bounded) { return in.exp(a); }},
});

struct Compiler {
  const Node& node;
  const Scope& scope;
  const ref::Gemm& gemm;
  const std::function<const ref::Tensor*(const std::string&)>& find_tensor;
  Arithmetic arithmetic{*gemm.compute};
  std::vector<const ref::Tensor*> inputs = {};

  Term constant(double value) const {
    return [fixed = arithmetic.constant(value)](const Terms& /*terms*/, std::span<const double> /*inputs*/) {
      return fixed;
    };
  }

  Term name(const Expression& expression) {
    for (const auto& [name, member] : {std::pair("product", &Terms::product),
                                       {"alpha_ab", &Terms::alpha_ab},
                                       {"beta_c", &Terms::beta_c}}) {
      if (expression.text == name && (member == &Terms::product || !scope.knows(name)))
        return
            [term = member](const Terms& terms, std::span<const double> /*inputs*/) { return terms.*term; };
    }
    const ref::Tensor* tensor = find_tensor(expression.text);
    if (tensor == nullptr) return constant(static_cast<double>(scope.value(expression, node, {})));
    for (const ref::Axis axis : {ref::kBatch, ref::kRow, ref::kColumn}) {
      if (tensor->shape()[axis] == 1 || tensor->shape()[axis] == gemm.d->shape()[axis]) continue;
      node.fail(
          "{} has the shape ({}), which does not broadcast to d's ({}); one value for each row is [m, 1]",
          tensor->name, fmt::join(tensor->shape(), ", "), fmt::join(gemm.d->shape(), ", "));
    }
    if (!tensor->values || tensor->type->is_complex())
      node.fail(tensor->name + " must be real, and have a fill");
    inputs.push_back(tensor);
    return [index = inputs.size() - 1](const Terms& /*terms*/, std::span<const double> values) {
      return Bounded{values[index]};
    };
  }

  Term compile(const Expression& expression) {
    if (expression.kind == Expression::Kind::integer || expression.kind == Expression::Kind::real)
      return constant(expression.real);
    if (expression.kind == Expression::Kind::name) return name(expression);
    // A condition is on parameters, so it is decided here.
    if (expression.text == "?")
      return compile(expression.operands[scope.value(expression.operands[0], node, {}) != 0 ? 1 : 2]);
    const auto* function = std::ranges::find(kFunctions, expression.text, &Function::name);
    if (function == kFunctions.end())
      node.fail(
          "an epilogue cannot use '{}'; it has + - * /, min, max, abs, relu, gelu, dgelu, silu, "
          "sigmoid, tanh and exp",
          expression.text);
    if (expression.operands.size() != function->arguments)
      node.fail("{} takes {} argument(s)", function->name, function->arguments);
    const Term first = compile(expression.operands[0]);
    const Term second = function->arguments == 2 ? compile(expression.operands[1]) : constant(0);
    return [=, in = arithmetic](const Terms& terms, std::span<const double> values) {
      return function->apply(in, first(terms, values), second(terms, values));
    };
  }
};

}  // namespace

ref::Epilogue read_epilogue(const Node& node, const Scope& scope, const ref::Gemm& gemm,
                            const std::function<const ref::Tensor*(const std::string&)>& find_tensor) {
  if (gemm.d->type->is_complex()) node.fail("a complex GEMM cannot have an epilogue");
  Compiler compiler{node, scope, gemm, find_tensor};
  Term whole = compiler.compile(scope.parse(node));
  return {std::move(compiler.inputs), std::move(whole)};
}

}  // namespace gfxsim
