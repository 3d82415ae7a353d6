// The tensors that lie in an allocation, so that messages can name its bytes by their indexes.
#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "isa_models/wave.h"

namespace gfxsim {

struct TensorView {
  using Index = std::vector<i64>;

  std::string name;
  std::string type;  // such as f16
  u32 element_bytes = 1;
  i64 offset = 0;  // of the first element, in bytes
  Index shape;
  Index strides;  // in elements

  /// Of the element that holds this byte of the allocation. Of several, as after a broadcast, it is one.
  std::optional<Index> index_at(i64 byte) const;
  i64 byte_of(const Index& index) const;
  /// Such as "y[3, 5]".
  std::string name_of(const Index& index) const;
  /// Such as "shape (8, 8) and strides (8, 1)".
  std::string layout() const;
};

class TensorViews final : public isa::Contents {
 public:
  /// There is at least one.
  explicit TensorViews(std::vector<TensorView> views);

  const std::vector<TensorView>& all() const { return views_; }
  /// Whether one of them is all of an allocation of this size.
  bool fill(u64 bytes) const { return std::ranges::count(solid_, std::pair(u64{0}, bytes)) != 0; }
  bool holds(u64 offset, u64 bytes) const override;
  std::string describe(i64 offset) const override;

 private:
  std::vector<TensorView> views_;
  /// The bytes of each view whose elements leave no gaps.
  std::vector<std::pair<u64, u64>> solid_;
};

}  // namespace gfxsim
