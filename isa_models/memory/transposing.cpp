#include "isa_models/memory/transposing.h"

#include <cstring>

#include "isa_models/host_vectors.h"
#include "isa_models/memory/lane_offsets.h"
#include "isa_models/memory/whole_wave.h"
#include "isa_models/vector/lane_bits.h"

namespace gfxsim::isa {
namespace {

struct Shuffle {
  u32 element_bits;
  u32 elements;  // in each lane of the result
  /// For elements of whole bytes, in the order in which the result's rows hold them, the byte of the loaded
  /// rows that each starts at. For narrower ones, by element and lane, the source lane.
  std::array<u16, std::size_t{16} * kMaxLanes> source;
};

template <class Element>
void shuffle_bytes(Wave& wave, const Step& step) {
  const auto& shuffle = step.detail<Shuffle>();
  const auto* from = reinterpret_cast<const std::byte*>(wave.vgpr + step.a);
  auto* to = reinterpret_cast<std::byte*>(wave.vgpr + step.d);
  const u32 count = shuffle.elements * wave.lanes;
  for (u32 index = 0; index < count; ++index)
    std::memcpy(to + index * sizeof(Element), from + shuffle.source[index], sizeof(Element));
}

/// The same for a transposition that stays within 16 lanes, as shuffles that the compiler works out.
template <const Transposition& How, class Element>
class GroupShuffle {
 public:
  static void run(Wave& wave, const Step& step) {
    const u32* from = wave.vgpr + step.a;
    u32* to = wave.vgpr + step.d;
    const std::size_t lanes = wave.lanes;
    for (std::size_t first = 0; first < lanes; first += kLanes) {
      std::array<Vector<u32, kLanes>, kWords> rows;
      for (u32 word = 0; word < kWords; ++word)
        rows[word] = load<Vector<u32, kLanes>>(from + word * lanes + first);
      rows = std::bit_cast<decltype(rows)>(
          shuffle(std::bit_cast<Group>(rows), std::make_index_sequence<kCount>{}));
      for (u32 word = 0; word < kWords; ++word) store(to + word * lanes + first, rows[word]);
    }
  }

 private:
  static constexpr u32 kLanes = How.bytes == 16 ? 8 : 16;
  static constexpr u32 kWords = How.bytes / 4;
  static constexpr u32 kInWord = 4 / sizeof(Element);
  static constexpr u32 kCount = kLanes * kWords * kInWord;
  using Group = Vector<Element, kCount>;

  static constexpr int source_of(u32 index) {
    const u32 lane = index / kInWord % kLanes;
    const u32 element = lane % (kWords * kInWord);
    const u32 source = How.source_lane(lane, index / kInWord / kLanes * kInWord + index % kInWord);
    return static_cast<int>((element / kInWord * kLanes + source) * kInWord + element % kInWord);
  }

  template <std::size_t... Index>
  [[gnu::always_inline]] static Group shuffle(Group group, std::index_sequence<Index...> /*unused*/) {
    return __builtin_shufflevector(group, group, source_of(Index)...);
  }
};

/// For elements of whole bytes.
Step::Run group_shuffle(const Transposition& how) {
  if (&how == &kCdnaTranspose16) return GroupShuffle<kCdnaTranspose16, u16>::run;
  if (&how == &kWmmaTranspose16) return GroupShuffle<kWmmaTranspose16, u16>::run;
  if (&how == &kCdnaTranspose8) return GroupShuffle<kCdnaTranspose8, u8>::run;
  return GroupShuffle<kWmmaTranspose8, u8>::run;
}

/// Loads from the LDS and transposes at once. One word of 16 lanes' results comes from 64 bytes of what they
/// read, which one shuffle puts in order. The step's `a` is the row of addresses and `b` the offset.
template <const Transposition& How, class Element, u32 Lanes>
class TransposingLoader {
 public:
  static void run(Wave& wave, const Step& step) {
    const u32* offsets = wave.vgpr + step.a;
    if (wave.listener != nullptr ||
        !all_reach_within<Lanes>(offsets, u64{step.b} + How.bytes, wave.lds.size()) ||
        !all_aligned<Lanes>(step.b, offsets, 8)) [[unlikely]] {
      for (const Step& plain : step.detail<std::vector<Step>>()) plain.run(wave, plain);
      return;
    }
    const LaneOffsets from{std::bit_cast<std::uintptr_t>(wave.lds.data()) + step.b, offsets};
    kRun > 1 && has_stride<Lanes, kRun>(offsets, How.bytes) ? load_all<kRun>(from, wave.vgpr + step.d)
                                                            : load_all<1>(from, wave.vgpr + step.d);
  }

