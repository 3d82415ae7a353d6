// Runs an operation with PyTorch's CPU code, also where only its GPU code takes such arguments.
#pragma once

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/core/dispatch/Dispatcher.h>

#include <span>

#include "stand_ins.h"

namespace gfxsim::pytorch {

using torch::jit::Stack;

inline bool is_one_of(const c10::OperatorHandle& operation, std::initializer_list<std::string_view> names) {
  return std::ranges::count(names, operation.schema().name()) != 0;
}

inline bool is_written(const c10::Argument& argument) {
  return argument.alias_info() != nullptr && argument.alias_info()->isWrite();
}

/// Where the first factor is among the arguments of a matrix product.
inline std::optional<std::size_t> first_factor(const c10::OperatorHandle& operation) {
  if (is_one_of(operation, {"aten::mm", "aten::bmm", "aten::_int_mm"})) return 0;
  if (is_one_of(operation, {"aten::addmm", "aten::baddbmm"})) return 1;
  return std::nullopt;
}

inline void call_on(c10::DispatchKey key, const c10::OperatorHandle& operation, Stack& stack) {
  const c10::impl::ExcludeDispatchKeyGuard below_autograd(c10::autograd_dispatch_keyset_with_ADInplaceOrView |
                                                          c10::autocast_dispatch_keyset);
  operation.redispatchBoxed(c10::DispatchKeySet(key), &stack);
}

/// A random operation gets a generator of its own, so that it draws the same numbers whenever it runs.
inline void seed_generators(const c10::OperatorHandle& operation, Stack& stack) {
  for (std::size_t index = 0; index < stack.size(); ++index) {
    if (operation.schema().arguments()[index].name() != "generator") continue;
    at::Generator source =
        stack[index].isGenerator() ? stack[index].toGenerator() : at::detail::getDefaultCPUGenerator();
    const std::scoped_lock lock(source.mutex());
    stack[index] =
        at::detail::createCPUGenerator(at::check_generator<at::CPUGeneratorImpl>(source)->random64());
  }
}

/// As a GPU does, it sums in f32 and rounds once. The CPU's own code for 16 bits is slow, or sums in 16 bits.
inline bool run_widened(const c10::OperatorHandle& operation, Stack& stack) {
  const bool is_product = first_factor(operation).has_value();
  if (!is_product && !is_one_of(operation, {"aten::addmv", "aten::addbmm", "aten::dot", "aten::convolution",
                                            "aten::convolution_backward", "aten::native_layer_norm",
                                            "aten::native_layer_norm_backward", "aten::native_group_norm",
                                            "aten::native_group_norm_backward"}))
    return false;
  const c10::ScalarType type = stack.front().toTensor().scalar_type();
  const auto differs = [&](const c10::IValue& each) {
    return each.isTensor() && each.toTensor().defined() && each.toTensor().scalar_type() != type;
  };
  if ((type != c10::kHalf && type != c10::kBFloat16) ||
      (std::ranges::any_of(stack, differs) && !is_one_of(operation, {"aten::native_layer_norm_backward"})))
    return false;
  const at::Tensor out =
      is_written(operation.schema().arguments().back()) ? stack.back().toTensor() : at::Tensor();
  for (c10::IValue& argument : stack)
    change_tensors(argument, [](const at::Tensor& each) { return each.to(c10::kFloat); });
  call_on(c10::DispatchKey::CPU, operation, stack);
  // A layer's mean and deviation stay in f32.
  for (c10::IValue& result :
       std::span(stack).first(is_one_of(operation, {"aten::native_layer_norm"}) ? 1 : stack.size())) {
    change_tensors(result, [&](const at::Tensor& sums) {
      return out.defined() ? out.resize_(sums.sizes()).copy_(sums) : sums.to(type);
    });
  }
  return true;
}

/// Only on a GPU does softmax turn f16 into f32 by itself.
inline bool run_softmax(const c10::OperatorHandle& operation, Stack& stack) {
  if (is_one_of(operation, {"aten::_softmax", "aten::_log_softmax"}) && stack[2].toBool()) {
    stack[0] = stack[0].toTensor().to(c10::kFloat);
    stack[2] = false;
  }
  if (!is_one_of(operation, {"aten::_softmax_backward_data", "aten::_log_softmax_backward_data"}) ||
      stack.size() != 4)
    return false;
  const c10::ScalarType type = std::exchange(stack[3], stack[0].toTensor().scalar_type()).toScalarType();
  call_on(c10::DispatchKey::CPU, operation, stack);
  stack.back() = stack.back().toTensor().to(type);
  return true;
}

inline void run_on_cpu(const c10::OperatorHandle& operation, Stack& stack) {
  if (!run_widened(operation, stack) && !run_softmax(operation, stack))
    call_on(c10::DispatchKey::CPU, operation, stack);
}

}  // namespace gfxsim::pytorch
