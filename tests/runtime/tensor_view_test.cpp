// Finding an element of a strided view by its address, against a list of all its elements.
#include "sim/engine/tensor_view.h"

#include <random>
#include <set>

#include "tests/support/support.h"

namespace gfxsim::test {
namespace {

std::set<i64> bytes_of_view(const TensorView& view) {
  std::set<i64> starts = {view.offset};
  for (std::size_t axis = 0; axis < view.shape.size(); ++axis) {
    std::set<i64> further;
    for (const i64 start : starts) {
      for (i64 index = 0; index < view.shape[axis]; ++index)
        further.insert(start + index * view.strides[axis] * view.element_bytes);
    }
    starts = further;
  }
  std::set<i64> bytes;
  for (const i64 start : starts) {
    for (i64 byte = 0; byte < view.element_bytes; ++byte) bytes.insert(start + byte);
  }
  return bytes;
}

TEST_CASE("a view holds just its elements' bytes, whether its strides are negative, zero or overlapping") {
  std::mt19937 random(1);
  const auto between = [&](i64 least, i64 most) {
    return least + static_cast<i64>(random() % (most - least + 1));
  };
  for (int trial = 0; trial < 300; ++trial) {
    TensorView view{"x", "u8", 1U << between(0, 2), 400};
    for (i64 axes = between(0, 3); axes != 0; --axes) {
      view.shape.push_back(between(trial % 10 == 0 ? 0 : 1, 4));
      view.strides.push_back(between(-9, 9));
    }
    INFO(view.layout());
    const std::set<i64> bytes = bytes_of_view(view);
    const TensorViews views({view});
    bool agrees = true;
    for (i64 byte = 0; byte < 800; ++byte) {
      const auto index = view.index_at(byte);
      agrees &= index.has_value() == bytes.contains(byte);
      agrees &= !index || static_cast<u64>(byte - view.byte_of(*index)) < view.element_bytes;
      agrees &= views.holds(byte, 3) ==
                (bytes.contains(byte) && bytes.contains(byte + 1) && bytes.contains(byte + 2));
      agrees &= views.describe(byte).find('x') != std::string::npos;
    }
    CHECK(agrees);
  }
}

}  // namespace
}  // namespace gfxsim::test
