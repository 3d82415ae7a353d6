// Between each lane's bytes in memory and rows of registers. `pointers[lane]` is where a lane's bytes are.
#pragma once

#include <array>

#include "isa_models/host_vectors.h"

namespace gfxsim::isa {

using Words4 = Vector<u32, 4>;
using Words8 = Vector<u32, 8>;
using Longs4 = Vector<u64, 4>;

/// Transposes the 4 x 4 matrix in each half of four vectors.
[[gnu::always_inline]] inline void transpose(std::array<Words8, 4>& rows) {
  const Words8 low01 = __builtin_shufflevector(rows[0], rows[1], 0, 8, 1, 9, 4, 12, 5, 13);
  const Words8 low23 = __builtin_shufflevector(rows[2], rows[3], 0, 8, 1, 9, 4, 12, 5, 13);
  const Words8 high01 = __builtin_shufflevector(rows[0], rows[1], 2, 10, 3, 11, 6, 14, 7, 15);
  const Words8 high23 = __builtin_shufflevector(rows[2], rows[3], 2, 10, 3, 11, 6, 14, 7, 15);
  rows[0] = __builtin_shufflevector(low01, low23, 0, 1, 8, 9, 4, 5, 12, 13);
  rows[1] = __builtin_shufflevector(low01, low23, 2, 3, 10, 11, 6, 7, 14, 15);
  rows[2] = __builtin_shufflevector(high01, high23, 0, 1, 8, 9, 4, 5, 12, 13);
  rows[3] = __builtin_shufflevector(high01, high23, 2, 3, 10, 11, 6, 7, 14, 15);
}

/// What the 8 lanes from `first` hold, by word. `Element` is what memory holds; it is extended to a word by
/// its own signedness.
template <class Element, u32 Words, class Pointers>
[[gnu::always_inline]] inline std::array<Words8, Words> gather_eight(const Pointers& pointers,
                                                                     std::size_t first) {
  std::array<Words8, Words> block;
  if constexpr (Words == 4) {
    for (std::size_t index = 0; index < 4; ++index) {
      block[index] =
          __builtin_shufflevector(load<Words4>(pointers[first + index]),
                                  load<Words4>(pointers[first + index + 4]), 0, 1, 2, 3, 4, 5, 6, 7);
    }
    transpose(block);
  } else if constexpr (Words == 2) {
    const auto at = [&](std::size_t lane) { return load<u64>(pointers[first + lane]); };
    const auto one = std::bit_cast<Words8>(Longs4{at(0), at(1), at(4), at(5)});
    const auto other = std::bit_cast<Words8>(Longs4{at(2), at(3), at(6), at(7)});
    block = {__builtin_shufflevector(one, other, 0, 2, 8, 10, 4, 6, 12, 14),
             __builtin_shufflevector(one, other, 1, 3, 9, 11, 5, 7, 13, 15)};
  } else {
    for (std::size_t word = 0; word < Words; ++word) {
      const auto at = [&](std::size_t lane) {
        return static_cast<u32>(load<Element>(pointers[first + lane] + word * 4));
      };
      block[word] = Words8{at(0), at(1), at(2), at(3), at(4), at(5), at(6), at(7)};
    }
  }
  return block;
}

/// Whole vectors are stored, since the next instruction loads whole vectors.
template <class Element, u32 Words, class Pointers>
[[gnu::always_inline]] inline void gather(const Pointers& pointers, u32* rows, std::size_t lanes) {
#pragma GCC unroll 2
  for (std::size_t first = 0; first < lanes; first += 8) {
    const std::array<Words8, Words> block = gather_eight<Element, Words>(pointers, first);
    for (std::size_t word = 0; word < Words; ++word) store(rows + word * lanes + first, block[word]);
  }
}

/// Lanes store in order, so that the highest wins where two write the same bytes.
template <class Element, u32 Words, class Pointers>
[[gnu::always_inline]] inline void scatter(const Pointers& pointers, const u32* rows, std::size_t lanes) {
  for (std::size_t first = 0; first < lanes; first += 8) {
    if constexpr (Words == 4) {
      std::array<Words8, 4> block;
      for (std::size_t word = 0; word < 4; ++word) block[word] = load<Words8>(rows + word * lanes + first);
      transpose(block);
      for (std::size_t index = 0; index < 4; ++index)
        store<Words4>(pointers[first + index],
                      __builtin_shufflevector(block[index], block[index], 0, 1, 2, 3));
      for (std::size_t index = 0; index < 4; ++index)
        store<Words4>(pointers[first + index + 4],
                      __builtin_shufflevector(block[index], block[index], 4, 5, 6, 7));
    } else if constexpr (Words == 2) {
      for (std::size_t four = first; four < first + 8; four += 4) {
        const auto low = load<Words4>(rows + four);
        const auto high = load<Words4>(rows + lanes + four);
        const auto pairs = std::bit_cast<Longs4>(__builtin_shufflevector(low, high, 0, 4, 1, 5, 2, 6, 3, 7));
        for (std::size_t index = 0; index < 4; ++index) store<u64>(pointers[four + index], pairs[index]);
      }
    } else {
      for (std::size_t lane = first; lane < first + 8; ++lane) {
        std::array<Element, Words> elements;
        for (std::size_t word = 0; word < Words; ++word)
          elements[word] = static_cast<Element>(rows[word * lanes + lane]);
        store(pointers[lane], elements);
      }
    }
  }
}

}  // namespace gfxsim::isa
