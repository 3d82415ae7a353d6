// What the tensor data mover shares with the LDS instructions.
#pragma once

#include "isa_models/types.h"

namespace gfxsim::isa {

/// A barrier kept in LDS after `count` more arrivals. Its low word has a 29-bit pending count and a phase,
/// and its high word the count that starts each phase.
constexpr u64 arrive_at_lds_barrier(u64 barrier, u32 count) {
  constexpr u32 kPendingMask = (1U << 29) - 1;
  const u32 state = low_word(barrier) - count;
  const bool completes = count > (barrier & kPendingMask);
  return join_words(completes ? (state & ~kPendingMask) | (high_word(barrier) & 0xffff) : state,
                    high_word(barrier));
}

}  // namespace gfxsim::isa
