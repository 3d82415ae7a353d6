#include "isa_models/quick/fusion.h"

#include <algorithm>

#include "isa_models/numbers/arithmetic.h"
#include "isa_models/numbers/half_pairs.h"
#include "isa_models/simd.h"
#include "isa_models/vector/operands.h"

namespace gfxsim::isa {
namespace {

constexpr std::size_t kShortestRun = 4;
constexpr std::size_t kMostWidened = 32;

/// In a run of dot products, `a` and `b` index the widened sources.
struct FusedTerm {
  u32 d;
  u32 a;
  u32 b;
  u32 c;
};

struct Run {
  std::vector<FusedTerm> terms;
  std::vector<Row> widened;
};

template <u32 Lanes, class Body>
[[gnu::always_inline]] inline void for_each_lane(Body body) {
  for (std::size_t first = 0; first < Lanes; first += 32) {
    GFXSIM_LANE_LOOP
    for (std::size_t lane = 0; lane < 32; ++lane) body(first + lane);
  }
}

template <u32 Lanes>
void run_fmas(Wave& wave, const Step& step) {
  u32* file = wave.vgpr;
  for (const FusedTerm term : step.detail<Run>().terms) {
    u32* d = file + term.d;
    const u32* a = file + term.a;
    const u32* b = file + term.b;
    const u32* c = file + term.c;
    for_each_lane<Lanes>([=](std::size_t lane) {
      d[lane] = bits_of(std::fma(from_bits<f32>(a[lane]), from_bits<f32>(b[lane]), from_bits<f32>(c[lane])));
    });
  }
}

/// Each source is widened once, however many products it takes part in.
template <u32 Lanes>
void run_dots(Wave& wave, const Step& step) {
  const auto& run = step.detail<Run>();
  u32* file = wave.vgpr;
  alignas(64) std::array<f32, kMostWidened * 2 * Lanes> wide;
  f32* to = wide.data();
  for (const Row row : run.widened) {
    widen_half_pairs<Lanes>(file + row, to, to + Lanes);
    to += 2 * Lanes;
  }
  for (const FusedTerm term : run.terms) {
    u32* d = file + term.d;
    const f32* a = wide.data() + term.a;
    const f32* b = wide.data() + term.b;
    const u32* c = file + term.c;
    for_each_lane<Lanes>([=](std::size_t lane) {
      d[lane] = bits_of(std::fma((a + Lanes)[lane], (b + Lanes)[lane],
                                 std::fma(a[lane], b[lane], from_bits<f32>(c[lane]))));
    });
  }
}

Run collect_fmas(std::span<const TypedStep> steps) {
  Run run;
  for (const TypedStep& step : steps) {
    if (step.opcode != steps.front().opcode) break;
    run.terms.push_back({step.d, step.a, step.b, step.c});
  }
  return run;
}

/// The run ends before a product of something that it has itself written.
Run collect_dots(std::span<const TypedStep> steps, u32 lanes) {
  Run run;
  const auto was_written = [&](Row row) {
    return std::ranges::find(run.terms, row, &FusedTerm::d) != run.terms.end();
  };
  const auto widened = [&](Row row) {
    const auto index = static_cast<u32>(std::ranges::find(run.widened, row) - run.widened.begin());
    if (index == run.widened.size()) run.widened.push_back(row);
    return index * 2 * lanes;
  };
  for (const TypedStep& step : steps) {
    if (step.opcode != steps.front().opcode || was_written(step.a) || was_written(step.b) ||
        run.widened.size() + 2 > kMostWidened)
      break;
    run.terms.push_back({step.d, widened(step.a), widened(step.b), step.c});
  }
  return run;
}

}  // namespace

StepList fuse_runs(StepList list, u32 lanes) {
  StepList fused{.details = std::move(list.details)};
  for (std::size_t next = 0; next < list.steps.size();) {
    const std::span<const TypedStep> steps = std::span(list.steps).subspan(next);
    const bool fmas = steps.front().opcode == Opcode::fma_f32;
    const bool dots = steps.front().opcode == Opcode::dot2_f16;
    Run run = fmas ? collect_fmas(steps) : dots ? collect_dots(steps, lanes) : Run{};
    const u32 owner = list.owners[next];
    if (run.terms.size() < kShortestRun) {
      fused.append(steps.first(1), owner);
      ++next;
      continue;
    }
    next += run.terms.size();
    const Step::Run all =
        fmas ? (lanes == 32 ? run_fmas<32> : run_fmas<64>) : (lanes == 32 ? run_dots<32> : run_dots<64>);
    fused.append(with_detail({all}, std::move(run)), owner);
  }
  return fused;
}

}  // namespace gfxsim::isa
