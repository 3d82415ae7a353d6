// PyTorch's operations on the GPU's tensors: each runs on the CPU, at once or when its result is needed.
#pragma once

#include <bit>

#include "on_cpu.h"

namespace gfxsim::pytorch {

/// An operation of a benchmark or a graph, which may run any number of times.
struct Deferred {
  c10::OperatorHandle operation;
  Stack arguments;
  Stack results;

  void run() const {
    Stack stack = arguments;
    run_on_cpu(operation, stack);
    std::vector<at::Tensor> computed;
    for (const c10::IValue& each : stack)
      visit_tensors(each, [&](const at::Tensor& tensor) { computed.push_back(tensor); });
    std::size_t next = 0;
    for (const c10::IValue& each : results)
      visit_tensors(each, [&](const at::Tensor& tensor) { tensor.copy_(computed.at(next++)); });
  }
};

class Operation {
 public:
  Operation(const c10::OperatorHandle& operation, Stack arguments)
      : operation_(operation), arguments_(std::move(arguments)) {}

  Stack run() {
    survey();
    seed_generators(operation_, arguments_);
    std::optional<Stack> results =
        host.captures || (host.defers && !uses_host_memory_) ? defer() : std::nullopt;
    TORCH_CHECK(results || !host.captures,
                "HIP error: operation not permitted when stream is capturing: ", operation_.operator_name());
    if (!results) results = run_now();
    count(*results);
    return std::move(*results);
  }

 private:
  /// Lists the blocks, and refuses a mixture of devices as a GPU's code does.
  void survey() {
    const bool is_copy = is_one_of(operation_, {"aten::copy_"});
    for (std::size_t index = 0; index < arguments_.size(); ++index) {
      const c10::Argument& argument = operation_.schema().arguments()[index];
      visit_tensors(arguments_[index], [&](const at::Tensor& tensor) {
        if (tensor.is_cuda()) return note(tensor, is_written(argument));
        uses_host_memory_ |= !tensor.unsafeGetTensorImpl()->is_wrapped_number();
        writes_host_ |= is_written(argument);
        TORCH_CHECK(
            is_copy || (tensor.dim() == 0 && !writes_host_) || arguments_[index].isOptionalTensorList(),
            "Expected all tensors to be on the same device, but found at least two devices, cuda:0 and ",
            tensor.device(), "! (the argument ", argument.name(), " of ", operation_.schema().name(), ")");
      });
    }
  }

  void note(const at::Tensor& tensor, bool is_written) {
    bytes_ += static_cast<double>(std::min(tensor.nbytes(), tensor.storage().nbytes()));
    const HeldBlock block = block_at(tensor.storage().data());
    if (!block) return;
    block->is_fresh &= !is_written;
    accesses_.push_back({block->start, is_written ? 1U : 0U});
  }

  void announce(Deferred* deferred) const {
    const char* failure = host.announce(accesses_.data(), accesses_.size(), deferred);
    TORCH_CHECK(failure == nullptr, failure);
  }

  Stack run_now() {
    if (host.has_backlog) announce(nullptr);
    Stack stack = arguments_;
    StandIns stand_ins(c10::kCPU);
    stand_ins.put_into(stack);
    run_on_cpu(operation_, stack);
    stand_ins.take_from(stack, writes_host_);
    return stack;
  }

  /// Empty if the results, or their shapes, depend on the data.
  std::optional<Stack> shapes_of_results(StandIns& shapes) const try {
    const auto gives_tensors = [](const c10::Argument& each) {
      return each.type()->kind() == c10::TypeKind::TensorType;
    };
    const auto& tags = operation_.getTags();
    const bool draws_unseeded = std::ranges::count(tags, at::Tag::nondeterministic_seeded) != 0 &&
                                std::ranges::none_of(arguments_, &c10::IValue::isGenerator);
    if ((draws_unseeded && !host.captures) || writes_host_ ||
        !std::ranges::all_of(operation_.schema().returns(), gives_tensors))
      return std::nullopt;
    Stack stack = arguments_;
    shapes.put_into(stack);

    call_on(c10::DispatchKey::Meta, operation_, stack);
    return shapes.keep_their_layouts() && !stack.empty() ? std::optional(stack) : std::nullopt;
  } catch (const std::exception&) {
    return std::nullopt;
  }

  std::optional<Stack> defer() {
    constexpr double kWorthDeferring = 1 << 20;
    if (bytes_ < kWorthDeferring && !host.has_backlog && !host.captures) return std::nullopt;
    StandIns shapes(c10::kMeta);
    std::optional<Stack> results = shapes_of_results(shapes);
    if (!results) return std::nullopt;
    for (c10::IValue& result : *results) {
      change_tensors(result, [&](const at::Tensor& shape) {
        if (at::Tensor original = shapes.original_of(shape); original.defined()) return original;
        at::Tensor made(at::detail::empty_strided_generic(
            shape.sizes(), shape.strides(), BlockAllocator::of(false),
            c10::DispatchKeySet(c10::DispatchKey::CUDA), shape.scalar_type()));
        const double counted = bytes_;
        note(made, true);
        bytes_ = counted;
        return made;
      });
    }
    auto deferred = std::make_unique<Deferred>(Deferred{operation_, arguments_, *results});
    StandIns stand_ins(c10::kCPU);
    stand_ins.put_into(deferred->arguments);
    stand_ins.put_into(deferred->results);
    announce(deferred.release());
    return results;
  }

  void count(const Stack& results) {
    if (!operation_.schema().is_mutable()) {
      for (const c10::IValue& each : results)
        visit_tensors(each,
                      [&](const at::Tensor& tensor) { bytes_ += static_cast<double>(tensor.nbytes()); });
    }
    host.work.operations += 1;
    host.work.bytes += bytes_;
    const auto factor = first_factor(operation_);
    if (!factor) return;
    const at::Tensor& left = arguments_[*factor].toTensor();
    const std::size_t width = std::countr_zero(std::min<std::size_t>(left.itemsize(), 8));
    host.work.flops.at(width) += 2 * static_cast<double>(left.numel()) *
                                 static_cast<double>(arguments_[*factor + 1].toTensor().size(-1));
  }

  const c10::OperatorHandle& operation_;
  Stack arguments_;
  std::vector<Access> accesses_;
  double bytes_ = 0;
  bool uses_host_memory_ = false;
  bool writes_host_ = false;
};

inline void run_operation(const c10::OperatorHandle& operation, Stack* stack) {
  TORCH_CHECK_NOT_IMPLEMENTED(operation.hasComputedKernelForDispatchKey(c10::DispatchKey::CPU),
                              "gfxsim runs PyTorch's operations on the CPU, and ", operation.operator_name(),
                              " has no code for that");
  const Stack results =
      Operation(operation, torch::jit::pop(*stack, operation.schema().arguments().size())).run();
  stack->insert(stack->end(), results.begin(), results.end());
}

/// For an operation that touches no element, whose code for the CPU serves any device.
inline void run_view(const c10::OperatorHandle& operation, Stack* stack) {
  operation.callBoxedForDispatchKey(c10::DispatchKey::CPU, *stack);
}

inline bool is_view(const c10::OperatorHandle& operation) {
  const auto is_aliased = [](const c10::Argument& each) {
    return each.alias_info() != nullptr && !is_written(each);
  };
  return is_one_of(operation, {"aten::set_", "aten::is_set_to"}) ||
         std::ranges::any_of(operation.schema().arguments(), is_aliased);
}

}  // namespace gfxsim::pytorch