 private:
  static constexpr u32 kGroup = 16;
  static constexpr u32 kWords = How.bytes / 4;
  static constexpr u32 kInWord = 4 / sizeof(Element);
  static constexpr u32 kElements = How.bytes / sizeof(Element);
  /// The lanes that usually share a row of 16 elements.
  static constexpr u32 kRun = How.bytes == 8 ? kGroup / kElements : 1;
  using Row = Vector<Element, kGroup * kInWord>;

  /// The lanes that a word of the results comes from, in order.
  template <u32 Word>
  static constexpr auto kSources = [] {
    u64 lanes = 0;
    for (u32 index = 0; index < kGroup * kInWord; ++index)
      lanes |= u64{1} << How.source_lane(index / kInWord, Word * kInWord + index % kInWord);
    std::array<u32, sizeof(Row) / How.bytes> sources{};
    u32 count = 0;
    for_each_bit(lanes, [&](u32 lane) { sources.at(count++) = lane; });
    return sources;
  }();

  template <u32 Word>
  static constexpr auto kPlaceOf = [](u32 index) {
    const u32 source = How.source_lane(index / kInWord, Word * kInWord + index % kInWord);
    u32 rank = 0;
    while (kSources<Word>[rank] != source) ++rank;
    return rank * kElements + index / kInWord % kElements;
  };

  template <u32 Run, u32 Word>
  [[gnu::always_inline]] static Row load_word(LaneOffsets from, u32 first) {
    const auto read = std::bit_cast<Row>(joined<kSources<Word>.size() / Run>([&](u32 piece) {
      return load<Vector<u64, Run * How.bytes / 8>>(from[first + kSources<Word>[piece * Run]]);
    }));
    return shuffled<kGroup * kInWord, kPlaceOf<Word>>(read, read);
  }

