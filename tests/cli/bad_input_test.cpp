// Bad input gets a clear error and the right exit code.
#include <random>

#include "sim/support/files.h"
#include "tests/support/sample_kernels.h"

namespace gfxsim::test {
namespace {

std::string sample_object() { return (source_folder() / "tests/triton/gfx942-f16-ragged.hsaco").string(); }

Outcome run_naive(const std::string& launch, const std::string& options = "") {
  return run_files("gemm.hip", kNaiveGemm, launch, "--target gfx942 -m 9 -n 9 -k 9 " + options);
}

Outcome run_assembly(const std::string& body, const std::string& options = "") {
  return run_files(
      "k.s", assembly_kernel(body),
      "code: k.s\ngrid: [3]\nblock: [128]\nbuffers: {out: {type: u32, shape: [1024]}}\nargs: [out]\n",
      "--target gfx942 " + options);
}

TEST_CASE("files that are not code objects") {
  const Folder folder;
  const std::string object = read_file(sample_object());
  expect(gfxsim({"inspect", folder.write("cut.hsaco", object.substr(0, object.size() / 2))}), 2,
         {"cut.hsaco", "truncated"});
  expect(gfxsim({"inspect", folder.write("short.hsaco", object.substr(0, 20))}), 2,
         {"short.hsaco", "truncated"});
  expect(gfxsim({"inspect", folder.write("empty.co", "")}), 2, {"empty.co", "not a code object"});
  expect(gfxsim({"run", "/bin/sh"}), 2, {"/bin/sh", "another machine"});
  expect(gfxsim({"run", folder / "absent.yaml"}), 2, {"absent.yaml", "cannot read"});
  expect(gfxsim({"run", sample_object()}), 2, {"write a launch file"});
}

TEST_CASE("a code object with damaged bytes ends in a verdict, whatever they are") {
  const Folder folder;
  const std::string object = read_file(sample_object());
  const std::string launch =
      folder.write("k.yaml", read_file(source_folder() / "tests/triton/gfx942-f16-ragged.yaml"));
  std::mt19937 random(9);
  for (int trial = 0; trial < 200; ++trial) {
    std::string damaged = object;
    for (int count = 0; count < 4; ++count) damaged[random() % damaged.size()] = static_cast<char>(random());
    folder.write("gfx942-f16-ragged.hsaco", damaged);
    const Outcome outcome = gfxsim({"run", launch}, "-m 8 -n 8 -k 8 --max-instructions 100000");
    CHECK((outcome.exit_code <= 3 && !outcome.message.empty()));
  }
}

TEST_CASE("targets") {
  expect(gfxsim({"inspect", sample_object()}, "--target gfx1100"), 2,
         {"built for gfx942", "conflicts", "gfx1100"});
  expect(gfxsim({"run"}, "--target gfx803"), 2, {"gfx803", "not modelled", "gfx1250"});
  expect(gfxsim({"run"}, "--target gfx1100:xnack+"), 2, {"suffix"});
  expect(run_files("gemm.hip", kNaiveGemm, kNaiveLaunch, ""), 2, {"needs --target"});
  expect(run_naive(std::string(kNaiveLaunch) + "needs: [wmma]\n"), 77, {"needs wmma, which gfx942 lacks"});
}

TEST_CASE("launch files") {
  const std::string good = kNaiveLaunch;
  expect(run_naive(good), 0);
  expect(run_naive(replaced(good, "block:", "blok:")), 2,
         {"launch.yaml:4:", "unknown key 'blok'", "did you mean 'block'"});
  expect(run_naive(replaced(good, "compute", "compote")), 2, {"launch.yaml:2:", "compote"});
  expect(run_naive(replaced(good, ", ldd]", "]")), 2, {"launch.yaml:5:", "8 entries", "9 arguments"});
  expect(run_naive(replaced(good, "[a, b, d, m,", "[a, b, m, d,")), 2, {"launch.yaml:5:", "8 bytes"});
  expect(run_naive(replaced(good, "cdiv(n, 8)", "cdiv(n, BN)")), 2, {"launch.yaml:3:", "'BN' is unknown"});
  expect(run_naive(replaced(good, "cdiv(n, 8)", "n / 0")), 2, {"launch.yaml:3:", "divides by zero"});
  expect(run_naive(replaced(good, "[8, 8]", "[8, 8")), 2, {"launch.yaml:", "not valid YAML"});
  expect(run_naive(replaced(good, "[8, 8]", "[64, 64]")), 2, {"64 x 64", "1024"});
  expect(run_naive(replaced(good, "a: f32", "a: f31")), 2, {"launch.yaml:2:", "'f31' is unknown"});
  expect(run_naive(good + "grid: [1]\n"), 2, {"launch.yaml:6:", "repeated"});
  expect(run_naive(good + "lds: 70000\n"), 2, {"70000 bytes of LDS", "65536"});
  expect(run_naive(good + "require: [\"k % 16 == 0\"]\n"), 2, {"k % 16 == 0", "k is 9"});
  expect(run_naive(good + "let: {X: Y, Y: X}\nlds: X\n"), 2, {"defined by itself"});
  expect(run_naive(""), 2, {"not a launch file"});
}

TEST_CASE("a launch file as users save it reads like a clean one") {
  std::string saved = "\xef\xbb\xbf";
  for (const char letter : replaced(replaced(kNaiveLaunch, "a: f32", "A: FP32"), "order: row, trans: NN",
                                    "Order: Row, trans: nn")) {
    saved += letter == '\n' ? std::string("\r\n") : std::string(1, letter);
  }
  CHECK(run_naive(saved).message == run_naive(kNaiveLaunch).message);
}

TEST_CASE("options") {
  expect(run_naive(kNaiveLaunch, "--alpha 2"), 2, {"--alpha 2", "cannot take"});
  expect(run_naive(kNaiveLaunch, "--beta 1"), 2, {"--beta 1"});
  expect(run_naive(kNaiveLaunch, "--batch 2"), 2, {"--batch 2"});
  expect(run_naive(kNaiveLaunch, "--lda 4"), 2, {"--lda 4", "at least 9"});
  expect(run_naive(kNaiveLaunch, "--trans TN"), 2, {"--trans TN"});
  expect(run_naive(kNaiveLaunch, "--set BM=3"), 2, {"no such parameter"});
  expect(run_naive(kNaiveLaunch, "--lda 4294967296"), 2, {"does not fit"});
  expect(run_naive(kNaiveLaunch, "--threads 0"), 2, {"--threads"});
  expect(gfxsim({"run"}, "-m many"), 2, {"-m many"});
  expect(gfxsim({"run"}, "--frobnicate"), 2, {"--frobnicate"});
  expect(gfxsim({"rnu"}), 2, {"did you mean 'run'"});
  expect(run_files("gemm.hip", kNaiveGemm, kNaiveLaunch, "--target gfx942 -m 400000 -n 400000 -k 400000"), 2,
         {"limit", "--workgroups"});
}

TEST_CASE("a compile error shows the compiler's words") {
  expect(
      run_files("gemm.hip", replaced(kNaiveGemm, "float sum", "flaot sum"), kNaiveLaunch, "--target gfx942"),
      2, {"gemm.hip:8:", "flaot"});
  expect(run_assembly("v_frobnicate v0"), 2, {"k.s:6:", "invalid instruction"});
}

TEST_CASE("a wild address names the instruction, workgroup and lane, on any number of threads") {
  const std::string body =
      "s_load_dwordx2 s[4:5], s[0:1], 0\nv_lshlrev_b32 v1, 2, v0\ns_mul_i32 s3, s2, 3824\nv_add_u32 v1, s3, "
      "v1\ns_waitcnt 0\nglobal_store_dword v1, v0, s[4:5]";
  for (const char* threads : {"--threads 1", "--threads 4"}) {
    const Outcome outcome = run_assembly(body, threads);
    expect(outcome, 1,
           {"lane 4 stores 4 bytes", "byte 4096 of out", "k.s:11", "global_store_dword v1, v0, s[4:5]",
            "workgroup (1, 0, 0), wave 1"});
    CHECK(outcome.at("/findings/0/kind") == "\"bounds\"");
  }
  expect(run_assembly("s_mov_b64 s[4:5], 0\ns_load_dword s6, s[4:5], 0"), 1,
         {"address 0x0", "no allocation"});
  expect(run_assembly("s_mov_b64 s[4:5], 64\ns_setpc_b64 s[4:5]"), 1, {"no code"});
  expect(run_assembly("v_mov_b32 v99, 0"), 1, {"v99", "16 vector registers"});
  expect(run_assembly("scratch_store_dword off, v0, off"), 1, {"scratch"});
  expect(run_files("gemm.hip", replaced(kNaiveGemm, "d[(long)row", "((float*)a)[(long)row"), kNaiveLaunch,
                   "--target gfx1100"),
         1, {"in a, which is read-only"});
}

TEST_CASE("an endless loop is a hang") {
  const Outcome outcome =
      run_assembly("again: s_add_u32 s4, s4, 1\ns_branch again", "--max-instructions 1000000");
  expect(outcome, 1, {"hang", "s_branch", "1000000"});
  CHECK(outcome.at("/findings/0/kind") == "\"hang\"");
  expect(
      run_files("gemm.hip",
                replaced(kNaiveGemm, "float sum = 0;", "float sum = 0; while (k) asm volatile(\"s_nop 0\");"),
                kNaiveLaunch, "--target gfx1100 -m 8 -n 8 -k 8"),
      1, {"hang"});
}

TEST_CASE("what is not modelled stops the run and is named, but only if it is reached") {
  expect(run_assembly("v_cubeid_f32 v0, v0, v0, v0"), 3, {"v_cubeid_f32", "not modelled", "k.s:6"});
  expect(run_assembly("s_branch over\nv_cubeid_f32 v0, v0, v0, v0\n.long 0xffffffff\nover:"), 0);
  expect(run_assembly(".long 0xffffffff"), 1, {"not an instruction of gfx942"});
  const Folder folder;
  const Outcome listed = gfxsim(
      {"inspect", folder.write("k.s", assembly_kernel("v_cubeid_f32 v0, v0, v0, v0"))}, "--target gfx942");
  CHECK(listed.at("/kernels/0/unsupported") == "[\"v_cubeid_f32\"]");
  CHECK(listed.at("/kernels/0/instructions") == "2");
}

TEST_CASE("a kernel whose body compiled away fails") {
  const std::string source =
      replaced(replaced(kNaiveGemm, "  const int row", "#ifdef __gfx1100__\n  const int row"), "RESULT;",
               "RESULT;\n#endif");
  expect(run_files("gemm.hip", source, kNaiveLaunch, "--target gfx1100 -m 8 -n 8 -k 8"), 0);
  expect(run_files("gemm.hip", source, kNaiveLaunch, "--target gfx906 -m 8 -n 8 -k 8"), 1,
         {"all were never written"});
}

}  // namespace
}  // namespace gfxsim::test
