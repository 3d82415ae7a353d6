// Says in a line which elements of a tensor a result was made from.
#pragma once

#include "sim/debug/tool.h"

namespace gfxsim::debug {

/// Each element's offset in bytes, by its index.
using ReadElements = std::map<TensorView::Index, i64>;

/// Such as "a[3, 0:64], of shape (64, 64) and strides (64, 1)".
std::string summarize(const PlacedTensor& tensor, const ReadElements& elements);

}  // namespace gfxsim::debug
