// Each mechanism of the model, shown by a small kernel, at the size that the guides or measurements give.
#include "sim/timing/device.h"
#include "tests/check/checked_kernel.h"
#include "tests/timing/probe.h"

namespace gfxsim::test {
namespace {

TEST_CASE("MFMAs follow one another at the pipe's rate, unless one multiplies the result of the last") {
  const auto pair = [](const char* first, const char* second) {
    return cycles_each({},
                       fmt::format("v_mfma_f32_16x16x32_f16 {}\nv_mfma_f32_16x16x32_f16 {}", first, second)) /
           2;
  };
  CHECK(pair("v[8:11], v[0:3], v[4:7], v[8:11]", "v[12:15], v[0:3], v[4:7], v[12:15]") == near(16, 0.01));
  // The accumulator is forwarded, as measured on an MI355X.
  CHECK(pair("v[8:11], v[0:3], v[4:7], v[8:11]", "v[8:11], v[0:3], v[4:7], v[8:11]") == near(16, 0.01));
  // The guide asks for 8 wait states before a result of 4 passes is read as A.
  CHECK(pair("v[8:11], v[12:15], v[4:7], 0\ns_nop 7", "v[12:15], v[8:11], v[4:7], 0\ns_nop 7") ==
        near(4 + 8 * 4, 0.01));
  CHECK(cycles_each({}, "v_mfma_f32_32x32x16_f16 v[16:31], v[0:3], v[4:7], v[16:31]") == near(32, 0.01));
}

TEST_CASE("on gfx942, time and check both take s_nop 16 for s_nop 0") {
  const auto cycles = [](const char* nop) { return cycles_each({.device = "mi300x"}, nop); };
  CHECK(cycles("s_nop 15") == near(16 * cycles("s_nop 0"), 0.01));
  CHECK(cycles("s_nop 16") == near(cycles("s_nop 0"), 0.01));
  const auto before_dpp = [](const char* nop) {
    return CheckedKernel{"gfx942", fmt::format("v_mov_b32 v2, v0\n{}\nv_mov_b32 v3, v2 row_shr:1", nop)};
  };
  expect_errors(before_dpp("s_nop 15"), "");
  expect_errors(before_dpp("s_nop 16"), "missing-wait-states", {"1 wait state is missing"});
}

TEST_CASE("vector instructions run in the shadow of an MFMA until it is full, and packed ones never") {
  const auto beside = [](int count, const char* instruction) {
    return cycles_each({.device = "mi300x"}, "v_mfma_f32_32x32x8_f16 v[16:31], v[0:1], v[2:3], v[16:31]\n" +
                                                 repeat(count, instruction));
  };
  CHECK(beside(7, "v_fma_f32 v4, v5, v6, v7") == near(32, 0.01));
  CHECK(beside(9, "v_fma_f32 v4, v5, v6, v7") == near(40, 0.01));
  CHECK(beside(2, "v_pk_fma_f32 v[4:5], v[6:7], v[6:7], v[6:7]") == near(40, 0.01));
}

TEST_CASE("on RDNA a dependent instruction waits five cycles, which other waves can fill") {
  const Probe one{.device = "rx7900xtx", .block = 32};
  CHECK(cycles_each(one, "v_fma_f32 v1, v2, v3, v4") == near(1, 0.01));
  CHECK(cycles_each(one, "v_fma_f32 v1, v1, v3, v4") == near(5, 0.01));
  CHECK(cycles_each({.device = "rx7900xtx", .block = 32 * 16}, "v_fma_f32 v1, v1, v3, v4") == near(5, 0.05));
}

TEST_CASE("a 32-way bank conflict takes 32 times as long as the same reads with padding") {
  for (const std::string device : {"mi300x", "mi355x"}) {
    INFO(device);
    const auto reads = [&](int stride) {
      return Probe{device, fmt::format("v_and_b32 v1, 63, v0\nv_mul_u32_u24 v1, {}, v1", stride),
                   repeat(64, "ds_read_b32 v2, v1"), "", 512};
    };
    CHECK(reads(128).cycles_per_pass() == near(8 * 64 * 64, 0.02));
    CHECK(reads(132).cycles_per_pass() == near(8 * 64 * 2, 0.05));
    const Outcome conflicting = reads(128).time(100);
    CHECK(conflicting.at("/timing/bound") == "\"lds\"");
    CHECK(conflicting.number("/timing/bank_conflicts/0/bank_conflict_cycles") == near(62, 0.001));
    CHECK(reads(132).time(100).at("/timing/bank_conflicts") == "[]");
    // Lanes that read one word share it.
    CHECK(reads(0).time(100).at("/timing/bank_conflicts") == "[]");
  }
}

TEST_CASE("a second buffer hides the latency of loads behind the products") {
  const std::string before = "v_lshlrev_b32 v1, 4, v0";
  const std::string load = "global_load_dwordx4 v[4:7], v1, s[4:5]\nv_add_u32 v1, 1024, v1\n";
  const std::string products = repeat(64, "v_mfma_f32_32x32x16_f16 v[16:31], v[8:11], v[12:15], v[16:31]");
  const timing::Device device = timing::load_device("mi355x");
  const double latency = device.memory_latency_ns * device.clock_mhz / 1000;
  const double single =
      Probe{.before = before, .body = load + "s_waitcnt vmcnt(0)\n" + products}.cycles_per_pass();
  const double twice =
      Probe{.before = before, .body = load + "s_waitcnt vmcnt(1)\n" + products}.cycles_per_pass();
  CHECK(twice == near(64 * 32 + device.memory_issue_cycles, 0.02));
  CHECK(single == near(twice + latency, 0.04));
}

TEST_CASE("a load costs the address unit a cycle for each 64 bytes that its lanes touch") {
  const auto loads = [](int shift) {
    return cycles_each({.before = fmt::format("v_and_b32 v1, 63, v0\nv_lshlrev_b32 v1, {}, v1", shift),
                        .block = 256,
                        .quantities = "l1_bytes_per_cycle: 64"},
                       "global_load_dword v2, v1, s[4:5]") /
           4;
  };
  CHECK(loads(2) == near(4, 0.05));
  CHECK(loads(6) == near(64, 0.05));
}

TEST_CASE("one workgroup more than the device holds takes a second round") {
  const auto time = [](int grid) {
    return Probe{
        .device = "mi300x", .body = repeat(32, "v_fma_f32 v4, v5, v6, v7"), .block = 256, .grid = grid}
        .time(5000);
  };
  const double full = time(304).number("/timing/us");
  CHECK(time(1).number("/timing/us") == near(full, 0.001));
  CHECK(time(305).number("/timing/us") == near(2 * full, 0.02));
  CHECK(time(608).number("/timing/us") == near(2 * full, 0.02));
  CHECK(time(305).at("/timing/occupancy/limiter") == "\"lds\"");
}

TEST_CASE("streaming from every compute unit runs at memory's bandwidth") {
  const Probe stream{
      .device = "mi250x",
      .before = "v_lshlrev_b32 v1, 4, v0\nv_lshl_add_u32 v1, s2, 20, v1",
      .body = "global_load_dwordx4 v[4:7], v1, s[4:5]\nv_add_u32 v1, 4096, v1\ns_waitcnt vmcnt(8)",
      .block = 256,
      .grid = 880,
      .lds = 0};
  const timing::Device device = timing::load_device(stream.device);
  const Outcome outcome = stream.time(256);
  CHECK(outcome.at("/timing/bound") == "\"memory\"");
  CHECK(outcome.number("/timing/bytes/memory") == near(880 << 20, 0.01));
  CHECK(outcome.number("/timing/us") ==
        near((880 << 20) / (device.memory_gbps * device.read_efficiency * 1e3), 0.03));
}

TEST_CASE("a barrier makes every wave as slow as the slowest") {
  const std::string uneven = "v_readfirstlane_b32 s7, v0\ns_cmp_lg_u32 s7, 0\ns_cbranch_scc1 skip\n" +
                             repeat(250, "v_mov_b32 v1, v2") + "skip:\n";
  const Outcome outcome = Probe{.body = uneven + "s_barrier", .block = 256}.time(100);
  CHECK(outcome.number("/timing/stalls/barrier") == near(100 * 1000 * 3.0 / 4, 0.05));
}

TEST_CASE("a barrier waits for a wave that never comes to it, until that wave ends") {
  const std::string work = repeat(500, "v_mov_b32 v1, v2");
  const auto cycles = [&](const std::string& barrier) {
    return Probe{.after = "v_readfirstlane_b32 s7, v0\ns_cmp_eq_u32 s7, 0\ns_cbranch_scc1 first\n" + barrier +
                          "first:\n" + work,
                 .block = 128}
        .time(1)
        .number("/timing/cycles");
  };
  CHECK(cycles("s_barrier\n") - cycles("") == near(500 * 4, 0.3));
}

TEST_CASE("a workgroup that spins on a flag waits for as long as its writer takes") {
  // The last workgroup sets the flag after its loop, and the first waits for it before its own.
  const Probe probe{.before =
                        "s_cmp_eq_u32 s2, 0\ns_cbranch_scc0 again\nspin:\ns_load_dword s7, s[4:5], 0 glc\n"
                        "s_waitcnt lgkmcnt(0)\ns_cmp_eq_u32 s7, 0\ns_cbranch_scc1 spin",
                    .body = repeat(64, "v_mov_b32 v1, v2"),
                    .after = "s_store_dword s2, s[4:5], 0 glc",
                    .grid = 2};
  const double alone = Probe{.body = probe.body}.cycles_per_pass();
  CHECK(probe.cycles_per_pass() == near(2 * alone, 0.01));
  CHECK(probe.time(300).number("/timing/stalls/other_workgroup") == near(300 * alone, 0.05));

  Probe forsaken = probe;
  forsaken.after = "";
  const Folder folder;
  expect(gfxsim({"time", forsaken.write(folder, 1), "--device", "mi355x"}), 1,
         {"hang", "workgroup (0, 0, 0)"});
}

}  // namespace
}  // namespace gfxsim::test
