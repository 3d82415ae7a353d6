#include "isa_models/memory/whole_wave.h"

#include <map>

#include "isa_models/memory/address_pattern.h"
#include "isa_models/prefetcher.h"

namespace gfxsim::isa {
namespace {

/// `start` is an integer, since it need not itself lie in the memory that the lanes reach.
struct Offsets {
  std::uintptr_t start;
  const u32* offsets;

  std::byte* operator[](std::size_t lane) const { return std::bit_cast<std::byte*>(start + offsets[lane]); }
};

struct QuickAccess {
  Addressing how;
  std::vector<Step> plain;
};

[[gnu::noinline]] void run_plain(Wave& wave, const Step& step) {
  for (const Step& plain : step.detail<QuickAccess>().plain) plain.run(wave, plain);
}

[[gnu::noinline]] void tell_listener(const Wave& wave, Space space, Transfer transfer, u64 base,
                                     const u32* offsets) {
  alignas(64) std::array<u64, kMaxLanes> addresses;
  for (u32 first = 0; first < wave.lanes; first += 8)
    store(&addresses[first], base + __builtin_convertvector(load<Words8>(offsets + first), Vector<u64, 8>));
  wave.listener->on_access(wave, {space, transfer.direction, transfer.bytes, wave.all_lanes(), 0,
                                  std::span(addresses).first(wave.lanes)});
}

/// Loads the first `Period` lanes, and repeats them.
template <class Element, u32 Words, u32 Lanes, u32 Period>
[[gnu::always_inline]] inline void load_repeating(Offsets from, u32* rows) {
  alignas(64) std::array<u32, Words * Period> once;
  gather<Element, Words>(from, once.data(), Period);
  for (u32 word = 0; word < Words; ++word) {
    for (u32 first = 0; first < Lanes; first += 8)
      store(rows + word * Lanes + first, load<Words8>(&once[word * Period + first % Period]));
  }
}

/// A load may overwrite its offsets, so each 8 lanes' are read before anything of theirs is written.
template <class Element, u32 Words, u32 Lanes>
[[gnu::always_inline]] inline void load_lanes(Offsets from, u32* rows, const AddressPattern& pattern) {
  if (Words == 1 && pattern.stride == sizeof(Element)) {
    for (u32 first = 0; first < Lanes; first += 8)
      store(rows + first, __builtin_convertvector(load<Vector<Element, 8>>(from[first]), Words8));
  } else if (pattern.stride == 0) {
    for (u32 first = 0; first < Lanes; first += 8) {
      const std::byte* shared = from[first];
      for (u32 word = 0; word < Words; ++word)
        store(rows + word * Lanes + first, u32{load<Element>(shared + word * 4)} + Words8{});
    }
  } else if (pattern.period == 8) {
    load_repeating<Element, Words, Lanes, 8>(from, rows);
  } else if (pattern.period == 16) {
    load_repeating<Element, Words, Lanes, 16>(from, rows);
  } else {
    gather<Element, Words>(from, rows, Lanes);
  }
}

template <Direction Way, class Element, u32 Words, u32 Lanes>
[[gnu::always_inline]] inline void move_lanes(Offsets at, u32* rows, const AddressPattern& pattern) {
  if constexpr (Way == Direction::load) {
    load_lanes<Element, Words, Lanes>(at, rows, pattern);
  } else if (Words == 1 && pattern.stride == sizeof(Element)) {
    for (u32 first = 0; first < Lanes; first += 8)
      store(at[first], __builtin_convertvector(load<Words8>(rows + first), Vector<Element, 8>));
  } else {
    scatter<Element, Words>(at, rows, Lanes);
  }
}

/// Leaves the pattern of the row `a` at byte `d` of the workspace.
template <u32 Lanes, bool Thorough>
void note_pattern(Wave& wave, const Step& step) {
  const AddressPattern pattern = find_pattern<Lanes, Thorough, Thorough>(wave.vgpr + step.a);
  store(wave.matrix_workspace + step.d, AddressPattern{0, pattern.highest, pattern.stride, pattern.period});
}

constexpr std::array<Step::Run, 4> kPatternNoters = {note_pattern<32, false>, note_pattern<32, true>,
                                                     note_pattern<64, false>, note_pattern<64, true>};

// In a step for the LDS, `a` is the row of offsets, `b` the place of their pattern, and `c` a constant
// offset.

/// Tells the listener, if it is.
[[gnu::always_inline]] inline bool is_inside_lds(const Wave& wave, const Step& step,
                                                 const AddressPattern& pattern, Transfer transfer) {
  if (u64{pattern.highest} + step.c + transfer.bytes > wave.lds.size()) return false;
  if (wave.listener != nullptr) [[unlikely]]
    tell_listener(wave, Space::lds, transfer, step.c, wave.vgpr + step.a);
  return true;
}

Offsets lds_offsets(const Wave& wave, const Step& step) {
  return {std::bit_cast<std::uintptr_t>(wave.lds.data()) + step.c, wave.vgpr + step.a};
}

template <Direction Way, class Element, u32 Words, u32 Lanes>
void move_in_lds(Wave& wave, const Step& step) {
  const auto pattern = load<AddressPattern>(wave.matrix_workspace + step.b);
  if (is_inside_lds(wave, step, pattern, {Way, sizeof(Element) * Words})) [[likely]] {
    move_lanes<Way, Element, Words, Lanes>(lds_offsets(wave, step), wave.vgpr + step.d, pattern);
  } else {
    run_plain(wave, step);
  }
}

/// A 16-bit load into one half of a register, which keeps the other.
template <bool High, u32 Lanes>
void load_half_from_lds(Wave& wave, const Step& step) {
  const auto pattern = load<AddressPattern>(wave.matrix_workspace + step.b);
  if (!is_inside_lds(wave, step, pattern, {Direction::load, sizeof(u16)})) [[unlikely]] {
    run_plain(wave, step);
    return;
  }
  alignas(64) std::array<u32, Lanes> loaded;
  load_lanes<u16, 1, Lanes>(lds_offsets(wave, step), loaded.data(), pattern);
  u32* row = wave.vgpr + step.d;
  for (u32 first = 0; first < Lanes; first += 8) {
    const auto fresh = load<Words8>(&loaded[first]);
    const auto old = load<Words8>(row + first);
    store<Words8>(row + first, High ? fresh << 16 | (old & 0xffff) : fresh | (old & 0xffff0000));
  }
}

/// The address that the lanes' offsets count from, if there is one and no range check drops any of them.
template <u32 Lanes>
[[gnu::always_inline]] inline std::optional<u64> common_base(const Wave& wave, const Addressing& how,
                                                             u32 highest, u32 bytes) {
  if (how.segment == Segment::buffer) {
    const Buffer buffer(wave, how.descriptor, how.descriptor_kind);
    const u64 offset = low_word(static_cast<u64>(how.offset));
    const u64 start = wave.sgpr[how.scalar] + offset;
    if (!buffer.is_raw(how) || highest + offset > ~0U || start + highest + bytes > buffer.records)
      return std::nullopt;
    return buffer.base + start;
  }
  const u64 base = wave.pair(how.scalar) + static_cast<u64>(how.offset);
  if (!how.vector_is_wide) return how.wide_addresses && bit(highest, 31) ? std::nullopt : std::optional(base);
  const u32* upper = wave.vgpr + how.vector + Lanes;
  u32 differences = 0;
  for (u32 lane = 0; lane < Lanes; ++lane) differences |= upper[lane] ^ upper[0];
  return differences != 0 ? std::nullopt : std::optional(base + join_words(0, upper[0]));
}

template <Direction Way, u32 Lanes, u32 Bytes>
[[gnu::always_inline]] inline std::optional<Offsets> locate_all(Wave& wave, const Step& step,
                                                                AddressPattern& pattern) {
  const Addressing& how = step.detail<QuickAccess>().how;
  const u32* offsets = wave.vgpr + how.vector;
  pattern = find_pattern<Lanes, Bytes <= 4, false>(offsets);
  const std::optional<u64> base = common_base<Lanes>(wave, how, pattern.highest, Bytes);
  if (!base) return std::nullopt;
  const std::byte* lowest =
      find_global_range(wave, *base + pattern.lowest, u64{pattern.highest - pattern.lowest} + Bytes, Way);
  if (lowest == nullptr) return std::nullopt;
  if (wave.listener != nullptr) tell_listener(wave, Space::global, {Way, Bytes}, *base, offsets);
  if (how.sees_other_workgroups) wave.note_poll(*base + offsets[0]);
  const Offsets at{std::bit_cast<std::uintptr_t>(lowest) - pattern.lowest, offsets};
  if (Way == Direction::load)
    Prefetcher::of(wave).foresee<Lanes, (Bytes > 4 ? 4 : 8)>(step.imm, wave.index, at.start, offsets);
  return at;
}

template <Direction Way, class Element, u32 Words, u32 Lanes>
void move_in_global(Wave& wave, const Step& step) {
  AddressPattern pattern;
  if (const auto at = locate_all<Way, Lanes, sizeof(Element) * Words>(wave, step, pattern)) {
    move_lanes<Way, Element, Words, Lanes>(*at, wave.vgpr + step.d, pattern);
  } else {
    run_plain(wave, step);
  }
}

template <u32 Bytes>
void load_to_lds(Wave& wave, const Step& step) {
  const u32 start = (wave.sgpr[slot::kM0] & kLdsAddressInM0) + step.c;
  AddressPattern pattern;
  const std::optional<Offsets> from = u64{start} + kMaxLanes * Bytes <= wave.lds.size()
                                          ? locate_all<Direction::load, kMaxLanes, Bytes>(wave, step, pattern)
                                          : std::nullopt;
  if (!from) {
    run_plain(wave, step);
    return;
  }
  if (wave.listener != nullptr) {
    std::array<u32, kMaxLanes> places;
    for (u32 lane = 0; lane < kMaxLanes; ++lane) places[lane] = lane * Bytes;
    tell_listener(wave, Space::lds, {Direction::store, Bytes}, start, places.data());
  }
  std::byte* to = wave.lds.data() + start;
  if (pattern.stride == Bytes) {
    for (u32 first = 0; first < kMaxLanes; first += 8)
      std::memcpy(to + first * Bytes, (*from)[first], 8 * Bytes);
  } else {
    for (u32 lane = 0; lane < kMaxLanes; ++lane) std::memcpy(to + lane * Bytes, (*from)[lane], Bytes);
  }
}

template <Direction Way, class Element, u32 Words = 1>
Step::Run pick(bool in_lds, u32 lanes) {
  if (in_lds)
    return lanes == 32 ? move_in_lds<Way, Element, Words, 32> : move_in_lds<Way, Element, Words, 64>;
  return lanes == 32 ? move_in_global<Way, Element, Words, 32> : move_in_global<Way, Element, Words, 64>;
}

template <Direction Way>
Step::Run quick_mover(bool in_lds, u32 lanes, u32 bytes) {
  switch (bytes) {
    case 1:
      return pick<Way, u8>(in_lds, lanes);
    case 2:
      return pick<Way, u16>(in_lds, lanes);
    case 4:
      return pick<Way, u32>(in_lds, lanes);
    case 8:
      return pick<Way, u32, 2>(in_lds, lanes);
    default:
      return pick<Way, u32, 4>(in_lds, lanes);
  }
}

bool may_be_quick(Lowering& lowering, const Addressing& how, Width width) {
  if (lowering.shape().plain_steps || lowering.context().all_lanes == 0 || how.enabled != slot::kExec ||
      how.vector_scale != 1 || how.index || width.is_signed || !std::has_single_bit(width.bytes))
    return false;
  if (how.segment != Segment::lds) return how.segment != Segment::scratch;
  return how.scalar == slot::kZero && how.offset >= 0 && how.vector >= kStagingRows * lowering.lanes();
}

/// Each access has such a step of its own, so that observers may run an instruction out of its turn.
u32 place_pattern(Lowering& lowering, Row offsets, bool thorough) {
  const u32 place =
      workspace::kPatterns + (offsets / lowering.lanes() - kStagingRows) * sizeof(AddressPattern);
  lowering.emit({kPatternNoters[(lowering.lanes() == 32 ? 0 : 2) + (thorough ? 1 : 0)], place, offsets});
  return place;
}

/// Moves the instruction's steps from `first` on into the detail of a quick one.
u64 take_as_plain(Lowering& lowering, std::size_t first, const Addressing& how) {
  std::vector<Step>& steps = lowering.instruction().steps;
  QuickAccess access{how, {steps.begin() + static_cast<std::ptrdiff_t>(first), steps.end()}};
  steps.resize(first);
  return lowering.keep(std::move(access));
}

}  // namespace

void emit_for_whole_wave(Lowering& lowering, Direction direction, Width width, const Step& plain) {
  const auto& how = plain.detail<Addressing>();
  if (!may_be_quick(lowering, how, width)) {
    lowering.emit(plain);
    return;
  }
  const bool in_lds = how.segment == Segment::lds;
  const bool loads = direction == Direction::load;
  // Wide accesses that feed MFMAs have no pattern to find.
  const bool thorough = width.bytes <= 4 || (loads && !lowering.has(Feature::mfma));
  const auto mover = loads ? quick_mover<Direction::load> : quick_mover<Direction::store>;
  lowering.emit({mover(in_lds, lowering.lanes(), width.bytes), plain.d, how.vector,
                 in_lds ? place_pattern(lowering, how.vector, thorough) : 0, static_cast<u32>(how.offset),
                 lowering.keep(QuickAccess{how, {plain}})});
}

void hasten_load_to_lds(Lowering& lowering, std::size_t first, const Addressing& source, Width width) {
  if (!may_be_quick(lowering, source, width) || lowering.lanes() != kMaxLanes ||
      (width.bytes != 4 && width.bytes != 16))
    return;
  lowering.emit({.run = width.bytes == 4 ? load_to_lds<4> : load_to_lds<16>,
                 .c = static_cast<u32>(source.offset),
                 .imm = take_as_plain(lowering, first, source)});
}

void hasten_half_load(Lowering& lowering, const Addressing& source, Width width) {
  if (source.segment != Segment::lds || width.bytes != 2 || !may_be_quick(lowering, source, width)) return;
  const std::vector<Step>& steps = lowering.instruction().steps;
  Step quick = steps[steps.size() - 2];
  const bool high = width.part == Width::Part::high_half;
  quick.run = lowering.lanes() == 32 ? (high ? load_half_from_lds<true, 32> : load_half_from_lds<false, 32>)
                                     : (high ? load_half_from_lds<true, 64> : load_half_from_lds<false, 64>);
  quick.d = steps.back().d;
  quick.imm = take_as_plain(lowering, steps.size() - 2, source);
  lowering.emit(quick);
}

void drop_repeated_patterns(StepList& list, std::span<const Instruction> instructions, u32 lanes) {
  std::map<u32, Step::Run> noted;  // by register
  std::size_t kept = 0;
  u32 done = 0;
  for (std::size_t index = 0; index < list.steps.size(); ++index) {
    for (; done < list.owners[index]; ++done) {
      for (const RegisterRange& range : instructions[done].writes) {
        if (range.vector)
          noted.erase(noted.lower_bound(range.first), noted.lower_bound(range.first + range.count));
      }
    }
    const Step step = list.steps[index];
    if (std::ranges::find(kPatternNoters, step.run) != kPatternNoters.end() &&
        std::exchange(noted[step.a / lanes - kStagingRows], step.run) == step.run)
      continue;
    list.steps[kept] = step;
    list.owners[kept++] = list.owners[index];
  }
  list.steps.resize(kept);
  list.owners.resize(kept);
}

}  // namespace gfxsim::isa
