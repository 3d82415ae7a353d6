#include "isa_models/memory/wave_atomics.h"

#include <llvm/Support/Compiler.h>

#include "isa_models/memory/wave_range.h"
#include "isa_models/memory/whole_wave.h"

namespace gfxsim::isa {
namespace {

#ifdef __GCC_HAVE_SYNC_COMPARE_AND_SWAP_16
constexpr u32 kMostSwappedWords = 4;
__extension__ using WidestSwap = unsigned __int128;
#else
constexpr u32 kMostSwappedWords = 2;
using WidestSwap = u64;
#endif

/// Updates `Words` aligned words at each of `Count` places, which are `Spacing` lanes apart. `data` has the
/// operands in that order.
template <u32 Words, u32 Count, u32 Spacing = 1>
void update_places(const WaveAtomic& atomic, LaneOffsets at, const u32* data) {
  using Swapped = std::conditional_t<Words == 1, u32, std::conditional_t<Words == 2, u64, WidestSwap>>;
  alignas(64) std::array<u32, Words * Count> old;
  alignas(64) std::array<u32, Words * Count> fresh;
  for (u32 place = 0; place < Count; ++place) store(&old[place * Words], load<Swapped>(at[place * Spacing]));
  atomic.operation->apply_to_copies(old, data, fresh.data(), atomic.flushing);
  for (u32 place = 0; place < Count; ++place) {
    std::byte* words = at[place * Spacing];
    const auto expected = load<Swapped>(&old[place * Words]);
    // Another thread may have changed them, or an earlier lane. Lone words are often all one counter.
    if ((Words > 1 || load<Swapped>(words) == expected) &&
        __sync_bool_compare_and_swap(reinterpret_cast<Swapped*>(words), expected,
                                     load<Swapped>(&fresh[place * Words]))) [[likely]]
      continue;
    for (u32 word = 0; word < Words; ++word)
      atomic.operation->apply(words + word * sizeof(u32), data[place * Words + word], 0, atomic.flushing);
  }
}

template <u32 Lanes>
std::optional<LaneOffsets> locate_aligned(const Wave& wave, const WaveAtomic& atomic, u32 bytes) {
  const auto range = find_wave_range<Lanes>(wave, atomic.how, {Direction::atomic, bytes});
  if (wave.listener != nullptr || !range ||
      !all_aligned<Lanes>(range->lanes.start, range->lanes.offsets, bytes))
    return std::nullopt;
  if (atomic.needs_coarse_grain && range->region->fine_grained_pages != nullptr) return std::nullopt;
  return range->lanes;
}

template <u32 Lanes>
void update_for_wave(Wave& wave, const Step& step) {
  constexpr u32 kRun = kMostSwappedWords;
  const auto& atomic = step.detail<WaveAtomic>();
  const std::optional<LaneOffsets> at = locate_aligned<Lanes>(wave, atomic, sizeof(u32));
  if (!at) return atomic.plain.run(wave, atomic.plain);
  const u32* data = wave.vgpr + atomic.plain.a;
  bool has_runs = has_stride<Lanes, kRun>(at->offsets, sizeof(u32));
  for (u32 lane = 0; lane < Lanes; lane += kRun)
    has_runs &= (at->start + at->offsets[lane]) % sizeof(WidestSwap) == 0;
  has_runs ? update_places<kRun, Lanes / kRun, kRun>(atomic, *at, data)
           : update_places<1, Lanes>(atomic, *at, data);
}

struct AdjacentAtomics {
  WaveAtomic first;
  std::array<Row, kMostSwappedWords> data;
};

/// Tells the steps that follow whether their work is done.
constexpr u32 kAtomicsAreDone = slot::kStaging;

template <u32 Lanes, u32 Words>
void update_adjacent(Wave& wave, const Step& step) {
  const auto& all = step.detail<AdjacentAtomics>();
  const std::optional<LaneOffsets> at = locate_aligned<Lanes>(wave, all.first, Words * sizeof(u32));
  wave.sgpr[kAtomicsAreDone] = at ? 1 : 0;
  if (!at) return;
  std::array<const u32*, Words> rows;
  for (u32 word = 0; word < Words; ++word) rows[word] = wave.vgpr + all.data[word];
  alignas(64) std::array<u32, Words * Lanes> data;
  for (u32 lane = 0; lane < Lanes; ++lane) {
    for (u32 word = 0; word < Words; ++word) data[lane * Words + word] = rows[word][lane];
  }
  update_places<Words, Lanes>(all.first, *at, data.data());
}

template <u32 Lanes>
void update_unless_done(Wave& wave, const Step& step) {
  if (wave.sgpr[kAtomicsAreDone] == 0) update_for_wave<Lanes>(wave, step);
}

bool is_wave_atomic(const Instruction& instruction) {
  return instruction.steps.size() == 1 && instruction.steps[0].opcode == Opcode::update_global;
}

bool updates_next_word(const WaveAtomic& one, const WaveAtomic& next) {
  Addressing moved = one.how;
  moved.offset += sizeof(u32);
  return next.operation == one.operation && next.how == moved;
}

template <u32 Lanes>
void join_atomics(std::span<Instruction* const> members) {
  AdjacentAtomics all{members.front()->steps[0].detail<WaveAtomic>()};
  for (std::size_t word = 0; word < members.size(); ++word) {
    TypedStep& own = members[word]->steps[0];
    all.data[word] = own.detail<WaveAtomic>().plain.a;
    own = {{.run = update_unless_done<Lanes>, .imm = own.imm}};
  }
  OwningStep made = with_detail(
      {members.size() == 2 ? update_adjacent<Lanes, 2> : update_adjacent<Lanes, kMostSwappedWords>}, all);
  members.front()->steps.insert(members.front()->steps.begin(), {made.step});
  members.front()->details.push_back(std::move(made.detail));
}

}  // namespace

void emit_for_whole_wave(Lowering& lowering, const WaveAtomic& atomic) {
  // ThreadSanitizer would take the first reading of the words for a race.
  if (LLVM_THREAD_SANITIZER_BUILD != 0 || atomic.operation->apply_to_copies == nullptr ||
      atomic.how.segment == Segment::lds || atomic.how.sees_other_workgroups ||
      !may_be_quick(lowering, atomic.how, {}))
    return lowering.emit(atomic.plain);
  lowering.emit({.run = lowering.lanes() == 32 ? update_for_wave<32> : update_for_wave<64>,
                 .imm = lowering.keep(atomic)},
                Opcode::update_global);
}

void join_adjacent_atomics(std::span<Instruction> instructions, u32 lanes) {
  std::vector<Instruction*> run;
  const auto end_run = [&] {
    const std::span members = std::span(run).first(std::bit_floor(run.size()));
    if (members.size() > 1) lanes == 32 ? join_atomics<32>(members) : join_atomics<64>(members);
    run.clear();
  };
  for (Instruction& instruction : instructions) {
    if (instruction.steps.empty()) continue;
    const bool is_atomic = is_wave_atomic(instruction);
    if (!is_atomic || run.size() == kMostSwappedWords ||
        (!run.empty() && !updates_next_word(run.back()->steps[0].detail<WaveAtomic>(),
                                            instruction.steps[0].detail<WaveAtomic>())))
      end_run();
    if (is_atomic) run.push_back(&instruction);
  }
  end_run();
}

}  // namespace gfxsim::isa
