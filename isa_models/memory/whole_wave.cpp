#include "isa_models/memory/whole_wave.h"

#include "isa_models/memory/lds_loads.h"
#include "isa_models/memory/wave_range.h"
#include "isa_models/prefetcher.h"

namespace gfxsim::isa {
namespace {

// In these steps `d` is the row of data, `a` that of offsets, `b` the instruction's number for hints, and `c`
// its constant offset in the LDS.

struct QuickAccess {
  Addressing how;
  std::vector<Step> plain;
};

[[gnu::noinline]] void run_plain(Wave& wave, const Step& step) {
  for (const Step& plain : step.detail<QuickAccess>().plain) plain.run(wave, plain);
}

/// The offsets must span less than 2^31. A load may overwrite them, so some lanes' are read before anything
/// of theirs is written.
template <Direction Way, class Element, u32 Words, u32 Lanes>
[[gnu::always_inline]] inline void move_lanes(LaneOffsets at, u32* rows) {
  if (Words == 1 && has_stride<Lanes>(at.offsets, sizeof(Element))) {
    for (u32 first = 0; first < Lanes; first += 8) {
      if constexpr (Way == Direction::load) {
        store(rows + first, __builtin_convertvector(load<Vector<Element, 8>>(at[first]), Words8));
      } else {
        store(at[first], __builtin_convertvector(load<Words8>(rows + first), Vector<Element, 8>));
      }
    }
  } else if (Words == 4 && kHostWords == 16 && has_stride<Lanes, 4>(at.offsets, 16)) {
    Way == Direction::load ? gather_runs(at, rows, Lanes) : scatter_runs(at, rows, Lanes);
  } else if constexpr (Way == Direction::load) {
    gather<Element, Words>(at, rows, Lanes);
  } else {
    scatter<Element, Words>(at, rows, Lanes);
  }
}

template <class Element, u32 Words, u32 Lanes>
void store_to_lds(Wave& wave, const Step& step) {
  constexpr u32 kBytes = sizeof(Element) * Words;
  const u32* offsets = wave.vgpr + step.a;
  if (!all_reach_within<Lanes>(offsets, u64{step.c} + kBytes, wave.lds.size())) [[unlikely]]
    return run_plain(wave, step);
  if (wave.listener != nullptr) [[unlikely]]
    tell_listener(wave, Space::lds, {Direction::store, kBytes}, step.c, offsets);
  move_lanes<Direction::store, Element, Words, Lanes>(
      {std::bit_cast<std::uintptr_t>(wave.lds.data()) + step.c, offsets}, wave.vgpr + step.d);
}

template <Direction Way, u32 Lanes, u32 Bytes>
[[gnu::always_inline]] inline std::optional<LaneOffsets> locate_all(Wave& wave, const Step& step) {
  const Addressing& how = step.detail<QuickAccess>().how;
  const std::optional<WaveRange> range = find_wave_range<Lanes>(wave, how, {Way, Bytes});
  if (!range) return std::nullopt;
  const auto [at, base, region] = *range;
  if (wave.listener != nullptr) tell_listener(wave, Space::global, {Way, Bytes}, base, at.offsets);
  if (how.sees_other_workgroups) wave.note_poll(base + at.offsets[0]);
  if (Way == Direction::load) Prefetcher::of(wave).foresee(step.b, wave.index, at.start, {at.offsets, Lanes});
  return at;
}

template <Direction Way, class Element, u32 Words, u32 Lanes>
void move_in_global(Wave& wave, const Step& step) {
  if (const auto at = locate_all<Way, Lanes, sizeof(Element) * Words>(wave, step)) {
    move_lanes<Way, Element, Words, Lanes>(*at, wave.vgpr + step.d);
  } else {
    run_plain(wave, step);
  }
}

template <u32 Bytes>
void load_to_lds(Wave& wave, const Step& step) {
  const u32 start = (wave.sgpr[slot::kM0] & step.detail<QuickAccess>().how.lds_mask) + step.c;
  const std::optional<LaneOffsets> from = u64{start} + kMaxLanes * Bytes <= wave.lds.size()
                                              ? locate_all<Direction::load, kMaxLanes, Bytes>(wave, step)
                                              : std::nullopt;
  if (!from) return run_plain(wave, step);
  if (wave.listener != nullptr) {
    std::array<u32, kMaxLanes> places;
    for (u32 lane = 0; lane < kMaxLanes; ++lane) places[lane] = lane * Bytes;
    tell_listener(wave, Space::lds, {Direction::store, Bytes}, start, places.data());
  }
  std::byte* to = wave.lds.data() + start;
  if (has_stride<kMaxLanes>(from->offsets, Bytes)) {
    for (u32 first = 0; first < kMaxLanes; first += 8)
      std::memcpy(to + first * Bytes, (*from)[first], 8 * Bytes);
  } else if (has_stride<kMaxLanes, 4>(from->offsets, Bytes)) {
    for (u32 first = 0; first < kMaxLanes; first += 4)
      std::memcpy(to + first * Bytes, (*from)[first], 4 * Bytes);
  } else {
    for (u32 lane = 0; lane < kMaxLanes; ++lane) std::memcpy(to + lane * Bytes, (*from)[lane], Bytes);
  }
}

struct Movers {
  Step::Run global_load;
  Step::Run global_store;
  Step::Run lds_store;
  LoadForm lds_load;
};

template <u32 Lanes, LoadForm Form, class Element>
constexpr Movers kMovers = {move_in_global<Direction::load, Element, rows_of(Form), Lanes>,
                            move_in_global<Direction::store, Element, rows_of(Form), Lanes>,
                            store_to_lds<Element, rows_of(Form), Lanes>, Form};

template <u32 Lanes>
constexpr std::array kAllMovers = {kMovers<Lanes, LoadForm::byte, u8>, kMovers<Lanes, LoadForm::half, u16>,
                                   kMovers<Lanes, LoadForm::word, u32>,
                                   kMovers<Lanes, LoadForm::two_words, u32>,
                                   kMovers<Lanes, LoadForm::four_words, u32>};

/// By the logarithm of the bytes for each lane.
std::span<const Movers> movers_for(u32 lanes) { return lanes == 32 ? kAllMovers<32> : kAllMovers<64>; }

void emit_lds_load(Lowering& lowering, const Addressing& how, LoadForm form, std::vector<Step> plain) {
  const LdsLoads::Load only{plain.back().d, static_cast<u32>(how.offset)};
  OwningStep made = load_from_lds({form, how.vector, 1, {only}, std::move(plain)}, lowering.lanes());
  lowering.emit(made.step, Opcode::load_lds);
  lowering.instruction().details.push_back(std::move(made.detail));
}

void emit_quick(Lowering& lowering, Step::Run run, const Addressing& how, std::vector<Step> plain) {
  const u32 number = how.segment == Segment::lds ? 0 : Prefetcher::next_access_number();
  lowering.emit({run, plain.back().d, how.vector, number, static_cast<u32>(how.offset),
                 lowering.keep(QuickAccess{how, plain})});
}

}  // namespace

bool may_be_quick(Lowering& lowering, const Addressing& how, Width width) {
  if (lowering.shape().plain_steps || lowering.context().all_lanes == 0 || how.enabled != slot::kExec ||
      how.vector_scale != 1 || how.index || width.is_signed || !std::has_single_bit(width.bytes))
    return false;
  if (how.global_ignores_offset && how.offset != 0) return false;
  if (how.segment != Segment::lds) return how.segment != Segment::scratch;
  return how.scalar == slot::kZero && how.offset >= 0;
}

std::vector<Step> take_steps(Lowering& lowering, std::size_t first) {
  std::vector<TypedStep>& steps = lowering.instruction().steps;
  std::vector<Step> taken(steps.begin() + static_cast<std::ptrdiff_t>(first), steps.end());
  steps.resize(first);
  return taken;
}

void emit_for_whole_wave(Lowering& lowering, Direction direction, Width width, const Step& plain) {
  const auto& how = plain.detail<Addressing>();
  if (!may_be_quick(lowering, how, width)) {
    return lowering.emit({plain.run, plain.d, width.bytes, width.is_signed, 0, plain.imm},
                         direction == Direction::load ? Opcode::load : Opcode::store);
  }
  const Movers& movers = movers_for(lowering.lanes())[std::countr_zero(width.bytes)];
  const bool loads = direction == Direction::load;
  if (how.segment != Segment::lds) {
    emit_quick(lowering, loads ? movers.global_load : movers.global_store, how, {plain});
    TypedStep& step = lowering.instruction().steps.back();
    if (loads) step = {step, Opcode::load_global, static_cast<u8>(width.words())};
  } else if (loads) {
    emit_lds_load(lowering, how, movers.lds_load, {plain});
  } else {
    emit_quick(lowering, movers.lds_store, how, {plain});
    TypedStep& step = lowering.instruction().steps.back();
    if (width.bytes >= 4) step = {step, Opcode::store_lds, static_cast<u8>(width.words())};
  }
}

void fuse_load_to_lds(Lowering& lowering, std::size_t first, const Addressing& source, Width width) {
  if (!may_be_quick(lowering, source, width) || lowering.lanes() != kMaxLanes ||
      (width.bytes != 4 && width.bytes != 16))
    return;
  emit_quick(lowering, width.bytes == 4 ? load_to_lds<4> : load_to_lds<16>, source,
             take_steps(lowering, first));
}

void fuse_half_load(Lowering& lowering, std::size_t first, const Addressing& source, Width width) {
  if (source.segment != Segment::lds || width.bytes != 2 || !may_be_quick(lowering, source, width)) return;
  const bool high = width.part == Width::Part::high_half;
  const LoadForm form = lowering.shape().d16_clears_other_half
                            ? (high ? LoadForm::high_half : LoadForm::half)
                            : (high ? LoadForm::only_high_half : LoadForm::only_low_half);
  emit_lds_load(lowering, source, form, take_steps(lowering, first));
}

}  // namespace gfxsim::isa
