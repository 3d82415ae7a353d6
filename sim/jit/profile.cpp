#include "sim/jit/profile.h"

#include <llvm/ADT/ScopeExit.h>

#include <algorithm>

#include "isa_models/lane_function.h"
#include "isa_models/memory/addressing.h"
#include "isa_models/vector/operands.h"

namespace gfxsim::jit {
namespace {

constexpr u32 kSmallestGroup = 8;
constexpr std::ptrdiff_t kMostCandidates = 4;  // for each size of group

struct HeardAccess final : isa::AccessListener {
  void on_access(const isa::Wave& /*wave*/, const isa::MemoryAccess& access) override {
    ++count;
    space = access.space;
    drops = access.dropped_lanes != 0;
    std::ranges::copy(access.addresses, addresses.begin());
  }

  u32 count = 0;
  isa::Space space{};
  bool drops = false;
  std::array<u64, isa::kMaxLanes> addresses{};
};

/// Adds the lanes that the pattern lacks. Returns false, having done nothing, if the others lie elsewhere.
bool fit(Pattern& pattern, const HeardAccess& heard, u64 active, u32 element_bytes) {
  Pattern wider = pattern;
  bool fits = true;
  for (u32 first = 0; first < isa::kMaxLanes; first += pattern.group) {
    const u64 members = active & low_bits(pattern.group) << first;
    if (members == 0) continue;
    const u64 known = members & pattern.lanes;
    const int leader = std::countr_zero(known != 0 ? known : members);
    const u64 origin = heard.addresses[leader] - pattern.distances[leader];
    for_each_bit(members, [&](u32 lane) {
      const auto distance = static_cast<i64>(heard.addresses[lane] - origin);
      fits &= bit(known, lane)
                  ? distance == pattern.distances[lane]
                  : distance > -kMostDistance && distance < kMostDistance && distance % element_bytes == 0;
      wider.distances[lane] = static_cast<i32>(distance);
    });
  }
  wider.lanes |= active;
  if (fits) pattern = wider;
  return fits;
}

/// As `isa::is_special` has it, in an active lane.
bool has_nan(const isa::Wave& wave, u32 row, isa::Type type) {
  using isa::Type;
  // Adding this to the magnitudes in a word carries into the sign of each that is special.
  u32 signs = 0x80000000;
  u32 addend = 0x007fffff;
  if (type == Type::f64) {
    row += wave.lanes;
    addend = 0x000fffff;
  } else if (type != Type::f32) {
    if (!isa::is_float(type)) return false;
    signs = isa::is_16_bit(type) ? 0x8000 : 0x80008000;
    addend = type == Type::f16 || type == Type::pair_f16 ? 0x04000400 : 0x00800080;
  }
  const auto special_signs = [=, words = wave.vgpr + row](std::size_t lane) {
    return ((words[lane] & ~signs) + addend) & signs;
  };
  u32 found = 0;
  if (wave.exec() == wave.all_lanes()) {
#pragma omp simd reduction(| : found)
    for (std::size_t lane = 0; lane < wave.lanes; ++lane) found |= special_signs(lane);
  } else {
    for_each_bit(wave.exec(), [&](u32 lane) { found |= special_signs(lane); });
  }
  return found != 0;
}

/// Runs the step, and returns whether a source or the result needed the float rules.
bool run_for_nans(isa::Wave& wave, const isa::Step& step) {
  const isa::LaneFunction* function = isa::lane_function_of(step);
  const bool is_ruled =
      function != nullptr && function->ruled && function->form == isa::LaneFunction::Form::lanes;
  const bool in_source = is_ruled && (has_nan(wave, step.a, function->sources[0]) ||
                                      has_nan(wave, step.b, function->sources[1]) ||
                                      has_nan(wave, step.c, function->sources[2]));
  step.run(wave, step);
  return in_source || (is_ruled && has_nan(wave, step.d, function->result));
}

}  // namespace

Profile::Profile(std::vector<isa::Instruction> instructions, u32 lanes, isa::Context context)
    : instructions_(std::move(instructions)), lanes_(lanes), all_lanes_(context.all_lanes != 0) {
  for (const isa::Instruction& instruction : instructions_) samples_.emplace_back(instruction.steps.size());
}

void Profile::sample(isa::Wave& wave, const isa::Instruction*& running) {
  for (std::size_t index = 0; index < instructions_.size(); ++index) {
    running = &instructions_[index];
    for (Samples* samples = samples_[index].data(); const isa::TypedStep& step : running->steps) {
      if (step.opcode == isa::Opcode::load || step.opcode == isa::Opcode::store) {
        sample_access(wave, step, *samples++);
        continue;
      }
      ++samples->count;
      samples++->with_nans += run_for_nans(wave, step) ? 1 : 0;
    }
  }
}

void Profile::sample_access(isa::Wave& wave, const isa::TypedStep& step, Samples& samples) const {
  const auto& how = step.detail<isa::Addressing>();
  HeardAccess heard;
  {
    wave.listener = &heard;
    const llvm::scope_exit unheard([&] { wave.listener = nullptr; });
    step.run(wave, step);
  }
  const u64 active = wave.exec();
  if (active == 0) return;
  ++samples.count;
  const bool in_lds = how.segment == isa::Segment::lds;
  if (heard.count != 1 || heard.drops || heard.space != (in_lds ? isa::Space::lds : isa::Space::global))
    return;
  if (!in_lds && isa::find_global_range(wave, heard.addresses[std::countr_zero(active)], 1,
                                        isa::Direction::load) == nullptr)
    return;
  std::array<u32, 2> flags{};
  if (how.segment == isa::Segment::buffer) {
    if (!isa::is_raw({wave, how.descriptor, how.descriptor_kind}, how)) return;
    flags = {wave.sgpr[how.descriptor + 1] >> 16, wave.sgpr[how.descriptor + 3]};
  }
  const u32 element_bytes = std::min(step.a, 4U);
  for (u32 group = lanes_; group >= (all_lanes_ ? kSmallestGroup : lanes_); group /= 2) {
    const auto is_alike = [&](const Candidate& each) { return each.pattern.group == group; };
    const auto found = std::ranges::find_if(samples.candidates, [&](Candidate& each) {
      return is_alike(each) && each.pattern.flags == flags && fit(each.pattern, heard, active, element_bytes);
    });
    if (found != samples.candidates.end()) {
      ++found->fits;
    } else if (Pattern fresh{.group = group, .flags = flags};
               std::ranges::count_if(samples.candidates, is_alike) < kMostCandidates &&
               fit(fresh, heard, active, element_bytes)) {
      samples.candidates.push_back({fresh, 1});
    }
  }
}

Guesses Profile::guesses() const {
  Guesses guesses{.is_unusual = is_unusual_};
  for (const std::vector<Samples>& of_instruction : samples_) {
    std::vector<StepGuess>& steps = guesses.steps.emplace_back();
    for (const Samples& samples : of_instruction) {
      // A wrong guess costs about as much as ten right ones gain.
      StepGuess& guess = steps.emplace_back(samples.with_nans * 16 > samples.count);
      guesses.is_unusual |= guess.meets_nans;
      for (const auto& [pattern, fits] : samples.candidates) {
        if (fits * 10 >= samples.count * 9 && (!guess.pattern || pattern.group > guess.pattern->group))
          guess.pattern = pattern;
      }
    }
  }
  return guesses;
}

}  // namespace gfxsim::jit
