// --schedule late, --explain, --log-wave and --dump-at.
#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "sim/support/text.h"
#include "tests/support/npy.h"
#include "tests/support/support.h"

namespace gfxsim::test {
namespace {

Outcome run_example(const std::string& name, const std::string& options, const char* command = "run") {
  return gfxsim({command, (source_folder() / "kernels/faults" / (name + ".yaml")).string()}, options);
}

/// "file:line" of the first line of an example's source that has `text`.
std::string line_of(const std::string& file, const std::string& text) {
  const std::string source = read_file(source_folder() / "kernels/faults" / file);
  REQUIRE(mentions(source, text));
  return fmt::format("{}:{}", file, std::ranges::count(source.substr(0, source.find(text)), '\n') + 1);
}

/// Runs a wave of gfx906 whose lanes have `value` = lane + 1 in v1, and their byte offset in v0. What the
/// code leaves in v2 is stored, and compared with `expected`.
Outcome run_late(const std::string& code, const std::string& expected, int waves = 1) {
  const Folder folder;
  folder.write("late.hip", fmt::format(R"x(
    extern "C" __global__ void late(unsigned* out, const unsigned* in) {{
      asm volatile(R"(v_lshlrev_b32 v0, 2, v0
        v_lshrrev_b32 v1, 2, v0
        v_add_u32 v1, 1, v1
        v_mov_b32 v2, 7
        {}
        global_store_dword v0, v2, %0)" : : "s"(out), "s"(in) : "v0", "v1", "v2", "v3", "memory");
    }})x",
                                       code));
  return gfxsim({"run", folder.write("late.yaml", fmt::format(R"(
code: late.hip
buffers:
  in: {{type: u32, shape: [1024], fill: 1000 + i}}
  out: {{type: u32, shape: [{0}], expect: "{1}"}}
grid: [1]
block: [{0}]
lds: 1024
args: [out, in]
)",
                                                              waves * 64, expected))},
                "--target gfx906:sramecc- --schedule late");
}

TEST_CASE("late, a load lands at the wait that forces it and no sooner") {
  const std::string two = "global_load_dword v3, v0, %1\nglobal_load_dword v2, v0, %1 offset:4\n";
  expect(run_late(two + "s_waitcnt vmcnt(1)", "7"), 0);
  expect(run_late(two + "s_waitcnt vmcnt(1)\nv_mov_b32 v2, v3", "1000 + i"), 0);
  expect(run_late(two + "s_waitcnt lgkmcnt(0)\nv_mov_b32 v2, 9\ns_waitcnt vmcnt(0)", "1001 + i"), 0);
}

TEST_CASE("late, a load keeps to the lanes, the half and the address that it was issued with") {
  expect(run_late("s_mov_b32 exec_hi, 0\nglobal_load_dword v2, v0, %1\ns_mov_b64 exec, -1\n"
                  "v_mov_b32 v2, 9\ns_waitcnt vmcnt(0)",
                  "i < 32 ? 1000 + i : 9"),
         0);
  expect(run_late("global_load_short_d16 v2, v0, %1\nglobal_load_short_d16_hi v2, v0, %1 offset:4\ns_waitcnt "
                  "vmcnt(0)",
                  "(1001 + i) * 65536 + 1000 + i"),
         0);
  expect(
      run_late("v_mov_b32 v3, v0\nds_write_b32 v3, v1\nds_read_b32 v2, v3\nv_mov_b32 v3, 0\nv_mov_b32 v1, 0\n"
               "s_waitcnt lgkmcnt(0)",
               "i + 1"),
      0);
}

TEST_CASE("late, a barrier does not land an LDS store, and the last wave runs first") {
  const std::string clear = "ds_write_b32 v0, v2\ns_waitcnt lgkmcnt(0)\ns_barrier\n";
  const std::string read_other = "v_xor_b32 v3, 256, v0\nds_read_b32 v2, v3\ns_waitcnt lgkmcnt(0)";
  expect(run_late(clear + "ds_write_b32 v0, v1\ns_barrier\n" + read_other, "i < 64 ? i + 65 : 7", 2), 0);
  expect(run_late(clear + "ds_write_b32 v0, v1\ns_waitcnt lgkmcnt(0)\ns_barrier\n" + read_other,
                  "(i ^ 64) + 1", 2),
         0);
}

