#include "isa_models/memory/transposing.h"

#include <cstring>

#include "isa_models/host_vectors.h"
#include "isa_models/memory/transfer.h"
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

}  // namespace gfxsim::isa
