#include "sim/launch/tensile/fusion.h"

#include <fmt/format.h>

#include "sim/launch/tensile/activations.h"

namespace gfxsim::tensile {
namespace {

/// TensileLite's number for the type of a bias, which tensile_combine.hip takes for E too.
i64 type_number(const std::string& type) {
  const std::map<std::string_view, i64> numbers = {
      {"f32", 0}, {"f64", 1}, {"f16", 4}, {"i32", 6}, {"bf16", 7}};
  return numbers.contains(type) ? numbers.at(type) : -1;
}

i64 activation_number(const Call& call) { return find_activation(call.activation) - kActivations.data(); }

class FusionDescription {
 public:
  FusionDescription(const Call& call, Json& launch)
      : call_(call),
        fusion_(call.solution.fusion),
        launch_(launch),
        is_integer_(call.solution.compute == "i32") {}

  Json describe() {
    std::string value = scaled_sum();
    if (call_.takes("bias") && fusion_.bias_gradient == 0) {
      values_["bias"] = add_input("bias", call_.bias_type, vector_shape(fusion_.by_column), "random");
      value += " + bias";
    }
    value = "(" + value + ")";
    if (call_.takes("E")) add_auxiliary(value);
    value = activated(value);
    if (call_.takes("AddressScaleD"))
      value = fmt::format("({}) * {}", value, add_scalar("D", "d_scale", -0.5));
    if (value != "(product)") launch_["epilogue"] = value;
    if (fusion_.bias_gradient != 0) add_bias_gradient(value);
    values_.update({{"biasType", std::max<i64>(type_number(call_.bias_type), 0)}, {"factorDim", 0}});
    values_.emplace("StrideBias", 0);
    return values_;
  }

 private:
  static Json vector_shape(bool by_column) { return by_column ? Json{1, "n"} : Json{"m", 1}; }

  std::string add_input(const std::string& name, const std::string& type, const Json& shape,
                        const Json& fill) {
    launch_["buffers"][name] = {{"type", type}, {"shape", shape}, {"fill", fill}, {"read_only", true}};
    return name;
  }

  /// Powers of two keep integer data exact. They differ, so that one cannot stand in for another.
  std::string add_scalar(const std::string& matrix, const std::string& name, f64 value) {
    values_["AddressScale" + matrix] = name;
    return add_input(name, call_.solution.compute, {1, 1},
                     is_integer_ ? Json(value < 0 ? -1 : 1) : Json(value));
  }

  /// Larger integers could make a sum wrap.
  std::string add_vector(const std::string& argument, const std::string& name, bool by_column) {
    values_[argument] = name;
    return add_input(name, call_.solution.compute, vector_shape(by_column),
                     is_integer_ ? "i * i % 7 < 2 ? -1 : 1" : "random");
  }

  std::string scaled_sum() {
    std::string factors;
    if (call_.takes("AddressScaleA")) {
      const bool are_vectors = fusion_.has_vector_scales;
      factors += " * " + (are_vectors ? add_vector("AddressScaleA", "a_scale", false)
                                      : add_scalar("A", "a_scale", 4));
      factors += " * " + (are_vectors ? add_vector("AddressScaleB", "b_scale", true)
                                      : add_scalar("B", "b_scale", -0.5));
    }
    if (call_.takes("AddressScaleAlphaVec"))
      factors += " * " + add_vector("AddressScaleAlphaVec", "alphas", fusion_.by_column);
    const std::string c_factor = call_.takes("AddressScaleC") ? " * " + add_scalar("C", "c_scale", 2) : "";
    if (factors.empty() && c_factor.empty()) return "product";
    return "alpha_ab" + factors + (call_.request.beta == 0.0 ? "" : " + beta_c" + c_factor);
  }

  /// It is padded wherever D is, but by another length.
  void add_auxiliary(const std::string& value) {
    const i64 leading = call_.request.m + (call_.request.leading.contains('d') ? 11 : 0);
    Json& buffer =
        launch_["buffers"]["e"] = {{"type", fusion_.auxiliary},
                                   {"shape", {"batch", "m", "n"}},
                                   {"layout", {"col", fmt::format("row % {}", std::max<i64>(leading, 1))}}};
    buffer.update(fusion_.is_backward ? Json{{"fill", "random"}, {"read_only", true}}
                                      : Json{{"epilogue", value}});
    values_.update({{"E", "e"}, {"StrideE0", leading}, {"StrideE1", "stride_e & 0xffffffff"}});
  }

  std::string activated(const std::string& value) {
    const std::array<f64, 2> arguments = is_integer_ ? std::array{-9.0, 20.0} : std::array{-0.75, 1.5};
    const std::string& type = call_.solution.compute;
    values_["activationAlpha"] = {{type, is_integer_ ? Json(std::lround(arguments[0])) : Json(arguments[0])}};
    values_["activationBeta"] = {{type, is_integer_ ? Json(std::lround(arguments[1])) : Json(arguments[1])}};
    // Later releases have one more after dgelu.
    const i64 number = activation_number(call_);
    values_["activationType"] = number + (call_.solution.is_after_rocm7_2 && number > 8 ? 1 : 0);
    const auto literal = [](f64 each) {
      return each < 0 ? fmt::format("(0 - {})", -each) : fmt::to_string(each);
    };
    return fmt::format(fmt::runtime(find_activation(call_.activation)->formula), value, literal(arguments[0]),
                       literal(arguments[1]));
  }

  /// For D's gradient the kernel leaves D in f32, and the library sums that with a kernel of another kind.
  void add_bias_gradient(const std::string& value) {
    if (call_.splits > 1) throw Refused("a bias's gradient is known only with --set GlobalSplitU=1");
    Json& buffer = launch_["buffers"]["bias"];
    if (fusion_.bias_gradient == 'D') {
      buffer = {{"type", call_.solution.compute},
                {"shape", {"batch", "m", "n"}},
                {"layout", {"col", "row"}},
                {"epilogue", value}};
    } else {
      const bool is_of_a = fusion_.bias_gradient == 'A';
      buffer = {{"type", call_.bias_type},
                {"shape", is_of_a ? Json{"batch", "m", 1} : Json{"batch", 1, "n"}},
                {"sums", is_of_a ? "a" : "b"}};
    }
    values_.update({{"bias", "bias"}, {"StrideBias", "stride_bias"}});
  }

  const Call& call_;
  const Fusion& fusion_;
  Json& launch_;
  bool is_integer_;
  Json values_ = Json::object();
};

}  // namespace

Json describe_fusion(const Call& call, Json& launch) { return FusionDescription(call, launch).describe(); }

Json fusion_for_combining(const Call& call, const Json& values) {
  const Fusion& fusion = call.solution.fusion;
  Json arguments = Json::array();
  for (const char* name : {"AddressScaleA", "AddressScaleB", "AddressScaleC", "AddressScaleD",
                           "AddressScaleAlphaVec", "bias", "biasType", "E", "StrideE0", "StrideE1"})
    arguments.push_back(values.value(name, Json(0)));
  for (const i64 number : {type_number(fusion.auxiliary), i64{fusion.has_vector_scales},
                           i64{fusion.by_column}, activation_number(call)})
    arguments.push_back(number);
  for (const char* name : {"activationAlpha", "activationBeta"})
    arguments.push_back({{"f64", values.at(name).front()}});
  return arguments;
}

}  // namespace gfxsim::tensile