TEST_CASE("Triton's kernels are right under the late schedule") {
  std::vector<fs::path> folders = {source_folder() / "tests/triton"};
  if (const auto shared = shared_data("triton")) folders.push_back(*shared);
  for (const fs::path& folder : folders) {
    for (const auto& entry : fs::directory_iterator(folder)) {
      if (entry.path().extension() != ".yaml") continue;
      INFO(entry.path().string());
      expect(gfxsim({"run", entry.path().string()}, "-m 80 -n 64 -k 272 --schedule late"), 0);
    }
  }
}

TEST_CASE("--explain names the instruction that reused a temporary") {
  for (const char* command : {"run", "check"}) {
    const Outcome outcome = run_example("complex_temporaries", "-m 32 -n 32 -k 16 --explain 19,5", command);
    expect(outcome, 1);
    CHECK(mentions(outcome.at("/explanations/0/message"), "should be"));
    CHECK(mentions(outcome.at("/explanations/0/suspects/0/source"),
                   line_of("complex_temporaries.s", "// the culprits")));
    CHECK(mentions(outcome.at("/explanations/0/suspects/0/reason"),
                   line_of("complex_temporaries.s", "v_xor_b32")));
    CHECK(outcome.at("/explanations/0/suspects/2").empty());
    CHECK(outcome.at("/explanations/0/stores/0/workgroup") == "[0,1,0]");
  }
  const Outcome mended = run_example("complex_temporaries_mended", "-m 32 -n 32 -k 16 --explain 19,5");
  expect(mended, 0);
  CHECK(mentions(mended.at("/explanations/0/message"), "which is right"));
  CHECK(mended.at("/explanations/0/suspects") == "[]");
}

TEST_CASE("--explain leads back through LDS to the element's own row of A and column of B") {
  const Outcome outcome =
      gfxsim({"run", (source_folder() / "tests/triton/gfx1201-f16-split-k.yaml").string()},
             "-m 96 -n 96 -k 256 --explain 70,41");
  expect(outcome, 0);
  CHECK(!outcome.at("/explanations/0/stores/1").empty());
  CHECK(mentions(outcome.output, "a[70, "));
  const Outcome tensor =
      run_example("tensor_load_mended", "--target gfx1250 -m 32 -n 32 -k 16 --explain 21,3");
  CHECK(mentions(tensor.output, "a[21, 0-15]"));
  CHECK(mentions(tensor.output, "b[15, 3]"));
}

TEST_CASE("--explain names other causes too") {
  const auto explain = [](const std::string& name, const char* target) {
    return run_example(name, fmt::format("--target {} -m 16 -n 16 -k 32 --explain 3,5", target))
        .at("/explanations/0");
  };
  CHECK(mentions(explain("padding_times_zero", "gfx942"), "it reads the padding of a"));
  CHECK(mentions(explain("beta_zero", "gfx942"), "it reads c, which holds no numbers"));
  CHECK(mentions(explain("lds_not_zeroed", "gfx942"), "of LDS, which was never written"));
  CHECK(mentions(explain("empty_kernel", "gfx950"), "no instruction stored it"));
  CHECK(mentions(explain("wmma_hazard", "gfx1250"), "wait states are missing"));
}

TEST_CASE("--log-wave lists one wave's instructions and what they write") {
  const Outcome outcome =
      run_example("workgroup_id_mended", "-m 4 -n 64 -k 2 --log-wave 1,3:0 --log-wave 0:0");
  expect(outcome, 0);
  CHECK(outcome.at("/logs/0/instructions/0/effects") == R"(["s2 = 0x00000001"])");
  CHECK(outcome.at("/logs/0/instructions/3/effects") == R"(["v0 = 0x00000020 + 1 * lane"])");
  CHECK(outcome.at("/logs/1/instructions/3/effects") == R"(["v0 = 0x00000000 + 1 * lane"])");
  const auto count = static_cast<int>(outcome.number("/stats/wave_instructions")) / 8;
  CHECK(outcome.at(fmt::format("/logs/0/instructions/{}/instruction", count - 1)) == "\"s_endpgm\"");
}