  /// The load may overwrite its addresses, so a group's are all read before it writes.
  template <u32 Run>
  [[gnu::always_inline]] static void load_all(LaneOffsets from, u32* to) {
    for (u32 first = 0; first < Lanes; first += kGroup) {
      [&]<u32... Word>(std::integer_sequence<u32, Word...>) __attribute__((always_inline)) {
        const std::array rows = {load_word<Run, Word>(from, first)...};
        (store(to + Word * Lanes + first, rows[Word]), ...);
      }(std::make_integer_sequence<u32, kWords>{});
    }
  }
};

/// Null if there is none. Narrower vectors than AVX-512's take more shuffles this way than in two steps.
Step::Run transposing_loader(const Transposition& how, u32 lanes) {
  if constexpr (kHostWords == 16) {
    if (lanes == 64 && &how == &kCdnaTranspose16) return TransposingLoader<kCdnaTranspose16, u16, 64>::run;
    if (lanes == 64 && &how == &kCdnaTranspose8) return TransposingLoader<kCdnaTranspose8, u8, 64>::run;
    if (lanes == 32 && &how == &kWmmaTranspose16) return TransposingLoader<kWmmaTranspose16, u16, 32>::run;
    if (lanes == 32 && &how == &kWmmaTranspose8) return TransposingLoader<kWmmaTranspose8, u8, 32>::run;
  }
  return nullptr;
}

void shuffle_bits(Wave& wave, const Step& step) {
  const auto& shuffle = step.detail<Shuffle>();
  const u32 width = shuffle.element_bits;
  std::fill_n(wave.vgpr + step.d, shuffle.elements * width / 32 * wave.lanes, 0);
  for (u32 lane = 0; lane < wave.lanes; ++lane) {
    for (u32 n = 0; n < shuffle.elements; ++n) {
      const u32 value = read_lane_bits(wave.vgpr + step.a + shuffle.source[n * wave.lanes + lane], wave.lanes,
                                       lane % shuffle.elements * width, width);
      or_lane_bits(wave.vgpr + step.d + lane, wave.lanes, n * width, width, value);
    }
  }
}

/// `step.d` gets the lanes that read, and `step.a` those that are written: none if EXEC is zero.
void enable_lanes(Wave& wave, const Step& step) {
  const bool any = wave.exec() != 0;
  wave.set_pair(step.d, any ? step.imm : 0);
  wave.set_pair(step.a, any ? wave.all_lanes() : 0);
}

}  // namespace

void lower_transposing_load(Lowering& lowering, Addressing addressing, const Transposition& transposition) {
  const u32 lanes = lowering.lanes();
  const u32 width = transposition.element_bits;
  const u32 read_elements = transposition.bytes * 8 / width;
  // In wave64, RDNA 4 reads with 32 lanes, and gives the second half of each result to the lane 32 higher.
  const bool halved = lanes == 64 && lowering.has(Feature::wmma);
  Shuffle shuffle{width, halved ? read_elements / 2 : read_elements, {}};
  const auto byte_of = [&](u32 lane, u32 element) {
    return (element * width / 32 * lanes + lane) * 4 + element * width % 32 / 8;
  };
  for (u32 lane = 0; lane < lanes; ++lane) {
    for (u32 n = 0; n < shuffle.elements; ++n) {
      const u32 from = halved ? transposition.source_lane(lane % 32, n + lane / 32 * shuffle.elements)
                              : transposition.source_lane(lane, n);
      if (width >= 8) {
        shuffle.source[byte_of(lane, n) * 8 / width] = static_cast<u16>(byte_of(from, lane % read_elements));
      } else {
        shuffle.source[n * lanes + lane] = static_cast<u16>(from);
      }
    }
  }

  lowering.mark(trait::kTransposes);
  // Only those that read CDNA 5's LDS ignore EXEC.
  lowering.mark(trait::kNeedsAllLanes,
                lowering.has(Feature::mfma) || !lowering.instruction().is(trait::kLds));
  Placement placement;
  if (halved || lowering.context().all_lanes == 0) {
    addressing.enabled = lowering.stage_slots();
    placement.enabled = lowering.stage_slots();
    lowering.emit({enable_lanes, addressing.enabled, placement.enabled, 0, 0, low_bits(halved ? 32 : lanes)});
  }
  const Width read{transposition.bytes};
  const Row loaded = lowering.stage_rows(read.words());
  emit_load(lowering, addressing, read, loaded);
  const Destination destination(lowering, lowering.operand(0), shuffle.elements * width / 32, placement);
  const Step::Run plain = width == 16 ? shuffle_bytes<u16> : width == 8 ? shuffle_bytes<u8> : shuffle_bits;
  lowering.emit({halved || width < 8 || lowering.shape().plain_steps ? plain : group_shuffle(transposition),
                 destination.row(), loaded, 0, 0, lowering.keep(shuffle)});
  destination.commit();
}

void fuse_transposing_load(Lowering& lowering, std::size_t first, const Addressing& source,
                           const Transposition& transposition) {
  const Step::Run run = transposing_loader(transposition, lowering.lanes());
  if (run == nullptr || !may_be_quick(lowering, source, {transposition.bytes})) return;
  const std::vector<Step> plain = take_steps(lowering, first);
  lowering.emit(
      {run, plain.back().d, source.vector, static_cast<u32>(source.offset), 0, lowering.keep(plain)});
}

}  // namespace gfxsim::isa
