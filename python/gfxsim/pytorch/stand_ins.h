// Tensors on another device that stand in for an operation's tensors on the GPU.
#pragma once

#include <ATen/EmptyTensor.h>
#include <ATen/core/stack.h>
#include <c10/core/CPUAllocator.h>

#include "blocks.h"

namespace gfxsim::pytorch {

/// Replaces each tensor, also in a list, with what `change` gives for it.
template <class Change>
void change_tensors(c10::IValue& value, const Change& change) {
  if (value.isTensor() && value.toTensor().defined()) value = change(value.toTensor());
  if (!value.isList()) return;
  const c10::impl::GenericList changed = value.toList().copy();
  for (std::size_t index = 0; index < changed.size(); ++index) {
    c10::IValue element = changed.get(index);
    change_tensors(element, change);
    changed.set(index, std::move(element));
  }
  value = changed;
}

template <class Visit>
void visit_tensors(const c10::IValue& value, const Visit& visit) {
  if (value.isTensor() && value.toTensor().defined()) visit(value.toTensor());
  if (!value.isList()) return;
  for (const c10::IValue& element : value.toListRef()) visit_tensors(element, visit);
}

inline c10::Storage make_storage(c10::DataPtr data, std::size_t bytes, c10::Allocator* allocator) {
  return {c10::Storage::use_byte_size_t(), bytes, std::move(data), allocator, true};
}

inline at::Tensor laid_out_like(const at::Tensor& model, c10::Storage storage, c10::DispatchKey key) {
  at::Tensor tensor =
      at::detail::make_tensor<c10::TensorImpl>(std::move(storage), c10::DispatchKeySet(key), model.dtype());
  tensor.unsafeGetTensorImpl()->set_sizes_and_strides(model.sizes(), model.strides(), model.storage_offset());
  tensor._set_conj(model.is_conj());
  tensor._set_neg(model.is_neg());
  return tensor;
}

/// On the CPU they share the GPU's memory, and on the meta device they have none.
class StandIns {
 public:
  explicit StandIns(c10::DeviceType type) : type_(type) {}

  void put_into(torch::jit::Stack& arguments) {
    for (c10::IValue& argument : arguments) {
      if (argument.isDevice() && argument.toDevice().is_cuda()) argument = c10::Device(type_);
      change_tensors(argument,
                     [&](const at::Tensor& each) { return each.is_cuda() ? stand_in(each) : each; });
    }
  }

  /// Gives the GPU's tensors any new shapes and memory that their stand-ins have got, and puts the results
  /// there.
  void take_from(torch::jit::Stack& results, bool stay_on_host) {
    for (const auto& [own, other] : storages_) {
      if (other.data() == own.data()) continue;
      own.set_data_ptr_noswap(Blocks::all().adopt(other));
      own.set_nbytes(other.nbytes());
    }
    for (const auto& [own, other] : tensors_) {
      if (!has_same_layout(own, other))
        own.unsafeGetTensorImpl()->set_sizes_and_strides(other.sizes(), other.strides(),
                                                         other.storage_offset());
    }
    for (c10::IValue& result : results)
      change_tensors(result, [&](const at::Tensor& each) { return on_gpu(each, stay_on_host); });
  }

  bool keep_their_layouts() const {
    return std::ranges::all_of(tensors_,
                               [](const auto& pair) { return has_same_layout(pair.first, pair.second); });
  }

  /// Undefined unless it is a stand-in.
  at::Tensor original_of(const at::Tensor& tensor) const {
    for (const auto& [own, other] : tensors_) {
      if (other.is_same(tensor)) return own;
    }
    return {};
  }

 private:
  static bool has_same_layout(const at::Tensor& one, const at::Tensor& other) {
    return one.sizes() == other.sizes() && one.strides() == other.strides() &&
           one.storage_offset() == other.storage_offset();
  }

  // Operations tell by identity which of their arguments are one tensor, and which may overlap.
  at::Tensor stand_in(const at::Tensor& tensor) {
    for (const auto& [own, other] : tensors_) {
      if (own.is_same(tensor)) return other;
    }
    const auto key = type_ == c10::kCPU ? c10::DispatchKey::CPU : c10::DispatchKey::Meta;
    return tensors_.emplace_back(tensor, laid_out_like(tensor, stand_in(tensor.storage()), key)).second;
  }

  c10::Storage stand_in(const c10::Storage& storage) {
    for (const auto& [own, other] : storages_) {
      if (own.is_alias_of(storage)) return other;
    }
    c10::DataPtr data(type_ == c10::kCPU ? storage.mutable_data() : nullptr, type_);
    return storages_
        .emplace_back(storage, make_storage(std::move(data), storage.nbytes(), c10::GetAllocator(type_)))
        .second;
  }

  at::Tensor on_gpu(const at::Tensor& result, bool stay_on_host) {
    if (at::Tensor original = original_of(result); original.defined()) return original;
    if (stay_on_host) return result;
    TORCH_CHECK_NOT_IMPLEMENTED(result.layout() == c10::kStrided && !result.is_quantized(),
                                "gfxsim: sparse and quantized tensors on the GPU are not modelled");
    const c10::Storage& made = result.storage();
    auto known =
        std::ranges::find_if(storages_, [&](const auto& pair) { return pair.second.is_alias_of(made); });
    if (known == storages_.end()) {
      known = storages_.emplace(
          known, make_storage(Blocks::all().adopt(made), made.nbytes(), BlockAllocator::of(false)), made);
    }
    return laid_out_like(result, known->first, c10::DispatchKey::CUDA);
  }

  c10::DeviceType type_;
  // Each of the GPU's, and its stand-in.
  std::vector<std::pair<c10::Storage, c10::Storage>> storages_;
  std::vector<std::pair<at::Tensor, at::Tensor>> tensors_;
};

}  // namespace gfxsim::pytorch
