// Findings that lead to the fix: inlined calls, the user's language, files of suppressions, and limits of
// size.
#include "sim/check/advice.h"

#include "sim/support/files.h"
#include "tests/check/checked_kernel.h"
#include "tests/support/sample_kernels.h"

namespace gfxsim::test {
namespace {

constexpr const char* kInlinedRace = R"(#include "helpers.h"
extern "C" __global__ void flip(float* y) {
  __shared__ float s[4][128];
  float sum = 0;
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    put(s[i], threadIdx.x, i);
    sum += get(s[i], 127 - threadIdx.x);
    __syncthreads();
  }
  put(y, threadIdx.x, sum);
}
)";

/// Returns the launch file.
std::string write_inlined_race(const Folder& folder) {
  folder.write("helpers.h",
               "__device__ inline void put(float* p, int i, float v) { p[i] = v; }\n__device__ inline float "
               "get(float* p, int i) { return p[i]; }\n");
  folder.write("flip.hip", kInlinedRace);
  return folder.write(
      "flip.yaml",
      "code: flip.hip\nbuffers: {y: {type: f32, shape: [128]}}\ngrid: [1]\nblock: [128]\nargs: [y]\n");
}

bool has(const std::string& text, const std::string& part) { return text.find(part) != std::string::npos; }

TEST_CASE("a finding shows the inlined calls, once for an unrolled loop, with advice for HIP") {
  const Folder folder;
  const std::string launch = write_inlined_race(folder);
  const Outcome outcome =
      gfxsim({"check", launch, "--sarif", folder / "out.sarif"}, "--target gfx942 --kinds race");
  INFO(outcome.output);
  CHECK(has(outcome.at("/findings/0/source"), "helpers.h:1"));
  CHECK(has(outcome.at("/findings/0/inlined_at/0"), "flip.hip:7"));
  CHECK(has(outcome.at("/findings/0/other/inlined_at/0"), "flip.hip:8"));
  CHECK(outcome.at("/findings/0/mend") == "\"put `__syncthreads()` between the two\"");
  CHECK(outcome.number("/findings/0/count") >= 4);
  CHECK(outcome.at("/findings/1") == "");
  CHECK(has(read_file(folder / "out.sarif"), "flip.hip\""));
  expect(gfxsim({"check", launch}, "--target gfx942 --kinds race --suppress race@flip.hip:8"), 0);
  expect(gfxsim({"run", launch, "--dump-dir", folder / "dump"}, "--target gfx942 --dump-at flip.hip:11"), 0);
}

TEST_CASE("a wait that no source line controls is blamed on the compiler") {
  const auto advice = [](const char* source, bool may_have_assembly) {
    Finding finding{
        .rule = "register-in-flight", .fix = "`s_waitcnt vmcnt(0)`", .place = CodePlace{.source = source}};
    check::advise_in_source_language(finding, may_have_assembly);
    return finding.fix;
  };
  CHECK(
      advice("gemm.py:3", false).starts_with("no source line controls this, so the compiler is the suspect"));
  CHECK(advice("gemm.hip:3", true)
            .starts_with("`s_waitcnt vmcnt(0)`. The compiler adds none for inline assembly"));
  CHECK(advice("gemm.s:3", false) == "`s_waitcnt vmcnt(0)`");
}

TEST_CASE("a file of suppressions is written, and accepts just what it names") {
  const Folder folder;
  const std::string launch = write_inlined_race(folder);
  const auto check_with = [&](const char* option, const std::string& file) {
    return gfxsim({"check", launch, option, file}, "--target gfx942");
  };
  expect(check_with("--write-suppressions", folder / "known.txt"), 1);
  CHECK(has(read_file(folder / "known.txt"), "missing-barrier@" + folder / "flip.hip:7\n"));
  expect(check_with("--suppressions", folder / "known.txt"), 0, {"suppressed"});
  expect(check_with("--suppressions",
                    folder.write("saved.txt",
                                 "\xef\xbb\xbf# ours\r\nRACE in fl*  # why\r\n\r\nundefined in flip\r\n")),
         0);
  expect(check_with("--suppressions", folder.write("other.txt", "race in gemm*\nundefined\n")), 1);
  expect(check_with("--suppressions", folder.write("typo.txt", "race\nrcae\n")), 2, {"typo.txt:2", "rcae"});

  // Without a source line, it names the kernel.
  CheckedKernel bare{"gfx942", "global_store_dword v1, v9, s[4:5]", 1, 1,
                     "--write-suppressions " + folder / "bare.txt"};
  expect(bare.run_in(folder), 1);
  bare.options = "--suppressions " + folder / "bare.txt";
  expect(bare.run_in(folder), 0);
}

TEST_CASE("with no size given, check notes from which size an offset wraps") {
  const Folder folder;
  const std::string launch = folder.write("gemm.yaml", kNaiveLaunch);
  folder.write("gemm.hip", kNaiveGemm);
  CHECK(rules(gfxsim({"check", launch}, "--target gfx942"), "note") == "");

  folder.write("gemm.hip", replaced(kNaiveGemm, "b[(long)i * ldb + col]", "b[i * ldb + col]"));
  const Outcome noted = gfxsim({"check", launch}, "--target gfx942");
  expect(noted, 0, {"1 note"});
  CHECK(rules(noted, "note") == "size-limit");
  const std::string message = noted.at("/findings/0/message");
  CHECK_MESSAGE(has(message, "once b spans more than 8 GiB"), message);
  const std::size_t options = message.find("-m ");
  expect(
      gfxsim({"check", launch},
             "--target gfx942 " + message.substr(options, message.find_first_of(":\\", options) - options)),
      1);
  CHECK(rules(gfxsim({"check", launch}, "--target gfx942 -m 64"), "note") == "");
}

}  // namespace
}  // namespace gfxsim::test
