#include "sim/engine/tensor_view.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <llvm/ADT/SmallVector.h>

#include <algorithm>

namespace gfxsim {
namespace {

struct ViewAxis {
  std::size_t number;
  i64 size;
  i64 step;   // never negative
  i64 reach;  // the most that the axes after it add
};

/// The axes that move, from the longest step to the shortest.
using ViewAxes = llvm::SmallVector<ViewAxis, 8>;

ViewAxes moving_axes(const TensorView& view) {
  ViewAxes axes;
  for (std::size_t axis = 0; axis < view.shape.size(); ++axis) {
    if (view.shape[axis] > 1 && view.strides[axis] != 0)
      axes.push_back({axis, view.shape[axis], std::abs(view.strides[axis]), 0});
  }
  std::ranges::sort(axes, std::greater(), &ViewAxis::step);
  for (std::size_t axis = axes.size(); axis-- > 1;)
    axes[axis - 1].reach = axes[axis].reach + (axes[axis].size - 1) * axes[axis].step;
  return axes;
}

bool is_empty(const TensorView& view) { return std::ranges::count(view.shape, 0) != 0; }

i64 lowest_byte(const TensorView& view) {
  i64 elements = 0;
  for (std::size_t axis = 0; axis < view.shape.size(); ++axis)
    elements += std::min<i64>(view.strides[axis], 0) * (view.shape[axis] - 1);
  return view.offset + elements * view.element_bytes;
}

/// Only where axes overlap, as those of a sliding window do, is there more than one count to try.
bool count_steps(std::span<const ViewAxis> axes, i64 elements, std::span<i64> counts) {
  if (axes.empty()) return elements == 0;
  const ViewAxis& axis = axes.front();
  for (i64 count = std::min(elements / axis.step, axis.size - 1);
       count >= 0 && elements - count * axis.step <= axis.reach; --count) {
    if (!counts.empty()) counts[axis.number] = count;
    if (count_steps(axes.subspan(1), elements - count * axis.step, counts)) return true;
  }
  return false;
}

bool locate_byte(const TensorView& view, i64 byte, std::span<i64> counts = {}) {
  const i64 lowest = lowest_byte(view);
  return !is_empty(view) && byte >= lowest &&
         count_steps(moving_axes(view), (byte - lowest) / view.element_bytes, counts);
}

std::string as_tuple(const TensorView::Index& numbers) {
  return fmt::format("({}{})", fmt::join(numbers, ", "), numbers.size() == 1 ? "," : "");
}

/// The index that a kernel most likely meant: past the end of one axis, or before the start of the first.
std::optional<TensorView::Index> index_outside(const TensorView& view, i64 byte) {
  if ((byte - view.offset) % view.element_bytes != 0 || view.shape.empty() ||
      std::ranges::min(view.strides) < 0)
    return std::nullopt;
  ViewAxes axes = moving_axes(view);
  if (axes.empty()) axes.push_back({view.shape.size() - 1, 1, 1, 0});
  TensorView::Index index(view.shape.size());
  i64 rest = (byte - view.offset) / view.element_bytes;
  for (const ViewAxis& axis : axes) {
    index[axis.number] = rest / axis.step - (rest % axis.step < 0 ? 1 : 0);
    rest -= index[axis.number] * axis.step;
  }
  return rest == 0 ? std::optional(index) : std::nullopt;
}

}  // namespace

std::optional<TensorView::Index> TensorView::index_at(i64 byte) const {
  Index index(shape.size());
  if (!locate_byte(*this, byte, index)) return std::nullopt;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (strides[axis] < 0) index[axis] = shape[axis] - 1 - index[axis];
  }
  return index;
}

i64 TensorView::byte_of(const Index& index) const {
  i64 elements = 0;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) elements += index[axis] * strides[axis];
  return offset + elements * element_bytes;
}

std::string TensorView::name_of(const Index& index) const {
  return index.empty() ? name : fmt::format("{}[{}]", name, fmt::join(index, ", "));
}

std::string TensorView::layout() const {
  return fmt::format("shape {} and strides {}", as_tuple(shape), as_tuple(strides));
}

TensorViews::TensorViews(std::vector<TensorView> views) : views_(std::move(views)) {
  for (const TensorView& view : views_) {
    const ViewAxes axes = moving_axes(view);
    if (is_empty(view) ||
        std::ranges::any_of(axes, [](const ViewAxis& axis) { return axis.step > axis.reach + 1; }))
      continue;
    const i64 elements = axes.empty() ? 1 : axes[0].reach + (axes[0].size - 1) * axes[0].step + 1;
    solid_.emplace_back(lowest_byte(view), lowest_byte(view) + elements * view.element_bytes);
  }
}

bool TensorViews::holds(u64 offset, u64 bytes) const {
  for (const auto& [begin, end] : solid_) {
    if (offset >= begin && offset + bytes <= end) return true;
  }
  for (i64 byte = static_cast<i64>(offset); std::cmp_less(byte, offset + bytes);) {
    const auto view =
        std::ranges::find_if(views_, [&](const TensorView& each) { return locate_byte(each, byte); });
    if (view == views_.end()) return false;
    byte += view->element_bytes - (byte - lowest_byte(*view)) % view->element_bytes;
  }
  return true;
}

std::string TensorViews::describe(i64 offset) const {
  for (const TensorView& view : views_) {
    if (const auto index = view.index_at(offset)) return view.name_of(*index);
  }
  // A kernel counts up from the pointer that it is given.
  const TensorView& view = *std::ranges::min_element(
      views_, {}, [&](const TensorView& each) { return static_cast<u64>(offset - each.offset); });
  const auto index = index_outside(view, offset);
  return fmt::format("{}, outside its {}",
                     index ? view.name_of(*index)
                           : fmt::format("byte {} from the start of {}", offset - view.offset, view.name),
                     view.layout());
}

}  // namespace gfxsim
