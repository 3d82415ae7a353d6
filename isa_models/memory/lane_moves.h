// Between each lane's bytes in memory and rows of registers. `pointers[lane]` is where a lane's bytes are.
#pragma once

#include <array>

#include "isa_models/host_vectors.h"

#ifdef __AVX512BW__
#include <immintrin.h>
#endif

namespace gfxsim::isa {

using Words4 = Vector<u32, 4>;
using Words8 = Vector<u32, 8>;

/// In each 4 words, pieces of `Width` words from the two vectors in turn, from their low or high `Half`.
template <u32 Width, u32 Half>
[[gnu::always_inline]] inline HostWords interleave(HostWords one, HostWords other) {
  return shuffled<kHostWords, [](u32 index) {
    return index / 4 * 4 + Half * 2 + index % 4 / (2 * Width) + index % Width +
           index / Width % 2 * kHostWords;
  }>(one, other);
}

/// In each 4 words, the even or the odd words of one vector, and then those of the other.
template <u32 Odd>
[[gnu::always_inline]] inline HostWords every_other(HostWords one, HostWords other) {
  return shuffled<kHostWords, [](u32 index) {
    return index / 4 * 4 + index % 2 * 2 + Odd + index / 2 % 2 * kHostWords;
  }>(one, other);
}

/// Transposes the 4 x 4 matrix in each 4 words of four vectors.
[[gnu::always_inline]] inline void transpose(std::array<HostWords, 4>& rows) {
  const HostWords low01 = interleave<1, 0>(rows[0], rows[1]);
  const HostWords low23 = interleave<1, 0>(rows[2], rows[3]);
  const HostWords high01 = interleave<1, 1>(rows[0], rows[1]);
  const HostWords high23 = interleave<1, 1>(rows[2], rows[3]);
  rows = {interleave<2, 0>(low01, low23), interleave<2, 1>(low01, low23), interleave<2, 0>(high01, high23),
          interleave<2, 1>(high01, high23)};
}

#ifdef __AVX512BW__
constexpr HostWords kPlaces = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};

/// Each word of the result is the one of `words` at that word of `places`.
[[gnu::always_inline]] inline HostWords permuted(HostWords words, HostWords places) {
  return std::bit_cast<HostWords>(
      _mm512_permutexvar_epi32(std::bit_cast<__m512i>(places), std::bit_cast<__m512i>(words)));
}

/// Transposes the 4 x 4 matrix of four vectors' quarters.
[[gnu::always_inline]] inline void transpose_quarters(std::array<HostWords, 4>& rows) {
  for (u32 round = 0; round < 2; ++round) {
    constexpr auto kEven = [](u32 index) { return index / 4 * 8 + index % 4; };
    constexpr auto kOdd = [](u32 index) { return index / 4 * 8 + index % 4 + 4; };
    rows = {shuffled<16, kEven>(rows[0], rows[1]), shuffled<16, kEven>(rows[2], rows[3]),
            shuffled<16, kOdd>(rows[0], rows[1]), shuffled<16, kOdd>(rows[2], rows[3])};
  }
}
#endif

/// What the `kHostWords` lanes from `first` hold, by word. `Element` is what memory holds; it is extended to
/// a word by its own signedness.
template <class Element, u32 Words, class Pointers>
[[gnu::always_inline]] inline std::array<HostWords, Words> gather_block(const Pointers& pointers,
                                                                        std::size_t first) {
  // Each vector is made of what `four` gives for the first of each 4 lanes.
  const auto by_fours = [&](auto four) __attribute__((always_inline)) {
    return joined<kHostWords / 4>([&](u32 part)
                                      __attribute__((always_inline)) { return four(first + part * 4); });
  };
  std::array<HostWords, Words> block;
  if constexpr (Words == 4) {
    for (std::size_t index = 0; index < 4; ++index)
      block[index] = by_fours([&](std::size_t lane) { return load<Words4>(pointers[lane + index]); });
    transpose(block);
  } else if constexpr (Words == 2) {
    const auto pair = [&](std::size_t lane) {
      return std::bit_cast<Words4>(Vector<u64, 2>{load<u64>(pointers[lane]), load<u64>(pointers[lane + 1])});
    };
    const HostWords one = by_fours(pair);
    const HostWords other = by_fours([&](std::size_t lane) { return pair(lane + 2); });
    block = {every_other<0>(one, other), every_other<1>(one, other)};
  } else {
    for (std::size_t word = 0; word < Words; ++word) {
      const auto at = [&](std::size_t lane) {
        return static_cast<u32>(load<Element>(pointers[lane] + word * 4));
      };
      block[word] = by_fours(
          [&](std::size_t lane) { return Words4{at(lane), at(lane + 1), at(lane + 2), at(lane + 3)}; });
    }
  }
  return block;
}

