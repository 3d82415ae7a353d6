// A lane's bits across consecutive registers, for operands whose elements do not fill whole words.
#pragma once

#include "isa_models/wave.h"

namespace gfxsim::isa {

/// `rows` is the lane's word in the first register, and `stride` the distance to the next.
inline u32 read_lane_bits(const u32* rows, u32 stride, u32 first, u32 width) {
  const u32* word = rows + std::size_t{first / 32} * stride;
  const u32 shift = first % 32;
  return low_word(field(join_words(word[0], shift + width > 32 ? word[stride] : 0), shift, width));
}

/// Sets bits in registers that start cleared.
inline void or_lane_bits(u32* rows, u32 stride, u32 first, u32 width, u32 value) {
  u32* word = rows + std::size_t{first / 32} * stride;
  const u64 shifted = u64{value} << first % 32;
  word[0] |= low_word(shifted);
  if (first % 32 + width > 32) word[stride] |= high_word(shifted);
}

}  // namespace gfxsim::isa
