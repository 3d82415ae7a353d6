// The host's SIMD vectors, and moves of any value to and from memory of any type and alignment.
#pragma once

#include <cstring>

#include "isa_models/types.h"

namespace gfxsim::isa {

template <class Element, u32 Count>
struct VectorOf {
  using Type [[gnu::vector_size(sizeof(Element) * Count)]] = Element;
};

template <class Element, u32 Count>
using Vector = typename VectorOf<Element, Count>::Type;

template <class T>
[[gnu::always_inline]] inline T load(const void* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <class T>
[[gnu::always_inline]] inline void store(void* to, const T& value) {
  std::memcpy(to, &value, sizeof value);
}

}  // namespace gfxsim::isa
