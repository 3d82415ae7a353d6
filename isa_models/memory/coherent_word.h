// Workgroups hand over data with a flag that is stored and loaded coherently. On x86-64 the plain move of an
// aligned word has all the order that this needs, but ThreadSanitizer must see it spelled out.
#pragma once

#include <llvm/Support/Compiler.h>

#include <atomic>
#include <cstring>

#include "isa_models/wave.h"

namespace gfxsim::isa {

constexpr bool spells_out_order(bool coherent, u32 bytes) {
  return LLVM_THREAD_SANITIZER_BUILD != 0 && coherent && bytes == sizeof(u32);
}

inline void move_in_order(Direction direction, std::byte* memory, u32& word) {
  const bool loads = direction == Direction::load;
  if (std::bit_cast<u64>(memory) % sizeof word != 0) {
    loads ? std::memcpy(&word, memory, sizeof word) : std::memcpy(memory, &word, sizeof word);
  } else if (const std::atomic_ref flag(*reinterpret_cast<u32*>(memory)); loads) {
    word = flag.load(std::memory_order_acquire);
  } else {
    flag.store(word, std::memory_order_release);
  }
}

}  // namespace gfxsim::isa