/// Whole vectors are stored, since the next instruction loads whole vectors.
template <class Element, u32 Words, class Pointers>
[[gnu::always_inline]] inline void gather(const Pointers& pointers, u32* rows, std::size_t lanes) {
#pragma GCC unroll 2
  for (std::size_t first = 0; first < lanes; first += kHostWords) {
    const std::array<HostWords, Words> block = gather_block<Element, Words>(pointers, first);
    for (std::size_t word = 0; word < Words; ++word) store(rows + word * lanes + first, block[word]);
  }
}

/// Like `gather` of 4 words, where the lanes that fill a host vector have consecutive bytes.
template <class Pointers>
[[gnu::always_inline]] inline void gather_runs(const Pointers& pointers, u32* rows, std::size_t lanes) {
  const auto sorted = [](HostWords one, HostWords other) __attribute__((always_inline)) {
    return std::pair(shuffled<kHostWords, [](u32 index) { return 2 * index; }>(one, other),
                     shuffled<kHostWords, [](u32 index) { return 2 * index + 1; }>(one, other));
  };
#pragma GCC unroll 4
  for (std::size_t first = 0; first < lanes; first += kHostWords) {
    const auto run = [&](u32 index) { return load<HostWords>(pointers[first + index * kHostWords / 4]); };
    const auto [low_even, low_odd] = sorted(run(0), run(1));
    const auto [high_even, high_odd] = sorted(run(2), run(3));
    const auto [zeroth, second] = sorted(low_even, high_even);
    const auto [next, third] = sorted(low_odd, high_odd);
    const std::array block = {zeroth, next, second, third};
    for (std::size_t word = 0; word < 4; ++word) store(rows + word * lanes + first, block[word]);
  }
}

/// The 4 words of each lane together, from the vectors `row(0)` to `row(3)`.
template <class RowOf>
[[gnu::always_inline]] inline std::array<HostWords, 4> runs_of_lanes(RowOf row) {
  const auto merged = [](HostWords even, HostWords odd) __attribute__((always_inline)) {
    return std::pair(
        shuffled<kHostWords, [](u32 index) { return index / 2 + index % 2 * kHostWords; }>(even, odd),
        shuffled<kHostWords, [](u32 index) { return (index + kHostWords) / 2 + index % 2 * kHostWords; }>(
            even, odd));
  };
  const auto [low_even, high_even] = merged(row(0), row(2));
  const auto [low_odd, high_odd] = merged(row(1), row(3));
  const auto [zeroth, next] = merged(low_even, low_odd);
  const auto [second, third] = merged(high_even, high_odd);
  return {zeroth, next, second, third};
}

template <class Pointers>
[[gnu::always_inline]] inline void scatter_runs(const Pointers& pointers, const u32* rows,
                                                std::size_t lanes) {
  for (std::size_t first = 0; first < lanes; first += kHostWords) {
    const auto runs = runs_of_lanes([&](u32 word) { return load<HostWords>(rows + word * lanes + first); });
    for (std::size_t index = 0; index < 4; ++index)
      store(pointers[first + index * kHostWords / 4], runs[index]);
  }
}

/// Lanes store in order, so that the highest wins where two write the same bytes.
template <class Element, u32 Words, class Pointers>
[[gnu::always_inline]] inline void scatter(const Pointers& pointers, const u32* rows, std::size_t lanes) {
  for (std::size_t first = 0; first < lanes; first += kHostWords) {
    if constexpr (Words == 4) {
      std::array<HostWords, 4> block;
      for (std::size_t word = 0; word < 4; ++word) block[word] = load<HostWords>(rows + word * lanes + first);
      transpose(block);
      [&]<u32... Lane>(std::integer_sequence<u32, Lane...>) __attribute__((always_inline)) {
        (store(pointers[first + Lane], part_of<Lane / 4 * 4, 4>(block[Lane % 4], block[Lane % 4])), ...);
      }(std::make_integer_sequence<u32, kHostWords>{});
    } else if constexpr (Words == 2) {
      for (std::size_t four = first; four < first + kHostWords; four += 4) {
        const auto low = load<Words4>(rows + four);
        const auto high = load<Words4>(rows + lanes + four);
        const auto pairs =
            std::bit_cast<Vector<u64, 4>>(__builtin_shufflevector(low, high, 0, 4, 1, 5, 2, 6, 3, 7));
        for (std::size_t index = 0; index < 4; ++index) store<u64>(pointers[four + index], pairs[index]);
      }
    } else {
      for (std::size_t lane = first; lane < first + kHostWords; ++lane) {
        std::array<Element, Words> elements;
        for (std::size_t word = 0; word < Words; ++word)
          elements[word] = static_cast<Element>(rows[word * lanes + lane]);
        store(pointers[lane], elements);
      }
    }
  }
}

}  // namespace gfxsim::isa
