// `gfxsim check` as a whole: its options, its reports, the kind launch, and other people's kernels.
#include <nlohmann/json.hpp>

#include "sim/support/files.h"
#include "tests/check/checked_kernel.h"
#include "tests/support/sample_kernels.h"

namespace gfxsim::test {
namespace {

/// A weak wait in line 9, and a race between workgroups in line 11.
CheckedKernel two_faults(const std::string& options) {
  return {"gfx942",
          "global_load_dword v2, v1, s[6:7]\nv_mov_b32 v2, s2\ns_nop 0\nglobal_store_dword v1, v2, s[4:5]", 1,
          40, options};
}

TEST_CASE("users choose kinds, and suppress findings by kind, rule, PC or line") {
  const Outcome all = expect_errors(two_faults(""), "register-in-flight unordered-workgroups");
  expect_errors(two_faults("--kinds race"), "unordered-workgroups");
  expect_errors(two_faults("--kinds Bounds,WAIT --kinds hang"), "register-in-flight");
  expect_errors(two_faults("--suppress race"), "register-in-flight");
  expect_errors(two_faults("--suppress wait@k.s:9 --suppress unordered-workgroups"), "");
  expect_errors(two_faults("--suppress race@k.s:9"), "register-in-flight unordered-workgroups");
  const auto pc = static_cast<u64>(all.number("/findings/0/pc"));
  expect_errors(two_faults(fmt::format("--suppress {:#x}", pc)), "unordered-workgroups");
  expect(two_faults("--kinds racy").run(), 2, {"racy", "none of wait, race"});
  expect(two_faults("--suppress wait@here").run(), 2, {"--suppress wait@here"});
}

TEST_CASE("findings are the same for any number of threads") {
  const Folder folder;
  const std::string alone = two_faults("--threads 1").run_in(folder).at("/findings");
  for (int repeat = 0; repeat < 20; ++repeat)
    CHECK(two_faults("--threads 7").run_in(folder).at("/findings") == alone);
}

TEST_CASE("SARIF gives both lines of a finding, and marks suppressed ones") {
  const Folder folder;
  const std::string file = folder / "out.sarif";
  expect(two_faults("--suppress race --sarif " + file).run(), 1);
  const auto sarif = nlohmann::json::parse(read_file(file));
  CHECK(sarif["version"] == "2.1.0");
  const auto& results = sarif["runs"][0]["results"];
  REQUIRE(results.size() == 2);
  CHECK(results[0]["ruleId"] == "wait");
  CHECK(results[0]["level"] == "error");
  CHECK(results[0]["locations"][0]["physicalLocation"]["region"]["startLine"] == 9);
  CHECK(results[0]["relatedLocations"][0]["physicalLocation"]["region"]["startLine"] == 8);
  CHECK(results[1].contains("suppressions"));
}

TEST_CASE("a launch at odds with the metadata is a finding of check, and bad input to run") {
  const Folder folder;
  folder.write("gemm.hip", replaced(kNaiveGemm, "__global__", "__global__ __launch_bounds__(64)"));
  const auto outcome = [&](const char* command, const std::string& old, const std::string& fresh,
                           const char* target = "gfx942") {
    return gfxsim(
        {command, folder.write("launch.yaml", replaced(kNaiveLaunch, old, fresh)), "--target", target},
        "-m 16 -n 16 -k 8");
  };
  for (const auto& [old, fresh] :
       {std::pair("[8, 8]", "[16, 8]"), {", ldd]", "]"}, {" m, ", " {u64: m}, "}}) {
    INFO(std::string(fresh));
    CHECK(rules(outcome("check", old, fresh)) == "refused-launch");
    expect(outcome("check", old, fresh), 1, {"launch"});
    expect(outcome("run", old, fresh), 2);
  }
  const std::string typed = "{u32: n}, {u32: k}, {u32: lda}, {u32: ldb}, {u32: ldd}, ";
  const Outcome extra = outcome("check", "m, n, k, lda, ldb, ldd", "{u32: m}, " + typed + "{u32: 0}");
  CHECK(extra.exit_code == 0);
  CHECK(rules(extra, "note") == "argument-layout");
  CHECK(rules(outcome("check", "m, n, k, lda, ldb, ldd", "{u64: m}, " + typed + "{u32: 0}"))
            .starts_with("argument-layout"));
}

void expect_no_errors(const fs::path& folder) {
  int launches = 0;
  for (const auto& entry : fs::directory_iterator(folder)) {
    if (entry.path().extension() != ".yaml") continue;
    INFO(entry.path().string());
    const Outcome outcome = gfxsim({"check", entry.path().string()}, "-m 256 -n 256 -k 512");
    CHECK_MESSAGE(outcome.exit_code == 0, outcome.output);
    ++launches;
  }
  CHECK(launches > 10);
}

TEST_CASE("no false alarm on our Triton kernels") { expect_no_errors(source_folder() / "tests/triton"); }

TEST_CASE("no false alarm on the shared Triton kernels") {
  const auto folder = shared_data("triton");
  SKIP_UNLESS(folder, "../shared/data/triton");
  expect_no_errors(*folder);
}

}  // namespace
}  // namespace gfxsim::test
