#include "sim/timing/loops.h"

#include <algorithm>

namespace gfxsim::timing {
namespace {

constexpr std::size_t kLongestPeriod = 1024;
/// A loop with fewer iterations is not worth folding.
constexpr std::size_t kFewestRepeats = 8;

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

u64 barriers_in(const Recording& recording, const Run& run) {
  u64 barriers = 0;
  for (const u32 block : run.blocks) {
    barriers += std::ranges::count_if(recording.operations_of(block), [](const Operation& each) {
      return each.kind == Kind::barrier || each.kind == Kind::barrier_signal;
    });
  }
  return barriers;
}

}  // namespace gfxsim::timing
