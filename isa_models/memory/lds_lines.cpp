#include "isa_models/memory/lds_lines.h"

#include "isa_models/memory/lane_moves.h"

namespace gfxsim::isa {
namespace {

#ifdef __AVX512BW__
template <u32 Lanes>
class LineLoader {
  static constexpr u32 kWords = LdsLineLoads::kWords;
  static constexpr u32 kLineBytes = LdsLineLoads::kLineBytes;
  static constexpr u32 kGroups = Lanes / kHostWords;

 public:
  /// Returns false, having done nothing, unless the addresses are so and in range.
  [[gnu::always_inline]] static bool load_all(Wave& wave, const LdsLineLoads& all) {
    const u32* first = wave.vgpr + all.words.front().addresses;
    const u32 last = wave.vgpr[all.words.back().addresses] + all.words.back().offset;
    // Lanes that share their addresses have a quicker way.
    if (first[0] == first[1] || ((first[0] + all.words.front().offset) ^ last) >= kLineBytes ||
        wave.lds.size() < kLineBytes)
      return false;
    alignas(64) std::array<HostWords, kGroups> lines;
    std::array<HostWords, kGroups> picks{};  // 4 bits for each word: its place in the line
    HostWords strays{};
#pragma GCC unroll 8
    for (u32 word = 0; word < kWords; ++word) {
#pragma GCC unroll 4
      for (u32 group = 0; group < kGroups; ++group) {
        const HostWords at = load<HostWords>(wave.vgpr + all.words[word].addresses + group * kHostWords) +
                             all.words[word].offset;
        if (word == 0) lines[group] = at & ~(kLineBytes - 1);
        const HostWords within = at ^ lines[group];
        strays |= within;
        picks[group] |= word == 0 ? within >> 2 : within << (4 * word - 2);
      }
    }
    HostWords highest{};
    for (const HostWords each : lines) highest = each > highest ? each : highest;
    if (any_bit(strays & ~(kLineBytes - 4)) || any_bit(highest > low_word(wave.lds.size() - kLineBytes)))
      return false;
    // Scalar loads cost less than extracting each lane's line from a vector.
    asm("" : "+m"(lines));
#pragma GCC unroll 1
    for (u32 group = 0; group < kGroups; ++group) {
      load_group({reinterpret_cast<const u32*>(&lines[group]), kHostWords}, picks[group], wave.lds.data(),
                 all, wave.vgpr + group * kHostWords);
    }
    return true;
  }

 private:
  [[gnu::always_inline]] static void load_group(std::span<const u32> lines, HostWords picks,
                                                const std::byte* lds, const LdsLineLoads& all, u32* file) {
    // Vector `lane` of the 8 gets that lane's words, and then those of the lane 8 higher.
    std::array<std::array<HostWords, 4>, 2> halves;
#pragma GCC unroll 8
    for (u32 lane = 0; lane < kWords; ++lane) {
      constexpr HostWords kOwners = {0, 0, 0, 0, 0, 0, 0, 0, 8, 8, 8, 8, 8, 8, 8, 8};
      constexpr HostWords kShifts = {0, 4, 8, 12, 16, 20, 24, 28, 0, 4, 8, 12, 16, 20, 24, 28};
      const HostWords own = permuted(picks, kOwners + lane);
      const HostWords places = (own >> kShifts & 15) | kOwners * 2;
      halves[lane / 4][lane % 4] = std::bit_cast<HostWords>(
          _mm512_permutex2var_epi32(load<__m512i>(lds + lines[lane]), std::bit_cast<__m512i>(places),
                                    load<__m512i>(lds + lines[lane + 8])));
    }
    for (std::array<HostWords, 4>& half : halves) transpose(half);
#pragma GCC unroll 4
    for (u32 word = 0; word < 4; ++word) {
      store(file + all.words[word].to, fours<0>(halves[0][word], halves[1][word]));
      store(file + all.words[word + 4].to, fours<4>(halves[0][word], halves[1][word]));
    }
  }

  /// In each 8 words, the four from `First` on of one vector, and then those of the other.
  template <u32 First>
  [[gnu::always_inline]] static HostWords fours(HostWords one, HostWords other) {
    return shuffled<kHostWords, [](u32 index) {
      return index / 8 * 8 + First + index % 4 + index / 4 % 2 * kHostWords;
    }>(one, other);
  }
};
#endif

template <u32 Lanes>
void load_by_lines(Wave& wave, const Step& step) {
  const auto& all = step.detail<LdsLineLoads>();
#ifdef __AVX512BW__
  if (LineLoader<Lanes>::load_all(wave, all)) return;
#endif
  for (const OwningStep& each : all.otherwise) each.step.run(wave, each.step);
}

}  // namespace

OwningStep load_lds_lines(LdsLineLoads loads, u32 lanes) {
  return with_detail({lanes == 32 ? load_by_lines<32> : load_by_lines<64>}, std::move(loads));
}

}  // namespace gfxsim::isa
