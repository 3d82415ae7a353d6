// A prediction is close to the full replay, and asks no more of a unit than it can do.
#include <cstdlib>
#include <nlohmann/json.hpp>
#include <sstream>

#include "sim/launch/prediction.h"
#include "sim/timing/arithmetic.h"
#include "tests/timing/generated_loops.h"
#include "tests/timing/probe.h"

namespace gfxsim::test {
namespace {

void check_limits(const Outcome& outcome) {
  expect(outcome, 0);
  CHECK(outcome.number("/timing/share_of_peak") <= 1);
  for (const double share : nlohmann::json::parse(outcome.at("/timing/utilisation"))) CHECK(share <= 1);
}

std::string timing_kernel(const char* name) {
  return (source_folder() / "tests/timing/kernels" / name).string();
}

void check_against_full_replay(const std::string& launch, const std::string& options) {
  INFO(launch << " " << options);
  const Outcome shortened = gfxsim({"time", launch}, options);
  const Outcome full = gfxsim({"time", launch}, options + " --full-replay");
  check_limits(shortened);
  check_limits(full);
  CHECK(shortened.number("/timing/us") == near(full.number("/timing/us"), 0.03));
}

/// Returns the share of the first round that was extrapolated.
double check_generated_loops(unsigned seed) {
  INFO("seed " << seed);
  const Folder folder;
  const GeneratedKernel kernel = generate_loops(seed, folder);
  const timing::Prediction prediction = *predict({.launch = kernel.launch}, kernel.device).prediction;
  const timing::Estimate full =
      timing::estimate(prediction.work, prediction.device, {.replay = {.whole = true}});
  CHECK(prediction.estimate.us == near(full.us, 0.03));
  // Most of these kernels are too short to be given the rougher treatment of long ones.
  const timing::Estimate rough =
      timing::estimate(prediction.work, prediction.device, {.replay = {.affordable_instructions = 0}});
  CHECK(rough.us == near(full.us, 0.03));
  const double flops = timing::flops_of(prediction.work.launches[0]);
  for (const timing::Estimate* estimate : {&prediction.estimate, &rough, &full}) {
    CHECK(std::ranges::max(estimate->launches[0].utilisation) <= 1);
    CHECK(flops / estimate->us / 1e6 <= timing::peak_of(prediction.work, flops, prediction.device).tflops);
  }
  if (std::getenv("GFXSIM_LOOP_SEEDS") != nullptr)
    fmt::print("seed {}: {:+.2f}%, rough {:+.2f}%\n", seed, (prediction.estimate.us / full.us - 1) * 100,
               (rough.us / full.us - 1) * 100);
  const timing::Replay& replay = rough.launches[0].replay;
  return replay.skipped_cycles / replay.cycles;
}

TEST_CASE("generated loops are predicted to within 3% of their full replay") {
  unsigned first = 0;
  unsigned last = 17;
  if (const char* seeds = std::getenv("GFXSIM_LOOP_SEEDS")) std::istringstream(seeds) >> first >> last;
  double skipped = 0;
  for (unsigned seed = first; seed <= last; ++seed) skipped += check_generated_loops(seed);
  // A replay of everything would pass too.
  CHECK(skipped / (last - first + 1) > 0.5);
}

TEST_CASE("so are loops that settle into one of several patterns, or leave a queue behind") {
  for (const unsigned seed : {85, 149, 179, 204, 214}) check_generated_loops(seed);
}

TEST_CASE("a short replay follows a loop whose pattern depends on how the loop before it ended") {
  const Folder folder;
  const GeneratedKernel kernel = generate_loops(489, folder);
  check_against_full_replay(kernel.launch, "--device " + kernel.device);
}

TEST_CASE("workgroups that starve each other, and end in a slow tail, stay below the peak") {
  check_against_full_replay(timing_kernel("over_peak.yaml"), "--device rx7900xtx");
}

TEST_CASE("a plain SGEMM on RDNA is within 3% of its full replay") {
  check_against_full_replay(timing_kernel("sgemm.yaml"), "--device rx9070xt -m 4096 -n 4096 -k 1024");
}

TEST_CASE("the stalls of a shortened replay are those of the full one") {
  const auto stalls = [](const std::string& options) {
    const Probe starving{.body = repeat(64, "v_mfma_f32_32x32x16_f16 v[16:31], v[0:3], v[4:7], v[16:31]"),
                         .block = 1024};
    return starving.time(400, options).number("/timing/stalls/matrix_pipe");
  };
  CHECK(stalls("") == near(stalls("--full-replay"), 0.03));
}

TEST_CASE("the peak is that of the mix, where the commonest multiply-add is not the fastest") {
  const Probe mixed{.device = "rx7900xtx",
                    .body = repeat(48, "v_fma_f32 v4, v8, v9, v10") +
                            repeat(20, "v_dual_fmac_f32 v6, v8, v13 :: v_dual_fmac_f32 v7, v9, v14"),
                    .block = 1024,
                    .grid = 96};
  const Outcome outcome = mixed.time(1000);
  check_limits(outcome);
  CHECK(outcome.number("/timing/peak_tflops") == near(30.72 * 88 / 68, 0.001));
}

TEST_CASE("a grid of mostly idle workgroups takes the time of those that work") {
  const auto time = [](int wider) {
    const Outcome outcome =
        gfxsim({"time", timing_kernel("sgemm.yaml")},
               fmt::format("--device rx9070xt -m 4096 -n 4096 -k 256 --set R=4 --set WIDER={}", wider));
    check_limits(outcome);
    return outcome.number("/timing/us");
  };
  // Of the sampled workgroups, only the first then works.
  CHECK(time(10) == near(time(1), 0.2));
}

TEST_CASE("stores that later rounds spread out still fit memory's bandwidth") {
  const Folder folder;
  const std::string device =
      folder.write("lavish.yaml", "like: mi300x\nwrite_efficiency: 1\nwriting_together: 0.01\n");
  const Probe storing{.before = "v_lshlrev_b32 v1, 4, v0\nv_lshl_add_u32 v1, s2, 16, v1",
                      .body = "s_sleep 127",
                      .after = repeat(16, "global_store_dwordx4 v1, v[4:7], s[4:5]\nv_add_u32 v1, 4096, v1"),
                      .block = 256,
                      .grid = 16000,
                      .lds = 16384};
  const Outcome outcome = gfxsim({"time", storing.write(folder, 2), "--device", device});
  check_limits(outcome);
  CHECK(outcome.number("/timing/bytes/memory") / outcome.number("/timing/us") <=
        timing::load_device(device).memory_gbps * 1e3);
}

}  // namespace
}  // namespace gfxsim::test
