#include "sim/timing/loops.h"

#include <algorithm>
#include <cmath>

namespace gfxsim::timing {
namespace {

constexpr std::size_t kLongestPeriod = 1024;
/// A loop with fewer iterations is not worth folding.
constexpr std::size_t kFewestRepeats = 8;
/// The short replay gives a loop this many instructions to settle in, and the long one several times as many
/// more.
constexpr u64 kSettlingInstructions = 768;
constexpr u64 kFewestSettlingRepeats = 3;
constexpr u64 kMeasuredSpans = 4;

struct Loop {
  std::size_t period = 0;
  std::size_t repeats = 0;

  std::size_t saving() const {
    return repeats < kFewestRepeats ? 0 : period * (repeats - kFewestRepeats + 1);
  }
};

/// Of the loops that begin with the first block, the one whose folding saves most.
Loop best_loop(std::span<const u32> blocks) {
  Loop best;
  for (std::size_t period = 1; period <= std::min(kLongestPeriod, blocks.size() / kFewestRepeats); ++period) {
    // A multiple of a period that is known to repeat ends where that does.
    if (blocks[period] != blocks[0] ||
        (best.period != 0 && period % best.period == 0 && period < best.period * best.repeats)) {
      continue;
    }
    const auto matching = std::ranges::mismatch(blocks, blocks.subspan(period)).in1 - blocks.begin();
    const Loop loop{period, static_cast<std::size_t>(matching) / period + 1};
    if (loop.saving() > best.saving()) best = loop;
  }
  return best;
}

u64 barriers_in(const Recording& recording, const Run& run) {
  u64 barriers = 0;
  for (const u32 block : run.blocks) {
    barriers += std::ranges::count_if(recording.operations_of(block), [](const Operation& each) {
      return each.kind == Kind::barrier || each.kind == Kind::barrier_signal;
    });
  }
  return barriers;
}

/// Runs that must lose the same number of repeats.
struct Group {
  std::vector<Run*> runs;
  u64 barriers = 0;
  u64 repeats = ~u64{0};
  u64 instructions = 0;

  void add(const Recording& recording, Run& run) {
    runs.push_back(&run);
    repeats = std::min(repeats, run.repeats);
    instructions = std::max(instructions, instructions_in(recording, run));
  }
};

/// Loops with barriers go together with those of the other waves, or are left whole if they do not match.
std::vector<Group> group_loops(const Recording& recording, WorkgroupTrace& workgroup) {
  std::vector<Group> alone;
  std::vector<Group> joint;
  bool matching = true;
  for (WaveTrace& wave : workgroup.waves) {
    std::size_t next = 0;
    for (Run& run : wave.runs) {
      if (run.repeats == 1) continue;
      const u64 barriers = barriers_in(recording, run);
      if (barriers == 0) {
        alone.emplace_back().add(recording, run);
        continue;
      }
      if (next == joint.size()) joint.push_back({.barriers = barriers});
      matching &= joint[next].barriers == barriers;
      joint[next++].add(recording, run);
    }
  }
  matching &= std::ranges::all_of(
      joint, [&](const Group& each) { return each.runs.size() == workgroup.waves.size(); });
  if (matching) alone.insert(alone.end(), joint.begin(), joint.end());
  return alone;
}

}  // namespace

std::vector<Run> fold_loops(std::span<const u32> blocks) {
  std::vector<Run> runs;
  while (!blocks.empty()) {
    if (const Loop loop = best_loop(blocks); loop.period != 0) {
      runs.push_back(
          {{blocks.begin(), blocks.begin() + static_cast<std::ptrdiff_t>(loop.period)}, loop.repeats});
      blocks = blocks.subspan(loop.period * loop.repeats);
      continue;
    }
    if (runs.empty() || runs.back().repeats != 1) runs.emplace_back();
    runs.back().blocks.push_back(blocks.front());
    blocks = blocks.subspan(1);
  }
  return runs;
}

u64 instructions_in(const Recording& recording, const Run& run) {
  u64 instructions = 0;
  for (const u32 block : run.blocks) instructions += recording.blocks[block].count;
  return instructions;
}

void plan_short_replays(const Recording& recording, WorkgroupTrace& workgroup) {
  std::vector<Group> groups = group_loops(recording, workgroup);
  // Waves that share a SIMD take longer to fall into step.
  const u64 patience = recording.occupancy.waves_per_simd() > 1 ? 2 : 1;
  const auto settling = [&](const Group& group) {
    return patience * std::max(kFewestSettlingRepeats, kSettlingInstructions / group.instructions);
  };
  std::erase_if(groups,
                [&](const Group& group) { return group.repeats <= (kMeasuredSpans + 2) * settling(group); });
  if (groups.empty()) return;
  // The long replay adds the same share of every loop, so that one factor extrapolates them all.
  const Group& largest = *std::ranges::max_element(
      groups, {}, [](const Group& each) { return each.repeats * each.instructions; });
  const f64 share = static_cast<f64>(kMeasuredSpans * settling(largest)) /
                    static_cast<f64>(largest.repeats - settling(largest));
  for (const Group& group : groups) {
    const u64 spare = group.repeats - settling(group);
    const auto added = static_cast<u64>(std::llround(static_cast<f64>(spare) * share));
    if (added == 0) continue;
    for (Run* run : group.runs) run->dropped = {spare, spare - added};
  }
}

}  // namespace gfxsim::timing
