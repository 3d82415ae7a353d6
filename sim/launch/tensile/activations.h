// TensileLite's activations.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>

#include "isa_models/types.h"

namespace gfxsim::tensile {

struct Activation {
  std::string_view name;
  /// As a launch file's epilogue. {0} is the value, and {1} and {2} are the activation's arguments.
  std::string_view formula;
};

/// In the order in which ROCm 7.2 numbers them, and tensile_combine.hip too.
constexpr auto kActivations = std::to_array<Activation>({{"none", "{0}"},
                                                         {"abs", "abs({0})"},
                                                         {"clippedrelu", ""},
                                                         {"gelu", "gelu({0})"},
                                                         {"leakyrelu", "relu({0}) + {1} * min({0}, 0)"},
                                                         {"relu", "relu({0})"},
                                                         {"sigmoid", "sigmoid({0})"},
                                                         {"tanh", "{2} * tanh({1} * {0})"},
                                                         {"dgelu", "{0} * dgelu(e)"},
                                                         {"geluscaling", "{1} * gelu({0})"},
                                                         {"silu", "silu({0})"},
                                                         {"swish", "{0} * sigmoid({1} * {0})"},
                                                         {"clamp", "max({1}, min({0}, {2}))"}});

/// Null if it is unknown, or has a step, near which no result can be called wrong.
constexpr const Activation* find_activation(std::string_view name) {
  const auto* found = std::ranges::find(kActivations, name, &Activation::name);
  return found == kActivations.end() || found->formula.empty() ? nullptr : found;
}

}  // namespace gfxsim::tensile
