#include "host_ref/layout.h"

#include <algorithm>
#include <limits>
#include <stdexcept>

namespace gfxsim::ref {

Index checked_product(Index one, Index other) {
  Index product = 0;
  if (__builtin_mul_overflow(one, other, &product) || product > Index{1} << 56)
    throw std::invalid_argument("it has more than the limit of 2^56 elements");
  return product;
}

Layout Layout::strided(const Coordinates& shape, bool row_major, Index leading) {
  const Axis outer = row_major ? kRow : kColumn;
  const Axis inner = row_major ? kColumn : kRow;
  Layout layout;
  layout.shape_ = shape;
  layout.digits_ = {{outer, 1, shape[outer], leading}, {inner, 1, leading, 1}};
  layout.batch_stride_ = checked_product(shape[outer], leading);
  checked_product(layout.batch_stride_, shape[kBatch]);
  return layout;
}

Layout Layout::tiled(const Coordinates& shape, std::vector<Digit> digits) {
  for (const Axis axis : {kRow, kColumn}) {
    std::vector<Digit*> own;
    for (Digit& digit : digits) {
      if (digit.axis == axis) own.push_back(&digit);
    }
    std::ranges::sort(own, {},
                      [](const Digit* digit) { return std::pair(digit->divisor, digit->count != 1); });
    Index covered = 1;
    for (Digit* digit : own) {
      const bool is_rest = digit->count == 0;
      if (digit->divisor != covered || digit->count < 0 || (is_rest && digit != own.back())) {
        throw std::invalid_argument(std::string("the parts of ") + (axis == kRow ? "row" : "col") +
                                    " leave a gap or overlap");
      }
      if (is_rest) digit->count = (shape[axis] + covered - 1) / covered;
      covered = checked_product(covered, digit->count);
    }
    if (covered < shape[axis])
      throw std::invalid_argument(std::string("it does not reach every ") +
                                  (axis == kRow ? "row" : "column"));
  }
  Layout layout;
  layout.shape_ = shape;
  layout.batch_stride_ = 1;
  for (auto digit = digits.rbegin(); digit != digits.rend(); ++digit) {
    digit->stride = layout.batch_stride_;
    layout.batch_stride_ = checked_product(layout.batch_stride_, digit->count);
  }
  checked_product(layout.batch_stride_, shape[kBatch]);
  layout.digits_ = std::move(digits);
  return layout;
}

Index Layout::index_of(const Coordinates& position) const {
  Index index = position[kBatch] * batch_stride_;
  for (const Digit& digit : digits_)
    index += position[digit.axis] / digit.divisor % digit.count * digit.stride;
  return index;
}

Layout::Run Layout::run_at(Index index) const {
  if (index >= size()) return {{{}, kColumn, std::numeric_limits<Index>::max()}, true};
  Coordinates position = {index / batch_stride_, 0, 0};
  Index rest = index % batch_stride_;
  Index last_value = 0;
  for (const Digit& digit : digits_) {
    last_value = rest / digit.stride;
    rest %= digit.stride;
    position[digit.axis] += last_value * digit.divisor;
  }
  const Digit& fastest = digits_.back();
  const Index length = fastest.divisor == 1 ? fastest.count - last_value : 1;
  if (position[kRow] >= shape_[kRow] || position[kColumn] >= shape_[kColumn])
    return {{position, fastest.axis, length}, true};
  return {{position, fastest.axis, std::min(length, shape_[fastest.axis] - position[fastest.axis])}, false};
}

std::pair<Index, Index> Layout::even_run(const Coordinates& position, Axis axis) const {
  for (const Digit& digit : digits_) {
    if (digit.axis == axis && digit.divisor == 1 && digit.count > 1)
      return {digit.count - position[axis] % digit.count, digit.stride};
  }
  return {1, 0};
}

}  // namespace gfxsim::ref