TEST_CASE("--dump-at saves registers and LDS at a line or an address") {
  const Folder folder;
  const std::string options =
      "--target gfx1100 -m 16 -n 32 -k 32 --dump-workgroup 1 --dump-visit 2 --save " + folder / "saved";
  const Outcome outcome = run_example("missing_barrier_mended",
                                      options + " --dump-dir " + folder / "line" + " --dump-at " +
                                          line_of("missing_barrier.hip", "slab[threadIdx.y][threadIdx.x] ="));
  expect(outcome, 0);
  CHECK(!outcome.at("/dumps/0/waves/7").empty());

  const Outcome last =
      run_example("missing_barrier_mended", "--target gfx1100 -m 16 -n 32 -k 32 --log-wave 1:0");
  std::string pc;
  for (int index = 0; pc.empty(); ++index) {
    const std::string entry = fmt::format("/logs/0/instructions/{}/", index);
    REQUIRE(!last.at(entry + "pc").empty());
    if (mentions(last.at(entry + "instruction"), "ds_load")) pc = last.at(entry + "pc");
  }
  expect(run_example("missing_barrier_mended", options + " --dump-dir " + folder / "pc" + " --dump-at " + pc),
         0);
  // The second slab of the second workgroup starts at b[16, 16].
  const ref::Values lds = read_npy_values(folder / "pc/wave0_lds.npy", {1, 1, 1024}, 1);
  u32 word = 0;
  for (int byte = 0; byte < 4; ++byte) word |= static_cast<u32>(ref::value_at(lds, {0, 0, byte})) << 8 * byte;
  CHECK(std::bit_cast<f32>(word) ==
        ref::value_at(read_npy_values(folder / "saved/b.npy", {1, 32, 32}, 1), {0, 16, 16}));

  expect(
      run_example("workgroup_id_mended", "-m 4 -n 64 -k 2 --dump-workgroup 1,3 --dump-dir " + folder / "ids" +
                                             " --dump-at " + line_of("workgroup_id.s", "s_wait_kmcnt")),
      0);
  CHECK(ref::value_at(read_npy_values(folder / "ids/wave0_sgpr.npy", {1, 1, 129}, 1), {0, 0, 3}) == 3);
  CHECK(ref::value_at(read_npy_values(folder / "ids/wave0_vgpr.npy", {1, 8, 32}, 1), {0, 0, 5}) ==
        (32 + 5) * 4);
}

TEST_CASE("a malformed or unreachable request is an error that says why") {
  const auto refuses = [](const std::string& option, const std::string& phrase) {
    expect(run_example("workgroup_id_mended", "-m 4 -n 64 -k 2 " + option), 2, {phrase});
  };
  refuses("--schedule soon", "early or late");
  refuses("--explain 3", "ROW,COL");
  refuses("--explain 4,0", "4 rows and 64 columns");
  refuses("--explain 18446744073709551615,0", "4 rows and 64 columns");
  refuses("--explain e:0,0", "no buffer 'e'");
  refuses("--log-wave 1", "WG:WAVE");
  refuses("--log-wave x:0", "X,Y,Z");
  refuses("--log-wave 0:1", "no such wave ran");
  refuses("--dump-at here", "FILE:LINE");
  refuses("--dump-at 0x4", "no wave got there");
  refuses("--dump-at other.s:3", "is from workgroup_id.s");
  refuses("--dump-at workgroup_id.s:1", "the nearest line that ran is");
  refuses("--dump-visit 2", "needs --dump-at");
}

}  // namespace
}  // namespace gfxsim::test
